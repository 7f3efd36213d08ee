# SPDX-License-Identifier: GPL-2.0-only
"""Misses in both directions on each kind of hardware, against the emulator's tally."""

import json

import pytest

from vm import real_code
from vm.machine import on, stock_figures

ITEMS = 32768  # in a round of the workload
# One for each way of getting the evidence.
EACH_KIND = ("haswell", "skylake", "alderlake", "zen3", "zen4")


def assert_filter(site, rounds):
    """One item in eight falls through, and misses. IBS sees a hundred executions or two."""
    assert (site["symbol"], site["kind"]) == ("filter", "conditional")
    assert site["estimated_misses"] == pytest.approx(rounds * ITEMS / 8, rel=0.1)
    assert site["estimated_misses_not_taken"] > 0.8 * site["estimated_misses"]
    assert site["estimated_executions"] == pytest.approx(rounds * ITEMS, rel=0.3)
    assert site["miss_rate"] == pytest.approx(0.125, abs=0.05)


@stock_figures
@on(*EACH_KIND)
def test_a_rare_if_is_found_live_and_in_a_recording(vm, pmuscope):
    # The last CPU of a hybrid is of the small kind.
    command = "taskset -c 1 conditionals filter 60"
    live = vm.json(f"pmuscope branches --json -- {command}")
    assert_filter(live["sites"][0], 60)
    assert live["sites"][0]["cost"] > 0.9 and live["explained"] > 0.95
    vm.run(f"pmuscope record -b -- {command}")
    recorded = pmuscope("branches", "--json", "-i", vm.scratch / "perf.data").stdout
    assert_filter(json.loads(recorded)["sites"][0], 60)


@stock_figures
@on("haswell", "zen3")
def test_annotate_undoes_the_skid(vm):
    function, = vm.json("pmuscope annotate --json -f route -- conditionals route 20")["functions"]
    worst = max((line for block in function["blocks"] for line in block["instructions"]),
                key=lambda line: line["mispredictions"])
    assert worst["text"].startswith("j")
    assert worst["mispredictions"] == pytest.approx(20 * ITEMS / 2, rel=0.15)


@stock_figures
@on("skylake", "zen4")
@pytest.mark.parametrize("case, advice", [("filter", "branchless"), ("route", "Sort"),
                                          ("weigh", "trip count")])
def test_following_the_advice_wins_back_the_lost_cycles(vm, case, advice):
    def count(name):
        events = vm.json("pmuscope stat --json -e cycles:u,branch-misses:u -- "
                         f"conditionals {name} 15")
        return [event["count"] for event in events["events"]]

    site = vm.json(f"pmuscope branches --json -- conditionals {case} 15")["sites"][0]
    assert site["symbol"] == case and advice in site["advice"]
    (cycles, misses), (cured_cycles, cured_misses) = count(case), count(f"{case}-cured")
    assert misses - cured_misses == pytest.approx(site["estimated_misses"], rel=0.1)
    # An assumed penalty leaves out the branch's wait for its inputs.
    most = 1.25 if site["penalty_measured"] else 1.7
    assert 0.8 < (cycles - cured_cycles) / site["cycles_lost"] < most


@on("skylake")
def test_an_interpreter_s_opcodes_can_be_read(vm):
    site = vm.json("pmuscope branches --json -- conditionals interpret 10")["sites"][0]
    assert site["kind"] == "indirect_jump"
    assert "case OP_SCALE: value *= 77;" in [target["text"] for target in site["targets"]]


@stock_figures
@on("skylake", "zen3")
def test_zlib_s_misses_add_up(vm):
    """tests/bench/branches.py has more programs and CPUs."""
    real_code.prepare(vm.scratch)
    run = real_code.measure(vm, "./inflate text.z 3")
    assert run.estimated_misses() == pytest.approx(run.true_misses(), rel=0.03)
    for site in run.table["sites"][:3]:
        assert abs(run.error(site, "estimated_misses", "mispredicted")) < 0.3
