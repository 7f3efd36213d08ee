# SPDX-License-Identifier: GPL-2.0-only
"""mem on recordings with known contents."""
import random
import re
import shutil

import pytest

from cli.accesses import (DRAM, IN_FLIGHT, L1, L2, L3, LOAD, OTHER_CORE, STORE, Accesses,
                          instructions_of, loads)
from cli.recording import PID, Binary, Recording, compile_program, output_of

SHARED = """
struct stats { long hits, misses; int flags[4]; long limit; } stats __attribute__((aligned(64)));
void bump(long *p) { __asm__("addq $1, %0" : "+m"(*p)); }
void bump_atomically(long *p) { __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
void set(long *p) { *p = 1; }
long get(long *p) { return *p; }
int main(void) { return 0; }
"""

ROLES = """
#include <atomic>
#include <memory>
using counter = std::atomic<int>;
extern "C" {
void up(counter *n) { ++*n; }
void down(counter *n) { --*n; }
void last(counter *n, void (*f)()) { if (n->fetch_sub(1) == 1) f(); }
int draw(counter *n) { return n->fetch_add(1); }
void enter(counter *n) { while (n->exchange(1)) {} }
void publish(counter *n) { *n = 7; }
void raise_to(counter *n, int old, int to) { while (!n->compare_exchange_weak(old, to)) {} }
void lock_free_add(counter *n) { *n += 2; }
void add_without_lock(counter *n) { *n += 3; }
int look(counter *n) { return *n; }
void share(std::shared_ptr<int> *to, std::shared_ptr<int> &from) { new (to) auto(from); }
int pthread_mutex_lock(pthread_mutex_t *m) noexcept
{ return ((volatile int *)m)[4] + __sync_val_compare_and_swap((int *)m, 0, 1); }
}
int main() {}
"""

WALKS = """
struct node { long key, weight; struct node *next; long pad[5]; long far; };
long walk(volatile struct node *n) { long sum = n->key; sum ^= n->weight; return sum + n->far; }
long two(volatile struct node *a, volatile struct node *b) { long k = a->key; return k-b->weight; }
long key(struct node *n) { return n->key; }
long weight(struct node *n) { return n->weight; }
int main(void) { return 0; }
"""

FIELDS = """
struct point { float x, y; };
typedef struct { int id; struct point corner[4]; } shape;
struct node { long key; struct node *next; shape *shape; };
struct text { long size; char tail[]; };
struct node nodes[100];
double grid[10][20];
long key(struct node *n) { return n->next->key; }
float corner(struct node *n, long i) { return n->shape->corner[i].y; }
char tail(struct text *n, long i) { return n->tail[i]; }
double cell(void) { return grid[3][7]; }
long sum(struct node *all, long count)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += all[i].shape != 0;
    return total;
}
long global(long i) { return nodes[i].next != 0; }
long untyped(void *p) { return *(long *)((char *)p + 8); }
int main(void) { return 0; }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("mem") / "shared", SHARED)


def stats_address(program):
    return program.base + int(re.search(r"(\w+) B stats", output_of("nm", program.path))[1], 16)


def recording_of(program):
    recording = Accesses(loads())
    recording.comm("shared")
    recording.load(program)
    return recording


def fight(program, *parties, source=OTHER_CORE, rounds=20, **options):
    """Each party is a thread's number, a function and an offset into `stats`. They take turns."""
    recording, start = recording_of(program), stats_address(program)
    for _ in range(rounds):
        for thread, function, offset in parties:
            stores = function == "set"
            recording.access(program.at(function), start + offset, L1 if stores else source,
                             STORE if stores else LOAD, tid=PID + thread, **options)
    return recording


@pytest.mark.parametrize("parties, sharing, cure", [
    ([(1, "bump", 0), (2, "bump", 8)], "false", "Give stats.hits and stats.misses a cache line"),
    ([(1, "set", 0), (2, "get", 32)], "false", "Move stats.limit, which is only read"),
    ([(1, "bump_atomically", 8), (2, "bump_atomically", 8)], "true",
     "without atomics, a copy of stats.misses"),
    ([(1, "bump", 0), (1, "bump", 8), (2, "bump", 0), (2, "bump", 8)], "true", "Padding will not"),
    ([(1, "set", 16), (2, "get", 20)], "true", "stats.flags[0]"),
    ([(1, "bump", 0), (2, "bump", 0), (3, "bump", 8)], "both", "stats.misses"),
    ([(1, "bump", 0), (2, "bump", 0), (1, "get", 32), (2, "get", 32)], "both", "only read"),
])
def test_sharing_is_told_apart(analyse, program, parties, sharing, cure):
    [line] = analyse("mem", fight(program, *parties))["lines"]
    assert (line["sharing"], line["inferred"]) == (sharing, False)
    assert cure in line["cure"]
    assert set(line["symbols"]) == {function for _, function, _ in parties}
    assert ({(access["tid"] - PID, access["symbol"], access["offset"])
             for access in line["accesses"]} == set(parties))


