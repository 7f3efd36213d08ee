# SPDX-License-Identifier: GPL-2.0-only
"""Each fuzz target, under the sanitizers, on its seeds and on every input that once broke it."""
import subprocess
from pathlib import Path

import pytest

from fuzz.seeds import write_seeds
from tree import built

HERE = Path(__file__).parent


@pytest.mark.parametrize("target", sorted(path.stem[5:] for path in HERE.glob("fuzz_*.c")))
def test_seeds_and_findings(target, tmp_path):
    write_seeds(tmp_path)
    inputs = [*(tmp_path / target).iterdir(), *HERE.glob(f"findings/{target}-*")]
    result = subprocess.run([built(f"replay/{target}"), *inputs], capture_output=True, text=True,
                            timeout=300)
    assert result.returncode == 0, result.stdout[-200:] + result.stderr
    assert len(result.stdout.splitlines()) == len(inputs)
