# SPDX-License-Identifier: GPL-2.0-only
"""`stat` against workloads with known answers, and against stock perf."""
import pytest
from pytest import approx

from vm.machine import on, stock_figures
from vm.rig.spec import CPUS

BOTH_KERNELS = ["skylake", "skylake-6.1", "zen4", "zen4-6.1"]
EVERY_CPU = [*CPUS, "skylake-6.1", "zen4-6.1"]
# `loop` runs four instructions, one of them a branch, for each.
ITERATIONS = 10_000_000
LOOP = f"loop {ITERATIONS}"


def counts(result):
    return {event["name"]: event["count"] for event in result["events"]}


def stat(vm, arguments):
    return vm.json(f"pmuscope stat --json {arguments}")


def one_of_each_kind(vm):
    return (0, 1) if vm.spec.cpu == "alderlake" else (1,)


def perf_stat(vm, events, command):
    lines = vm.run(f"perf stat -x';' -e {','.join(events)} -- {command}").stderr.splitlines()
    return {fields[2]: int(fields[0]) for fields in (line.split(";") for line in lines)
            if fields[0]}


@on(*EVERY_CPU)
def test_a_loop_of_known_length(vm):
    for cpu in one_of_each_kind(vm):
        result = vm.json(f"taskset -c {cpu} pmuscope stat --json"
                         f" -e instructions:u,BRANCHES:u,taken-branches:u,cycles:u -- {LOOP}")
        found = counts(result)
        assert found["instructions:u"] == approx(4 * ITERATIONS, rel=0.001)
        assert found["BRANCHES:u"] == approx(ITERATIONS, rel=0.001)
        assert found["taken-branches:u"] == approx(ITERATIONS, rel=0.001)
        assert all(event["coverage"] == 1 for event in result["events"])
        assert result["ipc"] == approx(found["instructions:u"] / found["cycles:u"])


@on(*BOTH_KERNELS)
def test_counts_agree_with_perf(vm):
    events, command = ["instructions:u", "branches:u", "branch-misses:u"], "mispredict 500000"
    ours = counts(stat(vm, f"-e {','.join(events)} -- {command}"))
    theirs = perf_stat(vm, events, command)
    assert ours["instructions:u"] == approx(theirs["instructions:u"], rel=0.001)
    assert ours["branches:u"] == approx(theirs["branches:u"], rel=0.001)
    # The predictor starts from whatever ran before.
    assert ours["branch-misses:u"] == approx(theirs["branch-misses:u"], rel=0.01)
    assert ours["branch-misses:u"] == approx(250_000, rel=0.02)


@stock_figures
@on(*BOTH_KERNELS)
def test_user_and_kernel_add_up(vm):
    # We count some 400,000 kernel instructions more than perf, however long the command runs.
    command = "dd if=/dev/zero of=/dev/null bs=1 count=20000 status=none"
    vm.run(command)  # or only the first of the two runs would read it from the host
    found = counts(stat(vm, f"-e instructions:u,instructions:k,instructions -- {command}"))
    assert found["instructions:u"] + found["instructions:k"] == approx(found["instructions"],
                                                                       rel=0.001)
    assert found["instructions:k"] > 3 * found["instructions:u"]
    assert found["instructions:k"] == approx(
        perf_stat(vm, ["instructions:k"], command)["instructions:k"], rel=0.05)


@on(*BOTH_KERNELS)
def test_children_count_and_strangers_do_not(vm):
    vm.run("mispredict &>/dev/null &")
    found = counts(stat(vm, f"-e branches:u -- sh -c '{LOOP} & sh -c \"{LOOP}\"; wait'"))
    assert found["branches:u"] == approx(2 * ITERATIONS, rel=0.01)


@on(*BOTH_KERNELS)
def test_threads_count_on_their_cpus(vm):
    result = stat(vm, "-A -e branches:u -- contend 300000")
    assert [counts(cpu)["branches:u"] for cpu in result["cpus"]] == [approx(300_000, rel=0.02)] * 2


@on(*BOTH_KERNELS)
def test_a_running_process_is_followed_to_its_end(vm):
    # The shell starts the loop once it sees the first interval.
    lines = vm.json_lines(f"""
        sh -c 'until [ -s /tmp/lines ]; do sleep 0.05; done; exec {LOOP}' &
        pmuscope stat --json -I 50 -e branches:u -p $! >/tmp/lines
        cat /tmp/lines; rm /tmp/lines""")
    assert sum(counts(line)["branches:u"] for line in lines) == approx(ITERATIONS, rel=0.02)


@on(*BOTH_KERNELS)
def test_a_cpu_list_covers_only_its_cpus(vm):
    command = f"taskset -c 0 sh -c 'loop {ITERATIONS // 4}; taskset -c 1 {LOOP}'"
    assert counts(stat(vm, f"-C 1 -e branches:u -- {command}")) == {
        "branches:u": approx(ITERATIONS, rel=0.01)}


@stock_figures
@on(*BOTH_KERNELS)
def test_intervals_are_even_and_lose_nothing(vm):
    lines = vm.json_lines(f"pmuscope stat --json -I 10 -e instructions:u -- {LOOP}")
    found = [counts(line)["instructions:u"] for line in lines]
    assert sum(found) == approx(4 * ITERATIONS, rel=0.001)
    assert len(lines) >= 4
    assert [line["interval"] for line in lines[:-1]] == [approx(0.01)] * (len(lines) - 1)
    assert max(found[1:-1]) < 1.3 * min(found[1:-1])


