# SPDX-License-Identifier: GPL-2.0-only
"""The emulated registers are those of the real parts, and as unforgiving."""

import contextlib
import csv
import struct

from pytest import approx

from vm.machine import on
from vm.rig.spec import ALL_CPUS

DUMPS = {
    "haswell": "GenuineIntel00306C3_Haswell2",
    "skylake": "GenuineIntel00406E3_Skylake",
    "icelake": "GenuineIntel00706E5_IceLakeY",
    "sapphirerapids": "GenuineIntel00806F8_SapphireRapids_05",
    "alderlake": "GenuineIntel0090672_AlderLake_01_LC_BC",
    "lunarlake": "GenuineIntel00B06D1_LunarLake_04",
    "zen2": "AuthenticAMD0870F10_K17_Matisse_01",
    "zen3": "AuthenticAMD0A20F10_K19_Vermeer2",
    "zen4": "AuthenticAMD0A60F12_K19_Raphael_05",
    "zen5": "AuthenticAMD0B40F40_K20_GraniteRidge_02",
}
ALL = 0xffffffff
# The bits of EAX, EBX, ECX and EDX that name the part or describe its PMU.
PMU_BITS = {
    0: (0, ALL, ALL, ALL),
    1: (ALL, 0, 1 << 2 | 1 << 15, 1 << 21),
    7: (0, 0, 0, 1 << 15 | 1 << 19),
    0x80000001: (0, 0, 1 << 10 | 1 << 23 | 1 << 24 | 1 << 28, 0),
    0x80000007: (0, 0, 0, 1 << 8 | 1 << 14),
    **{leaf: (ALL,) * 4 for leaf in (0xa, 0x1a, 0x1c, 0x23, 0x8000001b, 0x80000022)},
}


@on(*ALL_CPUS)
def test_cpuid_is_the_real_part_s(vm, corpus):
    with open(corpus / "cpuid.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t")
                if row["cpu"].split("#")[0] == DUMPS[vm.spec.cpu]
                and int(row["leaf"], 16) in PMU_BITS
                and (row["subleaf"] == "0" or row["leaf"] == "00000023")
                and not (vm.spec.cpu == "lunarlake" and row["core_kind"].startswith("2"))]
    assert len(rows) >= 6
    vm.run("modprobe cpuid; {\n" + "".join(
        f"dd if=/dev/cpu/{int(row['core_kind'].startswith('2'))}/cpuid bs=16 count=1"
        f" skip={int(row['subleaf'] + row['leaf'], 16)}B\n" for row in rows) + "} >leaves")
    for row, leaf in zip(rows, struct.iter_unpack("4I", (vm.scratch / "leaves").read_bytes()),
                         strict=True):
        for name, value, mask in zip(("eax", "ebx", "ecx", "edx"), leaf,
                                     PMU_BITS[int(row["leaf"], 16)]):
            assert value & mask == int(row[name], 16) & mask, (row["leaf"], name)


@contextlib.contextmanager
def borrowed(vm, *registers):
    """Keeps the NMI watchdog off the PMU, and afterwards puts CPU 1's registers back."""
    vm.run("sysctl -q kernel.nmi_watchdog=0")
    saved = vm.msr(*registers, cpu=1)
    try:
        yield lambda *accesses: vm.msr(*accesses, cpu=1)
    finally:
        vm.msr(*(f"{name}={value:x}" for name, value in zip(registers, saved)), cpu=1)
        vm.run("sysctl -q kernel.nmi_watchdog=1")


@on("skylake")
def test_intel_faults(vm):
    absent = ["18a", "c5", "30c", "329", "3f2", "14ce", "1500", "1900", "641", "c0010200"]
    reserved = ["186=100000000", "38f=10", "38f=800000000", "38d=1000", "390=100", "38e=0", "345=0",
                "4c1=1000000000000", "309=1000000000000", "1c8=400", "1c9=20", "1d9=8000",
                "680=800000000000", "1a6=4000", "3f1=10", "600=1000000000000", "611=0"]
    assert vm.msr(*absent, *reserved) == ["fault"] * (len(absent) + len(reserved))


@on("zen4")
def test_amd_faults(vm):
    accesses = ["186", "38f", "c001020c", "c0010320", "c0010810", "c0010200=200000", "c0000300=0",
                "c0000301=40", "c000010e=200", "c000010f=1", "c0011033=8000000", "c0010800=400000"]
    assert vm.msr(*accesses) == ["fault"] * len(accesses)


