# SPDX-License-Identifier: GPL-2.0-only
"""An emulated machine for tests: it boots once and runs many commands."""

import contextlib
import dataclasses
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

import pytest

from vm.rig import kernel, link
from vm.rig.spec import Spec

__all__ = ["DEBUGGING", "Machine", "Spec", "on", "stock_figures"]

DEFAULT_SECONDS = 600
# `make test-debug` sets this: every machine boots the debug kernel, and the long cases run in full.
DEBUGGING = bool(os.environ.get("DEBUG_KERNEL"))
# On the debug kernel such a test runs and may cause no report, but a wrong figure is only a skip.
stock_figures = pytest.mark.xfail(DEBUGGING, raises=AssertionError,
                                  reason="its figures depend on what the kernel costs")
# kmemleak passes over what is younger than 5 s, and reports only what two scans agree on.
FIND_LEAKS = """
    mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
    test ! -d /sys/module/pmuscope || rmmod pmuscope
    sleep 6
    for scan in 1 2; do echo scan >/sys/kernel/debug/kmemleak; done
    cat /sys/kernel/debug/kmemleak"""


class Machine:
    """Commands run as root in `scratch`, a folder with the same path on the host."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.scratch = Path(tempfile.mkdtemp(prefix="pmuscope-scratch-"))
        self.scratch.chmod(0o777)
        # What the kernel printed, at warning level or above, during the last command.
        self.console = ""
        self._link: link.Link | None = None

    def _running(self) -> link.Link:
        if not self._link or not self._link.alive:
            self.halt()
            self._link = link.Link(self.spec, self.scratch)
        return self._link

    def halt(self) -> None:
        """The next command boots afresh."""
        if self._link:
            self._link.close()
        self._link = None

    def close(self) -> None:
        try:
            if self.spec.kernel == kernel.DEBUG and self._link and self._link.alive:
                self.check_leaks()
        finally:
            self.halt()
            shutil.rmtree(self.scratch)

    def check_leaks(self) -> None:
        """Unloads the module. Also fails if lockdep has given up, as it does when out of room."""
        leaks = self.run(FIND_LEAKS).stdout
        if leaks:
            raise link.KernelTrouble(f"{leaks}the kernel of {self.spec} has leaked memory")
        self.run("grep -q 'debug_locks: *1' /proc/lockdep_stats")

    def _check_console(self, expected: str | None = None) -> None:
        try:
            self.console = self._running().check_console(expected)
        except link.KernelTrouble:
            self.halt()
            raise

    def run(self, script: str, timeout: float = DEFAULT_SECONDS, check: bool = True,
            kernel_may_say: str | None = None) -> subprocess.CompletedProcess[str]:
        """Runs bash text, with -e and pipefail. What it leaves running lives until tidy().

        Fails on a kernel warning, except in lines that match the pattern kernel_may_say.
        """
        streams = {link.OUTPUT: bytearray(), link.ERRORS: bytearray()}
        with open(os.devnull, "rb") as nothing:
            status = self._running().execute(
                ["bash", "-eo", "pipefail", "-c", script], nothing.fileno(),
                lambda kind, data: streams[kind].extend(data), timeout)
        self._check_console(kernel_may_say)
        stdout, stderr = (data.decode(errors="replace") for data in streams.values())
        if check and status:
            pytest.fail(f"exit status {status} from: {script}\n{stdout[-4000:]}{stderr[-4000:]}"
                        f"{self.console}")
        return subprocess.CompletedProcess(script, status, stdout, stderr)

    def json(self, script: str, **options: Any) -> Any:
        """The script's output, which must be one JSON value."""
        return json.loads(self.run(script, **options).stdout)

    def json_lines(self, script: str, **options: Any) -> list[Any]:
        return [json.loads(line) for line in self.run(script, **options).stdout.splitlines()]

    def meter(self, command: str, **options: Any) -> Any:
        """What pmu-meter counted during one command, which may start with --sites."""
        return json.loads(self.run(f"pmu-meter {command}", **options).stdout.splitlines()[-1])

    def msr(self, *accesses: str, cpu: int = 0) -> list[int | str]:
        """Each of "38f" or "38f=7" (hexadecimal) gives a number, "ok" or "fault"."""
        answers = self.run(f"pmu-msr {cpu} {' '.join(accesses)}").stdout.split()
        return [answer if answer in ("ok", "fault") else int(answer, 16) for answer in answers]

    @contextlib.contextmanager
    def quirk(self, name: str) -> Iterator[None]:
        """The hardware misbehaves in this way meanwhile; see `tests/vm/run --help`."""
        self.run(f"pmu-quirk {name} on")
        try:
            yield
        finally:
            if self._link and self._link.alive:
                self.run(f"pmu-quirk {name} off")

    def tidy(self) -> None:
        """Kills whatever is still running, and empties the scratch folder."""
        if self._link and self._link.alive:
            self._link.send(link.KILL_ALL)
            self._link.receive(time.monotonic() + DEFAULT_SECONDS)
            self._check_console()
        for entry in self.scratch.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()


def on(*machines: str | Spec) -> pytest.MarkDecorator:
    """Runs a test with each of these as its `vm`: "zen4", "zen4-6.1" or a Spec."""
    def parse(name: str) -> Spec:
        cpu, _, kernel = name.partition("-")
        return Spec(cpu, kernel or Spec.kernel)

    specs = [parse(machine) if isinstance(machine, str) else machine for machine in machines]
    if DEBUGGING:
        specs = [*dict.fromkeys(dataclasses.replace(spec, kernel=kernel.DEBUG) for spec in specs)]
    return pytest.mark.parametrize("vm", [
        pytest.param(spec, id=str(spec), marks=pytest.mark.xdist_group(str(spec)))
        for spec in specs], indirect=True)
