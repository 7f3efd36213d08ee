# SPDX-License-Identifier: GPL-2.0-only
"""The module as a guest of the kernel: taking the PMU, giving it back, and who may ask."""

import json

import pytest

from tree import built
from vm.capturing import NOBODY, WATCHDOG, assert_pmu_as_found, capturing, charged, snapshot
from vm.machine import DEBUGGING as LONG, on
from vm.recording import Recording

EVERYWHERE = on("skylake", "zen4", "skylake-6.1", "zen4-6.1")
BOTH_VENDORS = on("skylake", "zen4")


@EVERYWHERE
def test_the_abi_keeps_its_promises(vm):
    assert "PASSED" in vm.run(f"taskset -c 0 {built('probes/abi')}").stderr


@EVERYWHERE
@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_everything_is_given_back(vm, signal):
    found = snapshot(vm)
    during = vm.run(capturing("record -a -b -e cycles,instructions -c 200003", f"""
        cat {WATCHDOG}
        taskset -c 1 mispredict 300000
        kill -{signal} $tool""", expect_status=137 if signal == "KILL" else 0))
    assert during.stdout == "0\n"
    assert_pmu_as_found(vm, found)


@EVERYWHERE
def test_a_second_user_is_told_who_holds_the_pmu(vm):
    said = vm.run(capturing("stat -a", """
        echo $tool
        fails pmuscope stat -- true 2>&1
        fails pmuscope doctor
        fails perf stat -e cycles true 2>&1""")).stdout
    holder = said.split()[0]
    assert said.count(f"PID {holder} holds the PMU") == 2
    assert "busy" in said.lower(), "perf must be shut out"


@BOTH_VENDORS
def test_perf_started_first_is_named_and_left_alone(vm):
    said = vm.run("""
        mkfifo go ready
        perf stat -x, -e instructions:u -o counted \\
            sh -c 'echo >ready; read x <go; exec loop 5000000' &
        read x <ready
        pmuscope stat -- true 2>&1 || true
        pmuscope doctor || true
        echo >go
        wait""").stdout
    assert "holds the PMU; stop it first" in said and "perf (PID" in said
    counted = int((vm.scratch / "counted").read_text().splitlines()[-1].split(",")[0])
    assert counted == pytest.approx(20_000_000, rel=0.02)
    assert vm.run(f"cat {WATCHDOG}").stdout == "1\n"


@BOTH_VENDORS
def test_a_watchdog_that_was_off_stays_off(vm):
    assert vm.run(f"""
        trap 'echo 1 >{WATCHDOG}' EXIT
        echo 0 >{WATCHDOG}
        pmuscope stat -- true >/dev/null 2>&1
        cat {WATCHDOG}""").stdout == "0\n"


@EVERYWHERE
def test_only_the_privileged_may_capture(vm):
    for prefix in (NOBODY, "unshare --user --map-root-user"):
        refused = vm.run(f"{prefix} pmuscope stat -- true", check=False)
        assert refused.returncode and "CAP_PERFMON" in refused.stderr
        report = json.loads(vm.run(f"{prefix} pmuscope doctor --json", check=False).stdout)
        assert [c["check"] for c in report["checks"] if c["status"] == "blocked"] == ["permissions"]
    allowed = vm.json(f"{NOBODY} --inh-caps=+perfmon --ambient-caps=+perfmon "
                      "pmuscope stat --json -e instructions:u -- loop 1000000")
    assert allowed["events"][0]["count"] == pytest.approx(4_000_000, rel=0.01)
    assert vm.run(f"cat {WATCHDOG}").stdout == "1\n"


@EVERYWHERE
def test_a_cpu_leaves_and_joins_a_capture(vm):
    found = snapshot(vm)
    vm.run(capturing("record -a -b -e instructions:u -c 20011", """
        cp $(command -v loop) before && cp before after
        taskset -c 1 ./before 1000000
        for round in 1 2 3; do
            echo 0 >/sys/devices/system/cpu/cpu1/online
            echo 1 >/sys/devices/system/cpu/cpu1/online
        done
        sleep 0.1
        taskset -c 1 ./after 1000000"""))
    recording = Recording(vm.scratch / "perf.data")
    for name in ("before", "after"):
        events = sum(sample.period for sample in recording.named(name))
        assert events == pytest.approx(4_000_000, rel=0.1), name
    assert_pmu_as_found(vm, found)


@BOTH_VENDORS
def test_a_cpu_that_was_offline_at_the_start_joins(vm):
    online = "/sys/devices/system/cpu/cpu1/online"
    vm.run(f"echo 0 >{online}")
    counted = vm.json(f"pmuscope stat --json -a -e instructions:u -- "
                      f"sh -c 'echo 1 >{online}; taskset -c 1 loop 10000000'")
    assert counted["events"][0]["count"] == pytest.approx(40_000_000, rel=0.03)


@BOTH_VENDORS
def test_a_capture_goes_on_after_suspend(vm):
    found = snapshot(vm)
    vm.run(capturing("record -a -b -e instructions:u -c 20011", """
        echo 0 >/sys/module/suspend/parameters/pm_test_delay
        echo processors >/sys/power/pm_test
        echo mem >/sys/power/state
        echo none >/sys/power/pm_test
        sleep 0.1
        taskset -c 0 loop 1000000
        taskset -c 1 loop 1000000"""))
    samples = Recording(vm.scratch / "perf.data").named("loop")
    for cpu in (0, 1):
        events = sum(sample.period for sample in samples if sample.cpu == cpu)
        assert events == pytest.approx(4_000_000, rel=0.1)
    assert_pmu_as_found(vm, found)


