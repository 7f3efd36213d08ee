// SPDX-License-Identifier: GPL-2.0-only
// The loop is timed as it is, which gives its cycles, and then with every chain cut, which gives
// its throughput. If the two differ, a chain is the limit. The unit that sets the throughput is the
// one whose instructions save the most when they are turned into nops, and that saving is the gain.
// If none saves anything and added nops cost their full price, the limit is instruction issue.
#include "analysis/experiments.h"

#include <math.h>

#include "analysis/estimate.h"
#include "analysis/links.h"
#include "analysis/variants.h"

#define MAX_MENDS 8
// Smaller savings than this are within the noise of a change in layout.
#define MIN_SAVING 0.08
// A more telling unit is named if it saves this much of what the best does.
#define NEARLY_AS_MUCH 0.8
// By the table, a unit must be this busy to be worth an experiment.
#define MIN_BUSY 0.15
// Issue is the limit if added nops cost this share of what the loop's own instructions do.
#define FULL_PRICE 0.6
// And it is issue, not the fetch before it, if this share of the core's width is in use.
#define FULL_ISSUE 0.85
#define MIN_PADDING 4
// In a longer loop, the closing branch hardly counts.
#define MAX_SHORT_STEPS 16
// Up to this gain, the verdict needs a careful timing.
#define CLOSE_CALL 1.6

struct trial {
	struct laboratory *laboratory;
	const struct core_speeds *core;
	struct stage stage;
	double share; // of a pass that is one iteration
};

static struct timing time_mending(struct trial *trial, struct probe *probe, double expected,
				  bool careful)
{
	double share = trial->share / (probe->unrolled ?: 1);
	struct timing timing;
	int mends = 0;

	do {
		timing = stopwatch_time(&trial->laboratory->stopwatch, probe, expected / share,
					careful);
	} while (mends++ < MAX_MENDS && stage_mend(&trial->stage, probe, timing));
	timing.cycles *= timing.outcome == TIMED ? share : NAN;
	return timing;
}

// Takes over the probe. Gives the cycles of an iteration, or NaN.
static double time_variant(struct trial *trial, struct probe *probe, double expected)
{
	double cycles = time_mending(trial, probe, expected, false).cycles;

	probe_free(probe);
	return cycles;
}

static double issue_slots(const struct probe *probe)
{
	double slots = 0;

	vec_for_each(step, &probe->steps)
		slots += !step->is->may_fuse + __builtin_popcountll(step->refresh);
	return slots;
}

static bool fills_issue(const struct trial *trial, const struct probe *probe, double cycles)
{
	return issue_slots(probe) * trial->share >=
	       FULL_ISSUE * cycles * trial->laboratory->stopwatch.width;
}

static bool nops_cost(struct trial *trial, const struct probe *unchained, double cycles)
{
	struct probe padded = probe_copy(unchained);
	double slots = issue_slots(unchained), more;

	padded.padding = fmax(slots / 4, MIN_PADDING);
	more = padded.padding / slots;
	return time_variant(trial, &padded, cycles * (1 + more / 2)) >
	       cycles * (1 + FULL_PRICE * more);
}

// `cycles` are those of the unchained probe, with the instructions that cut its chains.
static void find_busiest(struct trial *trial, struct loop_model *loop,
			 const struct probe *unchained, double cycles)
{
	double table[UNITS], savings[UNITS] = { 0 }, best = 0;
	enum unit busiest = 0;

	estimate_units(table, trial->core, trial->stage.flow, trial->stage.path);
	for (enum unit unit = 0; unit < UNIT_FETCH; unit++) {
		struct probe probe = probe_copy(unchained);

		if ((table[unit] >= MIN_BUSY * cycles || unit <= UNIT_LOCKS) &&
		    variant_relieve(&trial->stage, &probe, unit))
			savings[unit] = 1 - time_variant(trial, &probe, cycles) / cycles;
		probe_free(&probe);
		best = fmax(best, savings[unit]);
	}
	if (best >= MIN_SAVING) {
		while (!(savings[busiest] >= NEARLY_AS_MUCH * best))
			busiest++;
		loop->relieved_cycles = loop->throughput_cycles * (1 - savings[busiest]);
	} else if (nops_cost(trial, unchained, cycles)) {
		busiest = fills_issue(trial, unchained, cycles) ? UNIT_ISSUE : UNIT_FETCH;
		loop->relieved_cycles =
			fmin(table[estimate_busiest(table, UNIT_ISSUE)], loop->throughput_cycles);
	} else {
		// Two limits bind at once, so that relieving either gains nothing.
		busiest = estimate_busiest(table, UNIT_ISSUE);
		loop->relieved_cycles = loop->throughput_cycles;
	}
	estimate_blame(loop, busiest);
	loop->busiest_measured = true;
}

