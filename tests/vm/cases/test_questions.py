# SPDX-License-Identifier: GPL-2.0-only
"""The questions of docs/questions.md that annotate, ops and mem answer, with default options."""
import pytest

from tree import built
from vm.machine import on, stock_figures
from vm.referee import QUICK_RECORD


def annotate(vm, program, rounds):
    result = vm.json(f"pmuscope annotate --json -- {built(f'questions/{program}')} {rounds}")
    return {function["symbol"].split("(")[0]: function for function in result["functions"]}


def load_of(function, field):
    [found] = [instruction for block in function["blocks"] for instruction in block["instructions"]
               if instruction.get("load", {}).get("field") == field]
    return found


def assert_first_pays(function, first_field, second_field):
    first, second = load_of(function, first_field), load_of(function, second_field)
    assert function["lines"][0]["source"] == first["source"]
    assert first["cost"] > 0.5 and first["cost"] > 5 * second["cost"]
    assert first["load"]["level"] == "dram" and 150 < first["load"]["miss_latency"] < 250
    assert second["load"]["paid_by"] == first["address"]
    assert function["loops"][0]["limit"] == "misses"


@stock_figures
@on("skylake", "zen4")
def test_the_first_of_two_like_lines_pays_for_the_second(vm):
    functions = annotate(vm, "orders", 3)
    for name, iterations, chases in (("add_up", 24 << 16, False), ("walk", 3 << 16, True)):
        assert_first_pays(functions[name], "order.price",
                          "order.next" if chases else "order.quantity")
        loop = functions[name]["loops"][0]
        assert loop["pointer_chasing"] == chases
        # A chase retires so few ops that IBS has little to go on, and must then say so.
        if not (chases and vm.spec.amd and loop["thin"]):
            assert loop["measured"]["iterations"] == pytest.approx(iterations, rel=0.25)


@on("zen4")
def test_the_same_in_unoptimised_cpp(vm):
    assert_first_pays(annotate(vm, "particles-O0", 6)["centre"], "Particle.position.x",
                      "Particle.position.y")


@on("skylake", "zen4")
def test_a_serial_decoder_and_its_twins_get_different_verdicts(vm):
    loops = {name: function["loops"][0] for name, function in annotate(vm, "decoder", 400).items()
             if name in ("decode", "decode_four", "count_escapes", "checksum")}
    assert {name: loop["limit"] for name, loop in loops.items()} == {
        "decode": "chain", "decode_four": "parallel_chains", "count_escapes": "mispredictions",
        "checksum": "throughput"}
    serial = loops["decode"]
    assert serial["measured"]["cycles_per_iteration"] == pytest.approx(9, rel=0.15)
    # Both cores load in 4 cycles, where Skylake's table has 5.
    assert [link["cycles"] for link in serial["inferred"]["chain"]] == [3, 1, 1, 4]
    assert serial["inferred"]["cycles"] == pytest.approx(9, rel=0.02)
    assert [(link["text"].split()[0], link["source"]) for link in serial["inferred"]["chain"]] == [
        ("imul", "decoder.c:17"), ("shr", "decoder.c:17"), ("xor", "decoder.c:17"),
        ("mov", "decoder.c:19")]


@on("skylake")
def test_an_unoptimised_chain_runs_through_the_stack(vm):
    functions = annotate(vm, "decoder-O0", 100)
    serial, twin = functions["decode"]["loops"][0], functions["decode_four"]["loops"][0]
    assert serial["limit"] == "chain" and twin["limit"] in ("parallel_chains", "throughput")
    assert "memory" in [link["through"] for link in serial["inferred"]["chain"]]
    assert serial["measured"]["cycles_per_iteration"] == pytest.approx(
        serial["inferred"]["chain_cycles"], rel=0.2)


# For each step of solver.c. What is not listed is 0.
ARITHMETIC = {
    "polynomial": {"fp_mul": 3, "fp_add": 4},
    "normalise": {"fp_add": 1, "fp_div": 0.25},
    "power": {"int_mul": 1, "int_div": 1},
    "dot": {"fp_fma": 8, "fp_mul": 2},
}


