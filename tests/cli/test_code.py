# SPDX-License-Identifier: GPL-2.0-only
"""annotate and ops on recordings of a program whose every step is known."""
import os

import pytest

from cli.accesses import DRAM, IN_FLIGHT, L1, L2, Accesses, instructions_of, loads
from cli.recording import Branch, Event, Recording, compile_program, taken_branches

SOURCE = r"""
struct node { long value; struct node *next; };
long walk(struct node *node)
{
    long total = 0;
    do {
        total += node->value;
        node = node->next; // <ESCAPE>
    } while (node);
    return total;
}
__asm__(".intel_syntax noprefix\n.type work, @function\nwork:\n"
    "2: vmulpd ymm0, ymm0, ymm1; vaddpd ymm0, ymm0, ymm2; imul eax, esi; test edi, 3; jnz 3f\n"
    "divsd xmm3, xmm4\n"
    "3: dec edi; jnz 2b; ret\n"
    ".size work, .-work\n.att_syntax");
int main(void) { return 0; }
""".replace("<ESCAPE>", "\x1b[2J")
PERIOD = 10007


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("code") / "known", SOURCE)


def start(program, *events):
    recording = Accesses(*events)
    recording.load(program)
    return recording


def add_records(recording, program, event):
    """Four iterations of work() take 7 branches, so this stands for 400 * PERIOD of them."""
    skip, back = instructions_of(program, "work", "jne")
    again = Branch(back, program.at("work"))
    pattern = [Branch(skip, program.at("work", "dec")), again] * 3 + [again]
    for shift in range(7):
        recording.sample(back, event=event, branches=(pattern * 6)[shift:shift + 32], count=100)


def test_records_give_the_arithmetic(analyse, program):
    recording = start(program, taken_branches())
    add_records(recording, program, 0)
    [row] = analyse("ops", recording)["rows"]
    steps = 400 * PERIOD
    assert {key: row[key] for key in ("symbol", "fp_mul", "fp_add", "fp_div", "int_mul", "int_add",
                                      "int_div", "fp_fma")} == {
        "symbol": "work", "fp_mul": 4 * steps, "fp_add": 4 * steps, "fp_div": steps // 4,
        "int_mul": steps, "int_add": steps, "int_div": 0, "fp_fma": 0}
    assert row["figures"]["fp_mul"]["widths"] == {"256": 4 * steps}
    assert row["figures"]["fp_mul"]["basis"] == "estimated"
    text = analyse("ops", recording, text=True)
    assert "~16.0M" in text and "256-bit" in text and "Counted totals are unavailable" in text


def test_ibs_is_corrected_for_fusion_and_its_own_interrupts(analyse, program):
    recording = start(program, Event("ibs_op", 4, 0xc1, period=12000),
                      Event("retired-ops", 4, 0xc1, period=10000))
    recording.cpuid = "AuthenticAMD,23,49,0"
    # A compare and its jump are one op.
    for pattern, count in (("vmul|vadd|imul|test|dec", 400), ("divsd", 100)):
        for address in instructions_of(program, "work", pattern):
            recording.sample(address, count=count)
            recording.sample(address, count=count, event=1)
    [row] = analyse("ops", recording)["rows"]
    assert (row["int_mul"], row["fp_div"]) == (4_000_000, 1_000_000)


def test_code_that_cannot_be_read_has_no_figures(analyse):
    recording = Recording(Event("instructions", 0, 1))
    recording.mmap("/gone/app", 0x400000, 0x1000)
    recording.sample(0x400100, count=50)
    result = analyse("ops", recording)
    assert result["rows"][0]["fp_add"] is None and result["total"]["fp_add"] is None
    assert "not found" in result["rows"][0]["unavailable"]
    assert "Its code is unavailable: not found" in analyse("annotate", recording, text=True)


def test_ops_refuses_samples_of_time(pmuscope, program, tmp_path):
    recording = start(program, Event())
    recording.sample(program.at("work"))
    result = pmuscope("ops", "-i", recording.write(tmp_path / "time.data"), check=False)
    assert result.returncode and "--for ops" in result.stderr and not result.stdout


@pytest.mark.parametrize("cycles, mispredictions, limit", [
    (8, 0, "chain"), (24, 1, "mispredictions"), (60, 0, "unclear")])
