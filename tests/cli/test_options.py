# SPDX-License-Identifier: GPL-2.0-only
"""What every command shares: dispatch, help and the refusal of bad options."""
import os
import re
import shlex
import signal
import subprocess

import pytest

from tree import ROOT


@pytest.fixture(scope="module")
def commands(pmuscope):
    names = re.findall(r"^  (\w+) ", pmuscope("--help").stdout, re.MULTILINE)
    if not names:
        pytest.skip("the command table is empty")
    return names


def refusal(pmuscope, *arguments):
    result = pmuscope(*arguments, check=False)
    assert result.returncode != 0 and result.stdout == ""
    return result.stderr


def test_version(pmuscope):
    assert re.fullmatch(r"pmuscope \d+\.\d+\.\d+\n", pmuscope("--version").stdout)


def test_no_command_prints_usage_and_fails(pmuscope):
    assert refusal(pmuscope) == pmuscope("--help").stdout


def test_unknown_command(pmuscope):
    assert "'toop' is not a command" in refusal(pmuscope, "toop")


def test_a_full_disk_is_an_error(pmuscope):
    with open("/dev/full", "w") as full:
        result = pmuscope("--help", stdout=full, check=False)
    assert result.returncode != 0 and "No space left" in result.stderr


@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_closed_pipe_ends_it_quietly(pmuscope, inherited):
    reading, writing = os.pipe()
    os.close(reading)
    result = pmuscope("list", "--cpu", "zen4", stdout=writing, check=False,
                      preexec_fn=lambda: signal.signal(signal.SIGPIPE, inherited))
    os.close(writing)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, "")


def test_every_command_has_help_with_examples(pmuscope, commands):
    for command in commands:
        text = pmuscope(command, "--help").stdout
        assert text.startswith(f"Usage: pmuscope {command} ")
        assert f"pmuscope {command}" in text.partition("Examples:")[2]
        assert pmuscope("help", command).stdout == text
        assert pmuscope(command.upper(), "-h").stdout == text


def test_no_command_gives_one_option_two_meanings(pmuscope, commands):
    for command in commands:
        found = re.findall(r"^  (-\w,|   ) (--\S+)", pmuscope(command, "-h").stdout, re.MULTILINE)
        names = [name for pair in found for name in pair if name.strip()]
        assert "--help" in names and len(names) == len(set(names)), command


def test_unknown_options_are_named(pmuscope, commands):
    for command in commands:
        assert "--nonsense is not an option" in refusal(pmuscope, command, "--nonsense")
        assert "-Z is not an option" in refusal(pmuscope, command, "-Z")


def test_missing_values_are_named(pmuscope, commands):
    for command in commands:
        for option in re.findall(r"^ .... (--\S+) [A-Z]", pmuscope(command, "-h").stdout, re.M):
            assert f"{option} needs a value" in refusal(pmuscope, command, option)


def test_the_options_of_every_example_parse(pmuscope, commands):
    for command in commands:
        examples = pmuscope(command, "-h").stdout.partition("Examples:")[2]
        for example in re.findall(r"pmuscope ([^|>#\n]*)", examples):
            words = shlex.split(re.sub(r"\$\(.*\)", "1", example.partition(" -- ")[0]))
            # Options are read in order, so help comes only if all before it were good.
            assert pmuscope(*words, "--help").stdout.startswith("Usage:")


def test_the_man_page_has_every_option_and_example(pmuscope, commands):
    source = subprocess.check_output([ROOT / "scripts/manual", pmuscope.path, "/opt/x"])
    shown = subprocess.run(["man", "--warnings", "-l", "-"], input=source, capture_output=True,
                           env={"PATH": os.environ["PATH"], "MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
    assert shown.stderr == b""
    page = " ".join(shown.stdout.decode().split())
    assert pmuscope("--version").stdout.strip() in page and "/opt/x/share/doc/pmuscope" in page
    for command in commands:
        for line in pmuscope(command, "-h").stdout.replace("Usage: ", "").splitlines():
            assert " ".join(line.split()) in page or line == "Options:" or "--help " in line
