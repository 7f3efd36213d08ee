# SPDX-License-Identifier: GPL-2.0-only
"""Linux's own driver and stock perf, with perf's event names, get the known answers."""

import re
from collections import Counter

import pytest
from pytest import approx

from vm import referee
from vm.machine import Spec, on
from vm.rig.spec import ALL_CPUS, INTEL

MAIN = ["skylake", "zen4"]
OLD_KERNEL = ["skylake-6.1", "zen4-6.1"]
WITH_TOP_DOWN = [*INTEL, "zen4", "zen5"]
WITH_LBR = [*WITH_TOP_DOWN, "lunarlake"]  # for which perf 6.12 has no top-down formulas


def cores(vm):
    """One CPU of each kind."""
    return [0, 1] if vm.spec.cpu == "alderlake" else [0]


def top_down(vm, level, command, cpu=0):
    group = f"PipelineL{level}" if vm.spec.amd else f"TopdownL{level}"
    kind = f"--cputype {'atom' if cpu else 'core'}" if vm.spec.cpu == "alderlake" else ""
    return referee.stat(vm, f"{kind} --all-user -M {group} {command}", cpu)


@on(*ALL_CPUS, *OLD_KERNEL)
def test_counts(vm):
    for cpu in cores(vm):
        events = "-e instructions:u,branches:u,branch-misses:u"
        counts = referee.stat(vm, f"{events} loop 5000000", cpu)
        assert counts["instructions"] == approx(20e6, rel=0.001)
        assert counts["branches"] == approx(5e6, rel=0.001)
        assert counts["branch-misses"] < 2000
        counts = referee.stat(vm, f"{events} mispredict 400000", cpu)
        assert counts["branch-misses"] == approx(200000, rel=0.01)


@on(*WITH_TOP_DOWN)
def test_top_down_level_1(vm):
    answers = {"mispredict 1000000": "bad_speculation", "chase 200000": "backend_bound",
               "frontend 500": "frontend_bound", "retire 1000000": "retiring"}
    for cpu in cores(vm):
        for command, bottleneck in answers.items():
            shares = top_down(vm, 1, command, cpu)
            assert shares[bottleneck] > 70, (command, shares)
            # perf leaves out a share that multiplexing has pushed below zero.
            assert sum(shares.get(name, 0) for name in answers.values()) == approx(100, abs=8)


@on(*MAIN, "sapphirerapids")
def test_top_down_level_2(vm):
    names = {"chase 500000": ("memory_bound", "backend_bound_memory"),
             "serial 1000000": ("core_bound", "backend_bound_cpu"),
             "mispredict 2000000": ("branch_mispredicts", "bad_speculation_mispredicts"),
             "frontend 1500": ("fetch_latency", "frontend_bound_latency")}
    for command, name in names.items():
        assert top_down(vm, 2, command)[name[vm.spec.amd]] > 65, command


@on(*MAIN)
def test_a_dependency_chain_costs_cycles(vm):
    serial, parallel = (referee.stat(vm, f"-e instructions:u,cycles:u {name} 500000")
                        for name in ("serial", "parallel"))
    assert serial["instructions"] == approx(parallel["instructions"], rel=0.01)
    assert serial["cycles"] == approx(4 * parallel["cycles"], rel=0.05)


@on("skylake", "icelake", "zen2", "zen4")
def test_floating_point_operations(vm):
    if vm.spec.amd:
        events = {"fp_ret_sse_avx_ops.add_sub_flops": 4e5, "fp_ret_sse_avx_ops.mult_flops": 4e5}
    else:
        events = {"fp_arith_inst_retired.scalar_double": 8e5,
                  "fp_arith_inst_retired.scalar_single": 0}
    counts = referee.stat(vm, f"--all-user -e {','.join(events)} serial 100000")
    assert {name: counts[name] for name in events} == approx(events, abs=10)


@on(*MAIN)
def test_branches_by_kind(vm):
    calls = 3 * 100000
    if vm.spec.amd:
        events = {"ex_ret_ind_brch_instr": calls, "ex_ret_brn_ind_misp": 61000,
                  "ex_ret_brn_tkn": 14 * 100000}
    else:
        events = {"br_inst_retired.near_call": 2 * calls, "br_misp_retired.near_call": 61000,
                  "br_inst_retired.near_taken": 14 * 100000}
    counts = referee.stat(vm, f"--all-user -e {','.join(events)} virtual 100000")
    assert {name: counts[name] for name in events} == approx(events, rel=0.05)


@on(*MAIN)
def test_cache_events(vm):
    events = "cache-misses,cache-references,L1-dcache-loads,L1-dcache-load-misses"
    few, many = (referee.stat(vm, f"--all-user -e {events} chase {count}")
                 for count in (200000, 400000))
    for name in events.lower().split(","):
        assert many[name] - few[name] == approx(200000, rel=0.03), name


