# SPDX-License-Identifier: GPL-2.0-only
"""Processes in another mount namespace, whose paths lead to other files here or to none."""
import os
import subprocess
from contextlib import ExitStack

import pytest

from cli.recording import Recording, compile_program, output_of, string

SOURCE = """\
#include <unistd.h>
static __attribute__((noipa)) void NAME(void) { for (volatile int i = 0; i < 30000000; i++); }
int main(int n, char **v) { NAME(); write(1, "!", 1); return read(0, &n, 1); }
"""
UNSHARE = ["unshare", "--map-root-user", "--mount"]
GONE = 0x3fffffff  # above any process ID


@pytest.fixture
def folder(tmp_path):
    """Holds app and app.c: `outer` here, and `inner` for a process that contained() starts."""
    if subprocess.run([*UNSHARE, "mount", "--bind", tmp_path, tmp_path]).returncode:
        pytest.skip("this user may not make a mount namespace")
    (tmp_path / "srv").mkdir()
    return tmp_path / "srv"


@pytest.fixture
def inner(folder, tmp_path):
    binary = compile_program(folder / "app", SOURCE.replace("NAME", "inner"), ["-w"])
    folder.rename(tmp_path / "image")
    folder.mkdir()
    compile_program(folder / "app", SOURCE.replace("NAME", "outer"), ["-w"])
    return binary


@pytest.fixture
def contained(inner, folder, tmp_path):
    """Starts the inner app, with more folders mounted if asked, and gives its PID."""
    def start(*mounts):
        script = 'while [ $# -gt 1 ]; do mount --bind "$1" "$2" || exit; shift 2; done; exec "$1"'
        process = processes.enter_context(subprocess.Popen(
            [*UNSHARE, "sh", "-c", script, "sh", tmp_path / "image", folder, *mounts, inner.path],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert process.stdout.read(1) == b"!"
        return process.pid

    with ExitStack() as processes:
        yield start


def recorded(binary, *pids):
    """Each process maps the binary, and the first is sampled."""
    recording = Recording()
    recording.extra_features[4] = string(os.uname().release)
    for pid in pids:
        recording.load(binary, pid)
    recording.sample(binary.at("inner"), pids[0])
    return recording


def hottest(analyse, recording):
    report = analyse("report", recording, "--by", "line")
    return report["rows"][0]["symbol"], report["rows"][0]["source"], " ".join(report["notes"])


def test_names_and_source_text_come_from_inside(analyse, inner, contained):
    recording = recorded(inner, contained())
    assert hottest(analyse, recording) == ("inner", "app.c:2", "")
    text = analyse("annotate", recording, text=True)
    assert "void inner(void)" in text and "outer" not in text


def test_the_last_process_to_map_a_file_may_have_ended(analyse, inner, contained):
    assert hottest(analyse, recorded(inner, contained(), GONE)) == ("inner", "app.c:2", "")


def test_debug_files_are_found_inside(analyse, inner, contained, tmp_path):
    if not os.path.isdir("/usr/lib/debug"):
        pytest.skip("there is no /usr/lib/debug to mount over")
    digits = inner.build_id.hex()
    debug = tmp_path / "debug/.build-id" / digits[:2] / f"{digits[2:]}.debug"
    debug.parent.mkdir(parents=True)
    output_of("objcopy", "--only-keep-debug", tmp_path / "image/app", debug)
    output_of("strip", tmp_path / "image/app")
    recording = recorded(inner, contained(tmp_path / "debug", "/usr/lib/debug"))
    assert hottest(analyse, recording) == ("inner", "app.c:2", "")


def test_a_container_that_has_ended_never_gets_the_names_of_the_host(analyse, inner, tmp_path):
    recording = recorded(inner, GONE)
    name, _, notes = hottest(analyse, recording)
    assert name == "[unknown]" and "container" in notes
    assert analyse("report", recording, "--symbols",
                   tmp_path / "image")["rows"][0]["symbol"] == "inner"


def test_perf_records_two_files_under_one_path(analyse, perf_record, inner, folder, tmp_path):
    script = f"""
        {' '.join(UNSHARE)} sh -c 'mount --bind image srv && exec srv/app' <&{{0}} >ready &
        head -c 1 ready; srv/app </dev/null"""
    os.mkfifo(tmp_path / "ready")
    waiting, keeper = os.pipe()
    try:
        perf_record("both.data", "--", "bash", "-c", script.format(waiting), cwd=tmp_path,
                    pass_fds=[waiting], stderr=subprocess.DEVNULL)
        rows = analyse("report", tmp_path / "both.data", "--object", "app")["rows"]
    finally:
        os.close(waiting)
        os.close(keeper)
    assert {row["symbol"] for row in rows} >= {"inner", "outer"}
