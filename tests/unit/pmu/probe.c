// SPDX-License-Identifier: GPL-2.0-only
// Lets the Python tests put questions to ctl/pmu: one JSON object in, one out.
#include <inttypes.h>
#include <string.h>

#include "bench.h"
#include "pmu/catalog.h"
#include "report/metrics_json.h"

static struct cpuid read_dump(void *leaves, uint32_t leaf, uint32_t subleaf)
{
	struct cpuid result = { 0 };
	uint32_t *words[] = { &result.eax, &result.ebx, &result.ecx, &result.edx };
	char key[32];

	snprintf(key, sizeof(key), "%x.%x", leaf, subleaf);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		*words[i] = json_integer_value(json_array_get(json_object_get(leaves, key), i));
	return result;
}

static json_t *identify(json_t *leaves)
{
	struct cpu cpu;

	cpu_identify(&cpu, read_dump, leaves);
	return json_pack("{ss ss ss? ss? sb sI sI si sb}", "name", cpu.name, "design",
			 cpu.design->name, "no_pmu", cpu.no_pmu, "limited", cpu.limited, "hybrid",
			 cpu.hybrid, "slots", (json_int_t)cpu.core.slots, "precise",
			 (json_int_t)cpu.core.precise_slots, "branch_depth", cpu.core.branch_depth,
			 "branch_freeze", cpu.core.features & PMUSCOPE_FEATURE_BRANCH_KERNEL);
}

static json_t *encode(const struct core_pmu *pmu, const char *text)
{
	struct event event;

	if (!event_find(pmu, text, &event))
		return json_null();
	return json_pack("{sb sI sI sI sI si}", "core", event.unit == CORE_UNIT, "config",
			 (json_int_t)event.config, "extra", (json_int_t)event.extra, "slots",
			 (json_int_t)event_slots(pmu, event.config), "precise",
			 (json_int_t)event_precise_slots(pmu, event.config), "register",
			 event_register(pmu->design, event.config));
}

static json_t *list_built_in(const struct core_pmu *pmu)
{
	const struct event_row *tables[] = { portable_events, intel_events, amd_events };
	json_t *names = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct event_row *row = tables[i]; row->name; row++) {
			if (row->where & pmu->design->bit)
				json_array_append_new(names, json_string(row->name));
		}
	}
	for (const struct uncore_row *row = uncore_events; row->name; row++) {
		if (row->where & core_pmu_rows(pmu))
			json_array_append_new(names, json_string(row->name));
	}
	return names;
}

static double look_up_rate(const void *rates, uint64_t event, int set)
{
	char key[32];

	snprintf(key, sizeof(key), "%" PRIu64, event);
	return json_number_value(json_object_get(rates, key));
}

static json_t *measure(struct bench *bench, int kind, const json_t *rates)
{
	static struct pmuscope_counts counts;
	struct interval interval;
	struct metrics metrics;

	memset(&counts, 0, sizeof(counts));
	bench_run(&bench->plan.cores[kind], BENCH_SECOND, look_up_rate, rates, &counts);
	bench_interval(&interval, &bench->plan, kind, &counts);
	metrics_compute(&interval, &metrics);
	return metrics_to_json(&metrics, false);
}

static void answer_for_machine(json_t *answer, const json_t *question)
{
	int kind = (int)json_integer_value(json_object_get(question, "kind"));
	json_t *events = json_object(), *metrics = json_array(), *item;
	struct core_pmu pmu;
	struct bench bench;
	size_t index;

	bench_init(&bench, json_string_value(json_object_get(question, "cpu")),
		   json_is_true(json_object_get(question, "smt")));
	if (bench_plan(&bench, (struct request){ .metrics = true }))
		abort();
	pmu = (struct core_pmu){ &bench.machine.kinds[kind], bench.machine.kinds[kind].design,
				 &bench.machine.kinds[kind].core };
	json_array_foreach(json_object_get(question, "events"), index, item)
		json_object_set_new(events, json_string_value(item),
				    encode(&pmu, json_string_value(item)));
	json_array_foreach(json_object_get(question, "rates"), index, item)
		json_array_append_new(metrics, measure(&bench, kind, item));
	json_object_update_new(answer, json_pack("{so so so}", "events", events, "metrics", metrics,
						 "built_in", list_built_in(&pmu)));
	plan_free(&bench.plan);
}

int main(void)
{
	json_t *question = json_loadf(stdin, 0, NULL), *answer = json_object(), *leaves;
	const char *name;

	json_object_foreach(json_object_get(question, "dumps"), name, leaves)
		json_object_set_new(answer, name, identify(leaves));
	if (json_object_get(question, "cpu"))
		answer_for_machine(answer, question);
	json_print(stdout, answer);
	json_decref(question);
	return 0;
}