@pytest.mark.parametrize("parties, options", [
    ([(1, "get", 0), (2, "get", 8)], {}),
    ([(1, "bump", 0), (1, "bump", 8)], {}),
    ([(1, "bump", 0), (2, "bump", 64)], {}),
    ([(1, "bump", 0), (2, "bump", 8)], {"source": L1}),
    ([(1, "bump", 0), (2, "bump", 8)], {"source": L3, "cpu": 3}),
])
def test_peaceful_lines_are_not_accused(analyse, program, parties, options):
    assert analyse("mem", fight(program, *parties, **options))["lines"] == []


def test_a_handover_is_no_fight(analyse, program):
    recording = recording_of(program)
    for thread in (1, 2):
        recording.access(program.at("bump"), stats_address(program) + 8 * thread, OTHER_CORE,
                         tid=PID + thread, count=20)
    assert analyse("mem", recording)["lines"] == []


def test_processes_do_not_share_an_address(analyse, program):
    recording = recording_of(program)
    recording.fork(PID + 1, PID)
    for pid in (PID, PID + 1) * 20:
        recording.access(program.at("bump"), stats_address(program), OTHER_CORE, pid=pid, tid=pid)
    assert analyse("mem", recording)["lines"] == []


def test_sharing_is_inferred_where_the_cpu_reports_only_misses(analyse, program):
    recording = fight(program, (1, "bump", 0), (2, "bump", 8), source=L3)
    [line] = analyse("mem", recording)["lines"]
    assert (line["sharing"], line["inferred"]) == ("false", True)
    assert line["from"] == 0 and line["to"] == pytest.approx(39e-6)
    assert "this is inferred" in " ".join(analyse("mem", recording, text=True).split())


def test_loads_rank_by_the_time_that_they_wait(analyse, program):
    recording = recording_of(program)
    recording.access(program.at("bump"), 0x1000, L3, count=10)
    recording.access(program.at("get"), 0x2000, DRAM, count=6)
    recording.access(program.at("get"), 0x2000, L1, count=2)
    first, second = analyse("mem", recording)["loads"]
    assert (first["symbol"], first["source"], first["samples"]) == ("get", "shared.c:6", 8)
    assert (first["level"], first["miss_latency"], first["miss_share"]) == ("dram", 205, 0.75)
    assert (first["share"], second["share"]) == (0.75, 0.25)


@pytest.fixture(scope="module")
def roles(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("mem") / "roles", ROLES, suffix=".cpp")


@pytest.mark.parametrize("threads, role, cure", [
    (["up", "up"], "total", "a copy of"),
    (["lock_free_add", "add_without_lock"], "total", "a copy of"),
    (["up look", "up look"], "gauge", "once for a batch"),
    (["up down", "up down"], "gauge", "once for a batch"),
    (["up", "last"], "gauge", "once for a batch"),
    (["up last", "up last"], "references", "by reference"),
    (["share", "share"], "references", "by reference"),
    (["draw", "draw"], "tickets", "a block of them"),
    (["enter", "enter"], "lock", "one lock"),
    (["raise_to publish", "raise_to"], "lock", "one lock"),
    (["raise_to", "raise_to"], "swapped", "each exchange"),
    (["publish", "look"], "published", "only when it changes"),
    (["publish", "publish"], "data", "leave it to one thread"),
    (["publish look+8", "look publish+8"], "indices", "keep the last value"),
    (["pthread_mutex_lock pthread_mutex_lock+16"] * 2, "lock", "one lock"),
])
def test_the_cure_fits_what_the_shared_bytes_are_for(analyse, roles, threads, role, cure):
    """Each thread runs some functions, on the line's start or at an offset."""
    recording = recording_of(roles)
    for _ in range(20):
        for thread, calls in enumerate(threads):
            for function, _, offset in (call.partition("+") for call in calls.split()):
                reads = function == "look" or offset == "16"
                recording.access(roles.at(function, r"mov .*\(" if reads else r"lock|xchg .*\("),
                                 0x1000 + int(offset or 0), OTHER_CORE, tid=PID + thread)
    [line] = analyse("mem", recording)["lines"]
    assert (line["sharing"], line["role"]) == ("true", role)
    assert cure in line["cure"] and ("of its own" in line["cure"]) == (role == "total")


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("mem") / "walks", WALKS)


def visit(walks, *accesses, lines=300, seed=1):
    """Each access is a function, which of its loads, an offset, and sources to draw from."""
    recording, chance = recording_of(walks), random.Random(seed)
    sites = [instructions_of(walks, function, r"(?!.*nop).*\(")[n] for function, n, *_ in accesses]
    for _ in range(100):
        for site, (_, _, offset, *sources) in zip(sites, accesses):
            recording.access(site, 0x100000 + 128 * chance.randrange(lines) + offset,
                             chance.choice(sources))
    return recording


