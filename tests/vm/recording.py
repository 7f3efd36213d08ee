# SPDX-License-Identifier: GPL-2.0-only
"""Reads what `pmuscope record` writes without any of pmuscope's code, so tests can audit it."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

MMAP, LOST, COMM, THROTTLE, SAMPLE, MMAP2 = 1, 2, 3, 5, 9, 10
HAS_ADDRESS, HAS_CALLCHAIN, HAS_RAW, HAS_BRANCHES = 1 << 3, 1 << 5, 1 << 10, 1 << 11
EXACT_IP = 1 << 14
FIRST_CONTEXT_MARKER = 2**64 - 4095


def is_kernel(address: int) -> bool:
    return address >= 2**63


@dataclass
class Sample:
    event: int
    ip: int
    exact: bool
    pid: int
    tid: int
    time: int
    cpu: int = 0
    period: int = 0
    address: int = 0
    latency: int = 0
    source: int = 0
    callchain: list[int] = field(default_factory=list)
    branches: list[tuple[int, ...]] = field(default_factory=list)  # from, to, flags
    outcome: tuple[int, ...] = ()  # of a branch that IBS tagged: from, to, flags

    def addresses(self) -> list[int]:
        ends = [end for branch in [*self.branches, self.outcome] for end in branch[:2]]
        return [self.ip, self.address, *self.callchain, *ends]


def _sample(words: list[int], misc: int, fields: int) -> Sample:
    def take(count: int) -> list[int]:
        taken, words[:count] = words[:count], []
        return taken

    event, ip, task, time = take(4)
    sample = Sample(event - 1, ip, bool(misc & EXACT_IP), task % 2**32, task >> 32, time)
    if fields & HAS_ADDRESS:
        sample.address, = take(1)
    sample.cpu, sample.period = take(2)
    if fields & HAS_CALLCHAIN:
        sample.callchain = [frame for frame in take(*take(1)) if frame < FIRST_CONTEXT_MARKER]
    if fields & HAS_RAW:
        raw = take((words[0] % 2**32 + 4) // 8)
        sample.outcome = (raw[2], raw[8], raw[3]) if len(raw) > 1 else ()
    if fields & HAS_BRANCHES:
        sample.branches = [tuple(take(3)) for _ in range(*take(1))]
    if fields & HAS_ADDRESS:
        weight, sample.source = take(2)
        sample.latency = weight % 2**32
    assert not words, "a sample is longer than its fields"
    return sample


class Recording:
    def __init__(self, path: Path) -> None:
        raw = path.read_bytes()
        _, attrs, _, at, size = struct.unpack_from("<5Q", raw, 16)
        fields, = struct.unpack_from("<Q", raw, attrs + 24)
        self.samples: list[Sample] = []
        self.mappings: list[tuple[int, int, int]] = []  # process, start, length
        self.files: list[tuple[str, int, int, int]] = []  # path, start, length, offset
        self.names: dict[int, str] = {}  # by thread, the last that it had
        self.named_at: dict[int, int] = {}
        self.lost = self.throttles = 0
        end = at + size
        while at < end:
            kind, misc, length = struct.unpack_from("<IHH", raw, at)
            words = list(struct.unpack_from(f"<{length // 8 - 1}Q", raw, at + 8))
            if kind == SAMPLE:
                self.samples.append(_sample(words, misc, fields))
            elif kind in (MMAP, MMAP2):
                self.mappings.append((words[0] % 2**32, words[1], words[2]))
                file = raw[at + (72 if kind == MMAP2 else 40):at + length].split(b"\0")[0]
                self.files.append((file.decode(errors="replace"), words[1], words[2], words[3]))
            elif kind == COMM:
                name = raw[at + 16:at + length].split(b"\0")[0]
                self.names[words[0] >> 32] = name.decode(errors="replace")
                self.named_at[words[0] >> 32] = words[-3]
            self.lost += words[1] if kind == LOST else 0
            self.throttles += kind == THROTTLE
            at += length

    def named(self, name: str) -> list[Sample]:
        """The samples of threads that ended up with this name, from when they got it."""
        return [sample for sample in self.samples if self.names.get(sample.tid) == name
                and sample.time >= self.named_at[sample.tid]]

    def kernel_addresses(self) -> list[int]:
        found = [address for sample in self.samples for address in sample.addresses()]
        return list(filter(is_kernel, found + [start for _, start, _ in self.mappings]))
