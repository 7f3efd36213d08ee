# SPDX-License-Identifier: GPL-2.0-only
"""`list`, which needs no module."""
import json


def listed(pmuscope, *arguments):
    listing = json.loads(pmuscope("list", "--json", *arguments).stdout)
    return ({event["name"]: event for event in listing["events"]},
            {metric["name"] for metric in listing["metrics"]})


def test_this_machine_has_the_portable_names(pmuscope):
    events, metrics = listed(pmuscope)
    assert {"cycles", "instructions", "branches", "branch-misses"} <= set(events)
    assert "ipc" in metrics and events["cpu-clock"]["kind"] == "timer"
    assert "branch-misses" in pmuscope("list").stdout


def test_words_narrow_the_list_in_any_case(pmuscope):
    events, metrics = listed(pmuscope, "--cpu", "ICE-lake", "Indirect", "MISPREDICTED")
    assert {"indirect-branch-misses", "br_misp_retired.indirect"} <= set(events)
    assert "indirect-branches" not in events and not metrics
    result = pmuscope("list", "--cpu", "zen4", "no-such-thing")
    assert result.stdout == "" and "no event or metric of Zen 4" in result.stderr


def test_events_have_their_encoding_for_each_kind_of_core(pmuscope):
    events, _ = listed(pmuscope, "--cpu", "Alder Lake")
    assert [(each["core"], each["config"]) for each in events["taken-branches"]["encodings"]] == [
        ("Golden Cove", "0x20c4"), ("Gracemont", "0xc0c4")]
    assert events["topdown.slots"]["encodings"][0]["counters"] == ["fixed3"]
    assert "(P-cores only)" in pmuscope("list", "--cpu", "alderlake", "topdown.slots_p").stdout


def test_metrics_are_those_that_the_cpu_has(pmuscope):
    zen3, zen4, skylake = (listed(pmuscope, "--cpu", cpu)[1] for cpu in ("zen3", "zen4", "skylake"))
    assert "backend_estimate" in zen3 and "backend" not in zen3
    assert {"backend", "memory_bound", "core_bound", "memory_bandwidth"} <= zen4
    assert "memory_bandwidth_derived" in skylake and "memory_bandwidth" not in skylake


def test_an_unknown_cpu_gets_the_known_ones(pmuscope):
    result = pmuscope("list", "--cpu", "zen9", check=False)
    assert result.returncode == 1 and "Zen 5" in result.stderr
