# SPDX-License-Identifier: GPL-2.0-only
"""annotate's advice is followed, and must gain what it promised."""
import pytest

from vm import advice
from vm.machine import on, stock_figures


def check(vm, name):
    trial = advice.follow(vm, name)
    assert trial.limit_is_right, trial
    assert [promise for promise in trial.promises if not promise.kept] == []


# The vendors share the pairs between them. `make bench` runs them all on four CPUs.
@stock_figures
@pytest.mark.parametrize("name", advice.names()[::2])
@on("skylake")
def test_a_cure_gains_what_intel_s_samples_promised(vm, name):
    check(vm, name)


@stock_figures
@pytest.mark.parametrize("name", advice.names()[1::2])
@on("zen4")
def test_a_cure_gains_what_amd_s_samples_promised(vm, name):
    check(vm, name)
