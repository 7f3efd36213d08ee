# SPDX-License-Identifier: GPL-2.0-only
"""Builds perf.data files with known contents, independently of the tool's own writer."""
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence

IP, TID, TIME, CALLCHAIN, CPU, PERIOD, RAW, BRANCH_STACK = 1, 2, 4, 32, 128, 256, 1024, 2048
IDENTIFIER = 1 << 16
KERNEL, USER, GUEST_USER = 1, 2, 5
EXACT_IP = 1 << 14
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
BRANCH_USER, BRANCH_ANY, BRANCH_IND_CALL, BRANCH_CALL_STACK = 1, 8, 64, 2048
BASE = 0x5555_0000_0000
PID = 4_200_000  # above the kernel's limit, so that no real process is looked into


@dataclass
class Event:
    name: str = "cycles"
    type: int = 0
    config: int = 0
    fields: int = 0  # beside the ones that every event has
    branch_filter: int = BRANCH_ANY | BRANCH_USER
    period: int = 10007
    precise: bool = False
    user_only: bool = False


def taken_branches(branch_filter: int = BRANCH_ANY | BRANCH_USER) -> Event:
    return Event("br_inst_retired.near_taken", 4, 0x20c4, BRANCH_STACK, branch_filter)


def branch_misses(precise: bool, period: int = 101) -> Event:
    """As pmuscope writes it beside branch records: with the field, but no kind of branch."""
    return Event("branch-misses", 0, 5, BRANCH_STACK, 0, period, precise, user_only=True)


def ibs_ops(fields: int = 0, period: int = 10007) -> Event:
    return Event("ibs_op", 11, 1 << 19, fields | RAW, 0, period)


class Branch(NamedTuple):
    source: int
    target: int
    missed: bool | None = False
    cycles: int = 0
    type: int = 0

    def pack(self) -> bytes:
        verdict = {True: 1, False: 2, None: 0}[self.missed]
        return struct.pack("<3Q", self.source, self.target,
                           verdict | self.cycles << 4 | self.type << 20)


def tagged(branch: Branch) -> bytes:
    """The registers of IBS for a branch, which fell through if its target is 0."""
    data = 1 << 37 | bool(branch.missed) << 36 | bool(branch.target) << 35
    return struct.pack("<I8Q", 0x3ff, 0, branch.source, data, 0, 0, 0, 0, branch.target)


