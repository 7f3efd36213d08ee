# SPDX-License-Identifier: GPL-2.0-only
"""The screens that say what mem, annotate and ops do, on the recordings that test those."""
import pytest

from cli import test_code as code, test_mem as mem
from cli.accesses import DRAM, IN_FLIGHT
from cli.recording import PID, Event, compile_program, taken_branches

PLAIN = {"NO_COLOR": "1", "LC_ALL": "C"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("mem") / "shared", mem.SHARED)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("code") / "known", code.SOURCE)


@pytest.fixture
def show(pmuscope, terminal, tmp_path):
    def start(recording, *keys, **options):
        top = terminal(pmuscope.path, "top", "-i", recording.write(tmp_path / "made.data"),
                       **options)
        top.wait_for("END")
        top.press(*keys)
        return top

    return start


def test_a_contended_line_has_names_a_verdict_and_a_cure(show, shared):
    recording = mem.fight(shared, (1, "bump", 0), (2, "bump", 8))
    recording.access(shared.at("get"), 0x10040, DRAM, count=5)
    top = show(recording, "m", **PLAIN)
    assert top.wait_for("1 contended line; 45 samples", r"false sharing +stats\.hits, ",
                        "False sharing of line", r"Give stats\.hits and stats\.misses a cache line",
                        rf"8 +stats\.misses +{PID + 2} +writes", r" 90 another core's cache",
                        r" 205 DRAM .*shared\.c:\d", "u Uncore").isascii()
    top.press("End")
    top.wait_for(r"205 cycles a miss \(DRAM 100%", "In get", without="False sharing of")


@pytest.mark.parametrize("parties, verdict", [
    ([(1, "bump_atomically", 8), (2, "bump_atomically", 8)], "True sharing of"),
    ([(1, "bump", 0), (2, "bump", 0), (3, "bump", 8)], "Both true and false sharing of")])
def test_the_other_verdicts(show, shared, parties, verdict):
    show(mem.fight(shared, *parties), "m").wait_for(verdict)


def test_a_load_that_waits_for_anothers_line_has_no_row(show, tmp_path):
    recording = mem.visit(compile_program(tmp_path / "walks", mem.WALKS), ("walk", 0, 0, DRAM),
                          ("walk", 1, 8, IN_FLIGHT))
    show(recording, "m", **PLAIN).wait_for(r"100\.0% +200 +205 DRAM +node\.key",
                                           r"holds\s+up\s+node\.weight", without="on its way")


def test_the_load_that_missed_and_the_load_that_it_paid_for(show, known):
    top = show(code.chase(known), "f", "Enter", **PLAIN)
    assert top.wait_for(r"^ +9\d\.\d% 1\.0M .*add .* 205c DRAM node\.value",
                        r"\* mov .* paid for node\.next", "210.0 cycles an iteration",
                        r"pointer\s+chasing", r"node\.value: 205 cycles a miss",
                        "total [+]= node->value", "estimated from branch records").isascii()
    top.press("Down")
    top.wait_for(r"node\.next: hits because the load of node\.value")


def test_block_counts_a_chain_and_arithmetic(show, known):
    recording = code.start(known, Event(), taken_branches())
    code.add_records(recording, known, 1)
    recording.sample(known.at("work", "imul"), count=400, period=8 * code.PERIOD)
    top = show(recording, "f", "Enter", **PLAIN)
    top.wait_for(r"4\.0M \* .*vmulpd", r"1\.0M .*divsd", r"8\.0 cycles an iteration",
                 r"dependency\s+chain", "No load was sampled")
    top.press("o", "Down")
    figures = r"~4\.00M +~4\.00M +- +~16\.0M +~16\.0M +- +~1\.00M"
    assert top.wait_for(f"{figures} .*work", rf"{figures} .*\(total\)",
                        r"~16\.0M +~16\.0M .*256-bit", "estimated from branch records").isascii()
    top.resize(40, 10)
    top.press("m", "o", "f", "Enter", "End", ">", "o")
    top.resize(120, 40)
    top.wait_for("MARGIN", f"{figures} .*work")


def test_missing_samples_are_explained(replay):
    top = replay()
    top.press("m")
    top.wait_for("Memory unavailable", "no samples of loads or stores", r"--for\s+mem")
    top.press("o")
    top.wait_for("Operations unavailable", "does not tell how often code ran")
    top.press("f", "Enter")
    top.wait_for("call rax", "no execution counts or loads", without="RUNS")
