# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of each format version open whole.

tests/released/VERSION holds what that version's tool recorded of the `virtual` workload on the
emulated CPUs, and in expected.json what the same tool read back. Never make them again.
"""
import json
import lzma

import pytest

from tree import ROOT

RECORDINGS = [pytest.param(listing.parent / f"{name}.xz", expected,
                           id=f"{listing.parent.name}-{name}")
              for listing in sorted(ROOT.glob("tests/released/*/expected.json"))
              for name, expected in json.loads(listing.read_text()).items()]


@pytest.mark.parametrize("packed, expected", RECORDINGS)
def test_it_opens_whole(pmuscope, tmp_path, packed, expected):
    path = tmp_path / packed.stem
    path.write_bytes(lzma.decompress(packed.read_bytes()))

    def read(command):
        return [json.loads(line) for line in
                pmuscope(command, "--json", "-i", path).stdout.splitlines()]

    [found] = read("report")
    if "intervals" in expected:
        found["intervals"] = [[{key: cpu[key] for key in ("cpu", "ipc", "bottleneck")}
                               for cpu in interval["cpus"]] for interval in read("top")]
    assert {key: found[key] for key in expected} == expected
    assert read("annotate")[0]["functions"]
    if "branches" in path.name:
        assert sum(site["taken"] for site in read("branches")[0]["sites"]) > 0
