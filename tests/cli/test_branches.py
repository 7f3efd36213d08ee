# SPDX-License-Identifier: GPL-2.0-only
"""`branches` on streams whose true rates are known, sampled in ways that invite bias."""
import json
import os
import random
import re
import struct

import pytest

from cli.recording import (BRANCH_IND_CALL, BRANCH_STACK, BRANCH_USER, RAW, Branch, Event,
                           Recording, compile_program, string, taken_branches)

SOURCE = """\
#include <unistd.h>
#define NAMED __attribute__((noipa))
struct Parent { virtual int f() = 0; };
struct Child1 : Parent { NAMED int f() override { return 1; } } one;
struct Child2 : Parent { NAMED int f() override { return 2; } } two;
static inline int visit(Parent *p) { return p->f(); }
NAMED int site(Parent *p) { return visit(p) + 1; }
NAMED int tail(int (*f)()) { return f(); }
NAMED void loop(volatile int *n) { while (*n != 5) getpid(); }
int main(int n, char **) { return site(n ? (Parent *)&one : &two); }
"""
FLAGS = ["-fno-devirtualize"]
DEPTH = 16


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    binary = compile_program(tmp_path_factory.mktemp("branches") / "main", SOURCE, FLAGS, ".cpp")
    binary.call = binary.at("site(Parent*)", r"call +\*")
    binary.children = binary.at("Child1::f()"), binary.at("Child2::f()")
    return binary


@pytest.fixture
def chance():
    return random.Random(1)


def record(binary, event, windows, **options):
    recording = Recording(event)
    recording.load(binary)
    for window in windows:
        recording.sample(window[-1].target, branches=window, **options)
    return recording


def calls(app, chance, miss_rate, second_share=0.5, count=DEPTH):
    return [Branch(app.call, app.children[chance.random() < second_share],
                   chance.random() < miss_rate) for _ in range(count)]


def only_site(analyse, recording, *arguments):
    site, = analyse("branches", recording, *arguments)["sites"]
    return site


