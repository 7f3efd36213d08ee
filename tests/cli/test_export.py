# SPDX-License-Identifier: GPL-2.0-only
"""`export`: each format as its consumer reads it."""
import csv
import io
import os
import random
import re
import stat
import subprocess
from collections import Counter

import pytest

from cli.accesses import DRAM, IN_FLIGHT, Accesses, loads
from cli.flames import Frame, browse, frames_of, legends_of
from cli.recording import (BRANCH_STACK, CALLCHAIN, CONTEXT_USER, PID, Branch, Event, Recording,
                           compile_program, ibs_ops, tagged)
from consumers import consumer
from tree import built

SOURCE = """\
volatile int sink;
static inline __attribute__((always_inline)) void divide(int n) { sink = n / sink; }
__attribute__((noipa)) void sort(int n) { divide(n); sink++; }
__attribute__((noipa)) void tidy(int n) { sort(n); sink++; }
__attribute__((noipa)) void messy(int n) { if (n) messy(n - 1); sort(n); sink++; }
int main(int n, char **v) { tidy(n); messy(n); return 0; }
"""
TIDY, MESSY = "main;tidy;sort", "main;messy;messy;sort"
MISSES = Event("branch-misses", config=5, fields=CALLCHAIN, period=100)
HOSTILE = [b"</title><script>", b"]]><a>&amp;", b"=cmd|'/c x'!A1", b" @SUM(1)", b"a;=1+1",
           b'-"x",y', b"a\nb 7", b"# 12", b"\x1b[2J\r\t", b"\xff\xef\xbf\xbf", "größer".encode()]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("export") / "app", SOURCE, ["-O1"])


def add(recording, app, stack, **fields):
    names = stack.split(";")
    leaf = app.at(names[-1], "idiv" if names[-1] == "sort" else "")
    returns = [app.at(caller, f"call.*<{callee}>") + 5 for caller, callee in zip(names, names[1:])]
    recording.sample(leaf, chain=[CONTEXT_USER, leaf, *returns[::-1]], **fields)


def started(app, *events):
    recording = Recording(*events or [Event(fields=CALLCHAIN)])
    recording.comm("app")
    recording.load(app)
    return recording


@pytest.fixture
def profile(app):
    recording = started(app, Event(fields=CALLCHAIN, period=1000), MISSES)
    add(recording, app, TIDY, count=60)
    add(recording, app, MESSY, count=15, period=2000, cpu=1)
    add(recording, app, "main", count=10)
    add(recording, app, MESSY, count=12, event=1, cpu=1)
    return recording


@pytest.fixture
def export(analyse):
    return lambda recording, *arguments, **options: analyse("export", recording, *arguments,
                                                            text=True, **options)


@pytest.fixture
def folded(export):
    def run(*arguments, **options):
        lines = [line.rsplit(" ", 1) for line in export(*arguments, **options).splitlines()]
        assert len(lines) == len(dict(lines))
        return {stack: int(weight) for stack, weight in lines}

    return run


