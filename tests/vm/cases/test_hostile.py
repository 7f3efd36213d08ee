# SPDX-License-Identifier: GPL-2.0-only
"""Machines that make it hard: late NMIs, missing features, gaps among the CPUs, lockdown."""

import json

import pytest

from tree import built
from vm.capturing import NO_PMU, WATCHDOG, assert_pmu_as_found, capturing, snapshot
from vm.machine import Spec, on
from vm.recording import Recording

LATE_INTEL = Spec("sapphirerapids", cpus=4, offline=(2,), quirks=("late-nmis", "pebs-format-5"))
LATE_AMD = Spec("zen4", cpus=4, offline=(2,), quirks=("late-nmis", "no-lbr-freeze"))


@on(LATE_INTEL, LATE_AMD, "zen2")
def test_late_nmis_are_claimed(vm):
    """One that nobody claims is a kernel warning, which fails the test."""
    found = snapshot(vm)
    switching = "sh -c 'for i in 1 2 3 4 5 6 7 8; do loop 100000; done'"
    for method in ("", "--no-precise"):
        vm.run(f"pmuscope record {method} -e instructions,branches,cycles -c 20011 -- {switching}")
        samples = Recording(vm.scratch / "perf.data").named("loop")
        assert {sample.event for sample in samples} == {0, 1, 2}
    assert vm.json(f"taskset -c 0 {built('probes/rounds')} 10")["samples"]
    assert_pmu_as_found(vm, found)


@on(LATE_INTEL, LATE_AMD)
def test_cpus_beyond_a_gap_are_covered(vm):
    vm.run("pmuscope record -a -b -e instructions:u -c 50021 -- taskset -c 3 loop 2500000")
    samples = Recording(vm.scratch / "perf.data").named("loop")
    assert {sample.cpu for sample in samples} == {3}
    assert sum(sample.period for sample in samples) == pytest.approx(10_000_000, rel=0.02)
    assert sum(len(sample.branches) >= 16 for sample in samples) > 0.95 * len(samples)
    assert "online" in vm.run("pmuscope stat -C 2 -- true", check=False).stderr


@on(LATE_AMD)
def test_records_that_cannot_freeze_are_of_user_mode_only(vm):
    site = vm.json("pmuscope branches --json -a -- virtual 500000")["sites"][0]
    assert site["symbol"].startswith("random_site")
    refused = vm.run("pmuscope record -j any,k -- true", check=False)
    assert refused.returncode and "user" in refused.stderr


@on(*NO_PMU)
def test_a_machine_without_a_pmu_says_why(vm):
    doctor = vm.run("pmuscope doctor --json", check=False)
    blocker, = (c for c in json.loads(doctor.stdout)["checks"] if c["status"] == "blocked")
    assert doctor.returncode and "virtual machine" in blocker["finding"]
    assert "virtual PMU" in blocker["cure"]
    assert "virtual machine" in vm.run("pmuscope stat -- true", check=False).stderr
    assert "hypervisor gives" in vm.run(f"{built('probes/abi')} 2>&1", check=False).stdout


@on(LATE_INTEL)
def test_under_lockdown_no_kernel_address_is_given_and_no_unsigned_module_loads(vm):
    try:
        vm.run("mountpoint -q /sys/kernel/security || mount -t securityfs x /sys/kernel/security\n"
               "echo confidentiality >/sys/kernel/security/lockdown", kernel_may_say="ock")
        vm.run("pmuscope record -a -g -b -d -c 50021 -- dd if=/dev/zero of=/dev/null bs=1 "
               "count=10000", kernel_may_say="Lockdown")
        recording = Recording(vm.scratch / "perf.data")
        assert recording.named("dd") and not recording.kernel_addresses()
        for asking in ("-e cycles:k", "-j any,k"):
            refused = vm.run(f"pmuscope record {asking} -- true", check=False,
                             kernel_may_say="Lockdown")
            assert refused.returncode and "lockdown" in refused.stderr
        said = vm.run("rmmod pmuscope; pmuscope doctor", check=False, kernel_may_say="ock").stdout
        assert "Secure Boot" in said and "mokutil --import" in said
    finally:
        vm.halt()


@on("skylake", "zen4")
@pytest.mark.parametrize("quirk", ["double-nmis", "stuck-overflow"])
def test_misbehaving_interrupts_make_no_false_samples(vm, quirk):
    found = snapshot(vm)
    vm.run(f"echo 0 >{WATCHDOG}")  # perf's own handler warns of such hardware
    try:
        with vm.quirk(quirk):
            vm.run("pmuscope record --no-precise -e instructions:u,branches:u -c 50021 -- "
                   "loop 5000000")
    finally:
        # Any capture clears the bits that were stuck.
        vm.run(f"pmuscope stat -a -e cycles -- true; echo 1 >{WATCHDOG}")
    samples = Recording(vm.scratch / "perf.data").samples
    for event, count in enumerate((20_000_000, 5_000_000)):
        assert sum(s.period for s in samples if s.event == event) == pytest.approx(count, rel=0.02)
    assert_pmu_as_found(vm, found)


@on("skylake")
@pytest.mark.parametrize("fault", ["faults", "reads-zero"])
def test_features_that_are_advertised_but_absent_are_done_without(vm, fault):
    vm.run(f"echo 0 >{WATCHDOG}")
    try:
        with vm.quirk(f"lbr-{fault}"), vm.quirk(f"pebs-{fault}"):
            vm.run("rmmod pmuscope; modprobe pmuscope")
            refused = vm.run("pmuscope branches -- loop 1000", check=False)
            report = vm.json("pmuscope report --json -e instructions:u -c 20011 -- loop 1000000")
    finally:
        vm.run(f"rmmod pmuscope; modprobe pmuscope; echo 1 >{WATCHDOG}")
    assert refused.returncode and "branch records" in refused.stderr
    assert report["samples"] == pytest.approx(200, abs=3)


@on("lunarlake")
def test_counts_hold_where_perf_cannot_be_refused(vm):
    """perf's events there are accepted but must wait, while it rewrites the global registers."""
    found = snapshot(vm)
    vm.run("pmuscope record -a -b -- true")
    assert_pmu_as_found(vm, found)
    vm.run(capturing("record -a -b -e instructions:u -c 50021", """
        perf stat -x, -o perf.csv -e cycles,instructions taskset -c 0 loop 2500000
        echo 0 >/sys/devices/system/cpu/cpu1/online
        echo 1 >/sys/devices/system/cpu/cpu1/online
        sleep 0.1
        taskset -c 1 loop 2500000"""))
    assert (vm.scratch / "perf.csv").read_text().count("<not counted>") == 2
    samples = Recording(vm.scratch / "perf.data").named("loop")
    for cpu in (0, 1):
        assert sum(s.period for s in samples if s.cpu == cpu) == pytest.approx(1e7, rel=0.02)
    assert sum(len(sample.branches) == 32 for sample in samples) > 0.95 * len(samples)
    vm.run("taskset -c 1 perf stat -e cycles mispredict >/dev/null 2>&1 &")
    stat = vm.json("taskset -c 1 pmuscope stat --json -m -e instructions:u -- retire 2000000")
    counted = vm.json("taskset -c 1 pmuscope stat --json -e instructions:u -- loop 10000000")
    assert counted["events"][0]["count"] == pytest.approx(40_000_000, rel=0.001)
    assert stat["bottleneck"] == "retiring"
