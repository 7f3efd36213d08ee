# SPDX-License-Identifier: GPL-2.0-only
"""A real terminal for a program under test: a tmux server of its own, with one pane."""
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tree import ROOT, without_make


class Terminal:
    """Runs a command. Once it ends, the pane shows its status and whether the modes came back."""

    def __init__(self, *command: str | Path, size: tuple[int, int] = (80, 24), cwd: Path = ROOT,
                 patience: float = 120, **variables: str) -> None:
        # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
        self.folder = Path(tempfile.mkdtemp(prefix="tmux"))
        self.patience = patience
        variables = {"TERM": "tmux-256color", "LC_ALL": "C.UTF-8", "NO_COLOR": "", **variables}
        words = ["env", *(f"{name}={value}" for name, value in variables.items()),
                 "sh", "-c", f'echo $$ >{self.folder}/pid; exec "$@"', "sh", *map(str, command)]
        script = (f"trap : INT QUIT; ulimit -c 0; before=$(stty -g); {shlex.join(words)}; "
                  'status=$?; [ "$(stty -g)" = "$before" ] && modes=kept || modes=changed; '
                  'echo "exit $status, modes $modes"; exec cat')
        self.tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(cwd),
                  "sh", "-c", script)

    def tmux(self, *arguments: str) -> str:
        return subprocess.check_output(
            ["tmux", "-u", "-f", "/dev/null", "-S", str(self.folder / "socket"), *arguments],
            env={**without_make(), "TMUX": ""}, encoding="utf-8", errors="replace")

    def close(self) -> None:
        self.tmux("kill-server")
        shutil.rmtree(self.folder)

    def pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def screen(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []))

    def state(self, name: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def click(self, x: int, y: int) -> None:
        if self.state("mouse_sgr_flag") == "1":
            self.press("-l", f"\033[<0;{x + 1};{y + 1}M\033[<0;{x + 1};{y + 1}m")
        else:
            place = chr(33 + x) + chr(33 + y)
            self.press("-l", f"\033[M {place}\033[M#{place}")

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def wait_for(self, *patterns: str, without: str | None = None) -> str:
        """The screen, once it matches every pattern."""
        deadline = time.monotonic() + self.patience
        while True:
            screen = self.screen()
            if (all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)
                    and not (without and re.search(without, screen, re.MULTILINE))):
                return screen
            if time.monotonic() > deadline or re.search(r"exit \d+, modes", screen):
                raise AssertionError(f"wanted {patterns} without {without!r}, and saw:\n{screen}")
            time.sleep(0.05)

    def wait_until_restored(self, status: int) -> str:
        screen = self.wait_for(f"exit {status}, modes kept")
        flags = ("alternate_on", "cursor_flag", "mouse_any_flag", "keypad_cursor_flag")
        assert [flag for flag in flags if self.state(flag) == "1"] == ["cursor_flag"]
        return screen