@on(*MAIN, *OLD_KERNEL, "zen2", "zen3")
def test_sample_totals(vm):
    meter = referee.record(vm, "-e instructions:u -c 100003 loop 10000000")
    samples = Counter(line.split()[1] for line in referee.script(vm, "ip,sym"))
    assert samples["known_loop"] == approx(40e6 / 100003, abs=2)
    assert meter["nmis"] == approx(samples.total(), abs=3)
    assert meter["overflows"] == approx(samples.total(), abs=3)


@on("zen4")
def test_quirks_of_counting_and_interrupts(vm):
    sample = "-e instructions:u -c 100003 loop 2500000"
    with vm.quirk("late-nmis"), vm.quirk("double-nmis"):
        meter = referee.record(vm, sample)
    assert len(referee.script(vm, "ip")) == approx(100, abs=1)
    assert meter["nmis"] == approx(200, abs=6)
    with vm.quirk("miscount"):
        counts = referee.stat(vm, "-e instructions:u loop 2500000")
    assert counts["instructions"] == approx(8e6, rel=0.01)


def branch_records(vm):
    """Each retired branch as (from, to, mispredicted), a list to a sample."""
    return [[(int(entry[0], 16), int(entry[1], 16), entry[2] == "M")
             for entry in (word.split("/") for word in line.split()) if "WRONG" not in entry[-1]]
            for line in referee.script(vm, "brstack")]


@on(*WITH_LBR, *OLD_KERNEL, Spec("zen4", quirks=("no-lbr-freeze",)))
def test_branch_stacks(vm):
    for cpu in cores(vm):
        meter = referee.record(vm, "-j any,u -e instructions:u -c 5003 virtual 40000", cpu)
        stacks = branch_records(vm)
        assert len(stacks) == approx(meter["overflows"], abs=10)
        assert max(map(len, stacks)) == (16 if vm.spec.amd or vm.spec.cpu == "haswell" else 32)
        targets = [referee.function("virtual", f"Child{n}::f") for n in (1, 2, 3)]
        for name, expected in ("fixed_site", 0), ("random_site", 0.5), ("skewed_site", 0.11):
            site = referee.function("virtual", name)
            missed = [missed for stack in stacks for source, target, missed in stack
                      if site.holds(source) and any(child.holds(target) for child in targets)]
            assert len(missed) > 300
            assert referee.site_miss_rate(meter, name) == approx(expected, abs=0.02)
            assert sum(missed) / len(missed) == approx(expected, abs=0.08)


@on(*MAIN, "sapphirerapids")
def test_branch_filters(vm):
    referee.record(vm, "-j ind_call,u -e instructions:u -c 100003 virtual 20000")
    stack = branch_records(vm)[-2]
    sites = [referee.function("virtual", f"{name}_site") for name in ("fixed", "random", "skewed")]
    assert len(stack) == (16 if vm.spec.amd else 32)
    assert all(any(site.holds(source) for site in sites) for source, _, _ in stack)


@on("haswell", "skylake", "sapphirerapids")
def test_lbr_call_stacks(vm):
    referee.record(vm, "--call-graph lbr -e instructions:u -c 100003 nested 5000")
    text = " ".join(" ".join(line.split()[1:]) or "\n" for line in referee.script(vm, "ip,sym"))
    stacks = [line.split() for line in text.splitlines() if line.split()[:1] == ["inner"]]
    assert len(stacks) > 90
    assert sum(stack[:4] == ["inner", "middle", "outer", "main"] for stack in stacks) > 90


def precise_loads(vm, cpu):
    """How to sample the loads of the chase workload."""
    if vm.spec.amd:
        return "-e ibs_op// -c 200000"
    if vm.spec.cpu == "lunarlake":
        return "-e cpu_core/mem-loads,ldlat=30/upp -c 503"
    if cpu:
        return "-e cpu_atom/mem-loads,ldlat=30/upp -c 503"
    if vm.spec.cpu in ("sapphirerapids", "alderlake"):
        pmu = "cpu_core" if vm.spec.cpu == "alderlake" else "cpu"
        return f"-e '{{{pmu}/mem-loads-aux/u,{pmu}/mem-loads,ldlat=30,period=503/upp}}'"
    return "-e cpu/mem-loads,ldlat=30/upp -c 503"


@on(*ALL_CPUS, "skylake-6.1", Spec("sapphirerapids", quirks=("pebs-format-5",)))
def test_precise_loads(vm):
    loop = referee.function("chase", "chase_loop")
    for cpu in cores(vm):
        event = precise_loads(vm, cpu)
        referee.record(vm, f"-d -W {event} chase 300000", cpu)
        lines = [line for line in referee.script(vm, "addr,data_src,weight,ip")
                 if "OP LOAD" in line and 0 <= int(line.split()[-1], 16) - loop.start < loop.size]
        assert len(lines) > 100
        assert {int(line.split()[-1], 16) for line in lines} == {referee.chase_load()}
        assert all(int(line.split()[0], 16) % 64 == 0 for line in lines)
        missed = [line for line in lines if "RAM hit" in line and int(line.split()[-2]) >= 200]
        assert len(missed) > 0.95 * len(lines)


