# SPDX-License-Identifier: GPL-2.0-only
"""`report`: ranking, grouping, filters, call graphs and the opening sentences."""
import re
import sys

import pytest

from cli.recording import (BRANCH_CALL_STACK, BRANCH_STACK, CALLCHAIN, CONTEXT_USER, PID, Branch,
                           Event, Recording, compile_program)

SOURCE = """\
volatile int sink;
static inline __attribute__((always_inline)) void helper(int n)
{
    sink = n / sink;
}
__attribute__((noipa)) void leaf(int n) { helper(n); sink++; }
__attribute__((noipa)) void left(int n) { leaf(n); sink++; }
__attribute__((noipa)) void right(int n) { if (n) right(n - 1); leaf(n); sink++; }
__attribute__((noipa)) void *my_malloc(void) { return 0; }
int main(int n, char **v) { left(n); right(n); return 0; }
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("report") / "app", SOURCE, ["-O1"])


@pytest.fixture
def threads(app):
    recording = Recording()
    recording.comm("server")
    recording.load(app)
    recording.fork(PID, PID, tid=PID + 1)
    recording.comm("worker", tid=PID + 1)
    recording.fork(PID + 2, PID)
    recording.comm("a-very-long-nam", pid=PID + 2)
    recording.sample(app.at("leaf", "idiv"), count=10, cpu=0, time=2 * 10**9)
    recording.sample(app.at("left"), tid=PID + 1, count=20, cpu=1, time=3 * 10**9)
    recording.sample(app.at("right"), pid=PID + 2, count=40, cpu=3, time=5 * 10**9)
    recording.sample(0x1000, pid=PID + 2, count=5, cpu=3, time=5 * 10**9)
    return recording


@pytest.fixture
def stacks(app):
    def returns_to(caller, callee):
        return app.at(caller, f"call.*<{callee}>") + 5

    recording = Recording(Event(fields=CALLCHAIN))
    recording.load(app)
    leaf = app.at("leaf", "idiv")
    recording.sample(leaf, count=300, chain=[
        CONTEXT_USER, leaf, returns_to("left", "leaf"), returns_to("main", "left")])
    recording.sample(leaf, count=100, chain=[
        CONTEXT_USER, leaf, returns_to("right", "leaf"), *[returns_to("right", "right")] * 3,
        returns_to("main", "right"), 0x1234, app.at("left") + 1])
    return recording


def table(report, *keys):
    return [tuple(row[key] for key in keys) for row in report["rows"]]


def test_rows_are_ranked_by_period_not_by_count(analyse, app):
    recording = Recording()
    recording.load(app)
    recording.sample(app.at("left"), period=1, count=10)
    recording.sample(app.at("right"), period=45, count=2)
    assert table(analyse("report", recording), "symbol", "object", "samples", "share") == [
        ("right", "app", 2, 0.9), ("left", "app", 10, 0.1)]


@pytest.mark.parametrize("by, keys, expected", [
    ("thread", ["tid", "command"],
     [(PID + 2, "a-very-long-nam", 45), (PID + 1, "worker", 20), (PID, "server", 10)]),
    ("Processes", ["pid"], [(PID + 2, 45), (PID, 30)]),
    (" CPU , object", ["cpu", "object"],
     [(3, "app", 40), (1, "app", 20), (0, "app", 10), (3, "[unknown]", 5)]),
    ("time", ["time"], [(0, 10), (1, 20), (3, 45)]),
    ("line", ["source"], [("app.c:8", 40), ("app.c:7", 20), ("app.c:4", 10), (None, 5)]),
])
def test_grouping(analyse, threads, by, keys, expected):
    assert table(analyse("report", threads, "--by", by), *keys, "samples") == expected
    assert len(re.findall(r"^ +[\d.]+% ", analyse("report", threads, "--by", by, text=True),
                          re.M)) == len(expected)


@pytest.mark.parametrize("arguments, symbols", [
    (["-p", PID], {"leaf", "left"}),
    (["--tid", f" {PID + 1}, 7"], {"left"}),
    (["-C", "0-1"], {"leaf", "left"}),
    (["--command", "WORK*"], {"left"}),
    (["--command", "a-very-long-name-in-full"], {"right", "[unknown]"}),
    (["--object", "[unknown]"], {"[unknown]"}),
    (["--object", "/*/app"], {"leaf", "left", "right"}),
    (["--time", "500ms-2"], {"left"}),
    (["--time", "2-"], {"right", "[unknown]"}),
    (["-f", "le*"], {"leaf", "left"}),
    (["-n", "1"], {"right"}),
])
def test_filters_narrow_the_rows_but_not_the_totals(analyse, threads, arguments, symbols):
    report = analyse("report", threads, *arguments)
    assert {row["symbol"] for row in report["rows"]} == symbols
    assert report["samples"] == 75


@pytest.mark.parametrize("arguments, message", [
    (["--by", "colour"], "not one of function, line"),
    (["--time", "3-1"], "must end after"),
    (["--time", "3"], "not a range"),
    (["--tid", "x"], "not a thread"),
    (["--command", "nobody"], "passes the filters"),
    (["-g", "callers"], "record it with -g"),
    (["-F", "99"], "shape a new capture"),
    (["--symbols", "/nonexistent"], "No such file"),
    (["--", "true"], "not both"),
])
def test_bad_requests(pmuscope, threads, tmp_path, arguments, message):
    result = pmuscope("report", "-i", threads.write(tmp_path / "r.data"), *arguments, check=False)
    assert result.returncode == 1 and message in result.stderr


def test_callers_and_callees_count_each_sample_once(analyse, stacks):
    rows = {row["symbol"]: row for row in analyse("report", stacks)["rows"]}
    assert {name: (row["samples"], row["total_samples"]) for name, row in rows.items()} == {
        "leaf": (400, 400), "left": (0, 300), "right": (0, 100), "main": (0, 400)}
    for calls in rows["leaf"]["callers"], rows["main"]["callees"]:
        assert [(call["symbol"], call["samples"]) for call in calls] == [("left", 300),
                                                                         ("right", 100)]
    assert table(analyse("report", stacks, "-g", "none"), "symbol") == [("leaf",)]


def test_trees(analyse, stacks):
    def tree(*arguments):
        return re.findall(r"^ {10}( *[-<>]+ .*)", analyse("report", stacks, *arguments, text=True),
                          re.M)

    assert tree() == ["<- 75.0% left", "  <- 75.0% main", "<- 25.0% right", "  <- 25.0% main"]
    assert tree("-g", "callees", "-f", "main") == [
        "-> 75.0% left", "  -> 75.0% leaf", "-> 25.0% right", "  -> 25.0% leaf"]
    assert tree("--inline")[:2] == ["<- 100.0% leaf", "  <- 75.0% left"]


def test_stacks_from_branch_records(analyse, app):
    recording = Recording(Event(fields=CALLCHAIN | BRANCH_STACK, branch_filter=BRANCH_CALL_STACK))
    recording.load(app)
    recording.sample(app.at("leaf"), chain=[CONTEXT_USER, app.at("leaf"), app.at("right") + 1],
                     branches=[Branch(app.at("main", "call"), app.at("left")),
                               Branch(app.at("left", "call"), app.at("leaf"))])
    rows = analyse("report", recording)["rows"]
    assert {row["symbol"]: [call["symbol"] for call in row["callers"]] for row in rows} == {
        "leaf": ["left"], "left": ["main"], "main": []}


def test_the_opening_names_the_function_the_line_and_what_was_inlined(analyse, stacks):
    assert analyse("report", stacks)["summary"].startswith(
        "leaf in app takes 100% of the CPU time, 100% of that at app.c:4 in the inlined helper.")


def test_the_opening_names_causes_and_admits_thin_evidence(analyse, app, threads):
    recording = Recording(Event(), Event("instructions", config=1), Event("cache-misses", config=3))
    recording.load(app)
    recording.sample(app.at("leaf"), count=300)
    recording.sample(app.at("my_malloc"), count=200)
    recording.sample(app.at("leaf"), event=1, count=120)
    recording.sample(app.at("left"), event=2, count=100)
    summary = analyse("report", recording)["summary"]
    assert "0.40 instructions a cycle" in summary
    assert "40% goes to allocating" in summary
    assert "100% of cache-misses are in left" in summary
    assert "So few samples" in analyse("report", threads)["summary"]
    assert "no samples" in analyse("report", Recording(), text=True)


def test_names_cannot_control_the_terminal(analyse, pmuscope, tmp_path):
    recording = Recording(Event("ev\x1b[2J"))
    recording.comm(b"\x1b]0;x\x07\xff\xc2\x9b")
    recording.mmap("/gone/\x1b[31m\n\u202eapp", 0x1000, 0x1000)
    recording.sample(0x1000)
    path = recording.write(tmp_path / "r.data")
    for arguments in [], ["--json"]:
        result = pmuscope("report", "-i", path, "--by", "command,function", *arguments)
        assert re.fullmatch(r"[ -~\n]*", result.stdout + result.stderr)
    assert table(analyse("report", path, "--by", "command"), "command") == [
        ("\x1b]0;x\x07\ufffd\x9b",)]


def test_a_real_program_has_the_same_top_functions_as_in_perf(analyse, perf, perf_record, tmp_path):
    path = tmp_path / "perf.data"
    perf_record(path, "-F", "5000", "--", "sh", "-c", "echo '#include <regex>\n"
                "std::regex r(\"a+\");' | g++ -O1 -xc++ -c -o /dev/null - && "
                f"{sys.executable} -c 'import json; [json.dumps([n] * 9) for n in range(99999)]'")
    ours = {}
    for row in analyse("report", path)["rows"]:
        ours.setdefault(row["object"], []).append((row["symbol"], row["samples"]))
    theirs = re.findall(r"^ *(\d+) *\|(\S+) *\|\[.\] (?!0x)(.*?) *$", perf(
        "report", "-i", path, "--stdio", "-F", "sample,dso,sym", "-t", "|"), re.M)
    assert len(theirs) > 100
    for count, binary, name in sorted(theirs, key=lambda row: -int(row[0]))[:20]:
        # perf leaves out the parameters of a C++ function.
        assert int(count) in [samples for symbol, samples in ours[binary]
                              if symbol == name or symbol.startswith(name + "(")], name