def ranking(result):
    return [(load["field"], pytest.approx(load["share"], abs=0.001),
             [waiter["field"] for waiter in load["waiters"]]) for load in result["loads"]]


@pytest.mark.parametrize("first, second", [
    ([DRAM], [IN_FLIGHT]), ([DRAM], [(L2[0], 230)]), ([IN_FLIGHT[:1] + DRAM[1:]], [IN_FLIGHT])],
    ids=["PEBS", "IBS as Linux reads it", "behind a prefetcher"])
def test_one_miss_counts_once(analyse, walks, first, second):
    recording = visit(walks, ("walk", 0, 0, *first), ("walk", 1, 8, *second), ("walk", 2, 64, L3),
                      lines=10**6)
    result = analyse("mem", recording)
    assert ranking(result) == [("node.key", 200 / 240, ["node.weight"]), ("node.far", 40 / 240, [])]
    assert result["loads"][0]["samples"] == 200
    assert "holds up node.weight at walks.c:3" in " ".join(
        analyse("mem", recording, text=True).split())


def test_loads_that_race_for_a_line_share_one_miss(analyse, walks):
    for seed in range(10):
        result = analyse("mem", visit(walks, ("walk", 0, 0, DRAM, IN_FLIGHT), ("walk", 2, 64, DRAM),
                                      ("walk", 1, 8, DRAM, IN_FLIGHT), seed=seed))
        shares = {load["field"]: load["share"] for load in result["loads"]}
        assert shares == pytest.approx({"node.key": 0.5, "node.far": 0.5}, abs=0.06)


def test_addresses_show_who_fetches_for_another_function(analyse, walks):
    result = analyse("mem", visit(walks, ("key", 0, 0, DRAM), ("weight", 0, 8, IN_FLIGHT)))
    assert ranking(result) == [("node.key", 1, ["node.weight"])]


def test_a_later_pass_over_the_same_data_is_not_paid_for(analyse, walks):
    recording = recording_of(walks)
    for function, source in ("key", DRAM), ("weight", IN_FLIGHT):
        for n in range(200):
            recording.access(walks.at(function), 0x100000 + 64 * n, source)
    assert [load["waiters"] for load in analyse("mem", recording)["loads"]] == [[], []]


def test_loads_of_other_data_stay_apart(analyse, walks):
    result = analyse("mem", visit(walks, ("two", 0, 0, DRAM), ("two", 1, 2**30 + 8, IN_FLIGHT)))
    assert ranking(result) == [("node.key", 200 / 395, []), ("node.weight", 195 / 395, [])]


def test_a_walk_through_a_line_waits_for_it_once(analyse, walks):
    recording = recording_of(walks)
    for n in range(800):
        recording.access(walks.at("key"), 0x100000 + 8 * n, IN_FLIGHT if n % 16 else DRAM)
    recording.access(walks.at("weight"), 0x900008, DRAM, count=200)
    assert [(load["symbol"], round(load["share"], 2))
            for load in analyse("mem", recording)["loads"]] == [("weight", 0.67), ("key", 0.33)]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fields_are_named_from_the_instruction(analyse, tmp_path, compiler, level):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    (tmp_path / "fields.c").write_text(FIELDS)
    output_of(compiler, level, "-g", "-o", tmp_path / "fields", tmp_path / "fields.c")
    binary = Binary(tmp_path / "fields")
    expected = {
        "key": {"node.next", "node.key"}, "corner": {"node.shape", "shape.corner[].y"},
        "tail": {"text.tail[]"}, "cell": {"grid[3][7]"}, "sum": {"node.shape"},
        "global": {"nodes[].next"}, "untyped": set(),
    }
    recording = recording_of(binary)
    for function in expected:
        for address in instructions_of(binary, function, r".*\("):
            recording.access(address, 0x1000, DRAM)
    found = {function: set() for function in expected}
    for load in analyse("mem", recording)["loads"]:
        found[load["symbol"]].add(load["field"])
    variables = {None, "n", "i", "p", "all", "count", "total"}
    assert {function: fields - variables for function, fields in found.items()} == expected


def test_a_recording_without_loads_says_how_to_get_them(pmuscope, tmp_path):
    recording = Recording()
    recording.sample(0x1000)
    result = pmuscope("mem", "-i", recording.write(tmp_path / "plain.data"), check=False)
    assert result.returncode and "--for mem" in result.stderr and not result.stdout


def test_perfs_recording_gives_perfs_levels(analyse, corpus, perf):
    path = corpus / "skx-mem-ldlat-weightstruct.data"
    printed = perf("script", "-i", path, "-F", "data_src")
    result = analyse("mem", path)
    assert result["slow_loads_only"]
    for level, words in (("l1", "LVL L1"), ("in_flight", "LVL LFB"), ("l3", "LVL L3")):
        assert printed.count(words) == round(sum(
            load["samples"] * load["levels"].get(level, 0) for load in result["loads"])) > 0
