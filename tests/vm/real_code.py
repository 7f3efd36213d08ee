# SPDX-License-Identifier: GPL-2.0-only
"""Debian's own builds of real programs, with `branches` set beside the emulator's tally."""

import json
import random
import shutil
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tree import BUILD, ROOT
from vm.machine import Machine
from vm.recording import Recording

SOURCES = ROOT / "tests/real_code"
PROGRAMS = {
    "zlib": "./inflate text.z 8",
    "zstd": "zstd -q -f -7 --single-thread --no-asyncio text -o /dev/null",
    "Lua": "lua5.4 words.lua",
    "SQLite": "sqlite3 :memory: '.read orders.sql'",
}


def prepare(folder: Path) -> None:
    """The inputs are a megabyte of made-up words, some far commoner than others."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 10)))
             for _ in range(4000)]
    drawn = chance.choices(words, [1 / rank for rank in range(1, 4001)], k=150_000)
    text = "".join(word + chance.choice("      \n") for word in drawn).encode()
    (folder / "text").write_bytes(text)
    (folder / "text.z").write_bytes(zlib.compress(text))
    for name in "words.lua", "orders.sql":
        shutil.copy(SOURCES / name, folder)
    subprocess.run(["gcc", "-O2", "-o", folder / "inflate", SOURCES / "inflate.c", "-lz"],
                   check=True)


@dataclass
class Comparison:
    table: Any  # of `branches --json`
    tally: dict[tuple[str, int], Any]  # the emulator's sites, by object and offset in its file

    def truth(self, site: Any) -> Any:
        """These programs' code is linked at its offset in the file."""
        return self.tally[site["object"], int(site["address"], 16)]

    def true_misses(self) -> int:
        return sum(site["mispredicted"] for site in self.tally.values())

    def estimated_misses(self) -> float:
        return float(sum(site["estimated_misses"] or 0 for site in self.table["sites"]))

    def error(self, site: Any, ours: str, theirs: str) -> float:
        return float((site[ours] or 0) / self.truth(site)[theirs] - 1)

    def within_intervals(self, site: Any) -> bool:
        """Both its misses and its rate."""
        truth = self.truth(site)
        rate = truth["mispredicted"] / truth["executed"]
        return bool(
            site["estimated_misses_low"] <= truth["mispredicted"] <= site["estimated_misses_high"]
            and (site["miss_rate"] is None
                 or site["miss_rate_low"] <= rate <= site["miss_rate_high"]))


def compare(recording: Path, meter: Any) -> Comparison:
    """The emulator also tallies the profiler itself, which is mapped elsewhere."""
    files = Recording(recording).files
    tally = {(Path(path).name, site["address"] - start + offset): site for site in meter["sites"]
             for path, start, length, offset in files if 0 <= site["address"] - start < length}
    table = subprocess.run([BUILD / "pmuscope", "branches", "--json", "-i", recording],
                           capture_output=True, check=True).stdout
    return Comparison(json.loads(table), tally)


def measure(vm: Machine, command: str, options: str = "--for branches") -> Comparison:
    (vm.scratch / "perf.data").unlink(missing_ok=True)
    meter = vm.meter(f"--sites pmuscope record {options} -- {command}")
    return compare(vm.scratch / "perf.data", meter)
