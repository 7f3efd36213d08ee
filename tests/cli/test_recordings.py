# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of every shape open, and broken ones are refused with a reason."""
import csv
import json
import re
import resource
import struct
from collections import Counter

import pytest

from cli.recording import (BASE, GUEST_USER, PID, Event, Recording, frame)


def per_object(report):
    counts = Counter()
    for row in report["rows"]:
        counts[row["object"]] += row["samples"]
    return +counts


def expectations(corpus):
    with open(corpus / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) >= 20
    return rows


def simple(samples=100, **options):
    recording = Recording(**options)
    recording.mmap("/gone/app", BASE, 0x1000)
    recording.sample(BASE + 16, count=samples)
    return recording


def test_corpus_totals_from_files_and_from_standard_input(analyse, pmuscope, corpus):
    keys = ("samples", "branch_records", "mispredicted")
    for expected in expectations(corpus):
        path = corpus / expected["file"]
        piped = pmuscope("report", "-i", "-", "--json", input=path.read_bytes(), text=False)
        for report in analyse("report", path), json.loads(piped.stdout):
            assert [report[key] for key in keys] == [int(expected[key]) for key in keys], path
            assert sum(per_object(report).values()) == report["samples"], path
            assert not report["cut"], path


def test_corpus_objects_match_perf(analyse, perf, corpus):
    for expected in expectations(corpus):
        if expected["perf_6.1_reads"] != "yes":
            continue
        path = corpus / expected["file"]
        theirs = Counter()
        for count, name in re.findall(r"^ *(\d+) *\|(.*?) *$", perf(
                "report", "-f", "-i", path, "--stdio", "--no-children", "--no-branch-stack",
                "--no-group", "-g", "none", "--itrace=e", "-F", "sample,dso", "-t", "|"), re.M):
            theirs[name] += int(count)
        assert per_object(analyse("report", path, "-g", "none")) == theirs, path


def test_corpus_opens_in_every_view(analyse, pmuscope, corpus):
    for expected in expectations(corpus):
        path = corpus / expected["file"]
        assert "samples of" in analyse("report", path, "--by", "thread,line", "--inline", text=True)
        if int(expected["branch_records"]):
            assert analyse("branches", path)["sites"], path
            assert " -> " in analyse("branches", path, "--trace", "-n", "9", text=True), path
        else:
            assert "no branch records" in pmuscope("branches", "-i", path, check=False).stderr


def test_skipped_trace_and_losses_are_mentioned(analyse, corpus):
    assert "Intel PT" in " ".join(analyse("report", corpus / "skl-intel-pt.data")["notes"])
    assert analyse("report", corpus / "pipe-pebs-lost.data")["lost"] == 2


@pytest.mark.parametrize("options", [["-z"], ["--call-graph", "dwarf,512"],
                                     ["-e", "{cpu-clock,task-clock}:S"], ["-s", "-d", "-W", "-I"]])
def test_what_perf_records_here(analyse, perf, perf_record, tmp_path, options):
    path = tmp_path / "perf.data"
    perf_record(path, *options, "--", "sh", "-c", "seq 3000000 | sort -n | tail -1")
    report = analyse("report", path)
    assert report["samples"] == int(re.search(r"SAMPLE events: +(\d+)",
                                              perf("report", "-i", path, "--stats"))[1])
    assert per_object(report)["sort"] > 0
    assert ("stack dumps" in " ".join(report["notes"])) == ("--call-graph" in options)


@pytest.mark.parametrize("size", [64, 80, 112, 136, 256])
def test_any_size_of_attr_in_files_and_pipes(analyse, pmuscope, size):
    recording = simple(attr_size=size)
    piped = pmuscope("report", "-i", "-", "--json", input=recording.as_pipe(), text=False)
    assert per_object(analyse("report", recording)) == {"app": 100}
    assert per_object(json.loads(piped.stdout)) == {"app": 100}


def zstd_block(kind, size, payload):
    return (size << 3 | kind << 1).to_bytes(3, "little") + payload


ZSTD_START = b"\x28\xb5\x2f\xfd\x00\x50"


def compressed(kind, stream):
    if kind == 81:
        return frame(81, stream)
    return frame(83, struct.pack("<Q", len(stream)) + stream + bytes(-len(stream) % 8))


@pytest.mark.parametrize("kind", [81, 83])
def test_records_may_straddle_compressed_records(analyse, kind):
    recording = simple(20000)
    data = b"".join(recording.records)
    pieces = [data[at:at + 30001] for at in range(0, len(data), 30001)]
    recording.records = [compressed(kind, ZSTD_START * (not n) + zstd_block(0, len(piece), piece))
                         for n, piece in enumerate(pieces)]
    assert per_object(analyse("report", recording)) == {"app": 20000}


