# SPDX-License-Identifier: GPL-2.0-only
"""The views of this machine's own perf, on our recordings."""
import re

import pytest

from cli.recording import output_of
from vm.machine import on


@pytest.fixture
def perf(vm, monkeypatch):
    monkeypatch.chdir(vm.scratch)
    monkeypatch.setenv("PERF_BUILDID_DIR", str(vm.scratch / "build-ids"))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    return lambda arguments: output_of("perf", *arguments.split())


@on("skylake", "zen4")
def test_report_script_and_annotate(vm, perf):
    vm.run("pmuscope record -e instructions:u -c 20011 -- loop 2000000")
    assert re.match(r"\s*(99|100)\.\d+% .* known_loop", perf("report -i perf.data --stdio -q"))
    assert perf("script -i perf.data -F ip,sym").count("known_loop") == pytest.approx(400, abs=4)
    listing = perf("annotate -i perf.data --stdio -s known_loop")
    shares = [float(share) for share in re.findall(r"^ *(\d+\.\d+) : +\w+: ", listing, re.M)]
    assert sum(shares) == pytest.approx(100, abs=0.1) and 0 < sum(map(bool, shares)) <= 4


@on("skylake", "zen4")
def test_mem_report(vm, perf):
    vm.run("pmuscope record --for mem -- chase 400000")
    table = perf("mem -i perf.data report --stdio --sort mem,sym")
    share, worst = re.search(r"^ *([\d.]+)% (.*)", table, re.M).groups()
    assert float(share) > 80 and "RAM" in worst and "chase" in worst, table
