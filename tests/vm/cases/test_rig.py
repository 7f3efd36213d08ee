# SPDX-License-Identifier: GPL-2.0-only
"""The rig itself: only explicit success passes, and a command runs as it would on the host."""

import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios

import pytest

from vm.machine import on
from vm.rig import VM_DIR, RigError, cache
from vm.rig.link import KernelTrouble

RUN = [VM_DIR / "run", "--no-module"]
PATIENCE = 900  # the first run may have to build the emulator
BOOTED_PATIENCE = 120


def run(*arguments, **options):
    options.setdefault("input", b"")
    return subprocess.run([*RUN, *arguments], capture_output=True, timeout=PATIENCE, **options)


def test_streams_status_arguments_and_share(tmp_path):
    share = tmp_path / "a, b"
    share.mkdir()
    data = os.urandom(300000)
    words = ["two  words", "", "'\"$x*\n"]
    script = ('cat; printf "%s\\0" "$@" >words; cat /sys/devices/system/cpu/online >&2; '
              'echo 1 >/sys/devices/system/cpu/cpu2/online; taskset -c 2 nproc >&2; '
              'grep -c arch_perfmon /proc/cpuinfo >&2; pmu-msr 0 186 >&2; '
              'touch /usr/x 2>/dev/null || exit 42')
    result = run("--cpu", "SkyLake", "--cpus", "4", "--offline", "1-2", "--no-pmu",
                 "--share", share, "--", "sh", "-c", script, "sh", *words, input=data)
    assert result.stdout == data
    assert result.stderr.decode().splitlines()[-4:] == ["0,3", "1", "0", "fault"]
    assert result.returncode == 42
    assert (share / "words").read_text().split("\0") == [*words, ""]


def test_a_time_out_fails_the_run():
    result = run("--cpus", "1", "--timeout", "1", "--", "loop")
    assert result.returncode == 124
    assert b"timed out" in result.stderr


@pytest.mark.parametrize("arguments, message", [
    (["--cpu", "pentium"], "choose from haswell"), (["--kernel", "5.4"], "choose from 6.1"),
    (["--cpus", "33"], "1 to 32"), (["--offline", "0"], "can be offline"),
    (["--share", "/nonexistent"], "not a folder"), (["--module", "/nonexistent"], "no module"),
])
def test_bad_options_are_named(arguments, message):
    result = run(*arguments, "--", "true")
    assert result.returncode == 125
    assert message in result.stderr.decode()


def test_a_terminal_gives_the_command_one():
    ours, theirs = pty.openpty()
    seen = bytearray()

    def resize(rows, columns):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(text, patience=BOOTED_PATIENCE):
        while text not in seen:
            assert select.select([ours], [], [], patience)[0], seen
            seen.extend(os.read(ours, 4096))

    resize(31, 97)
    before = termios.tcgetattr(ours)
    # tr takes the interrupt: bash forgets one that comes as its child exits.
    script = """trap "stty size; exec tr a-z A-Z" WINCH; stty size; read a; echo "got $a"
        while :; do sleep 0.1; done"""
    with subprocess.Popen([*RUN, "--cpu", "zen4", "--cpus", "1", "--", "bash", "-c", script],
                          stdin=theirs, stdout=theirs) as process:
        try:
            expect(b"31 97", PATIENCE)
            os.write(ours, b"keys\r")
            expect(b"got keys")
            resize(20, 60)
            process.send_signal(signal.SIGWINCH)
            expect(b"20 60")
            os.write(ours, b"ready\r")
            expect(b"READY")
            os.write(ours, b"\x03")
            assert process.wait(BOOTED_PATIENCE) == 128 + signal.SIGINT
        finally:
            process.kill()
    assert termios.tcgetattr(ours) == before


@on("skylake", "skylake-6.1")
def test_skylake_runs_as_users_have_it(vm):
    log = vm.run("dmesg; cat /sys/devices/system/clocksource/*/current_clocksource").stdout
    assert "page tables isolation: enabled" in log
    assert "NMI watchdog: Enabled" in log
    assert log.endswith("\ntsc\n")
    assert "/updates/dkms/" in vm.run("modinfo -n pmuscope; test -d /sys/module/pmuscope").stdout


@on("zen4")
def test_the_meter_counts_by_itself(vm):
    short, long = (vm.meter(f"loop {count}") for count in (1000000, 3000000))
    assert long["user"] - short["user"] == pytest.approx(8e6, abs=100)
    assert vm.run("pmu-meter sh -c 'printf x; exit 3'", check=False).returncode == 3
    assert json.loads(vm.run("pmu-meter printf x").stdout.splitlines()[-1])["kernel"] > 0


@on("zen4")
def test_background_jobs_live_until_tidied(vm):
    vm.run("sleep 1000 &")
    vm.run("pidof sleep")
    vm.tidy()
    assert vm.run("pidof sleep", check=False).returncode == 1


@on("zen2")
def test_kernel_trouble_fails_and_the_machine_comes_back(vm):
    # Linux claims strays for 0.1 s after an overflow, and one more after IBS has stopped.
    foreign = "sleep 0.2; pmu-nmi 1; pmu-nmi 1; sleep 0.1"
    vm.run(foreign, kernel_may_say="unknown reason|Dazed")
    assert "unknown reason" in vm.console
    with pytest.raises(KernelTrouble, match="unknown reason"):
        vm.run(foreign)
    with pytest.raises(RigError, match="Kernel panic"):
        vm.run("echo c >/proc/sysrq-trigger")


def test_a_pebs_buffer_that_user_mode_cannot_see_ends_the_run():
    """Under KPTI, the per-CPU area at GS's base is missing from the user's page tables."""
    script = """sysctl -q kernel.nmi_watchdog=0
        pmu-msr 0 600=$(pmu-msr 0 c0000101) 4c1=fffffffff000 186=4100c0 3f1=1 38f=1; loop 10000"""
    result = run("--cpus", "1", "--", "sh", "-c", script)
    assert result.returncode == 125
    assert b"PEBS touched memory" in result.stderr


def test_the_cache_builds_once_and_keeps_no_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    monkeypatch.setattr(cache, "_in_use", {})
    builds = []
    with pytest.raises(RigError, match="why"):
        cache.piece("a", "a", ["1"], lambda build: build.shell("touch half; echo why; false"))
    first, again, other = (cache.piece("a", "a", [key], builds.append) for key in "112")
    assert first == again != other and len(builds) == 2
    assert not (first / "half").exists()
    cache._in_use.pop(first).close()
    assert list(cache.prune(1)) == []
    assert list(cache.prune(0)) == [first]


@on("skylake")
def test_the_machine_survives_a_suspend_test(vm):
    script = "echo processors >/sys/power/pm_test; echo mem >/sys/power/state; touch after; dmesg"
    assert "PM: suspend exit" in vm.run(script).stdout
