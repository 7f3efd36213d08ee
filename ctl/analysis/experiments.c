// SPDX-License-Identifier: GPL-2.0-only
// The loop is timed as it is, which gives its cycles, and then with every chain cut, which gives
// its throughput. If the two differ, a chain is the limit. The unit that sets the throughput is the
// one whose instructions save the most when they are turned into nops, and that saving is the gain.
// If none saves anything and added nops cost their full price, the limit is instruction issue.
//
// The chain's links are timed one by one where an instruction can feed itself. The others, such as
// loads, forwarded stores and divisions, share what is left of the loop's cycles.
#include "analysis/experiments.h"

#include <math.h>

#include "analysis/estimate.h"
#include "analysis/stage.h"

#define MAX_MENDS 8
// Smaller savings than this are within the noise of a change in layout.
#define MIN_SAVING 0.08
// A more telling unit is named if it saves this much of what the best does.
#define NEARLY_AS_MUCH 0.8
// By the table, a unit must be this busy to be worth an experiment.
#define MIN_BUSY 0.15
// Issue is the limit if added nops cost this share of what the loop's own instructions do.
#define FULL_PRICE 0.6
#define MIN_PADDING 4
// Passes that are joined to do without their taken branches, and the most steps that this may give.
#define UNROLLED 4
#define MAX_UNROLLED_STEPS 256
#define MAX_SHORT_STEPS 16
// Up to this gain, the verdict needs a careful timing.
#define CLOSE_CALL 1.6
#define FITTING_ROUNDS 3
#define LATENCY_STEPS 4 // in a cycle; timings are no finer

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

// The stores go where nothing loads from. One that also loads would still wait for itself.
static void divert_store(struct probe *probe, size_t index)
{
	struct probe_step *step = &probe->steps.at[index];

	if (step->is->loads)
		step->dropped = !step->is->locked;
	else
		step->pinned = SPARE_ADDRESS(index);
}

// A counter in memory stands still once it is not stored, and arrays with it.
static void divert_stores(const struct stage *stage, struct probe *probe, const bool *chosen)
{
	bool counter = false;

	for (size_t i = 0; i < probe->steps.count; i++)
		counter |= chosen[stage->sources.at[i]] && stage_source(stage, i)->counts;
	for (size_t i = 0; i < probe->steps.count; i++) {
		const struct step *source = stage_source(stage, i);

		if (chosen[stage->sources.at[i]] || (counter && probe->steps.at[i].is->stores &&
						     (source->stride || !source->regular)))
			divert_store(probe, i);
	}
}

// Cuts what passes from one iteration to the next. Returns whether there was anything.
static bool cut_chains(const struct stage *stage, struct probe *probe)
{
	const step_list *path = stage->path;
	bool *stores = allocate(path->count, sizeof(*stores)), any = false;
	register_set fresh = 0;

	for (size_t i = 0; i < probe->steps.count; i++) {
		const struct step *step = stage_source(stage, i);

		for (size_t j = 0; step->cyclic && j < step->input_count; j++) {
			const struct input_edge *input = &step->inputs[j];
			const struct step *source = &path->at[input->step];

			if (!source->cyclic || !dataflow_binds(step, input) ||
			    (!input->carried && source->iteration == step->iteration))
				continue;
			any = true;
			if (input->route == ROUTE_MEMORY) {
				stores[input->step] = true;
			} else if (!(fresh & REGISTER_BIT(input->through)) &&
				   input->through != REGISTER_SP) {
				fresh |= REGISTER_BIT(input->through);
				probe->steps.at[i].refresh |= REGISTER_BIT(input->through);
			}
		}
		fresh &= ~probe->steps.at[i].is->writes;
	}
	divert_stores(stage, probe, stores);
	free(stores);
	return any;
}

static bool belongs_to(const struct instruction *is, const struct step *step, enum unit unit)
{
	enum unit own = work_unit(is->arithmetic.work);

	if (is->branch || is->stack_change)
		return false;
	switch (unit) {
	case UNIT_LOADS:
		return is->loads;
	case UNIT_STORES:
		return is->stores;
	case UNIT_VECTORS:
		return own == unit || own == UNIT_SHUFFLES;
	case UNIT_INTEGERS:
		return (own == unit || own == UNIT_MULTIPLIER) && !is->may_fuse && !step->counts;
	default:
		return own == unit;
	}
}

static bool stop_failed_forwarding(const struct stage *stage, struct probe *probe)
{
	bool any = false;

	for (size_t i = 0; i < probe->steps.count; i++) {
		if (!stage_source(stage, i)->forwarding_fails)
			continue;
		any = true;
		// No diverted store comes here.
		probe->steps.at[i].pinned = QUIET_ADDRESS;
	}
	return any;
}

// Returns whether the unit had any work to take away.
static bool relieve(const struct stage *stage, struct probe *probe, enum unit unit)
{
	bool any = false;

	if (unit == UNIT_FORWARDING)
		return stop_failed_forwarding(stage, probe);
	if (unit == UNIT_BRANCHES) {
		if (probe->unrolled)
			return false;
		probe->unrolled =
			probe->steps.count * UNROLLED <= MAX_UNROLLED_STEPS ? UNROLLED : 1;
		return true;
	}
	for (size_t i = 0; i < probe->steps.count; i++) {
		if (belongs_to(probe->steps.at[i].is, stage_source(stage, i), unit))
			any = probe->steps.at[i].dropped = true;
	}
	return any;
}

