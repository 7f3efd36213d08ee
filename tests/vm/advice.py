# SPDX-License-Identifier: GPL-2.0-only
"""Follows annotate's advice on the programs of tests/pairs, and sets promises beside results."""
import dataclasses
import subprocess
from typing import Any

from tree import built
from vm.machine import Machine

# Of the elapsed time. A promise to save 60% is kept by anything from 45 to 75%.
TOLERANCE = 0.15


@dataclasses.dataclass
class Promise:
    cures: tuple[str, ...]
    gain: dict[str, float]
    measured: float
    # The pace of memory is assumed and not measured, so where that matters only the range holds.
    rests_on_memory: bool

    @property
    def error(self) -> float:
        """In the share of the time that is saved."""
        return 1 / self.measured - 1 / self.gain["likely"]

    @property
    def in_range(self) -> bool:
        return self.gain["low"] / 1.05 <= self.measured <= self.gain["high"] * 1.05

    @property
    def kept(self) -> bool:
        return abs(self.error) <= TOLERANCE or (self.rests_on_memory and self.in_range)


@dataclasses.dataclass
class Trial:
    loop: dict[str, Any]
    promises: list[Promise]

    @property
    def limit_is_right(self) -> bool:
        """Curing the named limit saves about as much as the best single cure does."""
        savings = {promise.cures[0]: 1 - 1 / promise.measured for promise in self.promises
                   if len(promise.cures) == 1}
        limit = self.loop["limit"].replace("parallel_chains", "chain")
        return limit in savings and savings[limit] > max(savings.values()) - TOLERANCE


def names() -> list[str]:
    return sorted(subprocess.check_output([built("pairs")], text=True).split())


def promised(account: dict[str, Any], cures: list[str]) -> dict[str, float]:
    """A cause that the account leaves out is promised to gain nothing."""
    nothing = {"likely": 1.0, "low": 1.0, "high": 1.1}
    entries = [entry for entry in account["causes"] if entry["cause"] in cures]
    gain: dict[str, float] | None = None
    if cures == ["throughput"]:
        gain = account["busiest_gain"]
    elif entries:
        gain = entries[-1]["gain_together" if len(entries) > 1 else "gain"]
    return gain or nothing


def follow(vm: Machine, name: str) -> Trial:
    program = built("pairs")
    [function] = vm.json(f"pmuscope annotate --json -f {name} -- {program} run {name}")["functions"]
    slow, *cured = vm.json_lines(f"{program} time {name}")
    loop = function["loops"][0]
    memory = len(cured) > 1 and bool({"bandwidth", "stores"} & set(cured[-1]["cured"]))
    return Trial(loop, [Promise(tuple(each["cured"]), promised(loop["account"], each["cured"]),
                                slow["ticks"] / each["ticks"], memory) for each in cured])
