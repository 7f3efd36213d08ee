# SPDX-License-Identifier: GPL-2.0-only
"""Work inside the NMI, beside perf's. These are the emulator's counts, so no clock is involved."""

import pytest

from vm.machine import on, stock_figures


@stock_figures
@on("skylake", "skylake-6.1")
@pytest.mark.parametrize("fields, most", [("", 1 / 2), ("-b", 1 / 5)])
def test_a_sample_costs_a_fraction_of_perf_s(vm, fields, most):
    same = f"{fields} -e instructions:u -c 200003 -o perf.data -- loop 10000000"
    ours = vm.meter(f"pmuscope record --no-precise {same}")
    theirs = vm.meter(f"perf record -q -B -N --no-bpf-event {same}")
    assert ours["nmis"] == pytest.approx(200, abs=3)
    assert theirs["nmis"] == pytest.approx(200, abs=3)
    print(f"NMI instructions: {ours['nmi'] / ours['nmis']:.0f}, "
          f"perf {theirs['nmi'] / theirs['nmis']:.0f}")
    assert ours["nmi"] / ours["nmis"] <= most * theirs["nmi"] / theirs["nmis"]
    assert ours["msr_accesses"] <= theirs["msr_accesses"]
