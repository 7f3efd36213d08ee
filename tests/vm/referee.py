# SPDX-License-Identifier: GPL-2.0-only
"""Stock perf's view of a run, and where things are in the workloads."""

import functools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vm.machine import Machine
from vm.rig import guest, perf

WORKLOADS = guest.BUILD / "workloads"
PAGE_MASK = 0xfff
# Describing the kernel's symbols and BPF programs takes most of a billion guest instructions.
QUICK_RECORD = ("sysctl -q kernel.kptr_restrict=2; trap 'sysctl -q kernel.kptr_restrict=0' EXIT; "
                "{} perf record -q -N -B --no-bpf-event -m 256 -o perf.data {}")


def stat(vm: Machine, arguments: str, cpu: int = 0) -> dict[str, float]:
    """Counts by event, without PMU prefix or modifier, and metrics by name, from `perf stat`."""
    vm.run(f"taskset -c {cpu} perf stat -x ';' -o stat.csv {arguments}")
    values: dict[str, float] = {}
    for line in (vm.scratch / "stat.csv").read_text().splitlines():
        fields = line.split(";")
        if len(fields) > 2 and re.fullmatch(r"[\d.]+", fields[0]):
            name = re.sub(r"^cpu_(core|atom)/|[:/]u?/?$", "", fields[2].split(" [")[0]).lower()
            values[name] = values.get(name, 0) + float(fields[0])
        if len(fields) > 2 and "%" in fields[-1] and re.fullmatch(r"-?[\d.]+", fields[-2]):
            values.setdefault(fields[-1].split()[-1].removeprefix("tma_"), float(fields[-2]))
    return values


def record(vm: Machine, arguments: str, cpu: int = 0) -> Any:
    """Runs `perf record` into perf.data, and returns what `pmu-meter --sites` counted."""
    return vm.meter(f"--sites sh -c \"{QUICK_RECORD.format(f'taskset -c {cpu}', arguments)}\"")


def script(vm: Machine, fields: str, *options: str) -> list[str]:
    """The lines of `perf script` for perf.data, run on the host because that is faster."""
    command: list[str | Path] = [perf.program(), "script", "-f", "-i", "perf.data", "-F", fields]
    return subprocess.run([*command, *options], cwd=vm.scratch, env={"HOME": str(vm.scratch)},
                          capture_output=True, text=True, check=True).stdout.splitlines()


@dataclass(frozen=True)
class Function:
    start: int
    size: int

    def holds(self, address: int) -> bool:
        """By offset in the page, which loading a program at another address leaves alone."""
        return (address - self.start) & PAGE_MASK < self.size


@functools.cache
def function(workload: str, name: str) -> Function:
    listing = subprocess.check_output(["nm", "-CS", WORKLOADS / workload], text=True)
    found = re.search(rf"^(\w+) (\w+) [tTW] {re.escape(name)}($|\()", listing, re.M)
    assert found, f"{workload} has no function {name}"
    return Function(int(found[1], 16), int(found[2], 16))


def chase_load() -> int:
    """The address of the load that misses in the chase workload."""
    listing = subprocess.check_output(["objdump", "--disassemble=chase_loop",
                                       WORKLOADS / "chase"], text=True)
    return int(re.findall(r"(\w+):.*mov +\(%\w+\),", listing)[0], 16)


def site_miss_rate(meter: Any, name: str) -> float:
    """The emulator's own figure for the call in one of the virtual workload's functions."""
    caller = function("virtual", name)
    site = max((site for site in meter["sites"]
                if site["kind"] == "indirect" and caller.holds(site["address"])),
               key=lambda site: int(site["executed"]))
    return float(site["mispredicted"] / site["executed"])
