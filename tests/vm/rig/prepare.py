# SPDX-License-Identifier: GPL-2.0-only
"""Builds and caches the emulated machine's pieces: all of them, or one, whose path it prints."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

from . import RigError, cache, debian, guest, kernel, perf, qemu

KEEP_DAYS = 14
PIECES: dict[str, Callable[[str], Path]] = {
    "emulator": lambda _: qemu.emulator(),
    "perf": lambda _: perf.program(),
    "pmu-events": lambda _: perf.pmu_events(),
    "headers": lambda series: kernel.get(series).build_tree,
    "modules": lambda series: guest.modules_with_ours(kernel.get(series)),
    "unstable": lambda _: kernel.unstable_root(),
}


def _everything() -> None:
    """Downloads, unpacking and configure use one core, so two chains run side by side."""
    debian.current(debian.LINUX_SOURCE)
    with ThreadPoolExecutor() as pool:
        emulator = pool.submit(qemu.emulator)
        for series in kernel.STOCK:
            kernel.get(series)
        guest.programs()
        perf.program()
        emulator.result()
    _prune(KEEP_DAYS)


def _prune(days: float, pattern: str = "*-*") -> None:
    for path in cache.prune(days, pattern):
        cache.say(f"removed {path}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/vm/prepare", description=__doc__)
    parser.add_argument("piece", nargs="?", choices=PIECES)
    parser.add_argument("kernel", nargs="?", choices=kernel.SERIES, default=kernel.STOCK[-1])
    parser.add_argument("--update", action="store_true",
                        help="first ask Debian for its current kernels")
    parser.add_argument("--prune", type=float, metavar="DAYS",
                        help="only remove what has not been used for so long (0: everything)")
    options = parser.parse_args()
    try:
        if options.prune is not None:
            _prune(options.prune)
            return 0
        debian.require_packages()
        if options.update:
            _prune(0, "apt-*")
            _prune(0, "unstable-*")
        if options.piece:
            print(PIECES[options.piece](options.kernel))
        else:
            _everything()
    except RigError as error:
        print(f"vm: {error}", file=sys.stderr)
        return 1
    return 0
