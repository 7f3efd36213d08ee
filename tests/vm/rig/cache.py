# SPDX-License-Identifier: GPL-2.0-only
"""A cache of built pieces, keyed by their inputs and shared between checkouts."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Callable, Iterable, Iterator

from . import RigError

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "pmuscope"
# Builds use the distribution's tools, whatever else the caller has on the path.
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
JOBS = len(os.sched_getaffinity(0))
PROGRESS_SECONDS = 20

# Shared locks on the pieces this process uses. They keep prune() away until it exits.
_in_use: dict[Path, IO[str]] = {}


def say(message: str) -> None:
    print(f"vm: {message}", file=sys.stderr, flush=True)


class Build:
    """The folder of a piece being built, and the log of the commands that fill it."""

    def __init__(self, path: Path, title: str) -> None:
        self.path = path
        self.title = title
        self.log = path / "build.log"
        self.started = time.monotonic()

    def run(self, *command: str | Path, cwd: Path | None = None, **env: str) -> None:
        words = [str(word) for word in command]
        env = {"PATH": SYSTEM_PATH, "HOME": str(self.path), "LC_ALL": "C", **proxies(), **env}
        with self.log.open("a") as log:
            print("$", shlex.join(words), file=log, flush=True)
            with subprocess.Popen(words, cwd=cwd or self.path, env=env, stdin=subprocess.DEVNULL,
                                  stdout=log, stderr=log) as process:
                status = self._wait(process)
        if status:
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-40:])
            raise RigError(f"{tail}\nbuilding {self.title} failed; the whole log is {self.log}")

    def shell(self, script: str, *arguments: str | Path) -> None:
        self.run("bash", "-euo", "pipefail", "-c", script, "bash", *arguments)

    def _wait(self, process: subprocess.Popen[bytes]) -> int:
        while True:
            try:
                return process.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                say(f"still building {self.title} ({time.monotonic() - self.started:.0f} s)")


def proxies() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


def _key(inputs: Iterable[str | Path]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        data = item.name.encode() + item.read_bytes() if isinstance(item, Path) else item.encode()
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:12]


def _lock_file(path: Path, purpose: str) -> IO[str]:
    (ROOT / "locks").mkdir(parents=True, exist_ok=True)
    return (ROOT / "locks" / f"{path.name}.{purpose}").open("w")


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def piece(name: str, title: str, inputs: Iterable[str | Path],
          make: Callable[[Build], None]) -> Path:
    """The folder that make() fills for these inputs: strings, and files by their content."""
    path = ROOT / f"{name}-{_key(inputs)}"
    if path not in _in_use:
        _in_use[path] = _lock_file(path, "use")
        fcntl.flock(_in_use[path], fcntl.LOCK_SH)
    done = path / "done"
    with _lock_file(path, "build") as lock:
        if not done.exists() and not _try_lock(lock):
            say(f"waiting for another build of {title}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            say(f"building {title}")
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            make(Build(path, title))
        done.touch()
    return path


def prune(days: float, pattern: str = "*-*") -> Iterator[Path]:
    """Removes the pieces that nothing uses now or has used for so many days."""
    for path in sorted(ROOT.glob(pattern)):
        stamp = path / "done" if (path / "done").exists() else path
        with _lock_file(path, "use") as lock:
            if time.time() - stamp.stat().st_mtime >= days * 86400 and _try_lock(lock):
                (path / "done").unlink(missing_ok=True)
                shutil.rmtree(path)
                yield path
