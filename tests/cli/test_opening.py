# SPDX-License-Identifier: GPL-2.0-only
"""Each sentence that `report` opens with needs its evidence."""
import random
import re

import pytest

from cli.recording import (BRANCH_CALL_STACK, BRANCH_IND_CALL, BRANCH_STACK, CALLCHAIN,
                           CONTEXT_KERNEL, CONTEXT_USER, PID, Branch, Event, Recording,
                           compile_program)

USER = ["work", "pthread_mutex_lock", "__lll_lock_wait", "pthread_cond_wait", "malloc", "grow",
        "bench_malloc", "memset_benchmark", "usleep"]
KERNEL = ["_text", "asm_exc_page_fault", "do_anonymous_page", "clear_page_erms", "mas_walk",
          "do_futex", "futex_wake", "__schedule", "select_idle_sibling", "intel_idle",
          "srso_safe_ret", "_etext"]
TEXT = 0xffffffff81000000
CLOCK = Event("cpu-clock", 1, 0, period=250_000)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    source = "".join(f"int {name}(int (*g)(void)) {{ return g() + {n + 1}; }}\n"
                     for n, name in enumerate(USER) if name != "malloc")
    source += ('__asm__(".type malloc, @function; malloc: nop; nop; ret; .size malloc, 3;"\n'
               '".type pthread_spin_lock, @function; pthread_spin_lock: .fill 16, 1, 0x90;"\n'
               '"lock decl (%rdi); ret; pause; cmpl $0, (%rdi); ret; .size pthread_spin_lock, 26");'
               "\nint main(void) { return 0; }\n")
    return compile_program(tmp_path_factory.mktemp("opening") / "app", source, ["-fno-builtin"])


@pytest.fixture
def opening(analyse, app, tmp_path):
    """Each part is a count, a stack of names from the innermost on, and perhaps a thread."""
    (tmp_path / "kallsyms").write_text("".join(f"{TEXT + 64 * n:x} T {name}\n"
                                               for n, name in enumerate(KERNEL)))

    def address(name):
        return TEXT + 64 * KERNEL.index(name) if name in KERNEL else app.at(*name.split(":"))

    def run(*parts, stacks=False):
        recording = Recording(Event(fields=CALLCHAIN * stacks))
        recording.load(app)
        recording.mmap("[kernel.kallsyms]_text", TEXT, 4096, TEXT, pid=-1)
        for count, names, *thread in parts:
            stack = [address(name) + bool(n) for n, name in enumerate(names.split())]
            inner = [at for at in stack if at >= TEXT]
            chain = [CONTEXT_KERNEL, *inner] * bool(inner) + [CONTEXT_USER, *stack[len(inner):]]
            recording.sample(stack[0], tid=PID + sum(thread), chain=chain, count=count)
        return analyse("report", recording, "--kallsyms", tmp_path / "kallsyms")["summary"]

    return run


def test_page_faults_take_all_that_runs_beneath_them(opening):
    parts = [(20, "do_anonymous_page asm_exc_page_fault malloc work"),
             (20, "clear_page_erms asm_exc_page_fault work"),
             (30, "mas_walk asm_exc_page_fault work"), (5, "mas_walk work"), (25, "work")]
    assert " 70% goes to taking page faults" in opening(*parts, stacks=True)
    assert " At least 40% goes to taking page faults" in opening(*parts)
    assert " At least 60% goes to taking page faults" in opening(
        (30, "do_anonymous_page"), (10, "mas_walk"), (40, "srso_safe_ret"), (20, "work"))
    assert "page faults" not in opening((60, "clear_page_erms"), (40, "work"))


@pytest.mark.parametrize("parts, words", [
    ([(75, "pthread_mutex_lock")], "75% goes to taking and releasing locks, all in one thread:"),
    ([(40, "pthread_mutex_lock"), (35, "pthread_mutex_lock", 1)],
     "75% goes to taking and releasing locks:"),
    ([(40, "pthread_mutex_lock"), (35, "__lll_lock_wait", 1)], "75% goes to contending"),
    ([(20, "pthread_mutex_lock"), (20, "pthread_mutex_lock", 1), (35, "futex_wake")],
     "75% goes to contending"),
    ([(5, "pthread_mutex_lock"), (5, "pthread_mutex_lock", 1), (10, "pthread_cond_wait"),
      (55, "futex_wake")], "65% goes to putting threads to sleep"),
    ([(40, "pthread_spin_lock:lock"), (35, "pthread_spin_lock:lock", 1)], "75% goes to taking and"),
    ([(40, "pthread_spin_lock:lock"), (35, "pthread_spin_lock:cmp", 1)], "75% goes to contending"),
])
def test_locks_are_contended_only_where_a_thread_found_one_taken(opening, parts, words):
    summary = opening(*parts, (25, "work"))
    assert words in summary
    assert ("contend" in summary) == ("contend" in words)


