# SPDX-License-Identifier: GPL-2.0-only
"""Times the analyses beside perf's on the same recordings, and prints a Markdown table.

Branch and memory recordings are grown from the folder that CORPUS names; without it those rows
say so. The others come from timer recordings of gcc compiling this tree.
"""
import os
import resource
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TOOL = ROOT / "build/pmuscope"
SAMPLE = 9
END_OF_ROUND = struct.pack("<IHH", 68, 0, 8)
BEFORE_TIME = 1 | 2 | 1 << 16  # the sample's IP, TID and IDENTIFIER
TRIES = 3
LONG_SECONDS = 3  # a command that takes longer is run once


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    work: str
    recording: Path | None
    ours: str
    perfs: tuple[str, ...]  # its defaults first, then any cheaper way to the same answer
    target: float | None


def sample_offsets(data: memoryview, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        kind, size = struct.unpack_from("<I2xH", data, start)
        if kind == SAMPLE:
            yield start, size
        start += size


def count_samples(path: Path) -> int:
    data = memoryview(path.read_bytes())
    start, size = struct.unpack_from("<2Q", data, 40)
    return sum(1 for _ in sample_offsets(data, start, start + size))


def grow(source: Path, wanted: int, grown: Path) -> Path:
    """Replays a recording's samples, later each time, until there are at least so many."""
    data = memoryview(source.read_bytes())
    attrs, _, start, size = struct.unpack_from("<4Q", data, 24)
    time_word = 1 + (struct.unpack_from("<Q", data, attrs + 24)[0] & BEFORE_TIME).bit_count()
    replay, slots = bytearray(), []
    samples = sorted(sample_offsets(data, start, start + size),
                     key=lambda one: struct.unpack_from("<Q", data, one[0] + 8 * time_word))
    for at, length in samples:
        slots.append(len(replay) // 8 + time_word)
        replay += data[at:at + length]
        replay += END_OF_ROUND if len(slots) % 1000 == 1 else b""
    words = memoryview(replay).cast("Q")
    span = words[slots[-1]] - words[slots[0]] + 1
    replays = (wanted - 1) // len(slots)
    added = replays * len(replay)
    trailer = bytearray(data[start + size:])
    for section in range(int.from_bytes(data[72:104], "little").bit_count()):
        memoryview(trailer)[16 * section:16 * section + 8].cast("Q")[0] += added
    with open(grown, "wb") as out:
        out.writelines([data[:48], struct.pack("<Q", size + added), data[56:start + size]])
        for _ in range(replays):
            for slot in slots:
                words[slot] += span
            out.write(replay)
        out.write(trailer)
    return grown


def record_compiler(path: Path, *options: str) -> Path:
    script = ("for f in ctl/*/*.c; do "
              "gcc -O2 -g -D_GNU_SOURCE -Ictl -Iinclude -Ibuild/generated -S $f -o -; done")
    subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "20000", "-m", "1024",
                    "-o", str(path), *options, "--", "sh", "-c", script], cwd=ROOT, check=True,
                   stdout=subprocess.DEVNULL)
    return path


def run_once(command: list[str]) -> Cost | None:
    """GNU time measures the memory, since a child of ours would start with our own."""
    with tempfile.NamedTemporaryFile("r") as memory:
        before = children_seconds()
        result = subprocess.run(["time", "-f", "%M", "-o", memory.name, *command],
                                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL,
                                env={**os.environ, "DEBUGINFOD_URLS": ""})
        if result.returncode:
            return None
        return Cost(children_seconds() - before, int(memory.read()) / 1024)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(program: str | Path, arguments: str, recording: Path) -> Cost | None:
    """The cheapest of a few runs, or None if the command fails."""
    costs: list[Cost] = []
    while len(costs) < TRIES and not (costs and costs[0].seconds > LONG_SECONDS):
        cost = run_once([str(program), *arguments.format(recording).split()])
        if not cost:
            return None
        costs.append(cost)
    return min(costs)


def shown(cost: Cost | None) -> str:
    return f"{cost.seconds:.3f} s, {cost.megabytes:,.0f} MB" if cost else "failed"


def compare(row: Row) -> list[str]:
    target = f"{row.target:g}" if row.target else "none"
    if not row.recording:
        return [row.work, "not run: needs CORPUS", "", "", "", target]
    ours = measure(TOOL, row.ours, row.recording)
    theirs = [measure("perf", arguments, row.recording) for arguments in row.perfs]
    ratios = [cost.seconds / ours.seconds for cost in theirs if cost and ours]
    if row.target and (not ratios or ratios[0] < row.target):
        target += ": missed"
    return [f"{row.work}, {count_samples(row.recording):,} samples", shown(ours),
            shown(theirs[0]) if theirs else "", shown(theirs[1]) if len(theirs) > 1 else "",
            " and ".join(f"{ratio:.1f}" for ratio in ratios), target]


def rows(folder: Path) -> list[Row]:
    def from_corpus(name: str, samples: int) -> Path | None:
        corpus = os.environ.get("CORPUS")
        path = ROOT / corpus / name if corpus else None
        return grow(path, samples, folder / f"{samples}-{name}") if path and path.exists() else None

    stacks = grow(record_compiler(folder / "g.data", "-g"), 338_000, folder / "stacks.data")
    longer = grow(stacks, 10 * count_samples(stacks), folder / "longer.data")
    flat = grow(record_compiler(folder / "f.data"), 884_000, folder / "flat.data")
    branches = from_corpus("wsm-lbr-weblog.data", 385_000)
    return [
        Row("Branch table", branches, "branches -i {}",
            ("report -i {} --stdio -b --sort symbol_from,symbol_to,mispredict",), 10),
        Row("Call graph of gcc", stacks, "report -i {}",
            ("report -i {} --stdio", "report -i {} --stdio --no-children --no-inline"), 10),
        Row("Ten times as long", longer, "report -i {}", (), None),
        Row("Flat report of gcc", flat, "report -i {}",
            ("report -i {} --stdio", "report -i {} --stdio --sort dso,symbol"), 3),
        Row("`annotate`", flat, "annotate -i {} -f _int_malloc",
            ("annotate -i {} --stdio -s _int_malloc",), 5),
        Row("`mem`", from_corpus("skx-mem-ldlat-weightstruct.data", 500_000), "mem -i {}",
            ("c2c report -i {} --stdio", "mem -i {} report --stdio"), 5),
        Row("Branch dump", from_corpus("wsm-lbr-weblog.data", 90_000), "branches --trace -i {}",
            ("script -i {} -F comm,pid,time,brstacksym",
             "script -i {} -F comm,pid,time,brstack"), 5),
        Row("Folded stacks of gcc", stacks, "export -i {} --format folded",
            ("script -i {}", "script -i {} --no-inline -F comm,period,ip,sym"), 5),
        Row("pprof of gcc", stacks, "export -i {} --format pprof", ("script -i {}",), 5),
        Row("A tiny file", from_corpus("skl-group.data", 1), "report -i {}",
            ("report -i {} --stdio",), None),
    ]


def print_cells(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    subprocess.run(["make", "-s", "-j2", "all"], cwd=ROOT, check=True)
    print("Making recordings", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="pmuscope-bench-") as folder:
        table = rows(Path(folder))
        print_cells(["Work", "pmuscope", "perf", "perf, tuned", "Times as fast", "Target"])
        print_cells(["---"] * 6)
        for row in table:
            print_cells(compare(row))


if __name__ == "__main__":
    main()