@EVERYWHERE
def test_it_unloads_but_not_under_a_capture(vm):
    found = snapshot(vm)
    assert "in use" in vm.run(capturing("stat -a", "fails rmmod pmuscope 2>&1")).stdout
    vm.run(f"""
        for round in $(seq {100 if LONG else 2}); do
            rmmod pmuscope
            test ! -e /dev/pmuscope
            modprobe pmuscope
            taskset -c 0 {built('probes/rounds')} 1
        done""")
    assert_pmu_as_found(vm, found)


@BOTH_VENDORS
def test_the_tool_loads_the_module_or_says_how(vm):
    vm.run("rmmod pmuscope")
    said = vm.run(f"{NOBODY} pmuscope doctor", check=False).stdout
    assert "installed but not loaded" in said and "modprobe pmuscope" in said
    assert vm.json("pmuscope stat --json -e instructions -- true")["events"][0]["count"] > 0
    assert vm.json("pmuscope doctor --json")["ready"]


@BOTH_VENDORS
def test_many_captures_in_a_row(vm):
    found, rounds = snapshot(vm), 1000 if LONG else 10
    assert vm.json(f"taskset -c 0 {built('probes/rounds')} {rounds}", timeout=3600)[
        "samples"] > 3 * rounds
    assert_pmu_as_found(vm, found)


@BOTH_VENDORS
def test_rings_are_charged_to_their_cgroup_and_given_back(vm):
    found = snapshot(vm)
    result = vm.run(charged("""
        pmuscope record -a --ring 8M -- cat $group/memory.current
        echo 24M >$group/memory.max
        pmuscope record -a --ring 64M -- true || echo refused"""))
    assert int(result.stdout.split()[0]) > 16 << 20
    assert result.stdout.split()[1] == "refused" and "use smaller rings" in result.stderr
    assert_pmu_as_found(vm, found)


@BOTH_VENDORS
def test_damaged_requests_get_an_error_or_a_capture(vm):
    found, count = snapshot(vm), 1_000_000 if LONG else 3000
    outcome = vm.json(f"taskset -c 0 {built('probes/garble')} {count}", timeout=7200,
                      kernel_may_say="netlink: ")
    assert outcome["accepted"] > 0 and outcome["parsed"] > count / 100
    assert_pmu_as_found(vm, found)


@BOTH_VENDORS
def test_every_overflow_is_delivered_or_counted_as_lost(vm):
    wanted = 10_000_000 if LONG else 8000
    vm.run(f"echo 0 >{WATCHDOG}")  # its own overflows are not ours
    lines = vm.run(f"""
        trap 'echo 1 >{WATCHDOG}' EXIT
        pmu-meter taskset -c 0 {built('probes/account')} {wanted}""", timeout=7200).stdout
    ours, emulator = (json.loads(line) for line in lines.splitlines() if line)
    assert ours["delivered"] == ours["samples"] and ours["reported_lost"] == ours["lost"]
    assert ours["samples"] > wanted / 2 and ours["lost"] > wanted / 20
    assert ours["samples"] + ours["lost"] + ours["skidded"] == emulator["overflows"]


@BOTH_VENDORS
def test_the_shortest_period_on_every_counter_leaves_the_machine_working(vm):
    events = "instructions,cycles,branches,taken-branches"
    result = vm.run(f"pmuscope record -a --no-precise -e {events} -c 128 -- "
                    "bash -c 'TIMEFORMAT=%R; time loop 10000000'")
    assert "throttled" in result.stderr
    seconds = next(float(line) for line in result.stderr.splitlines() if line[0].isdigit())
    assert seconds < 0.5, "0.05 s of the guest's time without a capture"
    recording = Recording(vm.scratch / "perf.data")
    assert recording.throttles
    if not recording.lost:
        counted = sum(sample.period for sample in recording.named("loop") if sample.event == 0)
        assert counted >= 39_000_000


@BOTH_VENDORS
def test_another_source_s_nmi_is_not_claimed(vm):
    vm.run(capturing("record -a --no-precise -c 1000003", """
        taskset -c 1 mispredict 2000000 &
        sleep 0.05
        pmu-nmi 1
        echo l >/proc/sysrq-trigger
        wait $!"""), kernel_may_say=".")
    assert "NMI received for unknown reason" in vm.console
    assert "NMI backtrace for cpu" in vm.console


@BOTH_VENDORS
def test_a_stopped_reader_loses_samples_and_says_how_many(vm):
    result = vm.run(capturing("record -C 1 --ring 16k -e instructions:u -c 20011", """
        kill -STOP $tool
        taskset -c 1 loop 5000000
        kill -CONT $tool"""))
    recording = Recording(vm.scratch / "perf.data")
    assert recording.lost > 500 and f"{recording.lost:,} samples were lost" in result.stderr
    assert vm.json("pmuscope report --json")["lost"] == recording.lost
