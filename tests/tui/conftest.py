# SPDX-License-Identifier: GPL-2.0-only
"""Made-up recordings, and terminals that replay them."""
import functools
import subprocess

import pytest

from tree import built


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """recording(CPUS, INTERVALS, *TRAITS); make_recording.c says what it holds."""
    @functools.cache
    def make(cpus=5, intervals=3, *traits):
        path = tmp_path_factory.mktemp("recording") / "top.data"
        subprocess.run([built("tests/tui/make_recording"), path, str(cpus), str(intervals),
                        *traits], check=True)
        return path

    return make


@pytest.fixture
def replay(pmuscope, recording, terminal):
    """A terminal that has replayed a recording to its end."""
    def start(*what, **options):
        top = terminal(pmuscope.path, "top", "-I", "50", "-i", recording(*what), **options)
        top.wait_for("END")
        return top

    return start
