# SPDX-License-Identifier: GPL-2.0-only
"""Follows annotate's advice on the emulated CPUs, and prints each promise beside what it gained."""
import argparse
import random
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from vm import advice  # noqa: E402
from vm.machine import Machine, Spec  # noqa: E402

# Debian's programs, each of which branches on every byte of its input. Sorting that is the cure.
PROGRAMS = {"wc -w": "wc -w {}", "tr -d": "tr -d a-m <{}", "cat -v": "cat -vT {}"}


def try_pairs(vm: Machine, names: list[str]) -> None:
    trials = []
    print(f"\nEmulated {vm.spec.cpu}\n{'Pair':20}{'Limit':17}{'Cure':26}{'Promised':19}Gained")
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
    promises = [promise for trial in trials for promise in trial.promises]
    errors = [abs(promise.error) for promise in promises]
    print(f"{sum(trial.limit_is_right for trial in trials)} of {len(trials)} limits are right. "
          f"Savings are off by {100 * statistics.mean(errors):.1f} points on average, and "
          f"{100 * max(errors):.0f} at most; {sum(promise.in_range for promise in promises)} of "
          f"{len(promises)} gains are in their range.")


def count_cycles(vm: Machine, command: str) -> int:
    return int(vm.json(f"pmuscope stat --json -e cycles:u -- {command}")["events"][0]["count"])


def try_programs(vm: Machine) -> None:
    alphabet = b"abcdefghijklmnopqrstuvwxyz      \t\t\t\x01\x02\x03"
    text = random.Random(1).choices(alphabet, k=4 << 20)
    (vm.scratch / "shuffled").write_bytes(bytes(text))
    (vm.scratch / "sorted").write_bytes(bytes(sorted(text)))
    print(f"{'Program':20}{'Limit':17}Share of its cycles saved by sorting: promised, measured")
    for name, command in PROGRAMS.items():
        slow, cured = (f"sh -c 'LC_ALL=C exec {command.format(file)} >/dev/null'"
                       for file in ("shuffled", "sorted"))
        loop = vm.json(f"pmuscope annotate --json -- {slow}")["functions"][0]["loops"][0]
        before, after = (count_cycles(vm, each) for each in (slow, cured))
        gain = advice.promised(loop["account"], ["mispredictions"])["likely"]
        saved = loop["account"]["cycles"] * loop["measured"]["iterations"] * (1 - 1 / gain)
        print(f"{name:20}{loop['limit']:17}{saved / before:.0%}, {1 - after / before:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="append")
    parser.add_argument("--programs", action="store_true", help="leave out the pairs")
    parser.add_argument("pairs", nargs="*")
    options = parser.parse_args()
    for cpu in options.cpu or ["skylake", "sapphirerapids", "zen3", "zen4"]:
        vm = Machine(Spec(cpu))
        try:
            if not options.programs:
                try_pairs(vm, options.pairs or advice.names())
            if not options.pairs:
                try_programs(vm)
        finally:
            vm.close()


if __name__ == "__main__":
    main()
