# SPDX-License-Identifier: GPL-2.0-only
"""However `top` ends, the terminal is as it was."""
import os
import signal
import time
from pathlib import Path

import pytest


@pytest.mark.parametrize("key, status", [("q", 0), ("F10", 0), ("C-c", 128 + signal.SIGINT)])
def test_keys(replay, key, status):
    top = replay()
    assert top.state("alternate_on") == top.state("mouse_any_flag") == "1"
    top.press(key)
    top.wait_until_restored(status)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT, signal.SIGSEGV])
def test_signals(replay, number):
    top = replay()
    os.kill(top.pid(), number)
    top.wait_until_restored(128 + number)


def test_a_count_of_intervals_leaves_the_last_on_show(pmuscope, recording, terminal):
    top = terminal(pmuscope.path, "top", "-I", "50", "-n", "2", "-i", recording(), size=(100, 40))
    screen = top.wait_until_restored(0)
    assert "0:00:02" in screen and "mispredicted branches" in screen


def test_an_error_is_readable_afterwards(pmuscope, recording, terminal, tmp_path):
    damaged = tmp_path / "damaged.data"
    damaged.write_bytes(recording().read_bytes().replace(b'{"time":2', b'!"time":2'))
    top = terminal(pmuscope.path, "top", "-I", "50", "-i", damaged, size=(250, 24))
    assert "interval 2 are damaged" in top.wait_until_restored(1)


def test_an_unknown_terminal_names_the_cure(pmuscope, recording, terminal):
    top = terminal(pmuscope.path, "top", "-i", recording(), size=(120, 24), TERM="nonesuch")
    assert "--plain" in top.wait_until_restored(1)


def test_a_lost_terminal_ends_it_even_if_hangups_are_ignored(pmuscope, recording, terminal):
    top = terminal("sh", "-c", 'trap "" HUP; exec "$@"', "sh", pmuscope.path, "top", "-i",
                   recording())
    top.wait_for("BOTTLENECK")
    program = Path(f"/proc/{top.pid()}/exe")
    top.tmux("respawn-pane", "-k", "cat")
    deadline = time.monotonic() + top.patience
    while program.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
