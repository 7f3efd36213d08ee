# SPDX-License-Identifier: GPL-2.0-only
"""`selftest` passes on a sound PMU, and only there."""
from vm.machine import on
from vm.rig.spec import CPUS

FEATURES = 12


@on(*CPUS)
def test_every_feature_passes(vm):
    result = vm.run("pmuscope selftest", check=False)
    kinds = 2 if vm.spec.cpu == "alderlake" else 1
    assert result.stdout.endswith(f"\n{FEATURES * kinds} passed, 0 failed, 0 skipped\n"), (
        result.stdout + result.stderr)
    assert result.returncode == 0


@on("skylake", "zen4")
def test_it_fails_when_the_counters_miscount(vm):
    with vm.quirk("miscount"):
        report = vm.json("pmuscope selftest --json || test $? = 1")
    failed = {check["feature"] for check in report["checks"] if check["status"] == "fail"}
    assert not report["passed"]
    assert {"counts", "mispredictions", "samples", "frequency"} <= failed


@on("skylake")
def test_a_busy_pmu_is_an_error_and_not_a_failed_check(vm):
    result = vm.run("pmuscope stat -e cycles -- pmuscope selftest", check=False)
    assert result.returncode == 1
    assert "FAIL" not in result.stdout and "passed" not in result.stdout
    assert "pmuscope: " in result.stderr