def test_the_verdict_follows_the_measurements(analyse, program, cycles, mispredictions, limit):
    recording = start(program, Event(), taken_branches(), Event("branch-misses", 0, 5))
    add_records(recording, program, 1)
    recording.sample(program.at("work", "imul"), count=400, period=cycles * PERIOD)
    recording.sample(program.at("work", "jne"), count=400 * mispredictions, event=2)
    [function] = analyse("annotate", recording)["functions"]
    [loop] = function["loops"]
    assert [block["executions"] / PERIOD for block in function["blocks"]] == [400, 100, 400, 0]
    assert loop["limit"] == limit
    assert loop["measured"]["cycles_per_iteration"] == pytest.approx(cycles)
    assert loop["measured"]["misses"] is None
    assert [link["text"].split()[0] for link in loop["inferred"]["chain"]] == ["vmulpd", "vaddpd"]


def chase(program, second=L1):
    """The first load misses, and the cycle samples skid to the jump."""
    recording = start(program, Event(), taken_branches(), loads())
    value, link = instructions_of(program, "walk", r"(?:add|mov) .*\(%rdi\)")
    back = program.at("walk", "jne")
    recording.sample(back, count=100, period=210 * PERIOD)
    recording.sample(back, event=1, branches=[Branch(back, value)] * 32, count=100)
    recording.access(value, 0x10040, DRAM, count=50)
    recording.access(link, 0x10048, second, count=50)
    return recording


@pytest.mark.parametrize("source", [L1, IN_FLIGHT, L2], ids=["L1", "in flight", "L2"])
def test_the_cost_moves_to_the_load_that_missed(analyse, program, source):
    [function] = analyse("annotate", chase(program, source))["functions"]
    first, second = [instruction for block in function["blocks"]
                     for instruction in block["instructions"] if "load" in instruction]
    assert first["cost"] > 0.9 and first["samples"] == 0
    assert (first["load"]["field"], first["load"]["level"]) == ("node.value", "dram")
    assert (second["load"]["field"], second["load"]["paid_by"]) == ("node.next", first["address"])
    assert function["lines"][0]["text"] == "total += node->value;"
    assert sum(line["cost"] for line in function["lines"]) == pytest.approx(1)
    [loop] = function["loops"]
    assert (loop["limit"], loop["pointer_chasing"]) == ("misses", True)


def test_source_stays_text_and_is_known_to_be_stale(pmuscope, program, tmp_path):
    copy = tmp_path / "known.c"
    copy.write_bytes(SOURCE.replace("\n", "\r\n").encode())
    os.utime(copy, (0, program.path.stat().st_mtime + 60))
    result = pmuscope("annotate", "-i", chase(program).write(tmp_path / "chase.data"),
                      "--symbols", tmp_path, "-f", " WAL* ")
    assert "node = node->next; // ?[2J\n" in result.stdout
    assert "already paid for the cache line" in " ".join(result.stdout.split())
    assert "has changed since the build" in result.stderr


def test_a_timer_recording_claims_no_more_than_it_knows(analyse, program):
    recording = start(program, Event("cpu-clock", 1, 0))
    recording.sample(program.at("work", "imul"), count=100)
    [function] = analyse("annotate", recording)["functions"]
    [loop] = function["loops"]
    assert loop["limit"] is None and set(loop["measured"].values()) == {None}
    assert loop["inferred"]["chain_cycles"] == 8
    assert {block["executions"] for block in function["blocks"]} == {None}


def test_a_timer_recording_points_at_the_load_before_its_samples(analyse, program):
    recording = start(program, Event("cpu-clock", 1, 0))
    recording.sample(instructions_of(program, "walk", r".*\(%rdi\)")[1], count=100)
    assert "^ node.value: the samples just below probably wait" in analyse(
        "annotate", recording, text=True)


def test_an_unknown_function_is_an_error(pmuscope, program, tmp_path):
    path = chase(program).write(tmp_path / "chase.data")
    result = pmuscope("annotate", "-i", path, "-f", "absent", check=False)
    assert result.returncode and "no sampled function matches" in result.stderr


def test_every_recording_of_perfs_opens(pmuscope, corpus):
    for path in sorted(corpus.glob("*.data")):
        for command in ("annotate", "mem", "ops"):
            result = pmuscope(command, "-i", path, check=False)
            assert result.stdout if not result.returncode else "holds no" in result.stderr or \
                "does not tell" in result.stderr, (path, command, result.stderr)


def test_naming_a_function_changes_nothing_about_it(analyse, program):
    recording = start(program, Event(), taken_branches(), Event("branch-misses", 0, 5))
    for _ in range(2):
        for name in "_start", "walk", "work", "main":
            for address in instructions_of(program, name, "."):
                recording.sample(address, count=3)
                recording.sample(address, event=2)
        add_records(recording, program, 1)
    everything = analyse("annotate", recording, "-n", "all")["functions"]
    assert len(everything) >= 4
    for function in everything:
        assert analyse("annotate", recording, "-f", function["symbol"])["functions"] == [function]
