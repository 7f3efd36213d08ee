# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures for the tests that analyse recordings."""
import json
import shutil
import subprocess

import pytest

from cli.recording import Recording


@pytest.fixture
def analyse(pmuscope, tmp_path):
    """Runs a command on a Recording or a file; gives its JSON, or with `text` what it prints."""
    def run(command, recording, *arguments, text=False, **options):
        if isinstance(recording, Recording):
            recording = recording.write(tmp_path / "made.data")
        if text:
            return pmuscope(command, "-i", recording, *arguments, **options).stdout
        return json.loads(pmuscope(command, "-i", recording, "--json", *arguments,
                                   **options).stdout)

    return run


@pytest.fixture(scope="session")
def perf():
    """Runs this machine's perf and gives its output."""
    if not shutil.which("perf") or subprocess.run(["perf", "version"]).returncode:
        pytest.skip("perf is not installed")

    def run(*arguments, **options):
        return subprocess.run(["perf", *map(str, arguments)], check=True, stdout=subprocess.PIPE,
                              **{"text": True, **options}).stdout

    return run


@pytest.fixture(scope="session")
def perf_record(perf, tmp_path_factory):
    """Records with perf's timer, which needs no PMU."""
    def run(output, *arguments, **options):
        return perf("record", "-q", "-N", "-e", "cpu-clock", "-o", output, *arguments, **options)

    try:
        run(tmp_path_factory.mktemp("probe") / "perf.data", "true")
    except subprocess.CalledProcessError:
        pytest.skip("perf may not record here")
    return run
