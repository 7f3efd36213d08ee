# SPDX-License-Identifier: GPL-2.0-only
"""Identifies every part of the corpus's CPUID dumps. What each should be is told by its label."""
import collections
import csv
import re

import pytest

# A pattern of labels; the product; and the design of each kind of core, or None without tables.
# Labels hold a signature, and a number that tells apart the dumps of one.
EXPECTED = [
    (r"K17_(Zen|Zen2|PinnacleRidge|GreatHornedOwl|Picasso3|Dali)(_\d+)?#", "Zen 1", ["Zen 1"]),
    (r"K17", "Zen 2", ["Zen 2"]),
    (r"Milan|Vermeer|Rembrandt|Barcelo", "Zen 3", ["Zen 3"]),
    (r"K19", "Zen 4", ["Zen 4"]),
    (r"K20", "Zen 5", ["Zen 5"]),
    (r"HaswellE", "Haswell-EP", ["Haswell"]),
    (r"Haswell|CrystalWell", "Haswell", ["Haswell"]),
    (r"BroadwellE", "Broadwell-EP", ["Broadwell"]),
    (r"BroadwellDE", "Broadwell-DE", ["Broadwell"]),
    (r"Broadwell", "Broadwell", ["Broadwell"]),
    (r"SkylakeD|SkylakeXeon", "Skylake-SP", ["Skylake"]),
    (r"Skylake", "Skylake", ["Skylake"]),
    (r"(?i)KabyLake|AmberLake", "Kaby Lake", ["Skylake"]),
    (r"CometLake", "Comet Lake", ["Skylake"]),
    (r"606A6_ICX", "Ice Lake-SP", ["Sunny Cove"]),
    (r"606C1_ICX", "Ice Lake-D", ["Sunny Cove"]),
    (r"IceLake", "Ice Lake", ["Sunny Cove"]),
    (r"TigerLake", "Tiger Lake", ["Sunny Cove"]),
    (r"RocketLake", "Rocket Lake", ["Sunny Cove"]),
    (r"SapphireRapids", "Sapphire Rapids", ["Golden Cove"]),
    (r"EmeraldRapids", "Emerald Rapids", ["Golden Cove"]),
    (r"GraniteRapids", "Granite Rapids", ["Redwood Cove"]),
    (r"AlderLakeN", "Alder Lake-N", ["Gracemont"]),
    (r"AlderLake_01_BC_AVX512", "Alder Lake", ["Golden Cove"]),
    (r"AlderLake", "Alder Lake", ["Golden Cove", "Gracemont"]),
    (r"RaptorLake_14|RaptorLakeP_02", "Raptor Lake", ["Golden Cove"]),
    (r"RaptorLake", "Raptor Lake", ["Golden Cove", "Gracemont"]),
    (r"BartlettLake", "Bartlett Lake", ["Golden Cove"]),
    (r"MeteorLake", "Meteor Lake", ["Redwood Cove", "Crestmont"]),
    (r"ArrowLakeU", "Arrow Lake-U", ["Redwood Cove", "Crestmont"]),
    (r"ArrowLakeH_", "Arrow Lake", ["Lion Cove", "Skymont", "Crestmont"]),
    (r"ArrowLakeHX", "Arrow Lake", ["Lion Cove", "Skymont"]),
    (r"LunarLake", "Lunar Lake", ["Lion Cove", "Skymont"]),
    (r"ElkhartLake", "Elkhart Lake", ["Tremont"]),
    (r"JasperLake", "Jasper Lake", ["Tremont"]),
    (r"KnightsLanding", "Knights Landing", None),
    (r"GoldmontPlus", "Gemini Lake", None),
    (r"Goldmont", "Apollo Lake", None),
    (r"Denverton", "Denverton", None),
    (r"CannonLake", "Cannon Lake", None),
    (r"Lakefield", "Lakefield", None),
    (r"PantherLake", "Panther Lake", None),
    (r"WildcatLake", "Wildcat Lake", None),
]

