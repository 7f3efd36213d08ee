# SPDX-License-Identifier: GPL-2.0-only
"""`top` without a terminal: plain text, JSON, refusals, and the recordings that it reads."""
import json
import re
import subprocess

import pytest


def intervals(pmuscope, *arguments, **options):
    result = pmuscope("top", "--json", *arguments, **options)
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_plain_text_has_every_cpu_and_no_escape(pmuscope, recording):
    text = pmuscope("top", "-i", recording(256, 1)).stdout
    assert re.search(r"^ +255 +90% +3\.50 +0\.80 R+S+F+B+ .* mispredicted branches$", text, re.M)
    assert re.search(r"^ +1 +80\.0% +80  walk_list", text, re.M)
    assert text.replace("\n", "").isprintable()


def test_plain_text_says_why_a_cpu_has_no_verdict(pmuscope, recording, tmp_path):
    data = recording().read_bytes().replace(b'"bottleneck":"retiring"', b'"bottleneck":null      ')
    (tmp_path / "none.data").write_bytes(data)
    assert "CPU 2 has no verdict: Do less" in pmuscope("top", "-i", tmp_path / "none.data").stdout


def test_json_has_a_line_for_each_interval(pmuscope, recording):
    lines = intervals(pmuscope, "-i", recording(), "-n", 2)
    assert [line["time"] for line in lines] == [1, 2]
    for line in lines:
        assert [(cpu["cpu"], cpu["ipc"], cpu["bottleneck"]) for cpu in line["cpus"]] == [
            (0, 0.8, "bad_speculation"), (1, 0.1, "backend"), (2, 3.2, "retiring"),
            (3, None, "idle"), (4, 1.1, "frontend")]
        assert [(row["symbol"], row["samples"]) for row in line["cpus"][1]["functions"]] == [
            ("walk_list", 80), ("helper", 20)]
        assert "ipc" in line["cpus"][3]["unavailable"][0]["metrics"]


def test_branches(pmuscope, recording):
    path = recording(5, 3, "branches")
    site = intervals(pmuscope, "-b", "-i", path)[-1]["branches"]["sites"][0]
    assert (site["symbol"], site["mispredicted"] / site["taken"]) == ("dispatch", 0.25)
    assert "Square::area() const" in pmuscope("top", "-b", "-i", path).stdout
    assert "no branch records" in pmuscope("top", "-b", "-i", recording(), check=False).stderr


def test_a_cut_recording_keeps_its_whole_intervals(pmuscope, recording, tmp_path):
    data = recording().read_bytes()
    (tmp_path / "cut.data").write_bytes(data[:data.index(b'{"time":3') + 100])
    result = pmuscope("top", "--json", "-i", tmp_path / "cut.data")
    assert len(result.stdout.splitlines()) == 2 and "cut short" in result.stderr


def test_figures_of_another_release_are_unavailable_not_zero(pmuscope, recording, tmp_path):
    (tmp_path / "other.data").write_bytes(recording().read_bytes().replace(b'"ipc":', b'"xyz":'))
    cpu = intervals(pmuscope, "-i", tmp_path / "other.data")[0]["cpus"][0]
    assert cpu["ipc"] is None and cpu["bottleneck"] == "bad_speculation"


def test_a_recording_by_perf_shows_its_samples(pmuscope, corpus):
    path = corpus / "snb-callchain.data"
    text = pmuscope("top", "-i", path).stdout
    assert "Counters are unavailable" in text and re.search(r"^ +all +\d+\.\d%", text, re.M)


def test_memory_does_not_grow_with_the_length_of_a_run(pmuscope, recording):
    def peak_kib(count):
        with open(recording(8, count), "rb") as file:
            feeder = subprocess.Popen(["cat"], stdin=file, stdout=subprocess.PIPE)
        with feeder, subprocess.Popen([pmuscope.path, "top", "--json", "-i", "-"], text=True,
                                      stdin=feeder.stdout, stdout=subprocess.PIPE) as top:
            for _ in range(count - 50):
                top.stdout.readline()
            with open(f"/proc/{top.pid}/status") as status:
                peak = int(re.search(r"VmHWM:\s+(\d+)", status.read())[1])
            assert len(top.stdout.readlines()) == 50
        return peak

    assert peak_kib(1500) < peak_kib(200) + 1024


@pytest.mark.parametrize("arguments, message", [
    (["-I", "1"], "like 2s"),
    (["-n", "0"], "1 or more"),
    (["-C", "3-1"], "lower CPU"),
    (["-i", "a.data", "-p", "1"], "does not go with"),
    (["-i", "/nonexistent/a.data"], "No such file"),
    (["sleep"], "unexpected 'sleep'"),
])
def test_refusals(pmuscope, arguments, message):
    result = pmuscope("top", *arguments, check=False)
    assert result.returncode == 1 and message in result.stderr and result.stdout == ""
