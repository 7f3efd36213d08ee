# SPDX-License-Identifier: GPL-2.0-only
"""Where the source tree is, and how tests build what they need from it."""
import fcntl
import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def without_make() -> dict[str, str]:
    """The environment, less what an enclosing make would pass on to a nested one."""
    return {name: value for name, value in os.environ.items()
            if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}


@functools.cache
def built(path: str) -> Path:
    """Brings build/PATH up to date. Test workers take turns, as they share one build folder."""
    BUILD.mkdir(exist_ok=True)
    with open(BUILD / "tests.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "-s", "-j2", f"build/{path}"], cwd=ROOT, env=without_make(),
                       check=True)
    return BUILD / path