# The numbers of general counters, the mask of fixed ones, bytes of PERF_METRICS, branch records.
COUNTERS = {
    "Haswell": ((4, 8), 0x7, 0, 16), "Broadwell": ((4, 8), 0x7, 0, 16),
    "Skylake": ((4, 8), 0x7, 0, 32), "Sunny Cove": ((8,), 0xf, 4, 32),
    "Golden Cove": ((8,), 0xf, 8, 32), "Redwood Cove": ((8,), 0xf, 8, 32),
    "Lion Cove": ((10,), 0xf, 8, 32), "Tremont": ((4,), 0x7, 0, 32),
    "Gracemont": ((6,), 0x7, 0, 32), "Crestmont": ((8,), 0x7, 0, 32),
    "Skymont": ((8,), 0x77, 0, 32), "Zen 1": ((6,), 0, 0, 0), "Zen 2": ((6,), 0, 0, 0),
    "Zen 3": ((6,), 0, 0, 0), "Zen 4": ((6,), 0, 0, 16), "Zen 5": ((6,), 0, 0, 16),
}
IBS = 1 << 23


@pytest.fixture(scope="module")
def parts(corpus, probe):
    """For each label, the leaves and our reading of each kind of core."""
    dumps = collections.defaultdict(dict)
    with open(corpus / "cpuid.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            key = f"{int(row['leaf'], 16):x}.{int(row['subleaf']):x}"
            dumps[f"{row['cpu']} {row['core_kind']}"][key] = [
                int(row[register], 16) for register in ("eax", "ebx", "ecx", "edx")]
    for leaves in dumps.values():  # the dumps leave out the leaf that counts the extended ones
        leaves["80000000.0"] = [max(int(key.split(".")[0], 16) for key in leaves)]
    found = collections.defaultdict(list)
    for name, cpu in probe(dumps=dumps).items():
        found[name.split()[0]].append((dumps[name], cpu))
    return found


def test_every_part_gets_its_microarchitecture(parts):
    assert len(parts) == 92
    for label, kinds in parts.items():
        product, designs = next(row[1:] for row in EXPECTED if re.search(row[0], label))
        cpus = [cpu for _, cpu in kinds]
        assert {cpu["name"] for cpu in cpus} == {product}, label
        assert not any(cpu["no_pmu"] for cpu in cpus), label
        if designs:
            assert [cpu["design"] for cpu in cpus] == designs, label
            assert not any(cpu["limited"] for cpu in cpus), label
        else:
            assert all(cpu["design"] == "architectural" and cpu["limited"] for cpu in cpus), label


def test_every_part_gets_its_features(parts):
    for label, kinds in parts.items():
        for leaves, cpu in kinds:
            slots, design = cpu["slots"], cpu["design"]
            if design == "architectural":
                assert slots & 0x3 == 0x3 and not cpu["precise"], label
                continue
            general, fixed, metrics, depth = COUNTERS[design]
            assert (slots & 0xffff).bit_count() in general, label
            assert (slots >> 16 & 0x7f, (slots >> 24).bit_count()) == (fixed, metrics), label
            assert cpu["branch_depth"] == depth, label
            if design.startswith("Zen"):
                # One of the Zen 1 dumps is of a sample on which IBS was left switched on.
                has_ibs = bool(leaves["80000001.0"][2] >> 10 & 1)
                assert has_ibs or design == "Zen 1", label
                assert bool(slots & IBS) == bool(cpu["precise"]) == has_ibs, label
                assert cpu["branch_freeze"] == bool(leaves.get("80000022.0", [0])[0] & 4), label
            else:
                assert cpu["precise"] & 0xf == 0xf, label


INTEL, AMD = 0x756e6547, 0x68747541


@pytest.mark.parametrize("leaves, name, key, reason", [
    ({"0.0": [0x16, INTEL], "1.0": [0x506e3, 0, 1 << 31]}, "Skylake", "no_pmu", "virtual machine"),
    ({"0.0": [0x16, INTEL], "1.0": [0x400f10], "a.0": [0x7300404, 0, 0, 0x603]},
     "Intel family 0x13 model 0x1", "limited", "does not know"),
    ({"0.0": [0xd, AMD], "1.0": [0xb50f00], "80000000.0": [0x80000008],
      "80000001.0": [0, 0, 1 << 23]}, "AMD family 0x1a model 0x50", "limited", "does not know"),
    ({"0.0": [0xd, 0x746e6543], "1.0": [0x6f0]}, "Unknown family 0x6 model 0xf", "no_pmu",
     "neither"),
    # Leaves past the last are another leaf's, whatever they read.
    ({"0.0": [0x9, INTEL], "1.0": [0x506e3], "a.0": [0x7300404, 0, 0, 0x603]}, "Skylake", "no_pmu",
     "no usable"),
])
def test_other_cpus_get_a_reason(probe, leaves, name, key, reason):
    cpu = probe(dumps={"cpu": leaves})["cpu"]
    assert cpu["name"] == name
    assert reason in cpu[key]
