# SPDX-License-Identifier: GPL-2.0-only
"""What needs the debug kernel: failed allocations, a real guest, its own checkers."""

import pytest

from tree import built
from vm.capturing import assert_pmu_as_found, capturing, charged, snapshot
from vm.machine import Spec, on
from vm.recording import Recording
from vm.rig.link import KernelTrouble

DEBUG = "/sys/kernel/debug"
PREPARE = f"""
    mountpoint -q {DEBUG} || mount -t debugfs none {DEBUG}
    for knob in {DEBUG}/fail{{slab,_page_alloc}}/{{verbose,ignore-gfp-wait}} \\
            {DEBUG}/fail_page_alloc/{{min-order,ignore-gfp-highmem}}; do
        echo 0 >$knob
    done
"""
# vmalloc tells of its failures with a stack. A real report has a heading of its own.
FAILED_VMALLOC = "Call Trace:"


@on("skylake", "sapphirerapids", "zen4")
@pytest.mark.parametrize("kind", ["processes", "cgroup"])
def test_each_allocation_of_a_capture_fails_once(vm, kind):
    found = snapshot(vm)
    outcome = vm.json(PREPARE + charged(f"{built('probes/starve')} {kind}"), timeout=3600,
                      kernel_may_say=FAILED_VMALLOC)
    print(outcome)
    assert outcome["allocations"] >= outcome["fatal"] > 25
    assert_pmu_as_found(vm, found)


@on("skylake", "zen4")
def test_each_allocation_of_loading_fails_once(vm):
    found = snapshot(vm)
    outcome = vm.json(PREPARE + f"""
        rmmod pmuscope
        mount -t tracefs none /sys/kernel/tracing
        trap 'echo >/sys/kernel/tracing/set_event; modprobe pmuscope' EXIT
        echo initcall_start >/sys/kernel/tracing/set_event
        cp $(modinfo -n pmuscope) /tmp/pmuscope.ko
        {built('probes/starve')} load /tmp/pmuscope.ko""", timeout=3600,
                      kernel_may_say=FAILED_VMALLOC)
    print(outcome)
    assert outcome["allocations"] >= outcome["fatal"] > 10
    assert vm.json("pmuscope doctor --json")["ready"]
    assert_pmu_as_found(vm, found)


@on(Spec("zen4", cpus=1))
def test_the_checkers_are_awake(vm):
    for fault, report in ("SLAB_LINEAR_OVERFLOW", "KASAN"), ("ARRAY_BOUNDS", "UBSAN"):
        with pytest.raises(KernelTrouble, match=report):
            vm.run(PREPARE + f"echo {fault} >{DEBUG}/provoke-crash/DIRECT")
    vm.run("modprobe kmemleak-test; rmmod kmemleak-test")
    with pytest.raises(KernelTrouble, match="leaked memory"):
        vm.check_leaks()
    vm.halt()


@on("zen4")
def test_a_real_guest_runs_during_a_capture(vm):
    """The emulator has AMD's virtualisation, but not Intel's, and its nested paging hangs."""
    found = snapshot(vm)
    vm.run(capturing("record -a -b -g -e cycles,instructions -c 200003", f"""
        modprobe kvm_amd npt=0
        {built('probes/guest')} 2000000
        modprobe -r kvm_amd
        loop 1000000"""))
    recording = Recording(vm.scratch / "perf.data")
    assert len(recording.named("guest")) > 20
    assert sum(s.period for s in recording.named("loop") if s.event == 1) >= 3_900_000
    assert_pmu_as_found(vm, found)
