# SPDX-License-Identifier: GPL-2.0-only
"""Follows annotate's advice on the emulated CPUs, and prints each promise beside what it gained."""
import argparse
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from vm import advice  # noqa: E402
from vm.machine import Machine, Spec  # noqa: E402


def try_pairs(cpu: str, names: list[str]) -> None:
    vm, trials = Machine(Spec(cpu)), []
    print(f"\nEmulated {cpu}\n{'Pair':20}{'Limit':17}{'Cure':26}{'Promised':19}Gained")
    try:
        for name in names:
            trial = advice.follow(vm, name)
            trials.append(trial)
            limit = trial.loop["limit"] + ("" if trial.limit_is_right else " (!)")
            for promise in trial.promises:
                gain = "{likely:.2f} ({low:.1f}-{high:.1f})".format(**promise.gain)
                print(f"{name:20}{limit:17}{'+'.join(promise.cures):26}{gain:19}"
                      f"{promise.measured:.2f}{' (!)' * (not promise.kept)}",
                      flush=True)
                name = limit = ""
    finally:
        vm.close()
    promises = [promise for trial in trials for promise in trial.promises]
    errors = [abs(promise.error) for promise in promises]
    print(f"{sum(trial.limit_is_right for trial in trials)} of {len(trials)} limits are right. "
          f"Savings are off by {100 * statistics.mean(errors):.1f} points on average, and "
          f"{100 * max(errors):.0f} at most; {sum(promise.in_range for promise in promises)} of "
          f"{len(promises)} gains are in their range.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="append")
    parser.add_argument("pairs", nargs="*")
    options = parser.parse_args()
    for cpu in options.cpu or ["skylake", "sapphirerapids", "zen3", "zen4"]:
        try_pairs(cpu, options.pairs or advice.names())


if __name__ == "__main__":
    main()
