# SPDX-License-Identifier: GPL-2.0-only
"""Checks our encodings, constraints and top-down formulas against Linux's pmu-events tables."""
import functools
import json
import random
import re

import pytest

from vm.rig import perf

# Our product and kind of core; Linux's folder and unit.
CORES = [
    ("Haswell", 0, "haswell", None), ("Haswell-EP", 0, "haswellx", None),
    ("Broadwell", 0, "broadwell", None), ("Broadwell-EP", 0, "broadwellx", None),
    ("Skylake", 0, "skylake", None), ("Skylake-SP", 0, "skylakex", None),
    ("Cascade Lake", 0, "cascadelakex", None), ("Ice Lake", 0, "icelake", None),
    ("Tiger Lake", 0, "tigerlake", None), ("Rocket Lake", 0, "rocketlake", None),
    ("Ice Lake-SP", 0, "icelakex", None), ("Sapphire Rapids", 0, "sapphirerapids", None),
    ("Emerald Rapids", 0, "emeraldrapids", None), ("Granite Rapids", 0, "graniterapids", None),
    ("Alder Lake", 0, "alderlake", "cpu_core"), ("Alder Lake", 1, "alderlake", "cpu_atom"),
    ("Meteor Lake", 0, "meteorlake", "cpu_core"), ("Meteor Lake", 1, "meteorlake", "cpu_atom"),
    ("Lunar Lake", 0, "lunarlake", "cpu_core"), ("Lunar Lake", 1, "lunarlake", "cpu_atom"),
    ("Elkhart Lake", 0, "elkhartlake", None), ("Alder Lake-N", 0, "alderlaken", None),
    ("Sierra Forest", 0, "sierraforest", None),
    *((f"Zen {n}", 0, f"amdzen{n}", None) for n in range(1, 6)),
]
each_core = pytest.mark.parametrize("core", CORES, ids=lambda core: f"{core[2]}-{core[1]}")

