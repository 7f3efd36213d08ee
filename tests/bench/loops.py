# SPDX-License-Identifier: GPL-2.0-only
"""Sets the loop model against this machine's own CPU, which needs no PMU.

Each loop of loops/ is timed and single-stepped by loops/driver.c. Its exact counts go into a
recording, with made-up cycles, and `annotate` predicts the real ones. Each verdict is then put to
the test by changing the code.
"""
import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from cli.recording import Binary, Event, Recording, output_of, this_cpu  # noqa: E402
from tree import ROOT  # noqa: E402

SOURCES = Path(__file__).with_suffix("")
SCALAR = "-O2 -march=x86-64-v3 -fno-tree-vectorize -fno-tree-slp-vectorize -fno-unroll-loops"
# Only in scalar builds does the source say how many chains there are, so only they test verdicts.
BUILDS = {"gcc": f"gcc {SCALAR}", "clang": f"clang {SCALAR}", "gcc -O0": "gcc -O0",
          "gcc -O3, SSE2": "gcc -O3", "clang -O3, native": "clang -O3 -march=native "
          "-mprefer-vector-width=512"}
ITEMS = 10**7  # that a recording stands for
SAMPLES = 25  # for each instruction and event
WORTHWHILE = 1.2  # the gain that advice must bring


@dataclass
class Kernel:
    """Figures are for one item."""
    cycles: float
    runs: dict[int, float]
    predicted: dict[str, float] = field(default_factory=dict)
    verdict: dict[str, Any] = field(default_factory=dict)

    @property
    def instructions(self) -> float:
        return sum(self.runs.values())

    def error(self, source: str) -> float:
        return abs(self.predicted.get(source, 0) / self.cycles - 1)


def measure(program: Path, command: str, source: Path) -> dict[str, Kernel]:
    output_of(*command.split(), "-g", "-D_GNU_SOURCE", "-fno-math-errno", "-fPIE", "-pie", "-o",
              program, source, program.parent / "driver.o", "-lm")
    # Vector code takes other ways for fewer items than were timed.
    stepped = "1024" if "-O3" in command else "192"
    return {name: Kernel(seen["cycles"], {int(at): runs for at, runs in seen["runs"].items()})
            for name, seen in json.loads(output_of(program, stepped)).items()}


def record(program: Path, kernels: dict[str, Kernel], true_cycles: bool) -> Path:
    binary = Binary(program)
    recording = Recording(Event(), Event("instructions", 0, 1))
    recording.cpuid = this_cpu()
    recording.load(binary)
    for kernel in kernels.values():
        pace = kernel.cycles / kernel.instructions if true_cycles else 2
        for offset, runs in kernel.runs.items():
            for event, amount in enumerate((runs * pace, runs)):
                recording.sample(binary.base + offset, event=event, count=SAMPLES,
                                 period=round(amount * ITEMS / SAMPLES))
    return recording.write(program.with_suffix(".data"))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def annotate(tool: Path, recording: Path, source: str) -> tuple[dict[str, Any], float]:
    """Gives each function's loops, and the CPU time that it took, the sandbox's included."""
    began = cpu_seconds()
    output = subprocess.run([tool, "annotate", "--json", "-n", "all", "-i", recording], check=True,
                            stdout=subprocess.PIPE,
                            env={**os.environ, "PMUSCOPE_LOOP_MODEL": source}).stdout
    seconds = cpu_seconds() - began
    return {entry["symbol"]: entry["loops"] for entry in json.loads(output)["functions"]}, seconds


def predict(tool: Path, program: Path, kernels: dict[str, Kernel]) -> float:
    """Returns the seconds that timing adds to a report."""
    recording, seconds = record(program, kernels, true_cycles=False), {}
    for source in "timed", "table":
        answers = [annotate(tool, recording, source) for _ in range(3)]
        seconds[source] = min(taken for _, taken in answers)
        for name, kernel in kernels.items():
            kernel.predicted[source] = sum(
                loop["inferred"]["cycles"] * loop["measured"]["iterations"] / ITEMS
                for loop in answers[0][0].get(name, []))
    loops, _ = annotate(tool, record(program, kernels, true_cycles=True), "timed")
    for name, kernel in kernels.items():
        kernel.verdict = (loops.get(name) or [{"limit": None, "inferred": {}}])[0]
    return seconds["timed"] - seconds["table"]


def survives(plain: Kernel, split: Kernel, padded: Kernel) -> bool:
    """Splitting must cure a chain and nothing else, and nops must slow what issue limits."""
    gain = plain.cycles / split.cycles
    if plain.verdict["limit"] in ("chain", "parallel_chains"):
        return gain >= WORTHWHILE
    if plain.verdict["limit"] != "throughput":
        return False
    if gain >= WORTHWHILE * max(plain.instructions / split.instructions, 1):
        return False
    return (plain.verdict["inferred"]["busiest"] != "instruction issue" or
            padded.cycles / plain.cycles - 1 >= (padded.instructions / plain.instructions - 1) / 3)


def describe(name: str, kernel: Kernel) -> str:
    inferred = kernel.verdict["inferred"]
    return (f"{name:22} {kernel.cycles:6.2f} {kernel.predicted['timed']:6.2f} "
            f"{kernel.predicted['table']:6.2f} {kernel.error('timed'):5.0%}  "
            f"{kernel.verdict['limit']}, {inferred.get('busiest')}, {inferred.get('basis')}")


def judge(options: argparse.Namespace, folder: Path, source: Path, build: str) -> str:
    command, verdicts = BUILDS[build], "none"
    kernels = measure(folder / "plain", command, source)
    added = predict(options.pmuscope, folder / "plain", kernels)
    if SCALAR in command:
        split = measure(folder / "split", command + " -DLANES=4", source)
        padded = measure(folder / "padded", command + " -DNOPS=4", source)
        added = max(added, predict(options.pmuscope, folder / "split", split))
        wrong = [name for name in kernels if not survives(kernels[name], split[name], padded[name])]
        verdicts = f"{len(kernels) - len(wrong)} of {len(kernels)}"
        kernels |= {f"{name}, split": kernel for name, kernel in split.items()}
        if options.verbose:
            print("Verdicts that did not survive:", *wrong, file=sys.stderr)
    for name in sorted(kernels) if options.verbose else []:
        print(describe(name, kernels[name]), file=sys.stderr)
    errors = [f"{average(kernel.error(kind) for kernel in kernels.values()):.1%}"
              for kind in ("timed", "table") for average in (statistics.mean, statistics.median)]
    return " | ".join([source.stem, build, str(len(kernels)), *errors, verdicts,
                       f"{added * 1000:.0f} ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pmuscope", type=Path, default=ROOT / "build/pmuscope")
    parser.add_argument("--loops", nargs="+", default=["tuned", "fresh"], help="files of loops/")
    parser.add_argument("--builds", nargs="+", default=list(BUILDS), choices=BUILDS)
    parser.add_argument("-v", "--verbose", action="store_true",
                        help="list each loop's true, timed and table cycles")
    options = parser.parse_args()
    print(f"The loop model's error on {this_cpu()}\n\n| Loops | Build | Count | Mean | Median | "
          "Table's mean | Table's median | Verdicts that survive | Time added |\n"
          "|---|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        output_of("gcc", "-O2", "-D_GNU_SOURCE", "-fPIE", "-c", "-o", Path(folder, "driver.o"),
                  SOURCES / "driver.c")
        for name in options.loops:
            for build in options.builds:
                print(f"| {judge(options, Path(folder), SOURCES / f'{name}.c', build)} |",
                      flush=True)


if __name__ == "__main__":
    main()
