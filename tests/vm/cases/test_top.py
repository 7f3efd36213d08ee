# SPDX-License-Identifier: GPL-2.0-only
"""`top` on the emulated CPUs: verdicts, hot functions, branches, recordings and the screen."""
import json
import re
import shlex
import subprocess

import pytest

from tree import ROOT, without_make
from vm.machine import on, stock_figures

# The tool shares CPU 0 with the chase, which is the cheapest program to emulate.
# Listing the kernel's symbols would take longer than the rest of a test; the demo covers them.
TOP = ("taskset -c 0 unshare -m sh -c 'mount --bind /dev/null /proc/kallsyms; exec \"$@\"' sh "
       "pmuscope top -I 200ms")
BUSY = "taskset -c 0 chase >&- 2>&- & taskset -c 1 mispredict >&- 2>&- &"


def assert_limited(cpu, bottleneck, function):
    assert cpu["bottleneck"] == bottleneck and cpu["load"] > 0.95, cpu
    assert cpu["functions"][0]["symbol"] == function and cpu["functions"][0]["share"] > 0.5, cpu


@stock_figures
@on("skylake", "zen4", "skylake-6.1", "zen4-6.1")
def test_each_cpu_gets_its_own_verdict(vm):
    """The mispredicting program is killed after the fourth interval. The tool itself is busy
    with symbols in the second."""
    lines = vm.json_lines(f"{BUSY} {TOP} -n 7 --json | {{ head -n 4; kill $!; cat; }}")
    assert len(lines) == 7
    for line in lines[2:4]:
        chasing, guessing = line["cpus"]
        assert_limited(chasing, "backend", "chase_loop")
        assert_limited(guessing, "bad_speculation", "mispredict_loop")
        assert chasing["ipc"] < guessing["ipc"] and not guessing["estimated"]
        # One of its two branches is a coin toss.
        assert guessing["branch_miss_rate"] == pytest.approx(0.25, abs=0.03)
        assert guessing["frequency"] == pytest.approx(vm.spec.mhz * 1e6, rel=0.02)
        assert chasing["memory_bound"] > chasing["core_bound"]
    resting = lines[-1]["cpus"][1]
    assert resting["bottleneck"] == "idle" and resting["load"] < 0.05
    assert lines[-1]["lost"] == lines[-1]["dropped"] == 0
    assert lines[2]["sample_rate"] == pytest.approx(2000, rel=0.1)
    socket = lines[2]["uncore"][0]
    assert socket["package_power"] > 0 and socket["llc_misses"] > 0


@on("zen2")
def test_a_cpu_without_slots_gives_estimates(vm):
    chasing, guessing = vm.json_lines(f"{BUSY} {TOP} -n 3 --json")[-1]["cpus"]
    assert_limited(chasing, "backend", "chase_loop")
    assert_limited(guessing, "bad_speculation", "mispredict_loop")
    assert guessing["estimated"] and guessing["bad_speculation"] is None


@on("alderlake")
def test_a_hybrid_machine_has_rows_for_each_core_type(vm):
    line = vm.json_lines(f"{BUSY} {TOP} -n 3 --json")[-1]
    assert [cpu["core_type"] for cpu in line["cpus"]] == ["P", "E"]
    assert [(total["core_type"], total["bottleneck"]) for total in line["totals"]] == [
        ("P", "backend"), ("E", "bad_speculation")]


@on("skylake")
def test_following_a_process_until_it_ends(vm):
    lines = vm.json_lines(f"{BUSY} {TOP} -p $! --json | {{ head -n 1; kill $!; cat; }}")
    assert [cpu["bottleneck"] for cpu in lines[0]["cpus"]] == ["idle", "bad_speculation"]
    assert lines[0]["uncore"] == [] and "chase" not in json.dumps(lines)


@on("zen4")
def test_a_cpu_list_and_hotplug(vm):
    online = "/sys/devices/system/cpu/cpu1/online"
    lines = vm.json_lines(f"{TOP} -C 1 -n 12 --json | {{ head -n 1; echo 0 >{online}; head -n 4; "
                          f"echo 1 >{online}; cat; }}")
    assert all([cpu["cpu"] for cpu in line["cpus"]] == [1] for line in lines)
    gone, back = lines[4]["cpus"][0], lines[-1]["cpus"][0]
    assert (gone["online"], gone["bottleneck"], gone["load"]) == (False, None, None)
    assert (back["online"], back["bottleneck"]) == (True, "idle")


@on("skylake", "zen4")
def test_live_branch_rates_are_unbiased(vm):
    line = vm.json_lines(f"taskset -c 1 virtual >&- 2>&- & {TOP} -p $! -b -n 3 --json")[-1]
    sites = {site["symbol"].split("(")[0]: site for site in line["branches"]["sites"]
             if site["kind"] == "indirect_call"}
    for name, rate in ("fixed_site", 0), ("random_site", 0.5), ("skewed_site", 0.1):
        seen = sites[name]["taken"]
        four_sigma = 4 * (rate * (1 - rate) / seen) ** 0.5
        assert seen > 500
        assert sites[name]["mispredicted"] / seen == pytest.approx(rate, abs=0.005 + four_sigma)


