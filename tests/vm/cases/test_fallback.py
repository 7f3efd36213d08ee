# SPDX-License-Identifier: GPL-2.0-only
"""Where there is no PMU or no module, the kernel's timer stands in, and says so."""

import json

import pytest

from vm.capturing import NOBODY, NO_PMU, capturing
from vm.machine import DEBUGGING, on
from vm.recording import Recording

PARANOID = "/proc/sys/kernel/perf_event_paranoid"


@on(*NO_PMU)
def test_top_shows_load_and_functions_and_no_hardware_metric(vm):
    result = vm.run("taskset -c 1 chase & taskset -c 0 pmuscope top -n 3 -I 200 --json")
    assert "every hardware metric is unavailable" in result.stderr
    assert "virtual machine" in result.stderr
    frame = json.loads(result.stdout.splitlines()[-1])
    busy = frame["cpus"][1]
    assert busy["load"] == pytest.approx(1, abs=0.03) and frame["cpus"][0]["load"] < 0.5
    assert busy["functions"][0]["symbol"] == "chase_loop" and frame["overhead"] is None
    assert busy["bottleneck"] is None
    assert {key for key, value in busy.items() if isinstance(value, float)} == {"load", "cpus_busy"}
    text = vm.run("taskset -c 0 pmuscope top -n 1 -I 200").stdout
    assert "nothing is counted" in text and "chase_loop" in text and "overhead" not in text


@on(*NO_PMU)
def test_samples_add_up_to_the_time_taken(vm):
    rounds = 80000 if DEBUGGING else 20000  # enough to dwarf the fork, which is timed too
    result = vm.run(f"pmuscope record -g -F 1000 -- bash -c 'TIMEFORMAT=%R; time nested {rounds}'")
    seconds = next(float(line) for line in result.stderr.splitlines() if line[0].isdigit())
    samples = Recording(vm.scratch / "perf.data").named("nested")
    assert sum(sample.period for sample in samples) == pytest.approx(1e9 * seconds, rel=0.1)
    text = vm.run("pmuscope report").stdout
    assert all(name in text for name in ("inner", "outer", "main"))


@on(NO_PMU[0])
def test_questions_for_the_hardware_are_refused_with_the_cause(vm):
    for command in "branches", "mem", "ops", "record -b", "record -e cycles", "report -c 10007":
        result = vm.run(f"pmuscope {command} -- touch ran", check=False)
        assert result.returncode and "virtual machine" in result.stderr, command
    assert not list(vm.scratch.iterdir())


@on(NO_PMU[0])
def test_an_ordinary_user_profiles_their_own_command_where_the_kernel_allows(vm):
    def at(level, command, **options):
        return vm.run(f"""
            trap "echo $(cat {PARANOID}) >{PARANOID}" EXIT
            echo {level} >{PARANOID}
            {NOBODY} pmuscope {command}""", **options)

    allowed = at(2, "report -- nested 5000")
    assert "inner" in allowed.stdout and "time in the kernel is left out" in allowed.stderr
    assert "perf_event_paranoid=0" in at(2, "top -n 1", check=False).stderr


@on(NO_PMU[0])
def test_a_stalled_reader_s_losses_are_counted_and_a_cpu_may_return(vm):
    result = vm.run(capturing("record -a -F 2000 --ring 16k", """
        kill -STOP $tool
        taskset -c 1 nested 100000
        kill -CONT $tool
        echo 0 >/sys/devices/system/cpu/cpu1/online
        sleep 1.1
        echo 1 >/sys/devices/system/cpu/cpu1/online
        sleep 1.1
        taskset -c 1 loop 5000000"""))
    recording = Recording(vm.scratch / "perf.data")
    assert recording.lost > 100 and f"{recording.lost:,} samples were lost" in result.stderr
    assert len(recording.named("loop")) > 20


@on("zen4")
def test_without_the_module_the_cure_is_named(vm):
    result = vm.run(f"""
        trap "echo $(cat {PARANOID}) >{PARANOID}; modprobe pmuscope" EXIT
        echo 2 >{PARANOID}
        rmmod pmuscope
        {NOBODY} pmuscope report -- nested 5000""")
    assert "inner" in result.stdout and "modprobe pmuscope" in result.stderr
