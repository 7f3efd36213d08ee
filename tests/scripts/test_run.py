# SPDX-License-Identifier: GPL-2.0-only
"""The choices of `make run`, in a copy of the tree where whatever it would start stands in."""
import os
import shutil

import pytest

from tree import ROOT

pytestmark = pytest.mark.skipif(os.path.isdir("/sys/module/pmuscope"),
                                reason="the module is loaded here, which changes the choices")
TOUR = ["pmuscope top --iterations 3 --interval 1s",
        "pmuscope branches --all-cpus --branch-filter any,u --duration 1s --limit 5"]


@pytest.fixture
def tree(system, tmp_path):
    for name in "install-packages", "install-headers", "build-module", "host-blocker":
        system.add(name, folder=tmp_path / "scripts")
    system.add("run", folder=tmp_path / "tests/vm")
    system.add("pmuscope", folder=tmp_path / "build")
    system.add("make")
    for name in "run", "tour":
        shutil.copy(ROOT / "scripts" / name, tmp_path / "scripts")
    return tmp_path


def run(system, tree, *arguments):
    result = system.run(tree / "scripts/run", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_a_fit_machine_has_the_module_for_the_run_only(system, tree):
    system.add("id", "echo 1000")
    assert "running on this machine" in run(system, tree)
    assert system.calls("insmod", "pmuscope", "rmmod", "run") == [
        "insmod build/module/kmod/pmuscope.ko", *TOUR, "rmmod pmuscope"]
    assert len(system.calls("sudo")) == 3


def test_the_module_is_unloaded_after_a_failure_too(system, tree):
    system.add("pmuscope", "exit 1", tree / "build")
    assert system.run(tree / "scripts/run").returncode == 1
    assert system.calls("rmmod") == ["rmmod pmuscope"]


def test_an_installed_module_is_used(system, tree):
    system.add("modinfo")
    run(system, tree)
    assert system.calls("build-module", "insmod", "pmuscope", "rmmod") == TOUR


def test_a_blocker_is_named_and_nothing_is_loaded(system, tree):
    system.add("host-blocker", "echo it has no PMU", tree / "scripts")
    assert "emulated Skylake, not on this machine: it has no PMU" in run(system, tree)
    assert len(system.calls("run")) == 1
    assert system.calls("install-headers", "insmod", "modprobe", "rmmod", "sudo") == []


def test_a_module_that_does_not_load_leads_to_the_emulator(system, tree):
    system.add("insmod", "exit 1")
    assert "did not build or load" in run(system, tree)
    assert len(system.calls("run")) == 1 and system.calls("rmmod") == []


def test_the_demo_always_emulates(system, tree):
    run(system, tree, "--emulate")
    assert len(system.calls("run")) == 1 and system.calls("host-blocker", "insmod") == []
