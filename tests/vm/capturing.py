# SPDX-License-Identifier: GPL-2.0-only
"""Helps tests do things during a capture, and see that it left no trace."""

import re

from .machine import Machine, Spec

WATCHDOG = "/proc/sys/kernel/nmi_watchdog"
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
NO_PMU = Spec("skylake", quirks=("no-pmu",)), Spec("zen4", "6.1", quirks=("no-pmu",))

# Every control register that a capture may write. A CPU that lacks one faults, before and after.
INTEL_REGISTERS = [*range(0x186, 0x18e), 0x1a6, 0x1a7, 0x1c8, 0x1d9, 0x38d, 0x38e, 0x38f, 0x3f1,
                   0x3f2, 0x3f6, 0x3f7, 0x600, 0x14ce, 0x14cf, 0x1901, 0x1905,
                   0x391, 0xe01, 0x2ff0, 0x700, 0x701, 0x3b2, 0x3b3, 0x2000, 0x2002, 0x2fd0]
AMD_REGISTERS = [*range(0xc0010200, 0xc001020c, 2), 0xc0000300, 0xc0000301, 0xc000010e, 0xc000010f,
                 0x1d9, 0xc0011033, 0xc0010230, 0xc0010232, 0xc0010240, 0xc0010800]

Snapshot = dict[tuple[int, str], int | str]


def capturing(arguments: str, script: str, expect_status: int = 0) -> str:
    """Bash text that runs `script` during a capture by $tool. In it, `fails X` asserts that."""
    return f"""
        fails() {{ if "$@"; then echo "this did not fail: $*" >&2; return 1; fi; }}
        pmuscope {arguments} -- sh -c 'echo >started; exec sleep 1000' >/dev/null &
        tool=$!
        until [ -e started ]; do kill -0 $tool; sleep 0.01; done
        {script}
        kill -INT $tool 2>/dev/null || true
        status=0; wait $tool || status=$?
        rm started
        test $status = {expect_status}"""


def charged(script: str) -> str:
    """Bash text that runs `script` in a new cgroup, $group, and fails if pages stay charged."""
    return f"""
        group=$(mktemp -d /sys/fs/cgroup/XXXXXX)
        echo +memory >/sys/fs/cgroup/cgroup.subtree_control
        (echo 0 >$group/cgroup.procs; {script})
        sleep 3  # the figures are brought up to date every 2 s
        awk '{{ bytes[$1] = $2 }} END {{ left = bytes["kernel"] - bytes["slab"]
            if (left > 2^19) {{ print left " bytes leaked"; exit 1 }} }}' $group/memory.stat
        rmdir $group"""


def snapshot(vm: Machine) -> Snapshot:
    """The registers with nobody using the PMU."""
    names = [f"{number:x}" for number in (AMD_REGISTERS if vm.spec.amd else INTEL_REGISTERS)]
    lines = vm.run(f"""
        echo 0 >{WATCHDOG}
        for cpu in 0 1; do pmu-msr $cpu {' '.join(names)}; done
        echo 1 >{WATCHDOG}""").stdout.split()
    return dict(zip([(cpu, name) for cpu in (0, 1) for name in names], lines))


def assert_pmu_as_found(vm: Machine, found: Snapshot) -> None:
    """The watchdog really runs, the registers are as they were, and perf counts correctly."""
    assert vm.run(f"cat {WATCHDOG}").stdout == "1\n"
    for cpu in (0, 1):
        controls = [f"{n:x}" for n in AMD_REGISTERS[:6]] if vm.spec.amd else ["38d"]
        enabled = 1 << 22 if vm.spec.amd else 0x30
        values = vm.msr(*controls, cpu=cpu)
        assert any(isinstance(value, int) and value & enabled for value in values), "no watchdog"
    changed = {key: (found[key], now) for key, now in snapshot(vm).items() if now != found[key]}
    assert not changed, changed
    said = vm.run("taskset -c 0 perf stat -x, -e instructions:u loop 5000000").stderr
    counts = [int(count) for count in re.findall(r"^(\d+),", said, re.MULTILINE)]
    assert counts and 20_000_000 < max(counts) < 21_000_000, said
