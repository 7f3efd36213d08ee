# SPDX-License-Identifier: GPL-2.0-only
"""Stand-ins for the commands that would change this machine."""
import os
import subprocess
from pathlib import Path

from tree import without_make


class StandIns:
    """A folder at the front of PATH whose commands note each call."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "stand-ins"
        self.folder.mkdir()
        self.log = folder / "calls"
        self.log.touch()
        for name in ("apt-cache", "apt-get", "dkms", "insmod", "modprobe", "rmmod", "systemctl"):
            self.add(name)
        self.add("sudo", 'exec "$@"')
        self.add("modinfo", "exit 1")
        self.add("id", "echo 0")

    def add(self, name: str, body: str = "", folder: Path | None = None) -> None:
        path = (folder or self.folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\nprintf "%s\\n" "{name} $*" >>"{self.log}"\n{body}\n')
        path.chmod(0o755)

    def calls(self, *names: str) -> list[str]:
        return [line.strip() for line in self.log.read_text().splitlines()
                if line.split()[0] in names]

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        environment = {**without_make(), "PATH": f"{self.folder}:{os.environ['PATH']}"}
        return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, timeout=600)