@on(*BOTH_KERNELS)
def test_events_that_take_turns_say_so(vm):
    names = [f"cpu/branches,name=b{n}/u" for n in range(2)]
    fillers = [f"cpu/instructions,cmask={n}/u" for n in range(1, 9)]
    result = stat(vm, f"-e {','.join(names + fillers)},taken-branches:u -- loop {2 * ITERATIONS}")
    for event in result["events"]:
        if event["name"] in ("b0", "b1", "taken-branches:u"):
            assert event["count"] == approx(2 * ITERATIONS, rel=0.05)
    assert 0.25 < min(event["coverage"] for event in result["events"]) < 0.6


WORKLOADS = [
    ("retire 700000", "retiring", "light_operations"),
    ("mispredict 400000", "bad_speculation", "mispredicts"),
    ("frontend 400", "frontend", "fetch_latency"),
    ("chase 100000", "backend", "memory_bound"),
    ("serial 400000", "backend", "core_bound"),
]


@on("skylake", "zen4", "alderlake", "zen2")
def test_the_bottleneck_of_each_workload(vm):
    for cpu in one_of_each_kind(vm):
        for command, bottleneck, half in WORKLOADS:
            result = vm.json(f"taskset -c {cpu} pmuscope stat --json -- {command}")
            assert result["bottleneck"] == bottleneck, command
            assert result["estimated"] == (vm.spec.cpu in ("zen2", "zen3"))
            if result["estimated"]:
                assert result[bottleneck] is None
            elif not (result.get("core_type") == "E" and bottleneck == "retiring"):
                assert result[half] > result[bottleneck] / 2, command


@on(*EVERY_CPU)
def test_each_cpu_gets_its_verdict_and_the_uncore_sees_the_misses(vm):
    vm.run("taskset -c 0 mispredict &>/dev/null & taskset -c 1 chase &>/dev/null & sleep 0.1")
    result = stat(vm, "-a -A --duration 0.1")
    guessing, chasing = result["cpus"]
    assert (guessing["bottleneck"], chasing["bottleneck"]) == ("bad_speculation", "backend")
    assert guessing["branch_miss_rate"] == approx(0.25, abs=0.02)
    assert chasing["load"] == approx(1, abs=0.02)
    assert chasing["frequency"] == approx(vm.spec.mhz * 1e6, rel=0.01)

    # Every miss of the cores reads one line, and neither loop writes any.
    socket, = result["uncore"]
    misses = counts(result)["cache-misses"] / result["interval"]
    direct = socket["memory_bandwidth"]
    assert (direct is not None) == vm.spec.amd
    assert (direct or socket["memory_bandwidth_derived"]) == approx(64 * misses, rel=0.2)
    if vm.spec.cpu not in ("icelake", "alderlake"):
        assert socket["llc_misses"] == approx(misses, rel=0.2)
    # The emulator's package draws 5 W, and 10 W for each CPU that is awake.
    assert socket["package_power"] == approx(25, rel=0.05)


@stock_figures
@on("skylake")
def test_reading_counts_interrupts_no_other_cpu(vm):
    def interrupts(tool):
        lines = vm.run(f"""
            taskset -c 0 {tool} stat -a -A -I 50 -e cycles,instructions -- sh -c '
                sleep 0.1; grep -E "CAL|RES" /proc/interrupts >before
                sleep 0.5; grep -E "CAL|RES" /proc/interrupts >after' >/dev/null 2>&1
            cat before after""").stdout.splitlines()
        on_cpu_1 = [int(line.split()[2]) for line in lines]
        return sum(on_cpu_1[2:]) - sum(on_cpu_1[:2])

    vm.run("taskset -c 1 chase &")
    assert interrupts("perf") > 5
    assert interrupts("pmuscope") == 0


@on("skylake", "zen4")
def test_an_idle_machine(vm):
    result = stat(vm, "-a -m -e power/energy-pkg/ --duration 1")
    assert result["bottleneck"] == "idle"
    assert counts(result)["power/energy-pkg/"] == approx(5, rel=0.05)


@on("skylake")
def test_text_names_the_bottleneck(vm):
    text = vm.run("pmuscope stat -- chase 100000").stdout
    assert "'chase' on Skylake" in text
    assert "Bottleneck: waiting for memory (back end)" in text
    assert "scaled up from" in text


@on("skylake")
@pytest.mark.parametrize("command, status", [
    ("sh -c 'echo noise; exit 7'", 7), ("sh -c 'kill -KILL $$'", 137)])
def test_the_exit_status_is_the_commands(vm, command, status):
    result = vm.run(f"pmuscope stat --json -e cycles -- {command}", check=False)
    assert result.returncode == status
    assert result.stdout.startswith("{") and result.stdout.count("\n") == 1


@on("skylake")
def test_a_misspelt_event_runs_nothing(vm):
    result = vm.run("pmuscope stat -e branch-mises -- touch ran", check=False)
    assert result.returncode == 1 and "did you mean branch-misses" in result.stderr
    assert not (vm.scratch / "ran").exists()
