// SPDX-License-Identifier: GPL-2.0-only
// Names the bottleneck: the largest of the four top-down shares, told by its larger half.
#include "pmu/layout.h"

#define REFILL_CYCLES 10

struct wording {
	const char *words, *detail;
};

// For each share of level 1: without level 2, for its first half and for its second.
static const struct wording wordings[4][3] = {
	{
		{ "doing useful work", "The core is well used, so only less work will be faster." },
		{ "complex instructions",
		  "Instructions of many uops, such as divisions, gathers and string moves, fill "
		  "the core. 'pmuscope annotate' shows which." },
		{ "doing useful work",
		  "The core is well used, so only less work will be faster: a better algorithm, or "
		  "vectors. 'pmuscope report' shows where it goes." },
	},
	{
		{ "wrong guesses",
		  "The core throws work away, most often after a mispredicted branch. "
		  "'pmuscope branches' shows which." },
		{ "mispredicted branches",
		  "The core throws work away after guessing branches wrong. 'pmuscope branches' "
		  "shows which." },
		{ "pipeline flushes",
		  "The core restarts often, as when threads write to one cache line or code "
		  "modifies itself. 'pmuscope mem' shows shared lines." },
	},
	{
		{ "waiting for code",
		  "The core runs out of instructions. Smaller or better-ordered hot code helps." },
		{ "waiting for code",
		  "Instructions arrive late: cache or TLB misses on code, or many jumps. "
		  "Profile-guided layout and huge pages for code help." },
		{ "decoding too slowly",
		  "Instructions arrive, but too few a cycle. Smaller hot loops with fewer taken "
		  "branches help." },
	},
	{
		{ "waiting for operands",
		  "Instructions wait for memory or for each other's results. 'pmuscope mem' shows "
		  "slow loads." },
		{ "waiting for memory",
		  "Instructions wait for loads and stores. 'pmuscope mem' shows the slow loads and "
		  "where their data comes from." },
		{ "waiting for results",
		  "Instructions wait for each other or for a busy unit, such as the divider. "
		  "'pmuscope ops' shows the arithmetic." },
	},
};

static const struct wording refilling = {
	"refill after misses",
	"The front end keeps restarting after mispredicted branches. 'pmuscope branches' shows which."
};

// Each misprediction leaves the front end empty for some cycles, and top-down blames it for them.
static bool misses_explain(const struct metrics *metrics, double frontend)
{
	const struct value *misses = &metrics->value[METRIC_BRANCH_MPKI];
	const struct value *ipc = &metrics->value[METRIC_IPC];

	return !misses->unavailable && !ipc->unavailable &&
	       misses->number / 1000 * ipc->number * REFILL_CYCLES > frontend / 2;
}

static const struct wording *choose_wording(const struct metrics *metrics, int share,
					    const struct design *design)
{
	const struct value *halves = &metrics->value[metric_first_half(METRIC_RETIRING + share)];
	int half = halves[0].unavailable ? 0 : halves[0].number > halves[1].number ? 1 : 2;

	// E-cores count every full queue as the first half, whatever filled it.
	if (METRIC_RETIRING + share == METRIC_BACKEND && half == 1 && (design->bit & E_CORES))
		half = 0;
	return &wordings[share][half];
}

struct verdict verdict_find(const struct metrics *metrics, const struct design *design, bool idle)
{
	bool estimated = design->bit & ZEN1_TO_3;
	const struct value *shares =
		&metrics->value[estimated ? METRIC_RETIRING_ESTIMATE : METRIC_RETIRING];
	const struct wording *wording;
	int largest = 0;

	if (idle)
		return (struct verdict){ BOTTLENECK_IDLE, "idle",
					 "Almost no time is spent running: look at what it waits "
					 "for, such as disks, the network, locks or timers." };
	for (int i = 0; i < 4; i++) {
		if (shares[i].unavailable)
			return (struct verdict){ BOTTLENECK_NONE, "unavailable",
						 shares[i].unavailable };
		if (shares[i].number > shares[largest].number)
			largest = i;
	}
	if (!shares[largest].number)
		return (struct verdict){ BOTTLENECK_NONE, "unavailable",
					 "its events did not occur" };
	wording = choose_wording(metrics, largest, design);
	// The estimate of the front end already leaves those cycles out.
	if (METRIC_RETIRING + largest == METRIC_FRONTEND && !estimated &&
	    misses_explain(metrics, shares[largest].number))
		wording = &refilling;
	return (struct verdict){ BOTTLENECK_RETIRING + largest, wording->words, wording->detail,
				 estimated };
}

const char *bottleneck_key(enum bottleneck bottleneck)
{
	if (bottleneck >= BOTTLENECK_RETIRING)
		return metric_info[bottleneck_metric(bottleneck)].key;
	return bottleneck == BOTTLENECK_IDLE ? "idle" : NULL;
}