def test_a_cut_recording_gives_its_whole_records_and_says_so(pmuscope, tmp_path):
    recording = simple()
    whole = recording.as_file()
    end = whole.index(recording.records[41])
    unfinished = whole[:48] + bytes(8) + whole[56:]
    for data in whole[:end], whole[:end + 21], unfinished[:end + 3], unfinished[:end] + bytes(5000):
        (tmp_path / "cut.data").write_bytes(data)
        result = pmuscope("report", "-i", tmp_path / "cut.data", "--json")
        assert json.loads(result.stdout)["samples"] == 40
        assert "cut short" in result.stderr


def patched(offset, value):
    data = simple().as_file()
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8:]


def with_records(*records):
    recording = Recording()
    recording.records = list(records)
    return recording.as_file()


@pytest.mark.parametrize("reason, data", [
    ("is empty", b""),
    ("not a recording", b"\x7fELF" + bytes(200)),
    ("big-endian", b"2ELIFREP" + bytes(200)),
    ("header is cut", simple().as_file()[:50]),
    ("before it names any event", b"PERFILE2" + struct.pack("<Q", 16)),
    ("list of events", patched(16, 0)),
    ("list of events", patched(32, 2**62)),
    ("IDs of an event", patched(112 + 128 + 8, 2**63)),
    ("starts outside", patched(40, 2**63)),
    ("damaged near byte", with_records(bytes(64))),
    ("compressed data is damaged", with_records(frame(81, b"nonsense"))),
    ("larger than its frame", with_records(frame(83, struct.pack("<Q", 2**63)))),
    ("times its size",
     with_records(frame(81, ZSTD_START + zstd_block(1, 1 << 17, b"\x50") * 16000))),
], ids=lambda value: value if isinstance(value, str) else "")
def test_broken_files_are_refused_in_little_memory(pmuscope, tmp_path, reason, data):
    (tmp_path / "bad.data").write_bytes(data)
    result = pmuscope("report", "-i", tmp_path / "bad.data", check=False,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (256 << 20,) * 2))
    assert result.returncode == 1 and not result.stdout
    assert reason in result.stderr and "bad.data" in result.stderr


def test_a_missing_recording_names_the_cure(pmuscope, tmp_path):
    result = pmuscope("report", check=False, cwd=tmp_path)
    assert result.returncode == 1
    assert "perf.data" in result.stderr and "pmuscope record" in result.stderr


def test_malformed_samples_are_counted_and_left_out(analyse):
    recording = simple()
    recording.records.append(frame(9, bytes(16)))
    report = analyse("report", recording)
    assert report["samples"] == 100
    assert "1 malformed" in " ".join(report["notes"])


def test_samples_meet_the_mappings_of_their_moment_across_rounds(analyse):
    recording = Recording()
    recording.mmap("/gone/first", BASE, 0x1000, time=10)
    recording.sample(BASE, time=50, count=2)
    recording.end_round()
    recording.mmap("/gone/third", BASE, 0x1000, time=60)
    recording.mmap("/gone/second", BASE, 0x1000, time=40)
    recording.sample(BASE, time=30)
    recording.end_round()
    recording.sample(BASE, time=70, count=4)
    recording.sample(BASE, time=55)
    assert per_object(analyse("report", recording)) == {"first": 1, "second": 3, "third": 4}


def test_fork_inherits_and_exec_forgets(analyse):
    recording = simple(1)
    recording.fork(PID + 1, PID)
    recording.sample(BASE, pid=PID + 1, count=2)
    recording.comm("other", pid=PID + 1, execs=True)
    recording.sample(BASE, pid=PID + 1, count=4)
    recording.mmap("/gone/other", BASE, 0x1000, pid=PID + 1)
    recording.exit(PID + 1)
    recording.sample(BASE, pid=PID + 1, count=8)
    recording.sample(BASE, count=16)
    recording.sample(BASE, mode=GUEST_USER, count=32)
    assert per_object(analyse("report", recording)) == {"app": 19, "[unknown]": 36, "other": 8}


def test_thousands_of_short_processes(analyse):
    recording = simple(0)
    for n in range(10000):
        pid = PID + 1 + n % 6000
        recording.fork(pid, PID)
        recording.exit(pid)
        recording.sample(BASE, pid=pid)
    assert per_object(analyse("report", recording)) == {"app": 10000}


def test_each_event_has_its_own_rows(analyse):
    recording = Recording(Event(), Event("cache-misses", config=3))
    recording.sample(BASE, count=3)
    recording.sample(BASE, event=1, count=5)
    rows = analyse("report", recording)["rows"]
    assert [(row["event"], row["samples"], row["share"]) for row in rows] == [
        ("cycles", 3, 1), ("cache-misses", 5, 1)]