def test_a_virtual_call(analyse, app, chance):
    windows = [calls(app, chance, 0.48) for _ in range(250)]
    seen = [branch for window in windows for branch in window]
    recording = record(app, taken_branches(), windows)
    site = only_site(analyse, recording)
    assert (site["symbol"], site["source"], site["kind"], site["thin"]) == (
        "site(Parent*)", "main.cpp:6", "indirect_call", False)
    assert site["inlined"] == [{"symbol": "visit", "called_at": "main.cpp:7"}]
    assert (site["taken"], site["mispredicted"]) == (4000, sum(b.missed for b in seen))
    assert site["miss_rate_low"] < 0.48 < site["miss_rate_high"] < site["miss_rate_low"] + 0.04
    assert {t["symbol"]: (t["taken"], t["mispredicted"]) for t in site["targets"]} == {
        f"Child{n + 1}::f()": (sum(b.target == child for b in seen),
                               sum(b.target == child and b.missed for b in seen))
        for n, child in enumerate(app.children)}
    assert site["cycles_lost"] == pytest.approx(250 * 10007 * site["miss_rate"] * site["penalty"])
    text = analyse("branches", recording, text=True, env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert re.search(r"^main.cpp:6  site\(Parent\*\)  indirect call   4,000 seen   missed 4\d% ±2\n"
                     r"(    Child\d::f\(\)  [45]\d%  missed [45]\d%\n){2}", text, re.M), text


@pytest.mark.parametrize("event, cpuid", [
    (Event("branch-misses", 0, 5, BRANCH_STACK), "GenuineIntel,6,85,4"),
    (Event("innocent", 4, 0x20c5, BRANCH_STACK), "GenuineIntel,6,85,4"),
    (Event("rca", 4, 0xca, BRANCH_STACK), "AuthenticAMD,25,17,1"),
    (Event("cache-misses", 0, 3, BRANCH_STACK), "GenuineIntel,6,85,4"),
])
def test_rates_are_withheld_when_the_trigger_skews_them(analyse, app, chance, event, cpuid):
    recording = record(app, event, [calls(app, chance, 0.5) for _ in range(50)])
    recording.cpuid = cpuid
    result = analyse("branches", recording)
    site, = result["sites"]
    assert result["rates_withheld"] and site["taken"] == 800
    assert {entry[key] for entry in [site, *site["targets"]]
            for key in ("mispredicted", "miss_rate")} == {None}
    text = analyse("branches", recording, text=True)
    assert "unavailable" in text and "%" not in text


def test_records_without_a_verdict_do_not_read_as_no_misses(analyse, app):
    recording = record(app, taken_branches(), [[Branch(app.call, app.children[0], None)] * 9])
    assert only_site(analyse, recording)["miss_rate"] is None


def test_the_even_event_is_preferred(analyse, app, chance):
    recording = Recording(Event("branch-misses", 0, 5, BRANCH_STACK), taken_branches())
    recording.load(app)
    recording.sample(app.call, branches=calls(app, chance, 1), count=20)
    recording.sample(app.call, branches=calls(app, chance, 0), count=20, event=1)
    assert only_site(analyse, recording)["miss_rate"] == 0


def test_samples_weigh_as_their_periods_do(analyse, app, chance):
    recording = record(app, taken_branches(), [calls(app, chance, 1)] * 100, period=1000)
    recording.sample(app.call, branches=calls(app, chance, 0), period=9000, count=100)
    assert only_site(analyse, recording)["miss_rate"] == pytest.approx(0.1)


def test_sampling_by_time_does_not_favour_slow_phases_or_the_newest_miss(analyse, app, chance):
    """Half of the calls never miss and half miss at random, which makes those far slower."""
    stream = [branch._replace(cycles=4 + 16 * branch.missed)
              for rate in (0, 0.5) for branch in calls(app, chance, rate, count=60000)]
    # The stall shows in the record after the miss, and so does a sample that falls into it.
    gaps = [branch.cycles for branch in stream]
    stream = [branch._replace(cycles=gap) for branch, gap in zip(stream[1:], gaps)]
    ends = sorted(chance.choices(range(32, len(stream)), gaps[32:len(stream)], k=2000))
    windows = [stream[end - 32:end] for end in ends]
    assert sum(b.missed for window in windows for b in window) / 64000 > 0.35
    site = only_site(analyse, record(app, Event(fields=BRANCH_STACK), windows))
    assert site["miss_rate"] == pytest.approx(0.25, abs=0.025)


def test_the_penalty_is_measured_where_records_have_cycles(analyse, app, chance):
    def timed(window):
        return [branch._replace(cycles=3 + 23 * branch.missed) for branch in window]

    site = only_site(analyse, record(app, taken_branches(),
                                     [timed(calls(app, chance, 0.3)) for _ in range(400)]))
    assert site["penalty_measured"] and site["penalty"] == pytest.approx(23, abs=1.5)


def test_a_short_period_counts_each_record_once(analyse, app, chance):
    stream = calls(app, chance, 0.5, count=1016)
    windows = [stream[end - DEPTH:end] for end in range(21, 1017, 5)]
    site = only_site(analyse, record(app, taken_branches(), windows, period=5))
    assert (site["taken"], site["mispredicted"]) == (1000, sum(b.missed for b in stream[16:]))


def test_stale_filtered_records_are_not_fresh_evidence(analyse, app, chance):
    event = taken_branches(BRANCH_IND_CALL | BRANCH_USER)
    stale = analyse("branches", record(app, event, [calls(app, chance, 0.5)] * 500))
    assert stale["sites"][0]["thin"] and "again" in " ".join(stale["notes"])
    assert not only_site(analyse, record(app, event, [calls(app, chance, 0, 0)] * 500))["thin"]


def test_user_records_stand_still_in_the_kernel(analyse, app, chance):
    window = calls(app, chance, 0.5)
    recording = record(app, taken_branches(), [window])
    recording.sample(0xffffffff81000000, branches=window, count=99)
    assert only_site(analyse, recording)["taken"] == DEPTH


def test_thin_evidence_is_shown_as_a_range_without_advice(analyse, app, chance):
    recording = record(app, taken_branches(), [calls(app, chance, 0.5) for _ in range(3)])
    assert only_site(analyse, recording)["advice"] is None
    assert re.search(r"missed \d+-\d+% \(thin", analyse("branches", recording, text=True))


def test_kinds_come_from_the_instructions(analyse, app):
    loop, plt = "loop(int volatile*)", app.at("getpid@plt")
    jump = app.at(loop, "jne")
    window = [Branch(app.at("tail(int (*)())", r"jmp +\*"), app.children[0]),
              Branch(app.at("Child1::f()", "ret"), app.call + 2),
              Branch(app.at(loop, "call"), plt), Branch(plt, app.children[0]),
              Branch(jump, app.at(loop)), Branch(jump - 3, app.at(loop)),  # fused with its compare
              Branch(app.call, 0xffffffff81000000), Branch(0, 0)]  # an interrupt; an empty entry
    recording = record(app, taken_branches(), [window])
    assert {(site["symbol"], site["kind"], site["taken"])
            for site in analyse("branches", recording)["sites"]} == {
        ("tail(int (*)())", "indirect_jump", 1), ("Child1::f()", "return", 1),
        ("getpid@plt", "indirect_jump", 1), (loop, "conditional", 2)}
    assert only_site(analyse, recording, "--kind", "Calls")["targets"][0]["symbol"] == "getpid@plt"


@pytest.mark.parametrize("event, record_type, kind", [
    (taken_branches(), 0, "unknown"), (taken_branches(), 3, "indirect_jump"),
    (taken_branches(BRANCH_IND_CALL), 0, "indirect_call")])
def test_kinds_without_the_binary(analyse, event, record_type, kind):
    recording = Recording(event)
    recording.sample(0x1000, branches=[Branch(0x1000, 0x2000, type=record_type)])
    assert only_site(analyse, recording)["kind"] == kind


def test_a_retpoline_is_charged_to_its_caller(analyse, tmp_path):
    app = compile_program(tmp_path / "main", SOURCE, [*FLAGS, "-mindirect-branch=thunk"], ".cpp")
    thunk = re.search(r"<(__x86_indirect_thunk\w*)>", app.listing.split("<site(Parent*)>:")[1])[1]
    hops = [Branch(app.at("site(Parent*)", "call"), app.at(thunk)),
            Branch(app.at(thunk, "call"), app.at(thunk, "mov")),
            Branch(app.at(thunk, "ret"), app.at("Child2::f()"), True)]
    site = only_site(analyse, record(app, taken_branches(), [(hops * 6)[2:]] * 100))
    assert (site["symbol"], site["kind"], site["retpoline"], site["taken"], site["miss_rate"]) == (
        "site(Parent*)", "indirect_call", True, 500, 1)
    assert site["targets"][0]["symbol"] == "Child2::f()" and "retpoline" in site["advice"]


@pytest.mark.parametrize("choose, predictability, advice", [
    (lambda chance, n: chance.randrange(2), 0.5, "Sort"),
    (lambda chance, n: chance.random() < 0.15, 0.85, "Guard"),
    (lambda chance, n: n % 3, 1, "follows a pattern"),
    (lambda chance, n: chance.randrange(24), 1 / 24, "Nothing will help"),
])
def test_advice_follows_from_targets_and_history(analyse, app, chance, choose, predictability,
                                                 advice):
    windows = [[Branch(app.call, app.children[0] + choose(chance, n), chance.random() < 0.4)
                for n in range(DEPTH)] for _ in range(500)]
    site = only_site(analyse, record(app, taken_branches(), windows))
    assert site["predictability"] == pytest.approx(predictability, abs=0.04)
    assert advice in site["advice"]


def test_sites_are_ranked_by_cycles_lost_not_by_rate(analyse, app, chance):
    rare = Branch(app.at("tail(int (*)())", "jmp"), app.children[0], True)
    windows = [[rare, *calls(app, chance, 0.2, count=15)] for _ in range(100)]
    sites = analyse("branches", record(app, taken_branches(), windows))["sites"]
    assert [site["kind"] for site in sites] == ["indirect_call", "indirect_jump"]


def test_raw_ibs_samples(analyse, app):
    recording = Recording(Event("renamed", 11, 1 << 19, RAW))
    recording.extra_features[16] = struct.pack("<II", 1, 11) + string("ibs_op")
    recording.load(app)
    branch, missed, taken, invalid = 1 << 37, 1 << 36, 1 << 35, 1 << 38
    for data, count in ((branch | taken, 150), (branch | taken | missed, 50), (0, 500),
                        (branch | missed, 7), (branch | taken | invalid, 9)):
        recording.sample(app.call, count=count, raw=struct.pack(
            "<I8Q", 0x3ff, 0, app.call, data, 0, 0, 0, 0, app.children[1]))
    site = only_site(analyse, recording)
    assert (site["kind"], site["taken"], site["mispredicted"]) == ("indirect_call", 200, 50)
    assert site["cycles_lost"] == 50 * 10007 * site["penalty"]


@pytest.mark.parametrize("event, scaled", [(Event("ibs_op", 4, 0xc1, BRANCH_STACK), True),
                                           (Event("ibs_op", 4, 0, BRANCH_STACK), False)])
def test_ibs_samples_with_one_record_each(analyse, app, chance, event, scaled):
    site = only_site(analyse, record(app, event, [calls(app, chance, 1, count=1)] * 20))
    assert site["taken"] == 20
    assert site["cycles_lost"] == (20 * 10007 * site["penalty"] if scaled else None)


def test_trace(analyse, app):
    recording = record(app, taken_branches(), [[Branch(app.call, app.children[1], True, 21),
                                                Branch(app.children[1], 0x1234)]] * 2)
    origin = f"site(Parent*)+{app.call - app.at('site(Parent*)'):#x}"
    lines = analyse("branches", recording, "--trace", "-n", "1", text=True).splitlines()
    assert [line.split() for line in lines[1:] if line] == [
        ["21", "MISS", origin, "->", "Child2::f()+0"], ["-", "Child2::f()+0", "->", "0x1234"]]
    samples = analyse("branches", recording, "--trace", "--json", text=True).splitlines()
    assert [json.loads(sample)["branches"][0] for sample in samples] == [
        {"from": origin, "to": "Child2::f()+0", "mispredicted": True, "cycles": 21}] * 2
