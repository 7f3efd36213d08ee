# SPDX-License-Identifier: GPL-2.0-only
"""annotate's advice is followed, and must gain what it promised."""
import pytest

from vm import advice
from vm.machine import on, stock_figures


@stock_figures
@pytest.mark.parametrize("name", advice.names())
@on("skylake", "zen4")
def test_a_cure_gains_what_was_promised(vm, name):
    trial = advice.follow(vm, name)
    assert trial.limit_is_right, trial
    assert [promise for promise in trial.promises if not promise.kept] == []