@on("zen2")
def test_zen2_lacks_later_registers(vm):
    accesses = ["c0000301", "c000010f", "c0010300", "c0010248", "c0010800", "1d9=800"]
    assert vm.msr(*accesses) == ["fault"] * len(accesses)


@on("skylake")
def test_counters_wrap_and_narrow_writes_extend_the_sign(vm):
    with borrowed(vm, "186", "38f") as msr:
        assert msr("c1=180000000", "4c1") == ["ok", 0xffff80000000]
        assert msr("c1=17fffffff", "c1") == ["ok", 0x7fffffff]
        msr("4c1=ffffffffff00", "186=4100c0", "38f=1")
        _, count, status, _, cleared = msr("186=0", "c1", "38e", "390=1", "38e")
        assert 0 < count < 1 << 30
        assert (status & 1, cleared & 1) == (1, 0)


@on("skylake")
def test_an_event_on_the_wrong_counter_counts_nothing(vm):
    with borrowed(vm, "186", "187", "38f") as msr:
        *_, wrong, right = msr("c1=0", "c2=0", "186=4301c0", "187=4301c0", "38f=3", "c1", "c2")
        assert wrong == 0 and right > 0


@on("zen4")
def test_flops_need_a_merged_pair(vm):
    with borrowed(vm, "c0010200", "c0010202", "c0010204", "c0000301") as msr:
        msr("c0010201=0", "c0010203=0", "c0010205=0", "c0010202=f004000ff", "c0010200=410f03",
            "c0010204=410f03", "c0000301=7")
        vm.run("taskset -c 1 serial 10000")
        assert msr("c0010201", "c0010205") == [approx(80000, abs=50), 0]


@on("skylake")
def test_delivery_freezes_the_lbr_and_masks_the_interrupt(vm):
    """Nobody claims this overflow, so nobody unmasks LVTPC either."""
    with borrowed(vm, "186", "38f", "1d9", "1c8") as msr:
        arm = "pmu-msr 1 4c1=fffffffff000 186=5100c0 38f=1; taskset -c 1 loop 10000"
        msr("1c8=0", "1d9=801")
        assert vm.meter(f"sh -c '{arm}'", kernel_may_say="unknown reason|Dazed")["nmis"] == 1
        status, top, _, same_top = msr("38e", "1c9", "c1", "1c9")
        assert status == 1 << 58 | 1 and top == same_top
        second = vm.meter(f"sh -c '{arm}'")
        assert (second["overflows"], second["nmis"]) == (1, 0)
        msr("186=0", f"390={status:x}")


@on("sapphirerapids")
def test_the_server_s_cha_counts_by_its_documented_registers(vm):
    """Linux finds these boxes through a PCI discovery table, which the machine lacks."""
    assert vm.msr("2ffe") == [2]
    boxes = [0x2000, 0x2010]
    vm.msr(*(access for box in boxes for access in (f"{box:x}=300", f"{box + 2:x}=159")))
    vm.run("chase 400000")
    vm.msr("2ff0=1")
    reads = vm.msr(*(f"{box + 8:x}" for box in boxes))
    assert 400000 < sum(reads) < 700000 and reads[0] == approx(reads[1], rel=0.05)
    vm.run("chase 1")
    assert vm.msr(*(f"{box + 8:x}" for box in boxes)) == reads
    vm.msr("2ff0=0", *(f"{box:x}=300" for box in boxes))


@on("skylake")
def test_registers_that_a_hypervisor_only_advertises(vm):
    for unit, accesses in ("lbr", ["1c8=1", "1c8"]), ("pebs", ["3f6=20", "3f6"]):
        with vm.quirk(f"{unit}-faults"):
            assert vm.msr(*accesses) == ["fault", "fault"]
        with vm.quirk(f"{unit}-reads-zero"):
            assert vm.msr(*accesses) == ["ok", 0]


@on("zen4")
def test_a_stuck_overflow_bit(vm):
    with borrowed(vm, "c0000301") as msr:
        with vm.quirk("stuck-overflow"):
            assert msr("c0000303=20", "c0000302=20", "c0000300")[-1] == 0x20
        assert msr("c0000302=20", "c0000300")[-1] == 0