def padded(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(8 - len(data) % 8)


def frame(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def string(text: str) -> bytes:
    return struct.pack("<I", len(padded(text))) + padded(text)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def this_cpu() -> str:
    """As a recording names it."""
    facts = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return ",".join(facts[key] for key in ("vendor_id", "cpu family", "model", "stepping"))


class Binary:
    """Addresses in an ELF file according to binutils, as they are once it is mapped."""

    def __init__(self, path: Path, base: int = BASE):
        self.path = path
        headers = output_of("readelf", "-lnW", path)
        segment = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", headers)
        build_id = re.search(r"Build ID: (\w+)", headers)
        assert segment
        self.offset, address, self.size = (int(field, 16) for field in segment.groups())
        self.build_id = bytes.fromhex(build_id[1]) if build_id else b""
        self.base = base if "DYN" in headers else 0
        self.start = self.base + address
        self.listing = output_of("objdump", "-dC", "--no-show-raw-insn", path)

    def at(self, function: str, instruction: str = "") -> int:
        """The function's first instruction that matches a pattern."""
        body = self.listing.split(f" <{function}>:\n")[1].split("\n\n")[0]
        found = re.search(rf"^ *(\w+):\t(?:{instruction})", body, re.MULTILINE)
        assert found, body
        return self.base + int(found[1], 16)


class Recording:
    """Records go in the order of the calls, each later than the last unless given a time."""

    def __init__(self, *events: Event, attr_size: int = 128):
        self.events = events or (Event(),)
        self.attr_size = attr_size
        self.records: list[bytes] = []
        self.now = 10**9
        self.cpuid = "GenuineIntel,6,85,4"
        self.extra_features: dict[int, bytes] = {}

    def tick(self, time: int | None) -> int:
        self.now += 1000
        return self.now if time is None else time

    def side_band(self, kind: int, body: bytes, misc: int, time: int | None) -> None:
        self.records.append(frame(kind, body + struct.pack("<4Q", 0, self.tick(time), 0, 1), misc))

    def comm(self, name: str | bytes, pid: int = PID, tid: int | None = None, execs: bool = False,
             time: int | None = None) -> None:
        self.side_band(3, struct.pack("<ii", pid, tid or pid) + padded(name), execs << 13, time)

    def fork(self, pid: int, parent: int, tid: int | None = None, time: int | None = None) -> None:
        self.side_band(7, struct.pack("<4iQ", pid, parent, tid or pid, parent, 0), 0, time)

    def exit(self, pid: int, time: int | None = None) -> None:
        self.side_band(4, struct.pack("<4iQ", pid, 1, pid, 1, 0), 0, time)

    def mmap(self, path: str | Path, start: int, size: int, offset: int = 0, pid: int = PID,
             build_id: bytes = b"", inode: int = 0, time: int | None = None) -> None:
        identity = (struct.pack("<B3x20s", len(build_id), build_id) if build_id
                    else struct.pack("<3Q", 0, inode, 0))
        body = struct.pack("<ii3Q", pid, pid, start, size, offset) + identity
        misc = (KERNEL if pid == -1 else USER) | bool(build_id) << 14
        self.side_band(10, body + struct.pack("<II", 5, 2) + padded(str(path)), misc, time)

    def load(self, binary: Binary, pid: int = PID, time: int | None = None) -> None:
        self.mmap(binary.path, binary.start, binary.size, binary.offset, pid, binary.build_id,
                  time=time)

    def sample(self, ip: int, pid: int = PID, tid: int | None = None, cpu: int = 0, event: int = 0,
               period: int | None = None, time: int | None = None, mode: int | None = None,
               chain: Sequence[int] = (), branches: Sequence[Branch] = (), raw: bytes = b"",
               count: int = 1) -> None:
        """`branches` is oldest first."""
        fields = self.events[event].fields
        tail = b""
        if fields & CALLCHAIN:
            tail += struct.pack(f"<{len(chain) + 1}Q", len(chain), *chain)
        if fields & RAW:
            tail += struct.pack("<I", len(raw)) + raw
        if fields & BRANCH_STACK:
            tail += struct.pack("<Q", len(branches)) + b"".join(b.pack() for b in branches[::-1])
        misc = (mode or (KERNEL if ip >> 63 else USER)) | self.events[event].precise * EXACT_IP
        for _ in range(count):
            head = struct.pack("<QQii3Q", event + 1, ip, pid, tid or pid, self.tick(time), cpu,
                               period or self.events[event].period)
            self.records.append(frame(9, head + tail, misc))

    def end_round(self) -> None:
        self.records.append(frame(68, b""))

    def attr(self, event: Event) -> bytes:
        fields = event.fields | IDENTIFIER | IP | TID | TIME | CPU | PERIOD
        flags = 1 << 18 | event.precise << 16 | event.user_only << 5
        attr = struct.pack("<II5Q24xQ", event.type, self.attr_size, event.config, event.period,
                           fields, 0, flags, event.branch_filter if fields & BRANCH_STACK else 0)
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def features(self) -> list[tuple[int, bytes]]:
        events = struct.pack("<II", len(self.events), self.attr_size) + b"".join(
            self.attr(event) + struct.pack("<I", 1) + string(event.name) + struct.pack("<Q", n + 1)
            for n, event in enumerate(self.events))
        return sorted({9: string(self.cpuid), 12: events, **self.extra_features}.items())

    def as_pipe(self) -> bytes:
        attrs = [frame(64, self.attr(event) + struct.pack("<Q", n + 1))
                 for n, event in enumerate(self.events)]
        features = [frame(80, struct.pack("<Q", bit) + body) for bit, body in self.features()]
        return b"".join([b"PERFILE2", struct.pack("<Q", 16), *attrs, *features, *self.records])

    def as_file(self) -> bytes:
        ids = b"".join(struct.pack("<Q", n + 1) for n in range(len(self.events)))
        attrs = b"".join(self.attr(event) + struct.pack("<QQ", 104 + 8 * n, 8)
                         for n, event in enumerate(self.events))
        data, features = b"".join(self.records), self.features()
        start = 104 + len(ids) + len(attrs)
        header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, self.attr_size + 16, 104 + len(ids),
                             len(attrs), start, len(data), sum(1 << bit for bit, _ in features))
        table, at = b"", start + len(data) + 16 * len(features)
        for _, body in features:
            table += struct.pack("<QQ", at, len(body))
            at += len(body)
        return header + ids + attrs + data + table + b"".join(body for _, body in features)

    def write(self, path: Path) -> Path:
        path.write_bytes(self.as_file())
        return path


def compile_program(path: Path, source: str, flags: Iterable[str] = (),
                    suffix: str = ".c") -> Binary:
    source_path = path.with_suffix(suffix)
    source_path.write_text(source)
    output_of("gcc" if suffix == ".c" else "g++", "-O2", "-g", "-fPIE", "-pie", "-Wl,--build-id",
              "-o", path, source_path, *flags)
    return Binary(path)