static double issue_slots(const struct probe *probe)
{
	double slots = 0;

	vec_for_each(step, &probe->steps)
		slots += !step->is->may_fuse + __builtin_popcountll(step->refresh);
	return slots;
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
	for (enum unit unit = 0; unit < UNIT_ISSUE; unit++) {
		struct probe probe = probe_copy(unchained);

		if ((table[unit] >= MIN_BUSY * cycles || unit <= UNIT_LOCKS) &&
		    relieve(&trial->stage, &probe, unit))
			savings[unit] = 1 - time_variant(trial, &probe, cycles) / cycles;
		probe_free(&probe);
		best = fmax(best, savings[unit]);
	}
	if (best >= MIN_SAVING) {
		while (!(savings[busiest] >= NEARLY_AS_MUCH * best))
			busiest++;
		loop->relieved_cycles = loop->throughput_cycles * (1 - savings[busiest]);
	} else if (nops_cost(trial, unchained, cycles)) {
		busiest = UNIT_ISSUE;
		loop->relieved_cycles =
			fmin(table[estimate_busiest(table, UNIT_ISSUE)], loop->throughput_cycles);
	} else {
		// Two limits bind at once, so that relieving either gains nothing.
		busiest = estimate_busiest(table, UNIT_ISSUE);
		loop->relieved_cycles = loop->throughput_cycles;
	}
	estimate_blame(loop, busiest);
}

// Marks the steps whose latency is then beyond doubt.
static void time_links(struct trial *trial, step_list *path, bool *timed)
{
	struct laboratory *laboratory = trial->laboratory;

	for (size_t i = 0; i < trial->stage.probe.steps.count; i++) {
		const struct probe_step *probed = &trial->stage.probe.steps.at[i];
		struct step *step = &path->at[trial->stage.sources.at[i]];
		enum work work = probed->is->arithmetic.work;
		double cycles = NAN;

		if (step->cyclic && work != WORK_NONE)
			cycles = latency_of(&laboratory->latencies, &laboratory->stopwatch,
					    probed->is, probed->code, step->latency);
		if (!isnan(cycles))
			step->latency = cycles;
		timed[step - path->at] = !isnan(cycles) || work == WORK_NONE || work == WORK_SIMPLE;
	}
}

static float scaled(float latency, double scale)
{
	return round(latency * scale * LATENCY_STEPS) / LATENCY_STEPS;
}

static void scale_latencies(step_list *path, const bool *timed, double scale)
{
	vec_for_each(step, path) {
		if (!step->cyclic)
			continue;
		step->load_latency = scaled(step->load_latency, scale);
		step->forward_latency = scaled(step->forward_latency, scale);
		if (!timed || !timed[step - path->at])
			step->latency = scaled(step->latency, scale);
	}
}

static void find_chain(struct loop_model *loop, const struct trial *trial)
{
	vec_free(&loop->chain.links);
	chain_find(&loop->chain, trial->stage.path, trial->stage.flow, NULL);
}

// The cycles of the chain that were not timed.
static double doubtful_cycles(const struct chain *chain, const step_list *path, const bool *timed)
{
	double cycles = 0;

	vec_for_each(link, &chain->links) {
		const struct step *step = &path->at[link->step];
		double load = link->route == ROUTE_MEMORY    ? step->forward_latency
			      : link->route == ROUTE_ADDRESS ? step->load_latency
							     : 0;

		if (link->cycles > 0)
			cycles += link->cycles *
				  (timed[link->step] ? load / (load + step->latency) : 1);
	}
	return cycles / chain->iterations;
}

// No chain is slower than its loop, and one that is the limit is as slow.
static void fit_chain(struct trial *trial, struct loop_model *loop, step_list *path,
		      const bool *timed)
{
	for (int round = 0; round < FITTING_ROUNDS && loop->chain.links.count; round++) {
		double doubtful = doubtful_cycles(&loop->chain, path, timed);
		double missing = loop->cycles - loop->chain.cycles;

		if (fabs(missing) < MIN_SAVING / 2 * loop->cycles ||
		    (missing > 0 && (loop->limit == MODEL_THROUGHPUT || !(doubtful > 0))))
			return;
		if (doubtful > 0.01)
			scale_latencies(path, timed, fmax(1 + missing / doubtful, 0));
		else
			scale_latencies(path, NULL, loop->cycles / loop->chain.cycles);
		find_chain(loop, trial);
	}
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
	double slots = issue_slots(probe), own = issue_slots(&trial->stage.probe);

	return slots * trial->share > NEARLY_AS_MUCH * cycles * trial->laboratory->stopwatch.width
		       ? cycles * own / slots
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

static void study(struct trial *trial, struct loop_model *loop, step_list *path, bool thorough)
{
	struct probe unchained = probe_copy(&trial->stage.probe);
	bool *timed = allocate(path->count, sizeof(*timed));
	double cycles = loop->cycles;

	if (cut_chains(&trial->stage, &unchained)) {
		time_links(trial, path, timed);
		find_chain(loop, trial);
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
	fit_chain(trial, loop, path, timed);
	estimate_limit(loop);
	if (!isnan(cycles) && (thorough || loop->limit == MODEL_THROUGHPUT))
		find_busiest(trial, loop, &unchained, cycles);
	probe_free(&unchained);
	free(timed);
}

const char *experiments_run(struct laboratory *laboratory, struct loop_model *loop,
			    const struct core_speeds *core, const struct flow *flow,
			    step_list *path, bool thorough)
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
		study(&trial, loop, path, thorough);
	}
	stage_free(&trial.stage);
	return problem;
}

void laboratory_free(struct laboratory *laboratory)
{
	stopwatch_free(&laboratory->stopwatch);
	latencies_free(&laboratory->latencies);
}
