# SPDX-License-Identifier: GPL-2.0-only
"""When a loop is not timed, annotate says so and why."""
import os

import pytest

from cli.recording import Event, Recording, compile_program, this_cpu

# Nothing calls these. If the first were run, its system call would end the sandbox.
SOURCE = r"""
#define LOOP(name, body) __asm__(".intel_syntax noprefix\n.type " #name ", @function\n" \
    #name ": 2: imul rbx, rbx;" body "; dec rbp; jnz 2b; ret\n" \
    ".size " #name ", .-" #name "\n.att_syntax");
LOOP(calls_the_kernel, "mov eax, 39; syscall")
LOOP(sets_a_segment, "wrfsbase rbx")
LOOP(fills_memory, "rep stosb")
LOOP(too_long, ".rept 2000; nop; .endr")
LOOP(multiplies_lanes, "pmulld xmm0, xmm1")
int main(void) { return 0; }
"""
TIMING = {name: value for name, value in os.environ.items() if name != "PMUSCOPE_LOOP_MODEL"}


@pytest.fixture(scope="module")
def infer(tmp_path_factory):
    program = compile_program(tmp_path_factory.mktemp("model") / "loops", SOURCE)

    def run(analyse, function, cpuid, **options):
        recording = Recording(Event("cpu-clock", 1, 0))
        recording.cpuid = cpuid
        recording.load(program)
        recording.sample(program.at(function), count=50)
        return analyse("annotate", recording, **options)["functions"][0]["loops"][0]["inferred"]

    return run


@pytest.mark.parametrize("function, reason", [
    ("calls_the_kernel", "may not be timed"), ("sets_a_segment", "may not be timed"),
    ("fills_memory", "may not be timed"), ("too_long", "too long to time")])
def test_a_loop_that_may_not_run_gets_the_table(analyse, infer, function, reason):
    inferred = infer(analyse, function, this_cpu(), env=TIMING)
    assert inferred["basis"].startswith("from the table") and reason in inferred["basis"]
    assert inferred["cycles"] >= 3


@pytest.mark.parametrize("cpuid, table, cycles", [
    ("GenuineIntel,6,60,3", "Haswell", 10), ("AuthenticAMD,25,1,1", "Zen 3", 3),
    ("GenuineIntel,6,190,0", "Gracemont", 4)])
def test_each_design_has_a_table_of_its_own(analyse, infer, cpuid, table, cycles):
    inferred = infer(analyse, "multiplies_lanes", cpuid)
    assert inferred["cycles"] == cycles and f"the table for {table}," in inferred["basis"]


@pytest.mark.parametrize("cpuid, reason", [
    ("GenuineIntel,5,2,0", "another kind of CPU"), ("", "does not name its CPU")])
def test_another_machines_loops_are_not_timed_here(analyse, infer, cpuid, reason):
    assert reason in infer(analyse, "multiplies_lanes", cpuid, env=TIMING)["basis"]
