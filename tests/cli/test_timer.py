# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's timer, on this machine. It is always named, so that no module is looked for."""
import json
import os
import signal
import subprocess

import pytest

from tree import built

TIMER = ["-e", "cpu-clock"]


@pytest.fixture
def record(pmuscope, perf_record, tmp_path):
    """Gives the recording's path. Where perf may not record, neither may we."""
    def run(*arguments):
        pmuscope("record", *TIMER, "-o", tmp_path / "perf.data", *arguments,
                 env={**os.environ, "PMUSCOPE_CACHE": ""})
        return tmp_path / "perf.data"

    return run


def test_a_command_s_children_have_call_graphs_that_perf_reads_too(record, analyse, perf):
    path = record("-g", "--", "sh", "-c", f"{built('workloads/nested')} 1000000; true")
    report = analyse("report", path, "-g", "none")
    assert report["rows"][0]["symbol"] == "inner" and report["lost"] == 0
    assert report["rows"][0]["samples"] > max(20, report["samples"] / 2)
    stacks = perf("script", "-i", path, "-F", "ip,sym").strip().split("\n\n")
    assert len(stacks) == report["samples"]
    callers = [stack.split()[1::2] for stack in stacks if stack.split()[1:2] == ["inner"]]
    assert len(callers) == report["rows"][0]["samples"]
    assert all("outer" in names and "main" in names for names in callers)


def test_running_threads_are_sampled_and_strangers_are_not(record, analyse):
    with (subprocess.Popen([built("workloads/contend")]) as target,
          subprocess.Popen([built("workloads/loop")]) as stranger):
        try:
            while len(os.listdir(f"/proc/{target.pid}/task")) < 2:
                assert target.poll() is None
            path = record("-p", target.pid, "--", built("workloads/retire"), 100_000_000)
        finally:
            target.kill()
            stranger.kill()
    assert {row["command"] for row in analyse("report", path, "--by", "command")["rows"]} == {
        "contend"}
    assert len(analyse("report", path, "--by", "thread")["rows"]) >= 2


def test_one_step_analyses_claim_no_hardware_figure(pmuscope, perf_record):
    loop = ["--", built("workloads/nested"), 1_000_000]
    report = json.loads(pmuscope("report", "--json", "-e", " CPU-Clock:u", *loop).stdout)
    assert report["rows"][0]["symbol"] == "inner" and report["bottleneck"] is None
    function = json.loads(pmuscope("annotate", "--json", *TIMER, *loop).stdout)["functions"][0]
    assert function["symbol"] == "inner"


def test_the_exit_status_survives_a_parent_that_ignores_children(pmuscope, perf_record, tmp_path):
    result = pmuscope("record", *TIMER, "--", "sh", "-c", "exit 7", cwd=tmp_path, check=False,
                      preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert result.returncode == 7


@pytest.mark.parametrize("arguments, message", [
    (["-b"], "hold no branches"), (["-d"], "data addresses"), (["-e", "cycles"], "alone"),
    (["-c", "9999"], "nanoseconds"), (["-F", "1M"], "at most"),
    (["-G", "no such thing"], "cgroup"), (["-G", " "], "name one cgroup"),
    (["-C", "0,8191"], "no CPU 8191"),
])
def test_what_a_timer_cannot_do_is_refused(pmuscope, tmp_path, arguments, message):
    result = pmuscope("record", *TIMER, *arguments, "--", "touch", "ran", cwd=tmp_path, check=False)
    assert result.returncode and message in result.stderr
    assert not list(tmp_path.iterdir())
