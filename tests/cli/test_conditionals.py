# SPDX-License-Identifier: GPL-2.0-only
"""`branches` on a simulated run whose every execution and miss is known, sampled as each CPU would.

The loop has an `if` that misses by falling through, a check right behind it that never misses, and
a coin toss that misses both ways.
"""
import collections
import json
import random
import re

import pytest

from cli.recording import (BRANCH_STACK, Branch, Event, Recording, branch_misses, compile_program,
                           ibs_ops, tagged, taken_branches)

SOURCE = r"""
__asm__(".globl walk; .type walk, @function; walk:\n"
        "1: inc %r8; test %esi, %esi; ja 2f; inc %r9; inc %r10\n"
        "2: inc %r11; js 4f; inc %r8; inc %r8; inc %r8; jb 3f; inc %r9; inc %r9\n"
        "3: inc %r10; inc %r10; inc %r10; dec %edi; jne 1b\n"
        "4: ret; .size walk, . - walk");
int main(void) { return 0; }
"""
# The chance that each is taken, and that it misses if it falls through and if it is taken.
HABITS = {"ja": (0.875, 1, 0), "js": (0, 0, 0), "jb": (0.5, 0.5, 0.5), "jne": (1, 0, 0)}
STEPS = 400_000
DEPTH, TAKEN_PERIOD, MISS_PERIOD, OP_PERIOD = 16, 101, 7, 211


class Run:
    def __init__(self, app, habits=HABITS):
        chance = random.Random(3)
        body = app.listing.split("<walk>:\n")[1].split("\n\n")[0]
        code = [(app.base + int(at, 16), name, operand)
                for at, name, operand in re.findall(r"^ *(\w+):\t(\w+) *(\w*)", body, re.M)]
        index = {at: i for i, (at, _, _) in enumerate(code)}
        self.app, self.steps, i = app, [], 0  # each step is an address, and a Branch or None
        self.ran, self.missed = collections.Counter(), collections.Counter()
        while len(self.steps) < STEPS:
            (at, name, operand), branch, i = code[i], None, i + 1
            if name in habits:
                taken = chance.random() < habits[name][0]
                branch = Branch(at, taken * (app.base + int(operand, 16)),
                                chance.random() < habits[name][1 + taken])
                i = index.get(branch.target, i)
                self.ran[name] += 1
                self.missed[name] += branch.missed
            self.steps.append((at, branch))

    def record(self, *events, skid=(0, 0), load=True):
        """Samples each event by its name. `skid` bounds the instructions that follow a miss."""
        chance = random.Random(4)
        recording = Recording(*events)
        recording.load(self.app) if load else None
        taken = [branch for _, branch in self.steps if branch and branch.target]
        misses = [i for i, (_, branch) in enumerate(self.steps[:-999]) if branch and branch.missed]
        for number, event in enumerate(events):
            if event.name == "branch-misses":
                for i in misses[::MISS_PERIOD]:
                    late = 0 if event.precise else 1 + chance.randint(*skid)
                    recording.sample(self.steps[i + late][0], event=number, period=MISS_PERIOD)
            elif event.name == "ibs_op":
                for at, branch in self.steps[::OP_PERIOD]:
                    recording.sample(at, event=number, period=OP_PERIOD,
                                     raw=tagged(branch) if branch else bytes(4))
            else:
                for end in range(DEPTH, len(taken), TAKEN_PERIOD):
                    recording.sample(taken[end - 1].target, event=number, period=TAKEN_PERIOD,
                                     branches=taken[end - DEPTH:end])
        return recording

    def sites(self, table):
        """By mnemonic. Without the binary, addresses are as mapped."""
        found = {int(site["address"], 16) % self.app.base: site for site in table["sites"]}
        return {name: found.get(self.app.at("walk", name + " ") - self.app.base) for name in HABITS}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(compile_program(tmp_path_factory.mktemp("conditionals") / "main", SOURCE))


def assert_accounted(run, table, error):
    sites = run.sites(table)
    assert table["sites"][:2] == [sites["jb"], sites["ja"]]
    for name in "ja", "jb":
        site = sites[name]
        assert site["estimated_misses"] == pytest.approx(run.missed[name], rel=error)
        assert site["estimated_misses_low"] < run.missed[name] < site["estimated_misses_high"]
        assert site["miss_rate_low"] < run.missed[name] / run.ran[name] < site["miss_rate_high"]
    for name in "js", "jne":
        assert not sites[name] or sites[name]["estimated_misses"] < 0.02 * run.missed["jb"]
    return sites


