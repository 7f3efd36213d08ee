// SPDX-License-Identifier: GPL-2.0-only
// Plans uncore events. The module gives them their counters, in the order listed.
#include "pmu/layout.h"

static const char *const unit_names[] = {
	[PMUSCOPE_UNIT_ENERGY] = "energy counter", [PMUSCOPE_UNIT_CBOX] = "CBox counters",
	[PMUSCOPE_UNIT_ARB] = "ARB counters",	   [PMUSCOPE_UNIT_CHA] = "CHA counters",
	[PMUSCOPE_UNIT_L3] = "L3 counters",	   [PMUSCOPE_UNIT_DF] = "data fabric counters",
	[PMUSCOPE_UNIT_UMC] = "UMC counters",
};

static int check_present(const struct layout *layout, const struct event *event,
			 struct error *error)
{
	uint32_t has = layout->hardware.uncore[event->unit];

	if (event->unit == PMUSCOPE_UNIT_ENERGY)
		has = event->config < PMUSCOPE_ENERGIES && has >> event->config & 1;
	return has ? 0 : fail(error, "this machine offers no such %s", unit_names[event->unit]);
}

// Occupancies are summed only by a box's first counter.
static bool needs_first_counter(const struct event *event)
{
	uint8_t code = event->config;

	return (event->unit == PMUSCOPE_UNIT_ARB && (code == 0x80 || code == 0x83)) ||
	       (event->unit == PMUSCOPE_UNIT_CHA && (code == 0x11 || code == 0x36));
}

static int find_planned(const struct plan *plan, uint32_t unit, uint64_t config)
{
	for (size_t i = 0; i < plan->uncore.count; i++) {
		if (plan->uncore.at[i].unit == unit && plan->uncore.at[i].config == config)
			return (int)i;
	}
	return NOWHERE;
}

int uncore_plan_event(struct plan *plan, const struct event *event, struct error *error)
{
	int index = find_planned(plan, event->unit, event->config);

	if (index != NOWHERE)
		return index;
	if (check_present(plan->layout, event, error))
		return -1;
	if (plan->uncore.count == PMUSCOPE_MAX_UNCORE)
		return fail(error, "at most %d uncore events can be counted at once",
			    PMUSCOPE_MAX_UNCORE);
	vec_for_each(other, &plan->uncore) {
		if (other->unit == event->unit && needs_first_counter(event))
			return fail(error, "it needs its unit's first counter; name it first");
	}
	vec_push(&plan->uncore, (struct plan_uncore){ event->unit, event->config });
	return (int)plan->uncore.count - 1;
}

static int find_input(void *context, const char *name, struct error *error)
{
	struct layout *layout = context;
	struct event event;

	if (!event_find(layout->pmus, name, &event))
		return fail(error, "this CPU's uncore has no documented event for it");
	if (check_present(layout, &event, error))
		return -1;
	vec_push(&layout->uncore.inputs, (struct uncore_input){ { event.unit, event.config } });
	return (int)layout->uncore.inputs.count - 1;
}

static bool is_available(const struct uncore_layout *uncore, enum metric metric)
{
	int index = uncore->ratios[metric];

	return index != NOWHERE && !uncore->program.ratios.at[index].unavailable;
}

static void add_inputs(struct plan *plan, const struct ratio *ratio)
{
	const struct uncore_layout *uncore = &plan->layout->uncore;
	struct error full; // leaves the metric unavailable

	for (size_t i = 0; i < uncore->inputs.count; i++) {
		const struct plan_uncore *input = &uncore->inputs.at[i].event;

		if (ratio->inputs >> i & 1)
			uncore_plan_event(plan, &(struct event){ input->unit, input->config },
					  &full);
	}
}

void uncore_plan_metrics(struct plan *plan, bool wanted)
{
	struct uncore_layout *uncore = &plan->layout->uncore;

	uncore->program = (struct program){ .rows = core_pmu_rows(plan->layout->pmus),
					    .find_input = find_input,
					    .context = plan->layout };
	for (int metric = METRIC_FIRST_UNCORE; metric < METRICS; metric++) {
		uncore->ratios[metric] = NOWHERE;
		if (metric != METRIC_MEMORY_BANDWIDTH_DERIVED ||
		    !is_available(uncore, METRIC_MEMORY_BANDWIDTH))
			uncore->ratios[metric] =
				program_compile(&uncore->program, metric_info[metric].key);
	}
	vec_for_each(ratio, &uncore->program.ratios) {
		if (wanted && !ratio->unavailable)
			add_inputs(plan, ratio);
	}
	vec_for_each(input, &uncore->inputs)
		input->index = find_planned(plan, input->event.unit, input->event.config);
}
