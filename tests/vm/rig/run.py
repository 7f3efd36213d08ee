# SPDX-License-Identifier: GPL-2.0-only
"""Runs COMMAND as root in an emulated machine that has a PMU, with the module loaded."""

import argparse
import contextlib
import fcntl
import os
import signal
import sys
import termios
import tty
from pathlib import Path
from typing import Callable, Iterator

from . import RigError, kernel, link
from .spec import ALL_CPUS, QUIRKS, Spec

RIG_FAILED = 125
TIMED_OUT = 124
DEFAULT_SECONDS = 900


def _cpu_list(text: str) -> tuple[int, ...]:
    ranges = [part.split("-", 1) for part in text.split(",")]
    return tuple(cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)[:64])


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tests/vm/run", usage="%(prog)s [OPTION]... -- COMMAND...", description=__doc__,
        epilog=f"The exit status is COMMAND's, {TIMED_OUT} after a time-out, and {RIG_FAILED} if "
               "the machine fails or its kernel warns. docs/emulator.md has more.")
    add, plain = parser.add_argument, Spec()
    add("--cpu", default=plain.cpu, type=lambda name: name.strip().lower(), metavar="NAME",
        help=f"{', '.join(ALL_CPUS)} (default: %(default)s)")
    add("--kernel", default=plain.kernel, metavar="|".join(kernel.SERIES),
        help="(default: %(default)s)")
    add("--cpus", default=plain.cpus, type=int, metavar="N", help="(default: %(default)s)")
    add("--offline", default=(), type=_cpu_list, metavar="LIST", help="take these CPUs offline")
    add("--mhz", default=plain.mhz, type=int, help="the cores' clock (default: %(default)s)")
    add("--share", type=Path, metavar="DIR", help="run in this folder, which the guest may write")
    add("--module", default=True, type=Path, metavar="FILE", help="load this, in place of DKMS's")
    add("--no-module", dest="module", action="store_false", help="build and load no module")
    add("--no-perf", dest="perf", action="store_false", help="do not build stock perf")
    add("--append", default="", metavar="TEXT", help="more for the kernel's command line")
    add("--timeout", type=float, metavar="SECONDS",
        help=f"0 for none (default: {DEFAULT_SECONDS}, or none on a terminal)")
    add("--no-tty", action="store_true", help="give COMMAND pipes even if we are on a terminal")
    add("--console", action="store_true", help="show the kernel's warnings even if all is well")
    for quirk, meaning in QUIRKS.items():
        add(f"--{quirk}", dest="quirks", action="append_const", const=quirk, help=meaning)
    add("command", nargs="+", metavar="COMMAND", help=argparse.SUPPRESS)
    return parser.parse_args()


@contextlib.contextmanager
def _terminal(machine: link.Link) -> Iterator[dict[int, Callable[[], None]]]:
    """Passes keys through untouched, and our window's size whenever it changes."""
    resized, notify = os.pipe2(os.O_NONBLOCK)

    def send_size() -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(resized, 64)
        machine.send(link.WINDOW, fcntl.ioctl(1, termios.TIOCGWINSZ, bytes(8)))

    saved = termios.tcgetattr(0)
    signal.signal(signal.SIGWINCH, lambda *_: os.write(notify, b"."))
    send_size()
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield {resized: send_size}
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def _write(kind: bytes, data: bytes) -> None:
    while data:
        data = data[os.write(1 if kind == link.OUTPUT else 2, data):]


def _run(options: argparse.Namespace) -> int:
    spec = Spec(options.cpu, options.kernel, options.cpus, options.offline, options.mhz,
                tuple(options.quirks or ()), options.module, options.perf, options.append)
    if options.share and not options.share.is_dir():
        raise RigError(f"cannot share {options.share}: it is not a folder")
    interactive = os.isatty(0) and os.isatty(1) and not options.no_tty
    timeout = options.timeout
    if timeout is None and not interactive:
        timeout = DEFAULT_SECONDS
    with contextlib.ExitStack() as stack:
        machine = link.Link(spec, options.share, real_time=interactive)
        stack.callback(machine.close)
        watched = stack.enter_context(_terminal(machine)) if interactive else None
        status = machine.execute(options.command, 0, _write, timeout, watched)
        console = machine.check_console()
    if options.console:
        sys.stderr.write(console)
    return status


def main() -> int:
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        return _run(_parse())
    except RigError as error:
        print(f"vm: {error}", file=sys.stderr)
        return TIMED_OUT if isinstance(error, link.TimedOut) else RIG_FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
