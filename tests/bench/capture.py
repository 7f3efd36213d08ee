# SPDX-License-Identifier: GPL-2.0-only
"""What a capture costs, beside stock perf doing the same work. docs/performance.md has the method.

On the emulated CPUs the cost is in instructions. With --native it is this machine's CPU time.
"""

import argparse
import functools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.analysis import children_seconds  # noqa: E402
from tree import BUILD, built  # noqa: E402
from vm.machine import Machine, Spec  # noqa: E402

CPUS = ["skylake", "sapphirerapids", "zen2", "zen4"]
# What spares perf work without changing what it records.
PERF_BEST = "-B -N --no-bpf-event --synth=no -m 4M"
OUTPUT = "-o /tmp/bench.data"
SAME_FIELDS = "--sample-cpu -P"
PERIOD = 100_003
WARM_UP = 200_000
# A clock like silicon's, so that timers weigh as much beside samples as they would there.
MHZ = 3000


@dataclass(frozen=True)
class Cost:
    total: float
    nmi: float = 0
    msrs: float = 0
    noise: float = 0  # how far off the total may be

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.total - other.total, self.nmi - other.nmi, self.msrs - other.msrs,
                    math.hypot(self.noise, other.noise))

    def __truediv__(self, count: float) -> "Cost":
        return Cost(self.total / count, self.nmi / count, self.msrs / count, self.noise / count)

    def __str__(self) -> str:
        return f"{self.total:,.0f}" + (f" ±{self.noise:,.0f}" if self.noise else "")


class Emulated:
    # Its misses make many cycles of few instructions, which are what emulating costs.
    unit, scale, workload = "instructions", 1.0, "chase"

    def __init__(self, spec: Spec) -> None:
        self.vm, self.name = Machine(spec), spec.cpu

    def output(self, script: str) -> str:
        return self.vm.run(script).stdout

    def cost(self, command: str) -> Cost:
        tally = self.vm.meter(f"sh -c '{command} >/dev/null 2>&1'")
        return Cost(tally["user"] + tally["kernel"] + tally["nmi"], tally["nmi"],
                    tally["msr_accesses"])


class Native:
    # Its time depends on no cache, so it is steadier than that of `chase`.
    unit, scale, workload, name = "ns", 5.0, "serial", "this machine"

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.folder = tempfile.TemporaryDirectory()

    def output(self, script: str) -> str:
        script = f"PATH={BUILD}:{BUILD}/workloads:$PATH; {script}"
        return subprocess.run(["bash", "-ec", script], cwd=self.folder.name, check=True,
                              capture_output=True, text=True).stdout

    def cost(self, command: str) -> Cost:
        # Not the time that passes: giving the PMU back sleeps for longer than the samples cost.
        def once() -> float:
            start = children_seconds()
            self.output(f"taskset -c 0 {command}")
            return 1e9 * (children_seconds() - start)

        times = [once() for _ in range(5)]
        return Cost(min(times), noise=statistics.median(times) - min(times))


Bench = Emulated | Native


def samples(bench: Bench) -> int:
    report = bench.output("pmuscope report --json -n 1 -i /tmp/bench.data; rm /tmp/bench.data*")
    return int(json.loads(report)["samples"])


@functools.cache
def bare_cost(bench: Bench, command: str) -> Cost:
    bench.cost(command)  # so that the second run finds the page cache warm
    return bench.cost(command)


def per_sample(bench: Bench, tool: str, length: int) -> Cost:
    """The difference between two run lengths, less the workload's own, for each further sample."""
    def run(iterations: int) -> tuple[Cost, int]:
        command = f"{bench.workload} {iterations}"
        cost = bench.cost(f"{tool} {OUTPUT} -- {command}") - bare_cost(bench, command)
        return cost, samples(bench)

    run(WARM_UP)
    (short, few), (long, many) = run(WARM_UP), run(WARM_UP + int(length * bench.scale))
    return (long - short) / (many - few)


def row(bench: Bench, work: str, target: float, ours: Cost, *perf: Cost) -> str:
    best = min(perf, key=lambda cost: cost.total)
    # That one target is set against perf's defaults, and all others against its best.
    theirs = perf[0] if "default" in work else best
    excess = ours.total - target * theirs.total
    holds = excess <= 0 and ours.msrs <= best.msrs + 0.05
    clear = abs(excess) >= 2 * math.hypot(ours.noise, target * theirs.noise)

    def detail(cost: Cost) -> list[str]:
        return [f"{cost.nmi:,.0f}", f"{cost.msrs:.1f}"] if isinstance(bench, Emulated) else ["", ""]

    cells = [bench.name, work, str(ours), *detail(ours), str(perf[0]), str(best), *detail(best),
             f"{ours.total / theirs.total:.2f}" if clear else "", f"{target:.2f}",
             "within the noise" if not clear else "yes" if holds else "**no**"]
    return "| " + " | ".join(cells) + " |"