@pytest.mark.parametrize("load", [True, False], ids=["with the code", "without"])
def test_precise_samples_and_runs(analyse, run, load):
    table = analyse("branches", run.record(taken_branches(), branch_misses(True), load=load))
    sites = assert_accounted(run, table, 0.08)
    for name in "ja", "jb", "jne":
        assert sites[name]["estimated_executions"] == pytest.approx(run.ran[name], rel=0.02)
    assert sites["ja"]["taken_share"] == pytest.approx(0.875, abs=0.02)
    assert sites["ja"]["mispredicted"] == 0 < sites["ja"]["taken"], "these stay observations"
    assert sites["ja"]["estimated_misses_not_taken"] == sites["ja"]["estimated_misses"]
    assert sites["jb"]["estimated_misses_not_taken"] == pytest.approx(run.missed["jb"] / 2, rel=0.1)
    assert table["counted_misses"] == pytest.approx(run.missed.total(), rel=0.01)
    assert table["explained"] == pytest.approx(1, abs=0.01)


def test_the_text(analyse, run):
    text = analyse("branches", run.record(taken_branches(), branch_misses(True)), "-n", "2",
                   text=True)
    assert re.search(r"1\dk mispredictions were counted. The table explains 100% of them", text)
    assert re.search(r"walk  conditional   ran 2\dk times   missed 1[23]% .*\n"
                     r"    Taken 8[78]% of the time; 100% of its misses fall through.\n"
                     r"    [12]\d% of lost cycles.*\n    Make it branchless", text), text


def test_a_filter_explains_only_its_part(analyse, run):
    recording = run.record(taken_branches(), branch_misses(True))
    recording.sample(0x1000, event=1, period=run.missed.total())
    table = analyse("branches", recording, "--kind", "conditional")
    assert table["explained"] == pytest.approx(0.5, abs=0.01)


def test_ibs_alone(analyse, run):
    table = analyse("branches", run.record(ibs_ops()))
    assert assert_accounted(run, table, 0.5)["ja"]["estimated_misses_not_taken"] > 0
    assert table["counted_misses"] is table["explained"] is None


@pytest.mark.parametrize("skid", [(0, 0), (0, 3), (2, 9)])
@pytest.mark.parametrize("records", [False, True], ids=["zen3", "zen4"])
def test_imprecise_samples_sharpen_ibs_whatever_the_skid(analyse, run, skid, records):
    events = [taken_branches(), ibs_ops(BRANCH_STACK)] if records else [ibs_ops()]
    assert_accounted(run, analyse("branches", run.record(*events, branch_misses(False), skid=skid)),
                     0.15)


def test_without_pebs_or_ibs_the_misses_are_inferred(analyse, run):
    table = analyse("branches", run.record(taken_branches(), branch_misses(False), skid=(1, 8)))
    assert_accounted(run, table, 0.15)
    assert "inferred" in " ".join(table["notes"])


def test_interrupts_too_late_to_trace_leave_the_intervals_true(analyse, run):
    recording = run.record(ibs_ops(), branch_misses(False), skid=(0, 900))
    sites = run.sites(analyse("branches", recording))
    alone = run.sites(analyse("branches", run.record(ibs_ops())))
    for name in "ja", "jb":
        assert sites[name]["estimated_misses"] == pytest.approx(alone[name]["estimated_misses"],
                                                                rel=0.25)
        assert (sites[name]["estimated_misses_low"] < run.missed[name]
                < sites[name]["estimated_misses_high"])


@pytest.mark.parametrize("others", [
    [], [branch_misses(False)], [Event("br_misp_retired.near_taken", 4, 0x20c5, precise=True)]],
    ids=["records alone", "samples too late to trace", "samples of one direction"])
def test_without_the_evidence_rates_are_unknown(analyse, run, others):
    recording = run.record(taken_branches(), *others, skid=(0, 900))
    table = analyse("branches", recording)
    assert {site[key] for site in table["sites"]
            for key in ("miss_rate", "estimated_misses", "cost", "cycles_lost", "advice")} == {None}
    sites = run.sites(table)
    assert table["sites"] == [sites["jne"], sites["ja"], sites["jb"]], "most taken first"
    assert sites["jb"]["mispredicted"] > 0
    assert sites["jb"]["estimated_executions"] == pytest.approx(run.ran["jb"], rel=0.02)
    text = analyse("branches", recording, text=True)
    assert text.count("miss rate unknown") == 3 and "missed" not in text and "orst" not in text


