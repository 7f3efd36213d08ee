# SPDX-License-Identifier: GPL-2.0-only
"""`diff` finds real changes across builds, and calls chance what it is."""
import json
import random
import re

import pytest

from cli.recording import Branch, Event, Recording, compile_program, output_of, taken_branches

NAMES = [f"f{n}" for n in range(40)]
SOURCE = "".join(f"int {name}(int (*g)(void)) {{ return g() + {n + 1}; }}\n"
                 for n, name in enumerate(NAMES)) + "int main(void) { return 0; }\n"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The second has another name, and every address and line moved."""
    folder = tmp_path_factory.mktemp("diff")
    return (compile_program(folder / "old", SOURCE),
            compile_program(folder / "new", "\n\nint added(int n) { return n / 7; }\n" + SOURCE))


@pytest.fixture
def diff(pmuscope, tmp_path):
    def run(before, after, *arguments, **options):
        before.write(tmp_path / "perf.data.old")
        after.write(tmp_path / "perf.data")
        result = pmuscope("diff", *arguments, cwd=tmp_path, **options)
        return json.loads(result.stdout) if "--json" in arguments else result

    return run


def profile(binary, counts, **options):
    recording = Recording()
    recording.load(binary)
    for name, count in counts.items():
        recording.sample(binary.at(name), count=count, **options)
    return recording


def changed(entries):
    return [entry["symbol"] for entry in entries if entry["significant"]]


def test_only_real_changes_exceed_the_noise(diff, builds):
    before = profile(builds[0], {"f0": 1000, "f1": 1000, "f2": 3, "f3": 300})
    after = profile(builds[1], {"f0": 400, "f1": 1040, "f2": 7, "added": 100})
    result = diff(before, after, "--json")
    assert changed(result["rows"]) == ["f0", "f3", "added"]
    assert result["rows"][0]["change"] == -600 * 10007
    assert result["events"][0]["significant"]
    text = diff(before, after).stdout
    assert re.search(r"^\* +10M +4.0M +-60% +\S+ +f0 in new", text, re.M), text
    assert re.search(r"^  +10M +10M +\+4% ", text, re.M), text


def test_runs_of_one_program_seldom_differ(diff, builds):
    chance = random.Random(5)

    def run():
        drawn = chance.choices(NAMES, range(1, 41), k=2000)
        return profile(builds[0], {name: drawn.count(name) for name in NAMES})

    assert sum(bool(changed(diff(run(), run(), "--json")["rows"])) for _ in range(20)) <= 2


def test_different_periods_are_compared_as_events(diff, builds):
    result = diff(profile(builds[0], {"f0": 4000}, period=1000),
                  profile(builds[0], {"f0": 1000}, period=4000), "--json")
    assert [(row["change"], row["significant"]) for row in result["rows"]] == [(0, False)]


def test_a_lost_build_is_compared_as_a_whole(diff, tmp_path):
    old = compile_program(tmp_path / "app", SOURCE)
    new = compile_program(tmp_path / "app", "int added;\n" + SOURCE)
    result = diff(profile(old, {"f0": 500}), profile(new, {"f0": 250, "f1": 250}), "--json")
    assert [(row["symbol"], row["change"]) for row in result["rows"]] == [("[unknown]", 0)]
    assert "perf.data.old: no symbols for app: rebuilt" in " ".join(result["notes"])


def test_branch_sites_are_paired_across_builds(diff, builds):
    chance = random.Random(2)

    def branches(binary, rates):
        recording = Recording(taken_branches())
        recording.load(binary)
        sites = {binary.at(name, "call"): rate for name, rate in rates.items()}
        for _ in range(400):
            recording.sample(binary.start, branches=[
                Branch(site, binary.start, chance.random() < rate) for site, rate in sites.items()])
        return recording

    before = branches(builds[0], {"f0": 0.5, "f1": 0.3, "f2": 0.2})
    after = branches(builds[1], {"f0": 0.02, "f1": 0.3})
    sites = diff(before, after, "--json")["sites"]
    assert [(site["symbol"], site["source"], site["significant"]) for site in sites] == [
        ("f0", "new.c:4", True), ("f2", "old.c:3", True), ("f1", "new.c:5", False)]
    assert re.search(r"^\* +\d\d% +not seen +old.c:3", diff(before, after).stdout, re.M)


def functions_named(*names):
    return "".join(f'int f{n}(int (*g)(void)) __asm__("{name}");\n'
                   f"int f{n}(int (*g)(void)) {{ return g() + {n + 1}; }}\n"
                   for n, name in enumerate(names)) + "int main(void) { return 0; }\n"


def pairs(result):
    return sorted((row["symbol"], row["unit"] or "", row["before"]["samples"],
                   row["after"]["samples"]) for row in result["rows"])


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_clones_are_their_function(diff, tmp_path, flags):
    before = {"work": 300, "work2": 50, "work._omp_fn.0": 20, "step.llvm.123": 40, "pkg.cold": 9,
              "_Z4scanPc": 70}
    after = {"work.constprop.0.isra.0": 200, "work.part.1": 90, "work.cold": 10, "work2": 50,
             "work._omp_fn.0": 20, "step.llvm.456": 40, "pkg.cold": 9, "_Z4scanPc.isra.0": 70}
    sides = []
    for name, counts in ("old", before), ("new", after):
        binary = compile_program(tmp_path / name, functions_named(*counts), flags)
        addresses = dict(line.split()[2::-2] for line in output_of("nm", binary.path).splitlines()
                         if " T " in line)
        sides.append(Recording())
        sides[-1].load(binary)
        for symbol, count in counts.items():
            sides[-1].sample(binary.base + int(addresses[symbol], 16), count=count)
    result = diff(*sides, "--json")
    assert pairs(result) == [
        ("pkg.cold", "", 9, 9), ("scan(char*)", "", 70, 70), ("step", "", 40, 40),
        ("work", "", 300, 300), ("work._omp_fn.0", "", 20, 20), ("work2", "", 50, 50)]
    [work] = [row for row in result["rows"] if row["symbol"] == "work"]
    assert work["after"]["clones"] == ["work.constprop.0.isra.0", "work.part.1", "work.cold"]
    assert "work in new, with its clones" in diff(*sides).stdout


@pytest.mark.parametrize("flags, expected", [
    (["-g"], [("one/unit.c", 400, 100), ("two/unit.c", 100, 400)]),
    (["-g0", "-flto", "-flto-partition=max"], [("lto_priv.0", 400, 100), ("lto_priv.1", 100, 400)]),
    (["-g0"], [("", 500, 500)]),
])
def test_static_functions_of_one_name_stay_apart_where_they_can_be_told(diff, tmp_path, flags,
                                                                        expected):
    sides = []
    for build, counts in ("old", (400, 100)), ("new", (100, 400)):
        units = [tmp_path / f"{build}-tree" / name / "unit.c" for name in ("one", "two")]
        for n, unit in enumerate(units):
            unit.parent.mkdir(parents=True)
            unit.write_text("static __attribute__((noipa)) int init(int n)\n"
                            f"{{ return n / {n + 7}; }}\n"
                            f"int {unit.parent.name}(int n) {{ return init(n) + 1; }}\n")
        binary = compile_program(tmp_path / build, "int one(int), two(int);\n"
                                 "int main(int n) { return one(n) + two(n); }", [*units, *flags])
        starts = re.findall(r"^(\w+) [tT] init", output_of("nm", binary.path), re.M)
        sides.append(Recording())
        sides[-1].load(binary)
        for start, count in zip(starts, counts, strict=True):
            sides[-1].sample(binary.base + int(start, 16), count=count)
    assert pairs(diff(*sides, "--json")) == [("init", *row) for row in expected]


def test_branch_sites_follow_a_function_into_its_clone(diff, tmp_path):
    sides = []
    for build, name in ("old", "work"), ("new", "work.isra.0"):
        binary = compile_program(tmp_path / build, functions_named(name))
        sides.append(Recording(taken_branches()))
        sides[-1].load(binary)
        for n in range(400):
            sides[-1].sample(binary.start,
                             branches=[Branch(binary.at(name, "call"), binary.start, n % 2 == 0)])
    [site] = diff(*sides, "--json")["sites"]
    assert site["before"] and site["after"] and not site["significant"]


def test_what_cannot_be_compared_is_refused(diff, builds):
    cycles, other = profile(builds[0], {"f0": 9}), Recording(Event("instructions", config=1))
    assert "no samples" in diff(cycles, other, check=False).stderr
    other.sample(1)
    assert "the same -e" in diff(cycles, other, check=False).stderr
    assert "two recordings" in diff(cycles, cycles, "perf.data", check=False).stderr
    assert "absent.data" in diff(cycles, cycles, "perf.data", "absent.data", check=False).stderr
