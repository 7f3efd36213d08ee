# SPDX-License-Identifier: GPL-2.0-only
"""A running emulator: its process, its kernel's console and the messages to its agent."""

import ctypes
import os
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable

from . import RigError, boot
from .spec import Spec

# Message types, as in guest/agent.c.
RUN, WINDOW, INPUT, KILL_ALL = b"r", b"w", b"i", b"k"
READY, MORE_INPUT, OUTPUT, ERRORS, EXITED = b"R", b"I", b"O", b"E", b"X"
HEADER = struct.Struct("<cI")
MAX_MESSAGE = 1 << 20
INPUT_CHUNK = 1 << 15

BOOT_SECONDS = 600
PR_SET_PDEATHSIG = 1
TROUBLE = re.compile(r"\] WARNING:|BUG[: ]|Oops|Kernel panic|Call Trace:|unchecked MSR access"
                     r"|NMI received for unknown reason|Dazed and confused|rcu: INFO:|UBSAN:"
                     r"|DEADLOCK|kmemleak: Kernel memory leak detector disabled"
                     r"|blocked for more than|hard LOCKUP|perfevents: irq loop stuck")


class KernelTrouble(RigError):
    """The guest's kernel printed an oops or a warning."""


class TimedOut(RigError):
    """A command did not finish in time."""


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Link:
    def __init__(self, spec: Spec, share: Path | None = None, real_time: bool = False) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="pmuscope-vm-"))
        self._socket, theirs = socket.socketpair()
        self._received = bytearray()
        self._console_read = 0
        self._process: subprocess.Popen[bytes] | None = None
        try:
            with theirs, (self._folder / "emulator").open("wb") as log:
                command = boot.command(spec, share and share.resolve(), self._folder,
                                       theirs.fileno())
                self._process = subprocess.Popen(
                    command, env=boot.environment(spec, real_time), stdin=subprocess.DEVNULL,
                    stdout=log, stderr=log, pass_fds=[theirs.fileno()], start_new_session=True,
                    preexec_fn=_die_with_parent)
            self.receive(time.monotonic() + BOOT_SECONDS)
            self.check_console()
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._socket.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read_log(self, name: str) -> str:
        log = self._folder / name
        return log.read_text(errors="replace") if log.exists() else ""

    def console(self) -> str:
        """What the kernel has printed, at warning level or above, since the last call."""
        text = self._read_log("console")[self._console_read:]
        self._console_read += len(text)
        return text

    def check_console(self, expected: str | None = None) -> str:
        """Returns console(), and fails on any trouble in it that is not expected."""
        text = self.console()
        for line in text.splitlines():
            if TROUBLE.search(line) and not (expected and re.search(expected, line)):
                raise KernelTrouble(f"{text}the guest's kernel reported: {line}")
        return text

    def _stopped(self, error: type[RigError], why: str) -> RigError:
        logs = self.console() + self._read_log("emulator")
        self.close()
        return error(logs + why)

    def send(self, kind: bytes, data: bytes = b"") -> None:
        if len(data) > MAX_MESSAGE:
            raise RigError(f"the command is longer than {MAX_MESSAGE} bytes")
        try:
            self._socket.sendall(HEADER.pack(kind, len(data)) + data)
        except OSError:
            raise self._stopped(RigError, "the machine has stopped") from None

    def _take_message(self) -> tuple[bytes, bytes] | None:
        if len(self._received) < HEADER.size:
            return None
        kind, length = HEADER.unpack_from(self._received)
        end = HEADER.size + length
        if len(self._received) < end:
            return None
        data = bytes(self._received[HEADER.size:end])
        del self._received[:end]
        return kind, data

    def receive(self, deadline: float | None,
                watched: dict[int, Callable[[], None]] | None = None) -> tuple[bytes, bytes]:
        """The next message. Meanwhile calls the function of each descriptor that is readable."""
        watched = {} if watched is None else watched
        while not (message := self._take_message()):
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise self._stopped(TimedOut, "timed out")
            for ready in select.select([self._socket.fileno(), *watched], [], [], left)[0]:
                watched.get(ready, self._fill)()
        return message

    def _fill(self) -> None:
        try:
            data = self._socket.recv(MAX_MESSAGE)
        except ConnectionError:
            data = b""
        if not data:
            raise self._stopped(RigError, "the machine has stopped")
        self._received += data

    def execute(self, arguments: list[str], stdin: int, write: Callable[[bytes, bytes], object],
                timeout: float | None, watched: dict[int, Callable[[], None]] | None = None) -> int:
        """Runs a command that reads our descriptor stdin, passing write() OUTPUT and ERRORS."""
        deadline = time.monotonic() + timeout if timeout else None

        def pass_input() -> None:
            del sources[stdin]
            self.send(INPUT, os.read(stdin, INPUT_CHUNK))

        sources = dict(watched or {})
        if os.path.samestat(os.fstat(stdin), os.stat(os.devnull)):
            self.send(INPUT)
        else:
            sources[stdin] = pass_input
        self.send(RUN, b"".join(os.fsencode(word) + b"\0" for word in arguments))
        while True:
            kind, data = self.receive(deadline, sources)
            if kind == EXITED:
                return data[0]
            if kind == MORE_INPUT:
                sources[stdin] = pass_input
            else:
                write(kind, data)
