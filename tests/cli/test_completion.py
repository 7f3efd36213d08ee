# SPDX-License-Identifier: GPL-2.0-only
"""Completion, typed into real shells."""
import os
import re

import pytest

from tree import ROOT

# What is typed before the tab, and what the line then reads.
LINES = {
    "expo": "export",
    "help bran": "help branches",
    "report --kall": "report --kallsyms",
    "report --by thread,fun": "report --by thread,function",
    "export --format=pp": "export --format=pprof",
    "record --for ann": "record --for annotate",
    "stat -ae cycles:u,taken-b": "stat -ae cycles:u,taken-branches",
    "stat --event=TAKEN-B": "stat --event=taken-branches",
    "report -i some": r"report -i some\ run.data",
    "report --input=some": r"report --input=some\ run.data",
    "report --symbols deb": "report --symbols debug/",
    "diff a.data some": r"diff a.data some\ run.data",
    "record -o x -- pmusc": "record -o x -- pmuscope",
    "stat -a pmuscope doctor --js": "stat -a pmuscope doctor --json",
}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_tab_completes(terminal, pmuscope, tmp_path, shell):
    (tmp_path / "some run.data").touch()
    (tmp_path / "debug").mkdir()
    (tmp_path / "debts").touch()
    (tmp_path / "_pmuscope").symlink_to(ROOT / "share/pmuscope.zsh")
    (tmp_path / ".bashrc").write_text("PS1='> '; . /usr/share/bash-completion/bash_completion\n"
                                      f". {ROOT}/share/pmuscope.bash\n")
    (tmp_path / ".zshrc").write_text("PS1='> '; fpath+=~; autoload compinit; compinit -uD\n"
                                     "bindkey -e\n")
    typing = terminal(shell, cwd=tmp_path, HOME=str(tmp_path), ZDOTDIR=str(tmp_path),
                      PATH=f"{pmuscope.path.parent}:{os.environ['PATH']}")
    for typed, completed in LINES.items():
        typing.wait_for(r"^>$")
        typing.press("-l", f"pmuscope {typed}\t")
        typing.wait_for(f"^> pmuscope {re.escape(completed)}$")
        typing.press("C-u")


def offers(pmuscope, *words):
    kind, *lines = pmuscope("--complete", *words).stdout.splitlines()
    assert kind == "words"
    return [line.split("\t")[0] for line in lines]


def test_every_command_and_option_is_offered(pmuscope):
    commands = re.findall(r"^  (\w+) ", pmuscope("--help").stdout, re.M)
    assert offers(pmuscope, "") == commands
    for command in commands:
        options = re.findall(r"^ .... (--\S+)", pmuscope(command, "-h").stdout, re.M)
        assert sorted(offers(pmuscope, command, "-")) == sorted(options)


def test_the_events_offered_are_those_that_list_shows(pmuscope):
    listed = re.findall(r'"name": "([^"]+)", "kind"', pmuscope("list", "--json").stdout)
    assert offers(pmuscope, "stat", "-e", "") == listed and "cycles" in listed


def test_an_option_that_takes_anything_offers_nothing(pmuscope):
    assert offers(pmuscope, "report", "--object", "") == []
