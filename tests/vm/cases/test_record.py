# SPDX-License-Identifier: GPL-2.0-only
"""`record`: the right samples of the right tasks, in a file that nothing else is lost for."""

import json
import re
import stat

import pytest

from vm.capturing import capturing
from vm.machine import on, stock_figures
from vm.recording import Recording, is_kernel

EVERYWHERE = on("skylake", "zen4", "skylake-6.1", "zen4-6.1")
BOTH_VENDORS = on("skylake", "zen4")


def record(vm, arguments):
    vm.run(f"pmuscope record {arguments}")
    return Recording(vm.scratch / "perf.data")


@EVERYWHERE
@pytest.mark.parametrize("method", ["", "--no-precise"])
def test_samples_times_period_is_the_count(vm, method):
    counted = vm.json("pmuscope stat --json -e instructions:u -- loop 10000000")["events"][0]
    samples = record(vm, f"{method} -e instructions:u -c 100003 -- loop 10000000").samples
    assert len(samples) * 100003 == pytest.approx(counted["count"], rel=0.01)
    assert sum(sample.period for sample in samples) == pytest.approx(counted["count"], rel=0.01)
    top = vm.json("pmuscope report --json")["rows"][0]
    assert top["symbol"] == "known_loop" and top["samples"] >= 0.99 * len(samples)


