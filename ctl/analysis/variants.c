// SPDX-License-Identifier: GPL-2.0-only
// A chain through a register is cut by giving the register a constant, and one through memory by
// storing elsewhere. A unit is relieved by turning its instructions into nops, which leaves the
// front end as much to do.
#include "analysis/variants.h"

#define MAX_UNROLLED_STEPS 256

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

bool variant_cut_chains(const struct stage *stage, struct probe *probe)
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

bool variant_relieve(const struct stage *stage, struct probe *probe, enum unit unit)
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