// Only in a short loop with one way through it does the loop's own branch matter much.
static bool is_worth_unrolling(const struct probe *probe)
{
	size_t taken = 0;

	vec_for_each(step, &probe->steps)
		taken += step->taken + instruction_is_call(step->is);
	return taken == 1 && probe->steps.count <= MAX_SHORT_STEPS;
}

// What cuts the chains takes issue slots that the loop itself would not need.
static double without_cuts(const struct trial *trial, const struct probe *probe, double cycles)
{
	return fills_issue(trial, probe, cycles)
		       ? cycles * issue_slots(&trial->stage.probe) / issue_slots(probe)
		       : cycles;
}

// The cure for a chain is to run several side by side, which also unrolls the loop. So that is what
// is timed; but the chain is to blame only if unrolling alone would not do. Leaves `probe` without
// chains, and returns its cycles.
static double try_splitting(struct trial *trial, struct loop_model *loop, struct probe *probe)
{
	double guess = fmin(loop->throughput_cycles, loop->cycles), split, unsplit = loop->cycles;

	probe->unrolled = is_worth_unrolling(probe) ? UNROLLED : 0;
	split = time_mending(trial, probe, guess, false).cycles;
	if (loop->cycles > (1 + MIN_SAVING) * split && loop->cycles < CLOSE_CALL * split)
		split = time_mending(trial, probe, split, true).cycles;
	if (!probe->unrolled)
		return split;
	if (estimate_is_worth_breaking(loop->cycles, split)) {
		struct probe chained = probe_copy(&trial->stage.probe);

		chained.unrolled = UNROLLED;
		unsplit = time_variant(trial, &chained, loop->cycles);
	}
	if (estimate_is_worth_breaking(fmin(unsplit, loop->cycles), split) &&
	    !estimate_is_worth_breaking(loop->cycles, unsplit))
		return split;
	probe->unrolled = 0;
	return time_mending(trial, probe, loop->cycles, false).cycles;
}

static void study(struct trial *trial, struct loop_model *loop, step_list *path, enum depth depth)
{
	struct probe unchained = probe_copy(&trial->stage.probe);
	bool *timed = allocate(path->count, sizeof(*timed));
	double cycles = loop->cycles;

	if (variant_cut_chains(&trial->stage, &unchained)) {
		links_time(&loop->chain, path, timed, &trial->stage, &trial->laboratory->latencies,
			   &trial->laboratory->stopwatch);
		if (trial->stage.cut)
			loop->cycles = fmax(loop->cycles, loop->chain.cycles);
		cycles = try_splitting(trial, loop, &unchained);
	}
	if (!isnan(cycles))
		loop->throughput_cycles = estimate_is_worth_breaking(loop->cycles, cycles)
						  ? without_cuts(trial, &unchained, cycles)
						  : cycles;
	loop->throughput_cycles = fmin(loop->throughput_cycles, loop->cycles);
	loop->relieved_cycles = fmin(loop->relieved_cycles, loop->throughput_cycles);
	estimate_limit(loop);
	links_fit(loop, trial->stage.flow, path, timed);
	estimate_limit(loop);
	if (!isnan(cycles) &&
	    depth >= (loop->limit == MODEL_THROUGHPUT ? DEPTH_VERDICT : DEPTH_ALL))
		find_busiest(trial, loop, &unchained, cycles);
	probe_free(&unchained);
	free(timed);
}

const char *experiments_run(struct laboratory *laboratory, struct loop_model *loop,
			    const struct core_speeds *core, const struct flow *flow,
			    step_list *path, enum depth depth)
{
	struct trial trial = { laboratory, core, .share = path->at[0].share };
	const char *problem = stage_build(&trial.stage, flow, path);
	struct timing timing;

	if (!problem) {
		timing = time_mending(&trial, &trial.stage.probe, loop->cycles, true);
		if (timing.outcome == TIMING_UNSUPPORTED)
			problem = "this CPU lacks one of the loop's instructions";
		else if (timing.outcome != TIMED)
			problem = laboratory->stopwatch.problem
					  ?: "the loop does not run on made-up data";
	}
	if (!problem) {
		loop->cycles = timing.cycles;
		loop->measured = true;
		if (depth > DEPTH_CYCLES)
			study(&trial, loop, path, depth);
		else if (trial.stage.cut)
			loop->cycles = fmax(loop->cycles, loop->chain.cycles);
	}
	stage_free(&trial.stage);
	return problem;
}

void laboratory_free(struct laboratory *laboratory)
{
	stopwatch_free(&laboratory->stopwatch);
	latencies_free(&laboratory->latencies);
}
