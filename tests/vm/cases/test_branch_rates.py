# SPDX-License-Identifier: GPL-2.0-only
"""`branches` on our own captures, against the emulator's tally and stock perf."""

import json
import re

import pytest

from vm import referee
from vm.machine import on

SITES = ("fixed_site", "random_site", "skewed_site")
# With branch records the default period sees enough; IBS sees one op a sample.
WITH_RECORDS = ("skylake", "zen4", "skylake-6.1", "zen4-6.1",
                "haswell", "icelake", "sapphirerapids", "alderlake", "zen5")
WITH_IBS = ("zen2", "zen3")


def assert_rates(vm, command):
    output = vm.run(f"pmu-meter --sites {command}").stdout.splitlines()
    truth = {name: referee.site_miss_rate(json.loads(output[-1]), name) for name in SITES}
    assert truth["fixed_site"] < 0.01 and 0.45 < truth["random_site"] < 0.55
    calls = [site for site in json.loads(output[0])["sites"] if site["kind"] == "indirect_call"]
    assert [site["symbol"].split("(")[0] for site in calls[:2]] == ["random_site", "skewed_site"]
    for name, shares in (("fixed_site", {"Child1": 1}),
                         ("random_site", {"Child1": .5, "Child2": .5}),
                         ("skewed_site", {"Child1": .9, "Child3": .1})):
        site, = (site for site in calls if site["symbol"].startswith(name))
        assert re.search(r"virtual\.cpp:\d+$", site["source"])
        assert site["mispredicted"] / site["taken"] == pytest.approx(truth[name], abs=0.03), name
        assert {target["symbol"].split("::")[0]: target["taken"] / site["taken"]
                for target in site["targets"]} == pytest.approx(shares, abs=0.04)


@on(*WITH_RECORDS)
def test_rates_match_the_emulator_s_tally(vm):
    iterations, rate = 8_000_000 if vm.spec.amd or vm.spec.cpu == "haswell" else 4_000_000, ""
    if str(vm.spec) not in ("skylake-6.12", "zen4-6.12"):
        # As many samples from a shorter run.
        iterations, rate = iterations // 2, "-c 12007 --budget 50"
    assert_rates(vm, f"pmuscope branches --json {rate} -- taskset -c 0 virtual {iterations}")


@on(*WITH_IBS)
def test_rates_match_without_branch_records(vm):
    assert_rates(vm, "pmuscope branches --json -c 4096 --budget 50 -- virtual 12000000")


@on("skylake", "zen4", "skylake-6.1", "zen4-6.1")
def test_stock_perf_reads_the_same_totals(vm):
    vm.run("pmuscope record -b -e taken-branches:u -c 20011 -- virtual 500000")
    ours = vm.json("pmuscope report --json")
    stats = vm.run("perf report -i perf.data --stats").stdout
    assert int(re.search(r"SAMPLE events: +(\d+)", stats)[1]) == ours["samples"] > 200
    table = vm.run("perf report -i perf.data --stdio -b -q -F sample,mispredict,symbol_from")
    assert not table.stderr.strip()
    rows = [line.split(None, 2) for line in table.stdout.splitlines() if line.strip()]
    assert sum(int(row[0]) for row in rows) == ours["branch_records"]
    assert sum(int(row[0]) for row in rows if row[1] == "Y") == ours["mispredicted"] > 100
    site = vm.json("pmuscope branches --json")["sites"][0]
    assert site["mispredicted"] == sum(int(row[0]) for row in rows
                                       if row[1] == "Y" and "random_site" in row[2])
