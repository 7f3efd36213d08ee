// SPDX-License-Identifier: GPL-2.0-only
// Names the bottleneck: the largest of the four top-down shares, told by its larger half. The
// largest loss that has another cure is named beside it if it is large too. Top-down says where
// slots went and not what would win them back, so the advice names the command that can tell.
#include <stdarg.h>
#include <stdio.h>

#include "pmu/layout.h"

// The front end is empty for about this long after a misprediction.
#define REFILL_CYCLES 10
// Shares of a thread's slots. A second cause is named from the first on; and beside useful work,
// also where all losses together reach the other.
#define LARGE_LOSS 0.2
#define LARGE_LOSSES 0.3
#define VISIBLE_SHARE 0.01

enum cause {
	CAUSE_WORK,
	CAUSE_COMPLEX,
	// The rest are losses.
	CAUSE_GUESSES,
	CAUSE_MISPREDICTS,
	CAUSE_FLUSHES,
	CAUSE_REFILL,
	CAUSE_CODE,
	CAUSE_LATE_CODE,
	CAUSE_DECODING,
	CAUSE_OPERANDS,
	CAUSE_MEMORY,
	CAUSE_RESULTS,
	CAUSES,
};

static const struct {
	enum bottleneck bottleneck;
	const char *words, *brief;
	const char *meaning, *next;
} causes[CAUSES] = {
	[CAUSE_WORK] = { BOTTLENECK_RETIRING, "doing useful work", "work",
			 "Few slots are lost, so try a better algorithm, or vectors.",
			 "'pmuscope annotate' shows whether a chain or one unit sets the pace." },
	[CAUSE_COMPLEX] = { BOTTLENECK_RETIRING, "complex instructions", "complex",
			    "Instructions of many uops, such as divisions, gathers and string moves, fill the core.",
			    "'pmuscope annotate' shows which." },
	[CAUSE_GUESSES] = { BOTTLENECK_BAD_SPECULATION, "wrong guesses", "guesses",
			    "The core throws work away, most often after a mispredicted branch.",
			    "'pmuscope branches' shows which." },
	[CAUSE_MISPREDICTS] = { BOTTLENECK_BAD_SPECULATION, "mispredicted branches", "mispredicts",
				"The core throws work away after guessing branches wrong.",
				"'pmuscope branches' shows which." },
	[CAUSE_FLUSHES] = { BOTTLENECK_BAD_SPECULATION, "pipeline flushes", "flushes",
			    "The core restarts often, as when threads write to one cache line or code modifies itself.",
			    "'pmuscope mem' shows shared lines." },
	[CAUSE_REFILL] = { BOTTLENECK_FRONTEND, "refill after misses", "refills",
			   "The front end keeps restarting after mispredicted branches.",
			   "'pmuscope branches' shows which." },
	[CAUSE_CODE] = { BOTTLENECK_FRONTEND, "waiting for code", "fetch",
			 "The core runs out of instructions.",
			 "Try smaller or better-ordered hot code." },
	[CAUSE_LATE_CODE] = { BOTTLENECK_FRONTEND, "waiting for code", "fetch",
			      "Instructions arrive late: cache or TLB misses on code, or many jumps.",
			      "Try profile-guided layout, and huge pages for code." },
	[CAUSE_DECODING] = { BOTTLENECK_FRONTEND, "decoding too slowly", "decoding",
			     "Instructions arrive, but too few a cycle.",
			     "Try smaller hot loops with fewer taken branches." },
	[CAUSE_OPERANDS] = { BOTTLENECK_BACKEND, "waiting for operands", "operands",
			     "Instructions wait for memory or for each other's results.",
			     "'pmuscope annotate' shows which." },
	[CAUSE_MEMORY] = { BOTTLENECK_BACKEND, "waiting for memory", "memory",
			   "Instructions wait for loads and stores.",
			   "'pmuscope mem' shows the slow loads, and 'pmuscope annotate' what would help." },
	[CAUSE_RESULTS] = { BOTTLENECK_BACKEND, "waiting for results", "results",
			    "Instructions wait for each other or for a busy unit, such as the divider.",
			    "'pmuscope annotate' shows the chain or the unit." },
};

// For each share of level 1: without level 2, for its first half and for its second.
static const enum cause parts[4][3] = {
	{ CAUSE_WORK, CAUSE_COMPLEX, CAUSE_WORK },
	{ CAUSE_GUESSES, CAUSE_MISPREDICTS, CAUSE_FLUSHES },
	{ CAUSE_CODE, CAUSE_LATE_CODE, CAUSE_DECODING },
	{ CAUSE_OPERANDS, CAUSE_MEMORY, CAUSE_RESULTS },
};

// Where the slots went, by what would cure it.
struct account {
	double shares[CAUSES];
	enum cause leading[4]; // for each share of level 1
	double lost, refills;
	double whole; // without the slots of a sibling thread
};

void verdict_append(struct verdict *verdict, const char *format, ...)
{
	size_t used = strlen(verdict->detail);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(verdict->detail + used, sizeof(verdict->detail) - used, format, arguments);
	va_end(arguments);
}

struct verdict verdict_without_cause(enum bottleneck bottleneck, const char *words,
				     const char *detail)
{
	struct verdict verdict = { bottleneck, words };

	memcpy(verdict.detail, detail, strnlen(detail, sizeof(verdict.detail) - 1));
	return verdict;
}

// Each misprediction leaves the front end empty for some cycles, and top-down blames it for them.
static bool misses_explain(const struct metrics *metrics, double frontend)
{
	const struct value *misses = &metrics->value[METRIC_BRANCH_MPKI];
	const struct value *ipc = &metrics->value[METRIC_IPC];

	return !misses->unavailable && !ipc->unavailable &&
	       misses->number / 1000 * ipc->number * REFILL_CYCLES > frontend / 2;
}

