# SPDX-License-Identifier: GPL-2.0-only
"""Runs each cmocka program, built with the address and undefined-behaviour sanitizers."""
import os
import re
import subprocess

import pytest

from tree import ROOT, built

UNIT = ROOT / "tests/unit"
PROGRAMS = sorted(str(path.relative_to(UNIT).with_suffix("")) for path in UNIT.glob("*/test_*.c"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_unit(program):
    result = subprocess.run([built(f"tests/unit/{program}")], cwd=ROOT, timeout=600,
                            env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "stdout"},
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    assert result.returncode == 0, result.stdout
    skipped = sorted(set(re.findall(r"^\[  SKIPPED \] (\w+)$", result.stdout, re.MULTILINE)))
    if skipped:
        pytest.skip(f"the rest passed, but these could not run: {', '.join(skipped)}")
    assert "[       OK ]" in result.stdout
