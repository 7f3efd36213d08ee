# SPDX-License-Identifier: GPL-2.0-only
"""Builds and drives the emulated machine; docs/emulator.md describes it."""

from pathlib import Path

VM_DIR = Path(__file__).resolve().parents[1]
CHECKOUT = VM_DIR.parents[1]


class RigError(Exception):
    """The machine could not be built or run. The message names the cause."""
