# SPDX-License-Identifier: GPL-2.0-only
"""Our branch recordings, unchanged, through each converter to a program that is built better."""
import re

import pytest

from cli.recording import output_of
from consumers import consumer
from tree import ROOT
from vm.machine import on

SOURCE = ROOT / "tests/pgo/dispatch.c"
ITERATIONS = "1500000"
USUAL_SHARE = 243 / 256


def calls_usual_directly(program):
    listing = output_of("objdump", "-d", "--disassemble=dispatch", program)
    assert re.search(r"call +\*", listing), "the rare target still needs the indirect call"
    return bool(re.search(r"call .*<usual>", listing))


@pytest.fixture
def record(vm, monkeypatch):
    """Builds `before` and records it. Gives a check that `after` has the call promoted."""
    def run(*compiler):
        monkeypatch.chdir(vm.scratch)
        monkeypatch.setenv("PERF_BUILDID_DIR", str(vm.scratch / "build-ids"))
        output_of(*compiler, "-O2", "-o", "before", SOURCE)
        answer = vm.run(f"pmuscope record --for branches -- ./before {ITERATIONS}").stdout
        assert not calls_usual_directly("before")

        def assert_promoted():
            assert calls_usual_directly("after")
            assert output_of("./after", ITERATIONS) == answer

        return assert_promoted

    return run


def assert_targets(profile):
    usual, rare = map(int, re.search(r"usual:(\d+) +rare:(\d+)", profile).groups())
    assert usual / (usual + rare) == pytest.approx(USUAL_SHARE, abs=0.03)


@on("skylake", "zen4")
def test_bolt(vm, record):
    assert_promoted = record("gcc", "-Wl,--emit-relocs")
    said = output_of(consumer("perf2bolt"), "-p", "perf.data", "-o", "bolt.fdata", "before")
    assert "matched build-id" in said and "mismatching disassembled function contents: 0 " in said
    output_of(consumer("llvm-bolt"), "before", "-o", "after", "--data=bolt.fdata", "--icp=calls")
    assert_promoted()


@on("skylake", "zen4")
def test_llvm_profgen(vm, record):
    assert_promoted = record("clang", "-g", "-fdebug-info-for-profiling")
    output_of("llvm-profgen-14", "--binary=before", "--perfdata=perf.data", "--output=llvm.prof",
              "--format=text")
    assert_targets((vm.scratch / "llvm.prof").read_text())
    output_of("clang", "-O2", "-g", "-fprofile-sample-use=llvm.prof", "-o", "after", SOURCE)
    assert_promoted()


@on("skylake", "zen4")
def test_autofdo(vm, record):
    """Debian 12's GCC cannot read what its create_gcov writes, so clang does the rebuilding.
    Its create_llvm_prof garbles the names of inlined functions, so there are none."""
    assert_promoted = record("gcc", "-gdwarf-4", "-fno-inline")
    output_of("create_gcov", "--binary=before", "--profile=perf.data", "--gcov=gcc.afdo")
    assert_targets(output_of("dump_gcov", "gcc.afdo"))
    output_of("create_llvm_prof", "--binary=before", "--profile=perf.data", "--out=llvm.prof",
              "--format=text")
    output_of("clang", "-O2", "-g", "-fprofile-sample-use=llvm.prof", "-o", "after", SOURCE)
    assert_promoted()