@BOTH_VENDORS
@pytest.mark.parametrize("event", ["cycles", "branch-misses"])
def test_a_frequency_is_held(vm, event):
    samples = record(vm, f"-e {event} -F 1000 -- mispredict 4000000").samples
    late = samples[len(samples) // 2:]
    assert len(late) > 50
    assert (len(late) - 1) * 1e9 / (late[-1].time - late[0].time) == pytest.approx(1000, rel=0.1)


@BOTH_VENDORS
def test_the_default_capture_keeps_to_its_budget_and_says_what_it_used(vm):
    # Guest time, on a CPU so slow that 4,000 samples a second may not fit.
    said = vm.run("pmuscope record -- chase 4000000").stderr
    rate, cost = re.search(r"took ([\d,]+) .*\(4,000 asked for\).* ([\d.]+)%", said).groups()
    samples = Recording(vm.scratch / "perf.data").samples
    seconds = (samples[-1].time - samples[0].time) / 1e9
    assert int(rate.replace(",", "")) == pytest.approx(len(samples) / seconds, rel=0.05)
    assert 0 < float(cost) < 1 + 100 * 0.016 / seconds, "1%, after a head start"


@BOTH_VENDORS
def test_samplers_that_do_not_fit_together_take_turns(vm):
    events = ",".join(f"cpu/event=0xc4,cmask={n % 2},name=e{n}/u" for n in range(8))
    samples = record(vm, f"--no-precise -e {events} -c 20011 -- loop 10000000").samples
    for event in range(8):
        assert sum(sample.event == event for sample in samples) > 50


@EVERYWHERE
def test_a_user_only_capture_holds_no_kernel_address(vm):
    busy = "sh -c 'for i in 1 2 3; do dd if=/dev/zero of=/dev/null bs=1 count=3000; done'"
    for method in ("--no-precise -b -e instructions:u", "-d -e cycles:u"):
        recording = record(vm, f"-a -g {method} -c 5003 -- {busy}")
        assert len(recording.named("dd")) > 30
        assert not recording.kernel_addresses()


@stock_figures
@EVERYWHERE
def test_kernel_samples_have_names_and_callers(vm):
    samples = record(vm, "-g -e cycles:k -c 50021 -- dd if=/dev/zero of=/dev/null bs=64k "
                         "count=400").samples
    assert len(samples) > 50 and all(is_kernel(sample.ip) for sample in samples)
    assert sum(len(sample.callchain) > 3 for sample in samples) > 0.8 * len(samples)
    rows = vm.json("pmuscope report -g none --json")["rows"]
    assert rows[0]["object"] == "[kernel.kallsyms]"
    assert any(re.search("zero|clear_user|stos", row["symbol"]) for row in rows[:3])


@BOTH_VENDORS
def test_user_call_chains_reach_main(vm):
    vm.run("pmuscope record -g -e cycles:u -c 50021 -- nested 25000")
    stacks = vm.run("perf script -i perf.data -F ip,sym").stdout.strip().split("\n\n")
    whole = [s for s in stacks if re.search(r"inner\s+(\w+ middle\s+)?\w+ outer\s+\w+ main", s)]
    assert len(stacks) > 50 and len(whole) > 0.9 * len(stacks)


@EVERYWHERE
def test_a_process_s_capture_holds_nothing_of_its_neighbour(vm):
    # They share a CPU, and the static one's code lies where the other has none.
    vm.run("taskset -c 1 mispredict >/dev/null 2>&1 &")
    recording = record(vm, "-j ind_call,u -e cycles:u --no-precise -c 30011 -- taskset -c 1 "
                           "sh -c 'for i in 1 2 3; do virtual 60000; sleep 0.001; done'")
    assert len(recording.named("virtual")) > 100
    assert "mispredict" not in recording.names.values()
    assert all(sample.tid in recording.names for sample in recording.samples)
    everything = record(vm, "-b -e cycles:u --no-precise -c 3001 --budget 50 -- taskset -c 1 "
                            "sh -c 'for i in $(seq 12); do sleep 0.001; done'")
    assert sum(len(sample.branches) for sample in everything.samples) > 1000
    for each in (recording, everything):
        assert not [a for s in each.samples for a in s.addresses() if 0 < a < 2**32]


@BOTH_VENDORS
def test_the_branch_filter_keeps_only_its_kinds(vm):
    vm.run("pmuscope record -j ind_call -e taken-branches:u -c 20011 -- virtual 200000")
    sites = vm.json("pmuscope branches --json")["sites"]
    assert len(sites) >= 3 and {site["kind"] for site in sites} == {"indirect_call"}


@BOTH_VENDORS
def test_a_running_process_is_followed_with_its_children(vm):
    vm.run("""
        mkfifo go
        cp $(command -v loop) early && cp early late && cp early stranger
        bash -c '(read x <go; exec ./early 2000000) & wait; ./late 1000000; true' &
        parent=$!
        sleep 0.1
    """ + capturing("record -e instructions:u -c 20011 -p $parent", """
        ./stranger 1000000
        echo >go
        wait $parent"""))
    recording = Recording(vm.scratch / "perf.data")
    assert len(recording.named("early")) == pytest.approx(400, abs=8)
    assert len(recording.named("late")) == pytest.approx(200, abs=8)
    assert "stranger" not in recording.names.values()
    assert all(sample.tid in recording.names for sample in recording.samples)


@BOTH_VENDORS
def test_a_cpu_list_is_kept_to(vm):
    samples = record(vm, "-C 1 -c 50021 -- sh -c 'taskset -c 0 loop 2000000; "
                         "taskset -c 1 loop 2000000'").samples
    assert len(samples) > 30 and {sample.cpu for sample in samples} == {1}


@BOTH_VENDORS
def test_pids_are_those_of_the_caller_s_namespace(vm):
    vm.run("unshare --pid --fork --mount-proc pmuscope record -e instructions:u -c 100003 -- "
           "loop 2000000")
    samples = Recording(vm.scratch / "perf.data").named("loop")
    assert len(samples) > 75 and {(s.pid, s.tid) for s in samples} == {(2, 2)}


@BOTH_VENDORS
def test_a_storm_of_short_processes_is_named(vm):
    recording = record(vm, "-b -e cycles -c 100003 -- sh -c 'for i in $(seq 40); do "
                           "loop 20000 & [ $((i % 10)) != 0 ] || wait; done'")
    assert list(recording.names.values()).count("loop") == 40
    rows = vm.json("pmuscope report --json --limit 10000")["rows"]
    unnamed = sum(row["samples"] for row in rows if row["object"] == "[unknown]")
    assert unnamed < 0.01 * len(recording.samples)


@on("skylake")
def test_earlier_recordings_are_kept(vm):
    for name in ("first", "second", "third"):
        vm.run(f"cp $(command -v loop) {name}; pmuscope record -- ./{name} 100000")
    failed = vm.run("pmuscope record -- ./missing", check=False)
    assert failed.returncode and "cannot run ./missing" in failed.stderr
    for file, name in (("perf.data", "third"), ("perf.data.old", "second"),
                       ("perf.data.old.1", "first")):
        assert name in Recording(vm.scratch / file).names.values()
    assert stat.S_IMODE((vm.scratch / "perf.data").stat().st_mode) == 0o600


@on("skylake")
def test_the_output_is_never_a_link_or_a_pipe(vm):
    vm.run("echo precious >target; ln -s target link; mkfifo pipe")
    for path in ("link", "pipe", "/dev/zero"):
        assert "plain file" in vm.run(f"pmuscope record -o {path} -- true", check=False).stderr
    assert (vm.scratch / "target").read_text() == "precious\n"


@on("skylake")
def test_the_command_s_exit_status_is_passed_on(vm):
    assert vm.run("pmuscope record -- sh -c 'exit 7'", check=False).returncode == 7
    assert vm.run("pmuscope record -- sh -c 'kill -SEGV $$'", check=False).returncode == 139
    assert vm.run("pmuscope record --duration 50ms -- sleep 1000").returncode == 0


@on("skylake")
def test_under_sudo_the_user_runs_the_command_and_owns_the_file(vm):
    said = vm.run("""
        cd /tmp
        SUDO_UID=65534 pmuscope record -o sudo.data -- id -u
        SUDO_UID=65534 pmuscope record -o sudo.data --keep-root -- id -u
        stat -c %u sudo.data; rm sudo.data*""").stdout
    assert said.split() == ["65534", "0", "65534"]


@on("skylake")
def test_a_killed_recording_opens(vm):
    vm.run(capturing("record -a -e instructions:u -c 20011", """
        loop 2000000
        sleep 1.1
        kill -KILL $tool""", expect_status=137))
    result = vm.run("pmuscope report --json")
    report = json.loads(result.stdout)
    assert report["cut"] and "cut" in result.stderr
    assert report["rows"][0]["symbol"] == "known_loop" and report["rows"][0]["samples"] > 390


@on("skylake")
def test_a_full_disk_is_an_error_that_spares_what_there_is(vm):
    vm.run("mkdir -p /tmp/small && mount -t tmpfs -o size=256k small /tmp/small && cd /tmp/small "
           "&& pmuscope record -- loop 1000000")
    try:
        full = vm.run("cd /tmp/small; pmuscope record --ring 64k -b -c 50021 -- mispredict",
                      check=False)
        assert full.returncode == 1 and "No space left" in full.stderr
        cut, earlier = (vm.json(f"pmuscope report --json -i /tmp/small/{name}")
                        for name in ("perf.data", "perf.data.old"))
        assert cut["cut"] and cut["samples"] > 100
        assert not earlier["cut"] and earlier["rows"][0]["symbol"] == "known_loop"
    finally:
        vm.run("umount /tmp/small")


@EVERYWHERE
def test_a_program_that_we_did_not_write_has_sensible_symbols(vm):
    report = vm.json("pmuscope report --json -- /usr/bin/python3 -SIc "
                     "'sum(i * i for i in range(150000))'")
    rows = report["rows"]
    assert "_PyEval_EvalFrameDefault" in [row["symbol"] for row in rows[:3]]
    assert sum(r["samples"] for r in rows if r["object"] == "[unknown]") < report["samples"] / 100
    assert any(r["object"] == "[kernel.kallsyms]" and r["symbol"].isidentifier() for r in rows)
