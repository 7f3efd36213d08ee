# SPDX-License-Identifier: GPL-2.0-only
"""`stat --prometheus`, as node_exporter and Prometheus read it."""
import json
import re
import shlex
import shutil
import subprocess

import pytest
from pytest import approx

from consumers import consumer
from servers import prometheus
from tree import ROOT
from vm.machine import on, stock_figures

UNIT = (ROOT / "share/pmuscope-metrics.service.in").read_text()
QUERIES = (ROOT / "docs/prometheus.md").read_text().split("```promql")[1].split("```")[0]


def series_of(text):
    """Checks it with promtool first."""
    check = subprocess.run([consumer("promtool"), "check", "metrics"], input=text, text=True,
                           capture_output=True)
    assert (check.returncode, check.stdout + check.stderr) == (0, "")
    pairs = [line.removeprefix("pmuscope_").rsplit(" ", 1) for line in text.splitlines()
             if not line.startswith("#")]
    assert len(pairs) == len(dict(pairs))
    return {name: float(number) for name, number in pairs}


def unit_command(key):
    return re.search(rf"^{key}=(?:@PREFIX@/bin/)?(.*)", UNIT, re.M)[1]


@stock_figures
@on("zen4")
def test_the_service_s_metrics_answer_the_manual_s_queries(vm, tmp_path):
    capabilities = unit_command("CapabilityBoundingSet").lower().replace("cap_", ",+")
    vm.run(f"""
        taskset -c 0 chase & taskset -c 1 mispredict &
        install -d -o nobody /tmp/collected
        export METRICS=/tmp/collected/pmuscope.prom INTERVAL=100ms
        unshare --net setpriv --bounding-set=-all{capabilities.replace(" ", "")} --no-new-privs \\
            {unit_command("ExecStart")} >said &
        service=$!
        for copy in 1 2 3 4; do
            until [ -e $METRICS ]; do kill -0 $service; sleep 0.02; done
            mv $METRICS /tmp/taken-$copy  # in one step, which a move to the share is not
        done
        for copy in 3 4; do mv /tmp/taken-$copy $copy.prom; done
        kill $service; wait $service
        {unit_command("ExecStopPost")}
        rmdir /tmp/collected""")
    assert (vm.scratch / "said").read_text() == ""
    assert (vm.scratch / "4.prom").stat().st_mode & 0o777 == 0o644
    shutil.copy(vm.scratch / "3.prom", tmp_path / "pmuscope.prom")
    with prometheus(tmp_path, tmp_path) as ask:
        assert ask("node_textfile_scrape_error")[0][1] == 0
        shutil.copy(vm.scratch / "4.prom", tmp_path / "next")
        (tmp_path / "next").rename(tmp_path / "pmuscope.prom")
        ask('changes(pmuscope_cpu_events_total{event="cycles"}[5m]) > 0')
        topdown, waiting, limited, ipc, power, age = map(ask, QUERIES.strip().split("\n\n"))
        bandwidth = ask("pmuscope_socket_memory_bandwidth_bytes_per_second")
    assert sum(share for _, share in topdown) == approx(1, abs=0.01)
    assert [labels["cpu"] for labels, _ in waiting] == ["0"]
    causes = {labels["cause"]: cpus for labels, cpus in limited}
    assert (causes["backend"], causes["bad_speculation"], sum(causes.values())) == (1, 1, 2)
    assert 0.01 < ipc[0][1] < 2 and power[0][1] > 0 and len(age) == 1
    assert bandwidth[0][0]["socket"] == "0" and bandwidth[0][1] > 10**7