def sampling(bench: Bench) -> Iterator[str]:
    def compare(work: str, target: float, ours: str, perf: str, length: int = 15_000_000) -> str:
        return row(bench, work, target, *(per_sample(bench, tool, length) for tool in (
            f"pmuscope record {ours}", f"perf record {perf}", f"perf record {PERF_BEST} {perf}")))

    features = bench.output("pmuscope doctor")
    ours, perf = f"--budget 50 -c {PERIOD}", f"{SAME_FIELDS} -c {PERIOD}"
    yield compare("Plain sample", 1 / 2, f"{ours} --no-precise -e cycles:u", f"{perf} -e cycles:u")
    if "no branch records" not in features:
        yield compare("Sample with LBR", 1 / 5, f"{ours} --no-precise -b -e cycles:u",
                      f"{perf} -b -e cycles:u")
    if "IBS" in features:
        yield compare("IBS sample", 1 / 2, f"{ours} -e cycles", f"{perf} -e ibs_op//")
    if "PEBS" in features:
        yield compare("PEBS, fixed period", 1 / 2, f"{ours} -e cycles:u", f"{perf} -e cycles:upp")
    if "PEBS" in features and bench.name != "skylake":
        yield compare("PEBS with LBR", 1 / 5, f"{ours} -b -e cycles:u", f"{perf} -b -e cycles:upp")
        yield compare("PEBS, default rate", 1 / 10, "", "", 40_000_000)


def marginal(measure: Callable[[int], Cost], few: int, many: int) -> Cost:
    measure(1)
    return (measure(many) - measure(few)) / (many - few)


EVENTS = "-e cycles,instructions,branches,branch-misses"


def switching(bench: Bench) -> Iterator[str]:
    def measure(tool: str) -> Cost:
        def run(trips: int) -> Cost:
            # The outer half is not followed, so each trip is one switch in and one out.
            return (bench.cost(f"taskset -c 0 pingpong {trips} {tool} -- pingpong")
                    - bench.cost(f"taskset -c 0 pingpong {trips} pingpong"))

        return marginal(run, 200, 200 + int(20000 * bench.scale)) / 2

    yield row(bench, "Task switch", 1 / 2, measure(f"pmuscope stat {EVENTS}"),
              measure(f"perf stat {EVENTS}"))


def counting(bench: Emulated) -> Iterator[str]:
    """Every CPU is woken in each interval, so that none gets off by sleeping."""
    cpus = bench.vm.spec.cpus

    def measure(tool: str) -> Cost:
        def run(intervals: int) -> Cost:
            workload = f"wakers {intervals}"
            return bench.cost(f"{tool} -a -A -I 100 {EVENTS} -- {workload}") - bench.cost(workload)

        return marginal(run, 5, 405 if cpus < 8 else 55) / cpus

    yield row(bench, f"Counting, {cpus} CPUs", 1 / 5, measure("pmuscope stat"),
              measure("perf stat"))


def starting(bench: Bench) -> Iterator[str]:
    def measure(tool: str) -> Cost:
        def once() -> int:
            started, running = bench.output(
                f"date +%s%N; {tool} {OUTPUT} -- date +%s%N; rm /tmp/bench.data*").split()
            return int(running) - int(started)

        return Cost(min(once() for _ in range(2)) / 1000)

    def bare() -> int:
        first, second = bench.output("date +%s%N; date +%s%N").split()
        return int(second) - int(first)

    floor = Cost(min(bare() for _ in range(3)) / 1000)
    yield row(bench, "Start, in µs", 1 / 5, *(measure(tool) - floor for tool in (
        "pmuscope record", "perf record", f"perf record {PERF_BEST}")))


def header(unit: str) -> None:
    print(f"Cost in {unit}, for each sample, switch, or CPU and interval.\n\n"
          "| CPU | Work | Ours | in NMI | MSRs | perf | perf's best | in NMI | MSRs | Ratio | "
          "Target | Met |\n|---|---|" + "--:|" * 9 + "---|")


def show(*parts: Iterator[str]) -> None:
    for part in parts:
        for line in part:
            print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpus", nargs="*", metavar="CPU", help=f"default: {' '.join(CPUS)}")
    parser.add_argument("--native", action="store_true", help="use this machine's PMU, as root")
    parser.add_argument("--scale", type=float, default=Native.scale,
                        help="with --native, lengthen the workloads by this factor")
    options = parser.parse_args()
    if options.native:
        native = Native(options.scale)
        header(native.unit)
        return show(sampling(native), switching(native), starting(native))
    built("pmuscope")
    header(Emulated.unit)
    for cpu in options.cpus or CPUS:
        bench = Emulated(Spec(cpu, mhz=MHZ))
        show(starting(bench))
        # Hidden symbols spare perf seconds at each start, which a difference cancels anyway.
        bench.output("sysctl kernel.kptr_restrict=2 kernel.perf_cpu_time_max_percent=0")
        show(sampling(bench), switching(bench), counting(bench))
        bench.vm.close()
    if not options.cpus:
        bench = Emulated(Spec(CPUS[0], cpus=32, mhz=MHZ))
        show(counting(bench))
        bench.vm.close()


if __name__ == "__main__":
    main()