# The names in Linux's tables that a portable one may stand for.
PORTABLE = {
    "cycles": "cpu_clk_unhalted.thread_p cpu_clk_unhalted.core_p ls_not_halted_cyc",
    "instructions": "inst_retired.any_p ex_ret_instr",
    "ref-cycles": "cpu_clk_unhalted.ref_tsc ls_not_halted_p0_cyc.p0_freq_cyc",
    "branches": "br_inst_retired.all_branches ex_ret_brn",
    "branch-misses": "br_misp_retired.all_branches ex_ret_brn_misp",
    "taken-branches": "br_inst_retired.near_taken ex_ret_brn_tkn",
    "indirect-branches": "br_inst_retired.indirect br_inst_retired.non_return_ind"
                         " ex_ret_ind_brch_instr",
    "indirect-branch-misses": "br_misp_retired.indirect br_misp_retired.non_return_ind"
                              " ex_ret_brn_ind_misp",
    "cache-references": "longest_lat_cache.reference",
    "cache-misses": "longest_lat_cache.miss l2_cache_req_stat.ic_dc_miss_in_l2",
    "mem-loads": "mem_inst_retired.all_loads mem_uops_retired.all_loads ls_dispatch.ld_dispatch",
    "mem-stores": "mem_inst_retired.all_stores mem_uops_retired.all_stores"
                  " ls_dispatch.store_dispatch",
}
# Events that Linux's driver defines, and its tables therefore do not.
IN_THE_DRIVER = {
    **{f"topdown-{name}": 0x8000 + (byte << 8) for byte, name in enumerate(
        "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split())},
    "cache-references@amd": 0xff60, "energy-pkg": 0, "energy-cores": 1, "energy-ram": 2,
}
# Built-in events that Linux 6.12's tables lack for a core, and that are therefore not checked on
# it. They are architectural, or as on the generation before.
LLC = "cache-references longest_lat_cache.reference"
TAKEN = "taken-branches br_inst_retired.near_taken"
INDIRECT = ("indirect-branches indirect-branch-misses br_inst_retired.indirect"
            " br_misp_retired.indirect br_misp_retired.indirect_call")
AVX512 = "fp_arith_inst_retired.512b_packed_double fp_arith_inst_retired.512b_packed_single"
LACKING = {
    ("icelake", 0): LLC,
    ("rocketlake", 0): LLC,
    ("tigerlake", 0): f"{LLC} ocr.demand_data_rd.any_response",
    ("alderlake", 0): AVX512,
    ("meteorlake", 0): AVX512,
    ("meteorlake", 1): TAKEN,
    ("sierraforest", 0): TAKEN,
    ("lunarlake", 0): f"{TAKEN} {INDIRECT} br_misp_retired.ret inst_retired.prec_dist",
    ("lunarlake", 1): f"{TAKEN} {INDIRECT} br_misp_retired.return"
                      " topdown_bad_speculation.mispredict topdown_be_bound.alloc_restrictions"
                      " topdown_fe_bound.frontend_latency",
    # Each joins the tables' masks for single and double precision.
    ("amdzen1", 0): " ".join(f"fp_ret_sse_avx_ops.{kind}_flops"
                             for kind in ("add_sub", "mult", "div", "mac")),
}
# Events of the fixed counters, and the selectors that count the same.
FIXED = {0x0200: 0x003c, 0x0500: 0x0073, 0x0600: 0x019c, 0x0700: 0x02c2}
GENERAL = 0xffff


@functools.cache
def entries(folder):
    tables = (json.loads(path.read_text()) for path in (perf.pmu_events() / folder).glob("*.json"))
    return [entry for table in tables if isinstance(table, list) for entry in table]


def events(core, uncore=False):
    def wanted(unit):
        return unit == core[3] or (uncore and unit not in (None, "cpu_core", "cpu_atom"))

    return {entry["EventName"].lower(): entry for entry in entries(core[2])
            if "EventName" in entry and wanted(entry.get("Unit"))}


def number(entry, key):
    return int(entry.get(key, "0").split(",")[0], 0)


def selector(entry):
    code, umask = number(entry, "EventCode"), number(entry, "UMask") | number(entry, "RdWrMask")
    config = (code & 0xff | code >> 8 << 32 | (umask & 0xff) << 8 | umask >> 8 << 32)
    if "Counter" in entry:  # only Intel's have it
        config = 0x00c0 if entry["EventName"] == "INST_RETIRED.ANY" else FIXED.get(config, config)
    return (config | number(entry, "EdgeDetect") << 18
            | number(entry, "AnyThread") << 21 | number(entry, "Invert") << 23
            | number(entry, "CounterMask") << 24)


def encoding(entry):
    return selector(entry), number(entry, "MSRValue")


def raw(entry):
    config, extra = encoding(entry)
    return f"cpu/config={config:#x},config1={extra:#x}/"


@each_core
def test_built_in_events_match(probe, core):
    names = probe(cpu=core[0], kind=core[1])["built_in"]
    ours = probe(cpu=core[0], kind=core[1], events=names)["events"]
    theirs = events(core, uncore=True)
    lacking = set()
    for name, event in ours.items():
        assert event, name
        entry = next((theirs[other] for other in PORTABLE.get(name, name).split()
                      if other in theirs), None)
        if "Zen" in core[0] and name == "cache-references":
            name += "@amd"
        if entry:
            assert (event["config"], event["extra"]) == encoding(entry), name
        elif name in IN_THE_DRIVER:
            assert event["config"] == IN_THE_DRIVER[name], name
        else:
            lacking.add(name)
    assert lacking == set(LACKING.get((core[2], core[1]), "").split())


@each_core
def test_names_from_libpfm4_match(probe, core):
    theirs = events(core)
    ours = probe(cpu=core[0], kind=core[1], events=list(theirs))["events"]
    wrong = {name: (hex(event["config"]), hex(event["extra"]), *map(hex, encoding(theirs[name])))
             for name, event in ours.items()
             if event and (event["config"], event["extra"]) != encoding(theirs[name])}
    assert wrong == {}


@pytest.mark.parametrize("core", [core for core in CORES if "Zen" not in core[0]],
                         ids=lambda core: f"{core[2]}-{core[1]}")
def test_every_event_keeps_to_its_counters(probe, core):
    theirs = events(core)
    # The first has no value for its register. Linux's driver overrules its table on the second.
    theirs.pop("offcore_response", None)
    theirs.pop("inst_retired.total_cycles_ps", None)
    ours = probe(cpu=core[0], kind=core[1], events=list(map(raw, theirs.values())))["events"]
    registers = {0: 0, 0x1a6: 1, 0x3f6: 2, 0x3f7: 3}
    wrong = {}
    for name, entry in theirs.items():
        event = ours[raw(entry)]
        if not event:
            wrong[name] = "refused"
        elif re.fullmatch(r"\d(,\d)*", entry["Counter"]):
            allowed = sum(1 << int(counter) for counter in entry["Counter"].split(","))
            if event["slots"] & GENERAL & ~allowed or not event["slots"] & GENERAL:
                wrong[name] = f"counters {event['slots']:#x}"
            elif event["register"] != registers[number(entry, "MSRIndex")]:
                wrong[name] = "register"
            elif number(entry, "PEBS") and not event["precise"]:
                wrong[name] = "no PEBS"
        elif not event["slots"] & ~GENERAL:
            wrong[name] = "no fixed counter"
    assert wrong == {}


class Formulas:
    """Evaluates perf's metrics, drawing a rate for each event that it has not been given."""

    TERM = re.compile(r"(?:cpu(?:_core|_atom)?@)((?:\\.|[^@])+)@"
                      r"|(#\w+|[A-Za-z_](?:\\.|[\w.])*)")

    def __init__(self, core, smt, rates):
        self.events, self.smt, self.rates = events(core), smt, rates
        self.metrics = {entry["MetricName"]: entry["MetricExpr"] for entry in entries(core[2])
                        if "MetricName" in entry and entry.get("Unit") == core[3]}
        if core[2].startswith("haswell"):
            # A misplaced bracket leaves perf's formula without its numerator when SMT is off.
            self.metrics["tma_memory_bound"] = self.metrics["tma_memory_bound"].replace(
                ") if #SMT_on else", " if #SMT_on else").replace(") * tma_b", ")) * tma_b")

    def config(self, text):
        name, *terms = text.replace("\\", "").lower().split(",")
        config = IN_THE_DRIVER.get(name) or selector(self.events[name])
        return config | sum(int(term.removeprefix("cmask="), 0) << 24 for term in terms)

    def term(self, match):
        word = match[1] or match[2]
        if word in ("if", "else", "min", "max", "d_ratio"):
            return word
        if word.startswith("#"):
            return str({"#smt_on": self.smt, "#core_wide": not self.smt}[word.lower()])
        return f"value({word!r})"

    def value(self, word):
        if word not in self.metrics:
            return self.rates(self.config(word))
        return eval(self.TERM.sub(self.term, self.metrics[word]),  # the tables' own arithmetic
                    {"value": self.value, "d_ratio": lambda a, b: a / b})


def plausible_rates(core, smt, seed):
    """Rates a cycle that some program could cause, by selector."""
    draw = random.Random(seed).uniform
    folder, unit = core[2:]
    width = {"amdzen4": 6, "amdzen5": 8, "sierraforest": 6, "alderlaken": 5}.get(folder, 4)
    if unit == "cpu_atom":
        width = {"alderlake": 5, "meteorlake": 6}[folder]
    weights = [draw(1, 3) for _ in range(4)]
    alone = draw(0, 1) if smt else 1
    slots = width * (1 + alone) / 2
    retiring, bad, front, back = (slots * weight / sum(weights) for weight in weights)
    recovery = bad / 8 * draw(0, 1)
    named = {
        "cpu_clk_unhalted.thread ls_not_halted_cyc cpu_clk_unhalted.ref_xclk": 1,
        "cpu_clk_unhalted.one_thread_active": alone,
        "topdown.slots": slots,
        "uops_retired.retire_slots uops_retired.slots topdown-retiring topdown_retiring.all"
        " ex_ret_ops": retiring,
        "inst_retired.any": retiring * draw(0.7, 0.9),
        "uops_issued.any": retiring + bad - 4 * recovery,
        "de_src_op_disp.all": retiring + bad,
        "int_misc.recovery_cycles": recovery,
        "int_misc.recovery_cycles_any": 2 * recovery,  # the sibling is taken to be alike
        "topdown-bad-spec topdown_bad_speculation.all": bad,
        "idq_uops_not_delivered.core topdown-fe-bound topdown_fe_bound.all"
        " de_no_dispatch_per_slot.no_ops_from_frontend": front,
        "idq_uops_not_delivered.cycles_0_uops_deliv.core": front * draw(0.1, 0.2),
        "topdown-be-bound topdown_be_bound.all de_no_dispatch_per_slot.backend_stalls": back,
        "topdown-fetch-lat": front * draw(0.3, 0.9),
        "cycle_activity.stalls_total cycle_activity.cycles_no_execute ex_no_retire.not_complete"
        " idq.mite_uops": draw(0.4, 0.5),
        "uops_executed.core,cmask=1 uops_executed.thread,cmask=1": draw(0.4, 0.5),
        "uops_decoded.dec0": draw(0.05, 0.1),
    }
    formulas, rates = Formulas(core, smt, None), {}
    for names, rate in named.items():
        for name in names.split():
            if name in IN_THE_DRIVER or name.split(",")[0] in formulas.events:
                rates[formulas.config(name)] = rate
    return rates, lambda config: rates.setdefault(config, draw(0.005, 0.025))


LEVELS = {
    "retiring": "tma_retiring retiring",
    "bad_speculation": "tma_bad_speculation bad_speculation",
    "frontend": "tma_frontend_bound frontend_bound",
    "backend": "tma_backend_bound backend_bound",
    "heavy_operations": "tma_heavy_operations retiring_microcode retiring_from_microcode",
    "mispredicts": "tma_branch_mispredicts bad_speculation_mispredicts"
                   " bad_speculation_from_mispredicts",
    "fetch_latency": "tma_fetch_latency tma_ifetch_latency frontend_bound_latency"
                     " frontend_bound_by_latency",
    "memory_bound": "tma_memory_bound tma_resource_bound backend_bound_memory"
                    " backend_bound_by_memory",
}
# Linux 6.12 has no formulas for these.
NO_FORMULAS = "graniterapids lunarlake elkhartlake amdzen1 amdzen2 amdzen3".split()


@pytest.mark.parametrize("smt", [False, True], ids=["alone", "smt"])
@pytest.mark.parametrize("core", [core for core in CORES if core[2] not in NO_FORMULAS],
                         ids=lambda core: f"{core[2]}-{core[1]}")
def test_top_down_agrees_with_perf(probe, core, smt):
    # Only Haswell to Skylake divide slots between threads by formula.
    halved = smt and "cpu_clk_unhalted.thread_any" in events(core)
    all_rates, expected = [], []
    for seed in range(20):
        rates, rate = plausible_rates(core, halved, seed)
        formulas = Formulas(core, smt, rate)
        expected.append({ours: formulas.value(name) for ours, names in LEVELS.items()
                         for name in names.split() if name in formulas.metrics})
        all_rates.append(rates)
    results = probe(cpu=core[0], kind=core[1], smt=smt, rates=all_rates)["metrics"]
    for theirs, ours in zip(expected, results):
        assert len(theirs) >= 7
        for name, value in theirs.items():
            assert ours[name] == pytest.approx(value, abs=1e-4), name


@pytest.mark.parametrize("folder", ["amdzen2", "amdzen3"])
def test_stall_estimates_use_every_token_stall(probe, folder):
    joined = {0xae: 0, 0xaf: 0}
    for entry in events(("", 0, folder, None)).values():
        if "token_stalls" in entry["EventName"]:
            joined[number(entry, "EventCode")] |= selector(entry)
    rates = {0x76: 1, joined[0xae]: 0.25, joined[0xaf]: 0.125}
    metrics = probe(cpu=folder.removeprefix("amd"), rates=[rates])["metrics"][0]
    assert metrics["backend_estimate"] == pytest.approx(0.375)