static void enter_share(struct account *account, const struct metrics *metrics, int index,
			double share, const struct design *design)
{
	enum metric metric = METRIC_RETIRING + index;
	const struct value *halves = &metrics->value[metric_first_half(metric)];
	int half = halves[0].unavailable ? 0 : halves[0].number > halves[1].number ? 1 : 2;
	enum cause *leading = &account->leading[index];
	double other = 0;

	*leading = parts[index][half];
	// E-cores count every full queue as the first half, whatever filled it.
	if (*leading == CAUSE_MEMORY && (design->bit & E_CORES))
		*leading = CAUSE_OPERANDS;
	// The halves of these two have different cures.
	else if (half && (metric == METRIC_BAD_SPECULATION || metric == METRIC_BACKEND))
		other = account->shares[parts[index][3 - half]] = halves[2 - half].number;
	// That estimate is made from mispredictions alone.
	if (*leading == CAUSE_GUESSES && (design->bit & ZEN1_TO_3))
		*leading = CAUSE_MISPREDICTS;
	// The estimate of the front end already leaves those cycles out.
	if (metric == METRIC_FRONTEND && !(design->bit & ZEN1_TO_3) &&
	    misses_explain(metrics, share))
		*leading = CAUSE_REFILL;
	account->shares[*leading] += share - other;
}

// Refills are a part of what mispredictions cost, and so are never a cause beside them.
static enum cause find_second(struct account *account, enum cause first)
{
	double *shares = account->shares;
	enum cause guesses = shares[CAUSE_GUESSES] > 0 ? CAUSE_GUESSES : CAUSE_MISPREDICTS;
	enum cause second = CAUSES;

	account->refills = shares[CAUSE_REFILL];
	shares[guesses] += shares[CAUSE_REFILL];
	shares[CAUSE_REFILL] = 0;
	for (enum cause cause = CAUSE_GUESSES; cause < CAUSES; cause++) {
		account->lost += shares[cause];
		if (cause != (first == CAUSE_REFILL ? guesses : first) &&
		    (second == CAUSES || shares[cause] > shares[second]))
			second = cause;
	}
	if (shares[second] >= LARGE_LOSS * account->whole ||
	    (first < CAUSE_GUESSES && account->lost >= LARGE_LOSSES * account->whole))
		return second;
	return CAUSES;
}

static void add_second(struct verdict *verdict, const struct account *account, enum cause first,
		       enum cause second)
{
	const char *unit = verdict->estimated ? "cycles, by estimate," : "slots";
	bool refills = account->refills >= VISIBLE_SHARE &&
		       (second == CAUSE_GUESSES || second == CAUSE_MISPREDICTS);
	double percent = 100 * account->shares[second];

	verdict->second = (struct second_cause){ causes[second].bottleneck, causes[second].words };
	snprintf(verdict->both, sizeof(verdict->both), "%s + %s", causes[first].brief,
		 causes[second].brief);
	if (first != CAUSE_WORK) {
		verdict_append(verdict, " Another %.0f%% of the %s go", percent, unit);
	} else {
		*verdict->detail = '\0';
		verdict_append(verdict, "%.0f%% of the %s do useful work, but ",
			       100 * account->shares[first], unit);
		if (account->shares[second] >= LARGE_LOSS * account->whole)
			verdict_append(verdict, "%.0f%% go", percent);
		else
			verdict_append(verdict, "%.0f%% are lost, the most (%.0f%%)",
				       100 * account->lost, percent);
	}
	verdict_append(verdict, " to %s%s.", causes[second].words,
		       refills ? " and the refills after them" : "");
	if (strcmp(causes[first].next, causes[second].next) != 0)
		verdict_append(verdict, " %s", causes[second].next);
}

struct verdict verdict_find(const struct metrics *metrics, const struct design *design, bool idle)
{
	bool estimated = design->bit & ZEN1_TO_3;
	const struct value *shares =
		&metrics->value[estimated ? METRIC_RETIRING_ESTIMATE : METRIC_RETIRING];
	struct account account = { .whole = estimated };
	struct verdict verdict;
	enum cause first, second;
	int largest = 0;

	if (idle)
		return verdict_without_cause(
			BOTTLENECK_IDLE, "idle",
			"Almost no time is spent running: look at what it waits for, such as disks, the network, locks or timers.");
	for (int i = 0; i < 4; i++) {
		if (shares[i].unavailable)
			return verdict_without_cause(BOTTLENECK_NONE, "unavailable",
						     shares[i].unavailable);
		if (shares[i].number > shares[largest].number)
			largest = i;
		enter_share(&account, metrics, i, shares[i].number, design);
		account.whole += estimated ? 0 : shares[i].number;
	}
	if (!shares[largest].number)
		return verdict_without_cause(BOTTLENECK_NONE, "unavailable",
					     "its events did not occur");
	first = account.leading[largest];
	verdict = (struct verdict){ causes[first].bottleneck, causes[first].words,
				    .estimated = estimated };
	stpcpy(stpcpy(stpcpy(verdict.detail, causes[first].meaning), " "), causes[first].next);
	second = find_second(&account, first);
	if (second != CAUSES)
		add_second(&verdict, &account, first, second);
	return verdict;
}

const char *bottleneck_key(enum bottleneck bottleneck)
{
	if (bottleneck >= BOTTLENECK_RETIRING)
		return metric_info[bottleneck_metric(bottleneck)].key;
	return bottleneck == BOTTLENECK_IDLE ? "idle" : NULL;
}
