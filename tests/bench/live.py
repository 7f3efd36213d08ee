# SPDX-License-Identifier: GPL-2.0-only
"""How `top` copes with 256 CPUs that each take 4,000 samples a second, replayed on a terminal."""
import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tree import built  # noqa: E402

CPUS = 256
SECONDS = 30
PATIENCE = 5
SETTLED = 8  # seconds after which the view's window is full
# Each of the two keys puts its own word on the screen, whatever else changes meanwhile.
KEYS = [(b"f", b"Functions"), (b"c", b"BOTTLENECK")]


def read_until(terminal: int, word: bytes | None, seconds: float) -> None:
    seen, deadline = b"", time.monotonic() + seconds
    while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
        seen += os.read(terminal, 1 << 16)
        if word and word in seen:
            return
    if word:
        raise TimeoutError(f"top never showed {word!r}, but {seen[-1000:]!r}")


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds so far, and the most megabytes that it has held."""
    status = Path(f"/proc/{pid}/status").read_text()
    return (int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9,
            int(status.split("VmHWM:")[1].split()[0]) / 1024)


def watch(recording: Path) -> None:
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    chance, waits, early = random.Random(1), [], None
    top = subprocess.Popen([built("pmuscope"), "top", "-i", recording], stdin=theirs, stdout=theirs,
                           env={"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})
    try:
        read_until(ours, KEYS[1][1], PATIENCE)
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < SECONDS - 2:
            for key, word in KEYS:
                read_until(ours, None, chance.uniform(0.02, 0.08))
                pressed = time.monotonic()
                os.write(ours, key)
                read_until(ours, word, PATIENCE)
                waits.append(1000 * (time.monotonic() - pressed))
            if not early and elapsed > SETTLED:
                early = usage(top.pid)
        late = usage(top.pid)
    finally:
        top.kill()
        top.wait()
    assert early
    waits.sort()
    print(f"| `top` with {CPUS} CPUs | Figure | Target |\n|---|--:|--:|\n"
          f"| Share of one core, with {len(waits) / elapsed:.0f} keys a second | "
          f"{(late[0] - early[0]) / (elapsed - SETTLED):.0%} | under 100% |\n"
          f"| Answer to a key: median, worst of {len(waits)} | "
          f"{waits[len(waits) // 2]:.0f} ms, {waits[-1]:.0f} ms | 50 ms |\n"
          f"| Peak memory after {SETTLED} s, and after {elapsed:.0f} s | "
          f"{early[1]:.0f} MB, {late[1]:.0f} MB | no growth |")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="pmuscope-bench-") as folder:
        recording = Path(folder) / "crowd.data"
        subprocess.run([built("tests/tui/make_recording"), recording, str(CPUS), str(SECONDS),
                        "crowd"], check=True)
        watch(recording)


if __name__ == "__main__":
    main()
