# SPDX-License-Identifier: GPL-2.0-only
"""Runs scripts/lint in pieces, so that the test workers share it."""
import subprocess

import pytest

from tree import ROOT, without_make

LINT = ROOT / "scripts/lint"
JOBS = subprocess.check_output([LINT, "--jobs"], text=True).splitlines()


@pytest.mark.parametrize("job", JOBS)
def test_lint(job):
    result = subprocess.run([LINT, "--only", *job.split()], env=without_make(), text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