def test_precise_samples_alone_give_misses_but_no_rate(analyse, run):
    worst = analyse("branches", run.record(branch_misses(True)))["sites"][0]
    assert worst["estimated_misses"] == pytest.approx(run.missed["jb"], rel=0.08)
    assert worst["miss_rate"] is worst["estimated_executions"] is None


def test_samples_of_user_mode_say_nothing_of_the_kernel_s_conditionals(analyse, run):
    recording = run.record(taken_branches(), branch_misses(True))
    text = 0xffffffff81000000
    recording.mmap("[kernel.kallsyms]_text", text, 0x1000, text, pid=-1)
    recording.sample(text, branches=[Branch(text + 9, text, type=1)] * DEPTH, count=50)
    site, = analyse("branches", recording, "--object", "[kernel.kallsyms]")["sites"]
    assert (site["kind"], site["miss_rate"]) == ("conditional", None)


def test_a_site_seen_once_does_not_lead(analyse, run):
    recording = run.record(taken_branches(), branch_misses(True))
    recording.sample(run.app.at("main", "ret"), event=1, period=10**6)
    sites = analyse("branches", recording)["sites"]
    assert (sites[0]["symbol"], sites[-1]["symbol"]) == ("walk", "main")


@pytest.mark.parametrize("ibs", [False, True], ids=["haswell", "amd"])
def test_annotate_gets_the_misses_at_their_branches(analyse, run, ibs):
    recording = run.record(ibs_ops() if ibs else taken_branches(), branch_misses(False),
                           skid=(1, 6))
    function, = analyse("annotate", recording)["functions"]
    found = {int(line["address"], 16): line["mispredictions"]
             for block in function["blocks"] for line in block["instructions"]}
    for name in "ja", "jb":
        assert found.pop(run.app.at("walk", name) - run.app.base) == pytest.approx(
            run.missed[name], rel=0.15)
    assert sum(found.values()) < 0.03 * run.missed.total()


def test_diff_sees_misses_that_fall_through(pmuscope, run, tmp_path):
    def compare(before, *options):
        return pmuscope("diff", before.write(tmp_path / "before"), tmp_path / "after",
                        *options).stdout

    events = taken_branches(), branch_misses(True)
    Run(run.app, {**HABITS, "ja": (0.875, 0.01, 0)}).record(*events).write(tmp_path / "after")
    changed, = (site for site in json.loads(compare(run.record(*events), "--json"))["sites"]
                if site["significant"])
    assert changed["before"]["miss_rate"] == pytest.approx(0.125, abs=0.015)
    assert changed["after"]["miss_rate"] < 0.01
    old = run.record(taken_branches())
    assert not any(site["significant"] for site in json.loads(compare(old, "--json"))["sites"])
    assert re.search(r"unknown +\d\d% .* conditional", compare(old))


INTERPRETER = """\
#define vmcase(op) case op:
static inline int twice(volatile int *v) { return *v * 2; }
__attribute__((noipa)) int step(int op, volatile int *v) {
  switch (op) {
  case 0: return *v + 11;
  case 1:
    /* \033[2J */
    return *v ^ 22; /* \033[2J */
  vmcase(2) {
    return *v - 33;
  }
  case 3:
    return twice(v + 44);
  case 4: return v[55];
  case 5: return v[66];
  default: __builtin_unreachable();
  }
}
int main(int n, char **v) { return step(n, &n); }
"""


def test_an_interpreter_s_targets_show_their_opcodes(analyse, tmp_path):
    app = compile_program(tmp_path / "main", INTERPRETER)
    body = app.listing.split("<step>:\n")[1].split("\n\n")[0]
    loads = re.findall(r"^ *(\w+):\tmov\w* +\w*\(%rsi\)", body, re.M)
    cases = [app.base + int(at, 16) for at in loads]
    recording = Recording(taken_branches())
    recording.load(app)
    recording.sample(cases[0], branches=[Branch(app.at("step", r".*jmp +\*"), at) for at in cases])
    site, = analyse("branches", recording)["sites"]
    assert {target["text"].split(" /*")[0] for target in site["targets"]} >= {
        "case 0: return *v + 11;", "case 1: return *v ^ 22;", "vmcase(2) { return *v - 33;",
        "case 3: return twice(v + 44);"}
    text = analyse("branches", recording, text=True)
    assert "case 1: return *v ^ 22;" in text and "\033" not in text