@on("haswell", "skylake", "icelake", Spec("sapphirerapids", quirks=("pebs-format-5",)))
def test_precise_instructions_keep_their_period(vm):
    meter = referee.record(vm, "-e instructions:upp -c 10007 loop 5000000")
    places = Counter(line for line in referee.script(vm, "ip,sym") if "known_loop" in line)
    assert places.total() == approx(20e6 / 10007, abs=3)
    assert len(places) == 4 and min(places.values()) > 0.2 * places.total()
    if vm.spec.cpu != "haswell":  # its records have no time, so perf takes them one by one
        assert meter["nmis"] < places.total() / 10


@on("skylake")
def test_imprecise_samples_skid(vm):
    referee.record(vm, "-e mem_load_retired.l3_miss:u -c 503 chase 300000")
    places = Counter(int(line, 16) for line in referee.script(vm, "ip"))
    assert places.total() > 500
    assert places[referee.chase_load()] < 0.3 * places.total()


@on("zen2", "zen4")
def test_ibs_sees_branch_outcomes(vm):
    referee.record(vm, "-R -e ibs_op/cnt_ctl=1/ -c 8000 mispredict 1000000")
    dump = "\n".join(referee.script(vm, "ip", "-D"))
    loop = referee.function("mispredict", "mispredict_loop")
    branches = re.findall(r"IbsOpRip:\s+(\w+)\n.* OpBrnMisp (\d)", dump)
    missed = [int(missed) for rip, missed in branches if 0 <= int(rip, 16) - loop.start < loop.size]
    assert len(missed) > 200
    assert sum(missed) / len(missed) == approx(0.25, abs=0.1)


@on("skylake", "zen4")
def test_a_contended_line_is_snooped(vm):
    event = "ibs_op// -c 20000" if vm.spec.amd else "cpu/mem-loads,ldlat=30/upp -c 101"
    referee.record(vm, f"-d -e {event} contend 500000")
    snooped = [line.split()[0] for line in referee.script(vm, "addr,data_src,ip,sym")
               if "contend_loop" in line and "HitM" in line]
    assert len(snooped) > 20
    assert len(set(snooped)) == 2 and len({int(address, 16) // 64 for address in snooped}) == 1


UNCORE_READS = {
    "haswell": ["unc_cbo_cache_lookup.any_i", "unc_arb_trk_requests.all"],
    "skylake": ["unc_cbo_cache_lookup.any_i", "unc_arb_trk_requests.data_read"],
    "icelake": ["unc_arb_trk_requests.rd", "cbox_reads"],
    "alderlake": ["unc_arb_trk_requests.rd", "cbox_reads"],
    "sapphirerapids": [],
    "zen2": ["l3_misses"],
    "zen3": ["l3_misses", "dram_channel_data_controller_0+dram_channel_data_controller_1"],
    "zen4": ["l3_lookup_state.l3_miss", "umc_cas_cmd.rd",
             "local_processor_read_data_beats_cs0+local_processor_read_data_beats_cs1"],
    "zen5": ["l3_lookup_state.l3_miss", "umc_cas_cmd.rd", "fabric_reads_0+fabric_reads_1"],
}
# perf 6.12 has no names for these, so they go by the codes of the generation before.
UNNAMED = {"cbox_reads": "uncore_cbox/event=0x34,umask=0x88,name=cbox_reads/",
           "fabric_reads_0": "amd_df/event=0x1f,umask=0x7fe,name=fabric_reads_0/",
           "fabric_reads_1": "amd_df/event=0x5f,umask=0x7fe,name=fabric_reads_1/"}


@on(*UNCORE_READS)
def test_uncore_and_energy(vm):
    sums = UNCORE_READS[vm.spec.cpu]
    events = ["power/energy-pkg/", "duration_time",
              *(UNNAMED.get(name, name) for name in "+".join(sums).split("+"))]
    vm.run("modprobe rapl" + ("" if vm.spec.amd or not sums else "; modprobe intel-uncore"))
    counts = referee.stat(vm, f"-a -e {','.join(filter(None, events))} chase 1000000")
    vm.run("modprobe -r rapl intel-uncore")
    for names in sums:
        assert 1e6 < sum(counts[name] for name in names.split("+")) < 1.6e6, names
    watts = counts["power/energy-pkg"] / counts["duration_time"] * 1e9
    assert watts == approx(15, abs=1)


@pytest.mark.parametrize("asleep", [False, True])
@on(*MAIN)
def test_frequency_and_load(vm, asleep):
    command = "sleep 0.5" if asleep else "mispredict 2000000"
    counts = referee.stat(
        vm, f"-C 1 -e msr/tsc/,msr/aperf/,msr/mperf/,cycles,duration_time taskset -c 1 {command}")
    assert counts["msr/tsc"] / counts["duration_time"] == approx(0.16, rel=0.02)
    assert counts["msr/aperf"] / counts["msr/mperf"] == approx(1.25, rel=0.01)
    load = counts["msr/mperf"] / counts["msr/tsc"]
    if asleep:
        assert load < 0.2
    else:
        assert 0.8 < load < 1.001
        assert counts["cycles"] == approx(counts["msr/aperf"], rel=0.01)