@pytest.fixture
def pprof(export, tmp_path):
    def run(recording, report, *arguments):
        export(recording, "-o", tmp_path / "out.pb.gz", *arguments)
        return subprocess.run([consumer("pprof"), *report.split(), tmp_path / "out.pb.gz"],
                              env={"HOME": tmp_path, "PATH": "/usr/bin"}, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    return run


@pytest.fixture
def refusal(pmuscope, tmp_path):
    def run(recording, *arguments):
        result = pmuscope("export", "-i", recording.write(tmp_path / "made.data"), *arguments,
                          check=False, cwd=tmp_path)
        assert result.returncode == 1 and result.stdout == ""
        return result.stderr

    return run


def table(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


def test_folded_stacks_weigh_periods_and_keep_recursion(folded, profile):
    assert folded(profile) == {"app;main": 10000, f"app;{MESSY}": 30000, f"app;{TIDY}": 60000}
    assert folded(profile, "--samples")[f"app;{MESSY}"] == 15
    assert folded(profile, "--weight", " Branch-Misses ") == {f"app;{MESSY}": 1200}


@pytest.mark.parametrize("arguments, stacks", [
    ("-f mess*", [f"app;{MESSY}"]),
    ("-C 1 --by cpu,thread", [f"cpu1;app-{PID}/{PID};{MESSY}"]),
    ("--by object", ["app"]),
    ("--inline -f divide -C 0", [f"app;{TIDY};divide (inlined)"]),
    ("--by line -f tidy", ["main app.c:6;tidy app.c:4;sort app.c:2"]),
    ("--time 0-50us --command APP", [f"app;{TIDY}"]),
])
def test_the_filters_and_groupings_of_report(folded, profile, arguments, stacks):
    assert list(folded(profile, *arguments.split())) == stacks


def test_the_cores_of_a_hybrid_cpu_add_up(folded, app):
    recording = started(app, Event("cpu_atom/cycles/P"), Event("cpu_core/cycles/P"))
    add(recording, app, "main", count=2)
    add(recording, app, "main", count=3, event=1)
    assert folded(recording, "--samples", "--weight", "cycles") == {"app;main": 5}


def test_every_format_keeps_every_sample_of_random_stacks(export, folded, pprof, app):
    generator, recording, expected = random.Random(7), started(app), Counter()
    for _ in range(300):
        stack = generator.choice(["main", "main;tidy", TIDY,
                                  "main" + ";messy" * generator.randint(1, 40) + ";sort"])
        period = generator.randint(10**5, 10**6)
        add(recording, app, stack, period=period)
        expected[f"app;{stack}"] += period
    whole = sum(expected.values())
    assert folded(recording) == expected
    assert sum(int(row["estimate"]) for row in table(export(recording, "--format", "csv"))) == whole
    assert f"of {whole} total" in pprof(recording, "-top")
    frames = frames_of(export(recording, "--format", "svg"))
    for stack, frame in frames.items():
        under = sum(weight for name, weight in expected.items()
                    if f"{name};".startswith(f"{stack};"))
        assert frame.width == pytest.approx(100 * under / whole, abs=1e-4)
        caller = frames.get(stack.rpartition(";")[0], Frame(0, 100, "", []))
        assert caller.left <= frame.left <= caller.left + caller.width - frame.width + 1e-4


def test_folded_stacks_agree_with_perf(folded, perf, corpus):
    path = corpus / "snb-callchain.data"
    theirs = Counter()
    for line in perf("script", "-i", path, "-G", "-F", "comm,period").splitlines():
        command, period = line.rsplit(maxsplit=1)
        theirs[command.strip()] += int(period)
    ours = Counter()
    for stack, weight in folded(path, "--by", "thread").items():
        ours[stack.split(";")[0].rpartition("-")[0]] += weight
    assert ours == theirs


def test_pprof_reads_stacks_lines_and_every_event(pprof, profile, app):
    top = pprof(profile, "-top")
    assert f"File: app\nBuild ID: {app.build_id.hex()}\nType: cycles" in top
    rows = {name: (int(own), int(total)) for own, total, name
            in re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(\w+)", top, re.M)}
    assert rows == {"divide": (90000, 90000), "sort": (0, 90000), "main": (10000, 100000),
                    "tidy": (0, 60000), "messy": (0, 30000)}
    assert "of 1200 total" in pprof(profile, "-top -sample_index=branch-misses")
    assert "of 85 total" in pprof(profile, "-top", "--samples")
    assert re.search(r"60000 +4:.*void tidy", pprof(profile, "-list=tidy"))
    raw = pprof(profile, "-raw")
    address, start = (int(re.search(pattern, raw)[1], 16)
                      for pattern in (r"(\w+) M=1 divide", r"\n1: (\w+)/"))
    assert address - start == app.at("sort", "idiv") - app.start + app.offset
    assert "for 70000," in pprof(profile, "-top -tagfocus=cpu=^0$", "--by", "cpu")


def test_pprof_knows_that_a_clock_counts_time(pprof, app):
    recording = started(app, Event("cpu-clock", type=1, period=10**6))
    add(recording, app, "main", count=250)
    assert "of 250ms total" in pprof(recording, "-top")


def test_csv_has_the_rows_of_report(export, analyse, profile):
    arguments = "--by", "thread,line"
    rows, reported = table(export(profile, "--format", "CSV", *arguments)), analyse(
        "report", profile, *arguments)["rows"]
    assert len(rows) == len(reported) > 5
    for row, expected in zip(rows, reported):
        assert {key: type(expected[key])(row[key]) for key in row if key != "estimate"} == {
            key: value for key, value in expected.items() if not isinstance(value, list)}


def test_mispredictions_colour_a_function_by_who_called_it(export, profile):
    plain, svg = export(profile, "--format", "svg"), export(profile, "--color", "Misprediction")
    frames = frames_of(svg)
    assert frames[f"app;{MESSY}"].notes[1] == "40.0 branch-misses per 1,000 cycles"
    assert frames[f"app;{TIDY}"].notes[1] == "0.00 branch-misses per 1,000 cycles"
    scale = legends_of(svg)["mispredictions"]
    assert (frames[f"app;{TIDY}"].fill, frames[f"app;{MESSY}"].fill) == (scale[0], scale[4])
    assert len({frames_of(plain)[f"app;{stack}"].fill for stack in (TIDY, MESSY)}) == 1


def test_branch_records_alone_leave_the_miss_rate_unknown(pmuscope, app, tmp_path):
    recording = started(app, Event(fields=CALLCHAIN | BRANCH_STACK))
    own = app.at("sort", "ret")
    add(recording, app, MESSY, count=20, branches=[Branch(own, own, True)] + [Branch(own, own)] * 3)
    result = pmuscope("export", "-i", recording.write(tmp_path / "perf.data"), "--colour",
                      "mispredictions")
    assert "miss rate is unknown" in result.stderr
    assert f"app;{MESSY}" in frames_of(result.stdout)
    assert "mispredictions" not in legends_of(result.stdout)


def test_ibs_colours_by_the_misses_in_both_directions(export, app):
    recording = started(app, ibs_ops(CALLCHAIN))
    own = app.at("sort", "ret")
    for stack, target, missed, count in (TIDY, own, False, 40), (MESSY, own, False, 30), (
            MESSY, 0, True, 10):
        add(recording, app, stack, count=count, raw=tagged(Branch(own, target, missed)))
    svg = export(recording, "--colour", "mispredictions")
    rates = {stack: frame.notes[1].split()[0] for stack, frame in frames_of(svg).items()}
    assert (rates[f"app;{TIDY}"], rates[f"app;{MESSY}"], rates["app"]) == ("0.00", "25.0", "12.5")


def test_stalls_are_the_waits_of_the_loads_that_fetch(export, app):
    recording = Accesses(Event(period=10007 * 100), loads())
    recording.comm("app")
    recording.load(app)
    for function, source in ("tidy", IN_FLIGHT), ("messy", DRAM):
        recording.sample(app.at(function), count=20)
        recording.access(app.at(function), 0x1000, source, count=5)
    frames = frames_of(export(recording, "--colour", "stalls"))
    assert [frames[f"app;{name}"].notes[1].split()[0] for name in ("tidy", "messy")] == [
        "0.00", "500"]


def test_a_rate_is_withheld_where_samples_are_few(export, app):
    recording = started(app, Event(fields=CALLCHAIN),
                        Event("cache-misses", config=3, fields=CALLCHAIN))
    add(recording, app, TIDY, count=50)
    add(recording, app, MESSY, count=2)
    add(recording, app, MESSY, event=1)
    svg = export(recording, "--colour", "stalls")
    rare = frames_of(svg)[f"app;{MESSY}"]
    assert len(rare.notes) == 1 and rare.fill == legends_of(svg)["stalls"][-1]


@pytest.fixture
def hostile(tmp_path):
    """The same names for commands and, through a JIT's map, for functions."""
    recording = Recording()
    with open(tmp_path / f"perf-{PID}.map", "wb") as names:
        for n, name in enumerate(HOSTILE):
            names.write(b"%x 10 %s\n" % (0x10000 + 16 * n, name.replace(b"\n", b"\v")))
    recording.mmap("//anon", 0x10000, 0x1000)
    for n, name in enumerate(HOSTILE):
        recording.comm(name)
        recording.sample(0x10000 + 16 * n)
    return recording, "--symbols", tmp_path


def test_names_stay_text_in_folded_stacks(folded, hostile):
    stacks = folded(*hostile, "--samples", env={**os.environ, "LC_ALL": "C"})
    assert list(stacks.values()) == [1] * len(HOSTILE) and "größer;größer" in stacks
    for stack in stacks:
        assert stack.count(";") == 1 and stack.isprintable()
        assert not re.search(r"^[# ]| \d+$", stack)


def test_names_stay_text_in_svg(export, hostile):
    svg = export(*hostile, "--format", "svg")
    assert {"</title><script>;</title><script>", "]]><a>&amp;;]]><a>&amp;"} < set(frames_of(svg))
    assert svg.count("<script") == 1 and "href" not in svg and "url(" not in svg


def test_a_browser_zooms_searches_and_recolours(export, profile, tmp_path):
    profile.comm("<img src=x>")
    profile.sample(0x1000, period=25000)
    svg = export(profile, "--format", "svg")
    start, zoomed, searched, recoloured, reset = browse(svg, tmp_path, """
        look();
        frame("tidy").children[1].dispatchEvent(new MouseEvent("click", {bubbles: true}));
        look();
        enter("input", " MESS ", "input");
        look();
        enter("select", "Colour by mispredictions", "change");
        look();
        dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
        look();""")
    assert start["widths"] == {"[all]": 100, "<img src=x>": 20, "[unknown]": 20, "app": 80,
                               "main": 80, "messy": 24, "tidy": 48, "sort": 48}
    assert zoomed["widths"] == dict.fromkeys(["[all]", "app", "main", "tidy", "sort"], 100)
    assert searched["status"] == "Matching frames: 2, with 24.0% of the whole."
    assert recoloured["fills"]["messy"] == legends_of(svg)["mispredictions"][4]
    assert recoloured["legend"].startswith("mispredictions") and start["legend"].startswith("code")
    assert (reset["widths"], reset["status"]) == (start["widths"], start["status"])


def test_names_stay_text_in_csv(export, hostile):
    text = export(*hostile, "--format", "csv", "--by", "command,function")
    rows = table(text)
    assert len(rows) == len(HOSTILE) == text.count("\n") - 1
    assert {"'=cmd|'/c x'!A1", "'-\"x\",y"} < {row["symbol"] for row in rows}
    for row in rows:
        assert not any(re.search(r"(^|;)\s*[-=+@]", cell) for cell in row.values())


def test_names_stay_text_in_pprof(pprof, hostile):
    recording, *arguments = hostile
    for report in "-top", "-tags":
        text = pprof(recording, report, *arguments)
        assert "</title><script>" in text and "?[2J??" in text and "größer" in text


def test_the_file_is_private_and_an_earlier_one_is_kept(export, profile, tmp_path):
    path = tmp_path / "Flame.SVG"
    path.write_text("precious")
    export(profile, "-o", path)
    assert "app;main" in frames_of(path.read_text()) and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (tmp_path / "Flame.SVG.old").read_text() == "precious"


@pytest.mark.parametrize("arguments, words", [
    ("-o out.png", "give its --format"),
    ("--format svg,csv", "choose one"),
    ("--format png", "not one of folded"),
    ("-o kept.csv --colour stalls", "only a flame graph"),
    ("-o kept.csv --samples", "leave out"),
    ("-o kept.csv -f nothing", "no sample passes"),
    ("-o kept.csv --format pprof --object nothing", "no sample passes"),
    ("-o kept.csv --format svg --colour stalls", "record with -g --for annotate"),
    ("-o kept.csv --format folded --weight branch", "only of cycles, branch-misses"),
    ("-o link.svg", "plain file"),
    ("-o made.data --format svg", "made.data"),
])
def test_a_refusal_names_the_cure_and_loses_nothing(refusal, profile, tmp_path, arguments, words):
    (tmp_path / "kept.csv").write_text("precious")
    (tmp_path / "link.svg").symlink_to("kept.csv")
    assert words in refusal(profile, *arguments.split())
    assert {path.name for path in tmp_path.iterdir()} == {"kept.csv", "link.svg", "made.data"}
    assert (tmp_path / "kept.csv").read_text() == "precious"
    assert (tmp_path / "made.data").read_bytes() == profile.as_file()


def test_an_empty_recording_is_refused(refusal, app):
    assert "holds no samples" in refusal(started(app))


@pytest.mark.parametrize("form", ["folded", "svg", "pprof", "csv"])
def test_a_full_disk_is_an_error(pmuscope, profile, tmp_path, form):
    with open("/dev/full", "w") as full:
        result = pmuscope("export", "-i", profile.write(tmp_path / "made.data"), "--format", form,
                          stdout=full, check=False)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_a_capture_that_lacks_the_colour_is_still_drawn(pmuscope, perf_record):
    result = pmuscope("export", "-e", "cpu-clock", "--colour", "stalls", "--",
                      built("workloads/nested"), 200000)
    assert "the colours are by code" in result.stderr
    assert any(stack.endswith(";inner") for stack in frames_of(result.stdout))
