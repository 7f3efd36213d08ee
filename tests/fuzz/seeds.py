# SPDX-License-Identifier: GPL-2.0-only
"""Writes small valid inputs for each fuzz target. Usage: python3 -m fuzz.seeds FOLDER"""
import random
import struct
import sys
from pathlib import Path

from cli.recording import (BASE, BRANCH_IND_CALL, BRANCH_STACK, CALLCHAIN, CONTEXT_KERNEL,
                           CONTEXT_USER, PID, RAW, Branch, Event, Recording, frame, padded, string,
                           taken_branches)

TEXT = 0xffffffff81000000


def recording_of(*events: Event) -> Recording:
    recording = Recording(*events)
    recording.extra_features[2] = frame(0, struct.pack("<i24s", -1, b"id") + padded("/app"))
    recording.extra_features[16] = struct.pack("<II", 1, 11) + string("ibs_op")
    recording.mmap("[kernel.kallsyms]_text", TEXT, 0x1000, TEXT, pid=-1)
    recording.mmap("/m/a-b.ko", TEXT + 0x2000, 0x1000, pid=-1)
    recording.comm("app", execs=True)
    for n, path in enumerate(["/app", "//anon", "[vdso]", "/lib (deleted)"]):
        recording.mmap(path, BASE + n * 0x800, 0x1000, build_id=b"x" * 20 * (n == 3))
    recording.fork(PID + 1, PID)
    recording.side_band(17, struct.pack("<QIHH", TEXT, 64, 1, 0) + padded("bpf"), 0, None)
    recording.side_band(2, struct.pack("<QQ", 1, 5), 0, None)
    for event in range(len(events)):
        recording.sample(BASE + 0x900 * event, event=event, count=2,
                         chain=[CONTEXT_KERNEL, TEXT, CONTEXT_USER, BASE, BASE + 0x1000],
                         branches=[Branch(BASE, BASE + n % 3, n % 2 == 0, n, 5) for n in range(14)],
                         raw=struct.pack("<I8Q", 0x3ff, 0, BASE, 7 << 35, 0, 0, 0, 0, BASE + 9))
        recording.end_round()
    recording.exit(PID + 1)
    return recording


def recordings() -> list[bytes]:
    made = [recording_of(Event(fields=CALLCHAIN | BRANCH_STACK)), recording_of(taken_branches()),
            recording_of(taken_branches(BRANCH_IND_CALL)),
            recording_of(Event("ibs", 11, 1 << 19, RAW), Event("instructions", config=1))]
    packed = recording_of(Event())
    data = b"".join(packed.records)
    packed.records = [frame(81, b"\x28\xb5\x2f\xfd\x00\x50" + (len(data) << 3).to_bytes(3, "little")
                            + data), frame(71, struct.pack("<Q", 8)) + bytes(8)]
    return [form for one in (*made, packed) for form in (one.as_file(), one.as_pipe())]


def seeds() -> dict[str, list[bytes]]:
    chance = random.Random(1)
    events = [b"cycles:ppu, instructions:k", b"r20c4,branch-misses", b"mem-loads,mem-stores",
              b"cpu/event=0xc5,umask=0x80,cmask=1,inv,period=1009,name=x/u", b"ibs_op/cnt_ctl=1/",
              b"{cycles,BR_INST_RETIRED.NEAR_TAKEN}", b"cpu_atom/cycles/,power/energy-pkg/"]
    return {
        "perfdata": recordings(),
        "listings": [b"7100 20 _ZN2ns1fEi@plt\r\n0x7110 0x20 _RNvC1a1f\n7100 8 JS:*run a.js:1",
                     b"ffffffff81000000 T _text\nffffffffc0000010 t poll\t[net]\n0 D data\n"],
        "events": [bytes([machine]) + text for machine in (2, 8, 14) for text in events],
        "formulas": [bytes([machine]) + b"".join(bytes([chance.randrange(1, 256), 21])
                                                 for _ in range(100)) for machine in range(18)],
    }


def write_seeds(folder: Path) -> None:
    for target, inputs in seeds().items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
