# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures for every kind of test, and the line that closes a run."""
import os
import subprocess
from pathlib import Path

import pytest

from tree import ROOT, built
from tui.terminal import Terminal

# No test may depend on this machine's own CPU, which a made-up recording could happen to name.
os.environ["PMUSCOPE_LOOP_MODEL"] = "table"


@pytest.fixture(scope="session")
def pmuscope():
    """Runs the tool natively. It must succeed unless `check=False`."""
    def run(*arguments, check=True, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True,
                   "timeout": 300, **options}
        result = subprocess.run([run.path, *map(str, arguments)], **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    run.path = built("pmuscope")
    return run


@pytest.fixture(scope="session")
def corpus():
    """The folder of recordings that perf made on real machines."""
    folder = os.environ.get("CORPUS")
    if not folder or not (ROOT / folder).is_dir():
        pytest.skip("CORPUS does not name a folder of recordings")
    return Path(ROOT / folder).resolve()


@pytest.fixture
def terminal():
    """Starts a command in a real terminal, which closes with the test."""
    opened = []

    def start(*command, **options):
        opened.append(Terminal(*command, **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput") or not reporter.stats:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    skipped = count("skipped", "xfailed")
    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed"
                        + (f", {skipped} skipped" if skipped else ""))
