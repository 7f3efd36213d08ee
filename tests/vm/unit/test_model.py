# SPDX-License-Identifier: GPL-2.0-only
"""Builds the PMU model natively, with sanitizers, and runs its unit tests."""

import subprocess
from pathlib import Path

from vm.rig import qemu


def test_model(tmp_path):
    sources = [file for file in qemu.MODEL.glob("*.c") if file != qemu.GLUE]
    subprocess.run(["cc", "-std=gnu11", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                    Path(__file__).with_suffix(".c"), *sources, "-lZydis", "-lcmocka",
                    "-o", tmp_path / "test"], check=True)
    subprocess.run([tmp_path / "test"], check=True)
