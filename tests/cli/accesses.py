# SPDX-License-Identifier: GPL-2.0-only
"""Recordings that hold loads and stores."""
import re
import struct

from cli.recording import PID, USER, Binary, Event, Recording, frame

ADDRESS, DATA_SOURCE, WEIGHT_STRUCT = 8, 1 << 15, 1 << 24
LOAD, STORE = 2, 4
# Data sources, each with its latency.
L1 = (0x0a << 5 | 1 << 33, 5)
IN_FLIGHT = (0x12 << 5 | 12 << 33, 200)
L2 = (0x22 << 5 | 2 << 33, 14)
L3 = (0x42 << 5 | 3 << 33, 45)
DRAM = (0x82 << 5 | 13 << 33, 205)
OTHER_CORE = (L3[0] | 0x10 << 19, 90)


def loads() -> Event:
    return Event("mem-loads", 4, 0x1cd, ADDRESS | WEIGHT_STRUCT | DATA_SOURCE)


def instructions_of(binary: Binary, function: str, pattern: str = "") -> list[int]:
    """The addresses of all of a function's instructions that match."""
    body = binary.listing.split(f" <{function}>:\n")[1].split("\n\n")[0]
    return [binary.base + int(address, 16)
            for address in re.findall(rf"^ *(\w+):\t(?:{pattern})", body, re.MULTILINE)]


class Accesses(Recording):
    """Its last event must be loads()."""

    def access(self, ip: int, address: int, source: tuple[int, int] = L1, kind: int = LOAD,
               tid: int = PID, pid: int = PID, cpu: int | None = None, count: int = 1) -> None:
        for _ in range(count):
            self.records.append(frame(9, struct.pack(
                "<QQii6Q", len(self.events), ip, pid, tid, self.tick(None), address,
                tid % 64 if cpu is None else cpu, self.events[-1].period, source[1],
                source[0] | kind), USER))
