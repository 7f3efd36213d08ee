# SPDX-License-Identifier: GPL-2.0-only
"""`report` and `diff` on captures of our own."""

from vm.cases.test_top import TOP
from vm.machine import on


@on("skylake", "zen4")
def test_one_command_says_where_and_why(vm):
    report = vm.json("pmuscope report --json -g callers -- mispredict 1500000")
    assert report["rows"][0]["object"] == "mispredict"
    assert report["rows"][0]["symbol"] in report["summary"]
    assert report["rows"][0]["callers"]
    assert report["bottleneck"] == "bad_speculation"
    assert "pmuscope branches" in report["summary"]


@on("zen4")
def test_the_command_keeps_its_status_and_stays_out_of_the_json(vm):
    result = vm.run("pmuscope report --json --by object -- sh -c 'echo noise; exit 3'", check=False)
    assert result.returncode == 3
    assert result.stdout.startswith("{") and "noise" in result.stderr


@on("zen4")
def test_diff_still_has_the_names_of_an_overwritten_build(vm):
    result = vm.json("""export PMUSCOPE_CACHE=$PWD/cache
        for program in mispredict serial; do
            cp "$(command -v $program)" app
            pmuscope record -e cycles:u -c 20011 -- ./app 300000
        done
        pmuscope diff --json""")
    gone, = (row for row in result["rows"] if row["significant"] and not row["after"]["samples"])
    assert "mispredict" in gone["symbol"]
    assert "rebuilt" in " ".join(result["notes"])


HELD = "a mutex that is held across a sleep"


@on("skylake")
def test_a_run_that_sleeps_says_so_first_and_says_why(vm):
    lines = vm.run("pmuscope stat -- holder 8").stdout.strip().splitlines()
    assert lines[2] == "Bottleneck: mostly asleep" and HELD in " ".join(" ".join(lines).split())
    for event in "cycles:u", "cpu-clock:u":
        report = vm.json(f"pmuscope record -e {event} -- holder 8 && pmuscope report --json")
        assert report["summary"].startswith("Mostly asleep: it ran") and HELD in report["summary"]
    [total] = vm.json_lines(f"holder >&- 2>&- & {TOP} -I 1s --json -n 1 -p $!")[0]["totals"]
    assert total["bottleneck"] == "idle" and HELD in total["advice"]
