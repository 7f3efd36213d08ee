# SPDX-License-Identifier: GPL-2.0-only
"""PEBS, IBS and branch records on every emulated CPU."""

import re
import shutil
import subprocess

import pytest

from tree import ROOT, built
from vm import referee
from vm.capturing import assert_pmu_as_found, capturing, snapshot
from vm.machine import on
from vm.recording import Recording
from vm.rig import kernel
from vm.rig.spec import CPUS

LOAD, RAM = 1 << 1, 0xd  # in perf_mem_data_src: the operation, and the level from bit 33


def address_of_nodes():
    table = subprocess.check_output(["nm", built("workloads/chase")], text=True)
    return int(re.search(r"(\w+) b nodes$", table, re.MULTILINE)[1], 16)


def record(vm, arguments):
    vm.run(f"pmuscope record {arguments}")
    return Recording(vm.scratch / "perf.data")


@on(*CPUS)
def test_precise_samples_are_on_the_load_that_missed(vm):
    found, nodes, load = snapshot(vm), address_of_nodes(), referee.chase_load()
    period = 4096 if vm.spec.amd else 211
    for cpu in (0, 1) if vm.spec.cpu == "alderlake" else (0,):
        samples = record(vm, f"-d -e mem-loads:u -c {period} -- taskset -c {cpu} chase "
                             f"{1_000_000 if vm.spec.amd else 100_000}").named("chase")
        missed = [s for s in samples if s.source & LOAD and s.source >> 33 & 15 == RAM]
        assert len(missed) > 100 and all(sample.exact for sample in samples)
        right = [s for s in missed if s.ip == load and 0 <= s.address - nodes < 8 << 20
                 and s.address % 64 == 0 and s.latency > 100]
        assert len(right) >= 0.99 * len(missed)
    skidded = record(vm, "--no-precise -e cache-misses:u -c 503 -- chase 100000").samples
    assert len(skidded) > 100 and not any(sample.exact for sample in skidded)
    assert sum(sample.ip == load for sample in skidded) < len(skidded) / 2
    assert_pmu_as_found(vm, found)


@on("skylake", "icelake", "sapphirerapids")
def test_a_batch_of_records_goes_to_the_task_that_made_it(vm):
    two = "sh -c 'loop 3000000 & virtual 250000; wait'"
    branches = "" if vm.spec.cpu == "skylake" else "-b"
    cost = vm.meter(f"taskset -c 1 pmuscope record {branches} -e instructions:u -c 20011 -- {two}")
    recording = Recording(vm.scratch / "perf.data")
    assert cost["nmis"] < len(recording.samples) / 10
    for name, is_static in (("loop", True), ("virtual", False)):
        samples = recording.named(name)
        assert len(samples) > 500
        assert all((address < 2**32) == is_static
                   for sample in samples for address in sample.addresses() if address)
        assert all(a.time < b.time for a, b in zip(samples, samples[1:]))
        assert not branches or sum(len(s.branches) == 32 for s in samples) > 0.95 * len(samples)


@on("haswell", "skylake", "sapphirerapids")
def test_the_call_stack_of_branch_records_survives_task_switches(vm):
    vm.run("taskset -c 1 pmuscope record --call-graph lbr -e cycles:u -c 100003 -- "
           "sh -c 'nested 8000 & nested 8000; wait'")
    script = vm.run("perf script -i perf.data --comms nested -F ip,sym").stdout
    stacks = script.strip().split("\n\n")
    whole = [s for s in stacks if re.match(r"\s*\w+ inner\s+\w+ middle\s+\w+ outer\s+\w+ main", s)]
    assert len(stacks) > 100 and len(whole) > 0.9 * len(stacks)


@on("skylake")
def test_pebs_is_off_while_a_guest_could_run(vm):
    shutil.copytree(ROOT / "tests/vm/guest_entry", vm.scratch / "kvm")
    subprocess.run(["make", "-s", "-C", kernel.get(vm.spec.kernel).build_tree,
                    f"M={vm.scratch}/kvm", "CONFIG_DEBUG_INFO_BTF_MODULES="], check=True)
    result = vm.run(capturing("record -a -e instructions:u -c 20011", """
        insmod kvm/guest_entry.ko
        cat /sys/module/guest_entry/parameters/enter
        cat /sys/module/guest_entry/parameters/enter
        rmmod guest_entry
        loop 1000000"""))
    for line in result.stdout.splitlines():
        before, after = map(int, line.split())
        assert before and not after
    assert "KVM guests" in result.stderr
    assert len(Recording(vm.scratch / "perf.data").named("loop")) == pytest.approx(200, abs=5)


@on("zen4")
def test_ibs_does_not_fall_in_step_with_other_interrupts(vm):
    """Between two of those, a chase retires fewer ops than one of them does."""
    samples = record(vm, "-g --for annotate -- chase 200000").named("chase")
    load = referee.chase_load()
    start = next(index for index, sample in enumerate(samples) if abs(sample.ip - load) < 16)
    by_ibs, counted = (sum(s.period for s in samples[start:] if s.event == n) for n in (1, 3))
    assert by_ibs > counted / 2


@on("zen4")
def test_another_user_of_ibs_is_noticed(vm):
    result = vm.run(capturing("record -a -c 100003", """
        pmu-msr 1 c0011033=1234
        sleep 0.1"""))
    assert "took over IBS" in result.stderr
    assert vm.msr("c0011033", "c0011033=0", cpu=1)[0] == 0x1234, "theirs is left alone"
    vm.msr("c0011033=7f2ffff", cpu=1)
    refused = vm.run("pmuscope record -a -- true", check=False)
    vm.msr("c0011033=0", cpu=1)
    assert refused.returncode and "another profiler" in refused.stderr


@on("skylake", "zen4")
def test_counters_that_the_firmware_left_running_are_refused(vm):
    selector = "c001020a" if vm.spec.amd else "189"
    vm.msr(f"{selector}=4300c0", cpu=1)
    refused = vm.run("pmuscope stat -- true", check=False)
    assert vm.msr(selector, f"{selector}=0", cpu=1)[0] == 0x4300c0
    assert refused.returncode and "firmware" in refused.stderr and "CPU 1" in refused.stderr