def test_a_futex_belongs_to_its_caller(opening):
    summary = opening((45, "__schedule do_futex __lll_lock_wait work"),
                      (30, "__schedule do_futex pthread_cond_wait work", 1), (25, "work"),
                      stacks=True)
    assert "45% goes to contending" in summary and "30% goes to putting threads" in summary


def test_a_name_that_only_resembles_one_claims_nothing(opening):
    assert "goes to" not in opening((40, "work bench_malloc"), (30, "memset_benchmark"),
                                    (30, "select_idle_sibling"), stacks=True)
    assert "60% goes to allocating" in opening((60, "grow malloc"), (40, "work"), stacks=True)


def test_idling_is_not_the_kernels_work(opening):
    summary = opening((70, "intel_idle"), (30, "work"))
    assert "70% goes to waiting idle" in summary and "in the kernel" not in summary


@pytest.mark.parametrize("kinds, words", [
    ({}, "only taken branches, and 50% of those"),
    ({"branch_filter": BRANCH_IND_CALL}, "only taken branches of some kinds, and 50% of those"),
    ({"branch_filter": BRANCH_CALL_STACK}, None),
])
def test_a_rate_of_mispredictions_says_what_it_is_of(analyse, app, kinds, words):
    recording = Recording(Event(fields=BRANCH_STACK, **kinds))
    recording.load(app)
    call = app.at("work", "call")
    recording.sample(call, count=200, branches=[Branch(0, 0), Branch(call, app.start, True),
                                                Branch(call, app.start)])
    report = analyse("report", recording)
    assert (report["branch_records"], report["mispredicted"]) == (600, 200 if words else 0)
    assert words in report["summary"] if words else "mispredicted" not in report["summary"]


@pytest.mark.parametrize("events, ipc", [
    ([Event(), Event("instructions", config=1)], True),
    ([Event("ref-cycles", config=9), Event("instructions", config=1)], False),
    ([Event("cpu_core/cycles/"), Event("cpu_atom/instructions/", config=1),
      Event("cpu_atom/cycles/")], False),
])
def test_an_ipc_needs_instructions_and_the_cycles_that_ran_them(analyse, app, events, ipc):
    recording = Recording(*events)
    recording.load(app)
    for event, count in zip(range(len(events)), (200, 500, 100)):
        recording.sample(app.at("work"), event=event, count=count)
    summary = analyse("report", recording)["summary"]
    assert ("It runs 2.50 instructions a cycle." in summary) == ("a cycle" in summary) == ipc
    assert ("of the CPU time" in summary) == (len(events) < 3)


def bursts(app, event, spells):
    """Each spell is a number of samples, the time between them, and the gap that follows."""
    recording, now = Recording(event), 2 * 10**9
    recording.load(app)
    for count, step, gap in spells:
        for n in range(count):
            now += step
            recording.sample(app.at("work" if n else "usleep"), time=now)
        now += gap
    return recording


@pytest.mark.parametrize("event", [CLOCK, Event(period=750_000)])
def test_gaps_between_samples_show_that_a_run_sleeps(analyse, app, event):
    chance = random.Random(4)
    for _ in range(10):
        count, share = chance.randint(3, 20), chance.uniform(0.03, 0.4)
        gap = int(count * 250_000 * (1 / share - 1)) + 5 * 10**6
        report = analyse("report", bursts(app, event, [(count, 250_000, gap)] * 60))
        said = re.match(r"Mostly asleep.* about ([\d.]+)% .* waits for the end of a timed sleep\. ",
                        report["summary"])
        assert float(said[1]) == pytest.approx(100 * count / (count + gap / 250_000), abs=1.5)
        assert report["bottleneck"] == "idle"


def test_a_slow_clock_is_no_sleep(analyse, app):
    recording = bursts(app, Event(period=10**6), [(100, 250_000, 0), (400, 1_250_000, 0)])
    assert analyse("report", recording)["summary"].startswith("work in app takes")