@on("skylake", "zen2", "alderlake")
def test_the_file_agrees_with_the_json(vm):
    result = vm.json("pmuscope stat -a --json --prometheus a.prom -- sh -c "
                     "'taskset -c 0 chase 100000 & taskset -c 1 mispredict 1000000; wait'")
    series = series_of((vm.scratch / "a.prom").read_text())
    for row, kind in zip(result["cpus"], "PE", strict=True):
        cpu = f'cpu="{row["cpu"]}"' + (f',core_type="{kind}"' if "core_types" in result else "")
        assert series[f"cpu_ipc{{{cpu}}}"] == approx(row["ipc"], rel=1e-5)
        assert series[f'cpu_bottleneck{{{cpu},cause="{row["bottleneck"]}"}}'] == 1
        for family, cause in (("ratio", "backend"), ("detail_ratio", "memory_bound"),
                              ("estimate_ratio", "backend_estimate")):
            assert series.get(f'cpu_topdown_{family}{{{cpu},cause="{cause}"}}') == approx(
                row[cause], rel=1e-5)
    assert series['socket_package_power_watts{socket="0"}'] == approx(
        result["uncore"][0]["package_power"], rel=1e-5)


@stock_figures
@on("skylake")
def test_counters_run_on_and_every_read_is_whole(vm):
    lines = vm.json_lines("""
        pmuscope stat -e instructions:u -I 5 --json --prometheus a.prom -- loop 10000000 &
        while kill -0 $! 2>/dev/null; do [ ! -e a.prom ] || cat a.prom >>seen; done
        wait $!""")
    reads = (vm.scratch / "seen").read_text().split("# HELP pmuscope_info ")[1:]
    totals = [sum(map(float, re.findall(r"^pmuscope_cpu_events_total\S+ (\S+)$", read, re.M)))
              for read in reads]
    assert len(set(totals)) > 1 and totals == sorted(totals)
    assert all(re.search(r'events_total\{cpu="1".* \d+\n$', read) for read in reads)
    final = series_of((vm.scratch / "a.prom").read_text())
    counted = [line["events"][0]["count"] for line in lines]
    assert sum(count for name, count in final.items() if "events_total" in name) in (
        sum(counted), sum(counted[:-1]))
    assert sorted(path.name for path in vm.scratch.iterdir()) == ["a.prom", "seen"]


@on("skylake")
def test_uncore_events_count_for_their_socket(vm):
    result = vm.json("pmuscope stat -a -e power/energy-pkg/ --duration 20ms --json "
                     "--prometheus a.prom")
    series = series_of((vm.scratch / "a.prom").read_text())
    assert {name: count for name, count in series.items() if "events_total" in name} == {
        'socket_events_total{socket="0",event="power/energy-pkg/"}':
        approx(result["events"][0]["count"])}


@on("skylake")
def test_names_stay_text_in_labels(vm):
    name = 'a"} 1\\\nup{x="'
    vm.run(f"""ln -s /bin/true {shlex.quote(name)}
        pmuscope stat -e cycles,cycles --prometheus a.prom -- ./{shlex.quote(name)}""")
    series = series_of((vm.scratch / "a.prom").read_text())
    assert json.loads(re.search("scope=(.*)}", next(iter(series)))[1]) == """'./a"} 1\\?up{x="'"""


@on("skylake")
def test_a_full_disk_keeps_the_last_whole_file(vm):
    result = vm.run("""
        mkdir -p /tmp/tiny; mount -t tmpfs -o size=32k tiny /tmp/tiny
        trap 'umount -l /tmp/tiny' EXIT
        cd /tmp/tiny
        pmuscope stat -e cycles --prometheus a.prom -- true
        before=$(cat a.prom)
        cat /dev/zero >.filler 2>/dev/null || true
        pmuscope stat -e instructions --prometheus a.prom -- true || echo failed
        [ "$before" = "$(cat a.prom)" ] && ls""")
    assert result.stdout.split() == ["failed", "a.prom"] and "No space left" in result.stderr


@pytest.mark.parametrize("name, words", [
    ("metrics.txt", "end the name in .prom"), ("theirs.prom", "name another"),
    ("link.prom", "name another"), ("missing/a.prom", "--collector.textfile.directory")])
def test_no_other_file_is_replaced(pmuscope, tmp_path, name, words):
    (tmp_path / "theirs.prom").write_text("backups_total 7\n")
    (tmp_path / "link.prom").symlink_to("nowhere")
    result = pmuscope("stat", "--prometheus", name, "--", "true", cwd=tmp_path, check=False)
    assert result.returncode == 1 and words in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.prom", "theirs.prom"]
    assert (tmp_path / "theirs.prom").read_text() == "backups_total 7\n"
