# SPDX-License-Identifier: GPL-2.0-only
"""How well `branches` accounts for the mispredictions of real programs, on the emulated CPUs.

Prints a Markdown table. Name CPUs as arguments to try others than the usual four.
"""

import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.analysis import print_cells  # noqa: E402
from vm import real_code  # noqa: E402
from vm.machine import Machine, Spec  # noqa: E402

CPUS = ["skylake", "sapphirerapids", "zen3", "zen4"]
WORST = 5


def cells(run: real_code.Comparison) -> list[str]:
    worst = run.table["sites"][:WORST]
    misses = [abs(run.error(site, "estimated_misses", "mispredicted")) for site in worst]
    executions = [abs(run.error(site, "estimated_executions", "executed")) for site in worst]
    most = sorted((site["mispredicted"] for site in run.tally.values()), reverse=True)[:WORST]
    return [f"{run.true_misses():,}", f"{run.estimated_misses() / run.true_misses():.1%}",
            f"{sum(map(run.within_intervals, worst))} of {WORST}",
            f"{statistics.median(misses):.0%}, {max(misses):.0%}",
            f"{statistics.median(executions):.0%}, {max(executions):.0%}",
            f"{sum(run.truth(site)['mispredicted'] for site in worst) / sum(most):.0%}"]


def main() -> None:
    print_cells(["CPU", "Program", "True misses", "Sum of the sites", "Worst five within intervals",
                 "Error of their misses: median, most", "Of their executions",
                 "Their misses, of the true worst five's"])
    print_cells(["---"] * 8)
    for cpu in sys.argv[1:] or CPUS:
        vm = Machine(Spec(cpu))
        try:
            real_code.prepare(vm.scratch)
            for name, command in real_code.PROGRAMS.items():
                print_cells([cpu, name, *cells(real_code.measure(vm, command))])
        finally:
            vm.close()


if __name__ == "__main__":
    main()