def count_arithmetic(vm, program, rounds):
    """Gives each estimate's error, and the error that the tool owns up to."""
    result = vm.json(f"pmuscope ops --json -- {built(f'questions/{program}')} {rounds}")
    rows, errors = {row["symbol"]: row for row in result["rows"]}, {}
    for name, steps in ARITHMETIC.items():
        for key in ("int_mul", "int_div", "fp_add", "fp_mul", "fp_fma", "fp_div"):
            if key in steps:
                errors[name, key] = (abs(rows[name][key] / (1000 * rounds * steps[key]) - 1),
                                     rows[name]["figures"][key]["error"])
            else:
                assert rows[name][key] == 0
    assert set(rows["dot"]["figures"]["fp_fma"]["widths"]) == {"256"}
    assert len(result["counters"]) == (4 if vm.spec.amd else 1)
    return errors, result["counters"]


@on("skylake", "zen4")
def test_branch_records_give_arithmetic_within_5_percent(vm):
    errors, counters = count_arithmetic(vm, "solver", 4000)
    assert {figure: error for figure, (error, _) in errors.items() if error > 0.05} == {}
    assert all(counter["agrees"] for counter in counters)


@on("zen2")
def test_ibs_gives_arithmetic_within_5_percent(vm):
    errors, counters = count_arithmetic(vm, "solver", 12000)
    assert {figure: error for figure, (error, _) in errors.items() if error > 0.05} == {}
    # One instruction, on one step in four, gets too few of IBS's samples and needs the counter.
    assert errors["normalise", "fp_div"][1] < 0.05
    assert [counter["name"] for counter in counters if counter["fitted"]] == ["fp_div_sqrt"]
    assert all(counter["agrees"] for counter in counters if not counter["fitted"])


@on("skylake", "zen4")
def test_true_and_false_sharing_are_told_apart(vm):
    # Few of IBS's samples fall on the loads that fetch a falsely shared line.
    build, counts = ("-O0", "300000 2400000") if vm.spec.amd else ("", "100000")
    # While the tool has one of the two CPUs, the threads do not contend.
    result = vm.json("pmuscope mem --json -- "
                     f"nice -n -20 {built(f'questions/counters{build}')} {counts}")
    lines = sorted((line for line in result["lines"] if line["samples"] > 20),
                   key=lambda line: line["from"])
    assert [(line["sharing"], line["inferred"], line["threads"], sorted(line["variables"]),
             sorted(symbol.split("(")[0] for symbol in line["symbols"])) for line in lines] == [
        ("false", False, 2, ["workers[0].hits", "workers[1].hits"], ["count_hits"]),
        ("true", False, 2, ["requests"], ["count_requests"]),
        ("both", False, 2, ["Queue.length", "Queue.popped", "Queue.pushed"], ["pop", "push"])]
    assert lines[0]["to"] <= lines[1]["from"] < lines[1]["to"] <= lines[2]["from"]
    assert "alignas(64)" in lines[0]["cure"] and "Padding will not help" in lines[1]["cure"]
    assert result["loads"][0]["level"] == "other_core"


@on("zen4")
def test_recordings_by_us_and_by_perf_answer_too(vm):
    vm.run(f"pmuscope record --for annotate -o ours.data -- {built('questions/decoder')} 150")
    [function] = vm.json("pmuscope annotate --json -i ours.data -f decode")["functions"]
    assert function["loops"][0]["limit"] == "chain"
    event = "ibs_op/cnt_ctl=1/ -c 20000 -a"
    vm.run(QUICK_RECORD.format("", f"-d -W -e {event} -- {built('questions/counters')} 200000"))
    lines = vm.json("pmuscope mem --json -i perf.data --object counters")["lines"]
    assert ("true", ["requests"]) in [(line["sharing"], line["variables"]) for line in lines]
