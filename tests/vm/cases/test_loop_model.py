# SPDX-License-Identifier: GPL-2.0-only
"""Loops are timed on the emulated cores, whose latencies the tool has no table of."""
import pytest

from tree import built
from vm.machine import on

# Enough to measure cycles by, and enough merely to be seen.
MANY, FEW = 800_000, 100_000


def loops_of(result):
    return {function["symbol"]: function["loops"][0] for function in result["functions"]
            if function["loops"] and function["object"] == "limits"}


def annotate(vm, iterations, prefix=""):
    return loops_of(vm.json(
        f"pmuscope annotate --json -- {prefix} {built('questions/limits')} {iterations}"))


@on("skylake", "zen4")
def test_timing_predicts_the_cycles_and_finds_the_limit(vm):
    loops = annotate(vm, MANY)
    assert {name: loop["limit"] for name, loop in loops.items()} == {
        "lanes": "chain" if vm.spec.cpu == "skylake" else "throughput", "products": "chain",
        "roots": "throughput", "table_walk": "chain", "in_memory": "chain",
        "now_and_then": "chain"}
    assert all(loop["inferred"]["basis"].startswith("timed") for loop in loops.values())
    cycles = {name: loop["inferred"]["cycles"] for name, loop in loops.items()}
    assert (cycles["products"], cycles["table_walk"]) == pytest.approx((3 + 3, 4 + 1), rel=0.02)
    # Only branch records count iterations and shares exactly enough to compare with.
    if vm.spec.cpu == "skylake":
        assert cycles["now_and_then"] == pytest.approx(3 + 12 / 4, rel=0.02)
        assert cycles == pytest.approx({name: loop["measured"]["cycles_per_iteration"]
                                        for name, loop in loops.items()}, rel=0.1)
    assert loops["roots"]["inferred"]["busiest"] == "the divider"
    assert loops["lanes"]["inferred"]["busiest"] == "instruction issue"
    assert "memory" in [link["through"] for link in loops["in_memory"]["inferred"]["chain"]]


@on("alderlake")
@pytest.mark.parametrize("cpu, kind, multiply", [(0, "P", 3), (1, "E", 5)])
def test_a_loop_is_timed_on_the_kind_of_core_that_ran_it(vm, cpu, kind, multiply):
    inferred = annotate(vm, FEW, f"taskset -c {cpu}")["products"]["inferred"]
    assert f"timed on this CPU's {kind}-cores" in inferred["basis"]
    assert [link["cycles"] for link in inferred["chain"]] == [multiply] * 2
    assert inferred["cycles"] == pytest.approx(2 * multiply, rel=0.02)


@on("skylake")
def test_timing_needs_no_privilege_and_no_quiet_machine(vm):
    vm.run(f"pmuscope record --for annotate -- {built('questions/limits')} {FEW};"
           "chmod a+r perf.data")
    loops = loops_of(vm.json("(chase & chase &) >/dev/null 2>&1; "
                             "setpriv --reuid 1000 pmuscope annotate --json -i perf.data"))
    assert loops["products"]["inferred"]["basis"].startswith("timed")
    assert loops["products"]["inferred"]["cycles"] == pytest.approx(6, rel=0.02)