@on("skylake", "zen4")
def test_live_conditionals_show_the_misses_that_fall_through(vm):
    line = vm.json_lines(f"taskset -c 1 conditionals filter >&- 2>&- & {TOP} -p $! -b -n 1 --json")
    site = line[-1]["branches"]["sites"][0]
    assert (site["symbol"], site["miss_rate"]) == ("filter", pytest.approx(0.125, abs=0.03))


@on("zen4")
def test_a_recording_replays_natively_and_opens_in_perf(vm, pmuscope):
    def figures(line):
        return [(cpu["bottleneck"], round(cpu["ipc"], 4), cpu["functions"][0]["symbol"])
                for cpu in line["cpus"]]

    live = vm.json_lines(f"{BUSY} {TOP} -n 3 --json -o top.data; kill $(jobs -p)")
    path = vm.scratch / "top.data"
    replayed = pmuscope("top", "-i", path, "--json").stdout.splitlines()
    assert [figures(json.loads(line)) for line in replayed[1:]] == list(map(figures, live[1:]))
    assert path.stat().st_mode & 0o777 == 0o600
    samples = json.loads(pmuscope("report", "-i", path, "--json").stdout)["samples"]
    assert samples > 1000
    assert len(vm.run("perf script -i top.data -F tid").stdout.splitlines()) == samples


@on("skylake")
def test_a_refusal_spares_the_earlier_recording(vm):
    result = vm.run(f"echo old >top.data; {TOP} -e cycels -o top.data", check=False)
    assert result.returncode == 1 and "cycles" in result.stderr
    assert [path.read_text() for path in vm.scratch.iterdir()] == ["old\n"]


@on("skylake", "zen4")
def test_screens_switch_to_the_samples_that_they_need(vm):
    """The terminal runs in the guest. A screen that never comes is printed, and fails."""
    screens = vm.run(f"""
        t() {{ tmux -f /dev/null -S /tmp/top-test "$@"; }}
        see() {{
            t send-keys "${{@:2}}"
            for try in $(seq 40); do
                sleep 0.1
                t capture-pane -p >screen
                if grep -Eq "$1" screen; then t capture-pane -p; printf '\\f'; return; fi
            done
            cat screen; return 1
        }}
        t start-server \\; set -g exit-empty off
        contend >&- 2>&- &
        t new-session -d -x 80 -y 24 {shlex.quote(TOP.replace("200ms", "100ms"))}" -p $!"
        see '% .* contend_loop' f
        see '[0-9]c another core' Enter
        see '[~?][0-9].* contend_loop' o
        see 'false sharing +counters.0' m
        kill $!
        t kill-server""").stdout.split("\f")
    _, code, ops, memory, _ = screens
    assert "contend.c:21" in memory and "alignas(64)" in memory, memory
    assert "estimated from branch records" in ops, ops
    assert "cycles an iteration" in code and "The limit is" in code, code


def test_the_demo_on_a_terminal(terminal, pmuscope):
    top = terminal("make", "demo", size=(100, 30), patience=900)
    top.wait_for("emulated . Skylake", r"^ +1 +\d+% .* mispredicted branches",
                 r"^ +2 +\d+% .* waiting for memory")
    top.press("Down", "Down", "Down")
    top.wait_for("Functions on CPU 2", "chase_loop")
    top.press("Space")
    top.wait_for("PAUSED", "chase_loop")
    top.press("b")
    top.wait_for("Press Space")
    top.press("w")
    top.wait_for("RECORDING", r"indirect call random_site.* virtual\.cpp:\d+",
                 r"Child2::f\(\) const", without="PAUSED")
    top.press("w")
    name = re.search(r"pmuscope-[\d-]+\.data", top.wait_for(r"Saved \d+ .*\.data"))[0]
    top.press("c")
    top.wait_for("samples of cycles")
    top.press("C-c")
    top.wait_until_restored(0)
    saved = ROOT / "build/demo" / name
    assert "random_site" in pmuscope("top", "-b", "-i", saved).stdout
    saved.unlink()


def test_the_demo_without_a_terminal():
    result = subprocess.run(["make", "demo"], cwd=ROOT, env=without_make(), text=True,
                            stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 0 and "emulated" in result.stderr, result.stderr
    assert result.stdout.count("BOTTLENECK") == 3 and "\033" not in result.stdout
    assert re.search(r"^ +2 .* waiting for memory$", result.stdout, re.MULTILINE)
    assert re.search(r"random_site.*indirect call.* missed (4|5)\d%", result.stdout)
