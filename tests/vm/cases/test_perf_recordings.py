# SPDX-License-Identifier: GPL-2.0-only
"""The analyses on what stock perf records with a PMU, and on the running kernel's code."""

import json

import pytest

from tree import built
from vm.machine import on

# By construction: a coin toss, one call in ten to another class, and always the same.
RATES = {"random_site": 0.5, "skewed_site": 0.1, "fixed_site": 0}


@pytest.fixture
def record(vm, pmuscope):
    """Records `virtual` with perf in the guest, and analyses it on the host, which is faster."""
    def run(command, options, iterations):
        vm.run(f"perf record -q -B --no-bpf-event -m 256 -o - {options} virtual {iterations} "
               "> perf.data")
        return json.loads(pmuscope(command, "-i", vm.scratch / "perf.data", "--json", "--symbols",
                                   built("workloads/virtual").parent, "--object", "virtual").stdout)

    return run


def calls(result):
    return {site["symbol"].split("(")[0]: site for site in result["sites"]
            if site["kind"] == "indirect_call"}


def assert_rates(sites, within=0.03):
    assert {name: sites[name]["miss_rate"] for name in RATES} == pytest.approx(RATES, abs=within)


@on("skylake", "zen4")
def test_sampled_on_taken_branches(vm, record):
    sites = calls(record("branches", f"-b -e r{'' if vm.spec.amd else '20'}c4:u -c 1009", 150000))
    assert_rates(sites)
    assert "Sort" in sites["random_site"]["advice"] and "Guard" in sites["skewed_site"]["advice"]
    assert sites["random_site"]["cycles_lost"] / sites["random_site"]["penalty"] == pytest.approx(
        75000, rel=0.1)


@on("skylake")
def test_sampled_on_cycles_with_skid(vm, record):
    assert_rates(calls(record("branches", "-b -e cycles:u -c 10007", 600000)))


@on("zen4")
def test_raw_ibs_samples(vm, record):
    sites = calls(record("branches", "-R -e ibs_op/cnt_ctl=1/ -c 4000", 600000))
    for name, rate in RATES.items():
        assert sites[name]["taken"] > 50
        assert sites[name]["miss_rate"] == pytest.approx(rate, abs=2 / sites[name]["taken"]**0.5)


@on("skylake")
def test_callers_from_branch_records(vm, record):
    rows = record("report", "--call-graph lbr -e cycles:u -c 20011", 100000)["rows"]
    callers = {row["symbol"]: [call["symbol"] for call in row["callers"]] for row in rows}
    assert callers["Child2::f() const"] == ["random_site(Parent const*)"]


@on("skylake")
def test_the_kernel_and_its_modules_are_named_and_decoded(vm):
    sites = vm.json("pmuscope branches --json --kind indirect_call -j any,k -e taken-branches:k "
                    "-c 1009 -- dd if=/dev/zero of=written bs=1 count=200 status=none")["sites"]
    found = {(site["symbol"], target["symbol"], target["object"])
             for site in sites for target in site["targets"]}
    assert ("vfs_write", "v9fs_file_write_iter", "[9p]") in found
