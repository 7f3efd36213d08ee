// SPDX-License-Identifier: GPL-2.0-only
// Plans a list of events, as typed, for counting and for sampling.
#include "fuzz.h"
#include "machines.h"
#include "pmu/catalog.h"

// The linker sends unknown names here, because a search for likely ones takes a thousand runs'
// time.
int __real_catalog_refuse(const struct core_pmu *pmus, size_t count, const struct event_spec *spec,
			  struct error *error);
int __wrap_catalog_refuse(const struct core_pmu *pmus, size_t count, const struct event_spec *spec,
			  struct error *error);

int __wrap_catalog_refuse(const struct core_pmu *pmus, size_t count, const struct event_spec *spec,
			  struct error *error)
{
	uint32_t hash = 1;

	for (const char *at = spec->name; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	return hash % 997 ? fail(error, "unknown")
			  : __real_catalog_refuse(pmus, count, spec, error);
}

static void check(struct bench *bench, struct request request)
{
	bench->error.text[0] = '\0';
	if (bench_plan(bench, request)) {
		require(bench->error.text[0]);
		return;
	}
	for (size_t core = 0; core < bench->plan.core_count; core++) {
		uint32_t taken[PMUSCOPE_SLOTS] = { 0 }; // a bit for each set

		vec_for_each(counter, &bench->plan.cores[core].counters) {
			require(counter->slot < PMUSCOPE_SLOTS);
			require(!(taken[counter->slot] & counter->sets));
			require(counter->period <= PMUSCOPE_MAX_PERIOD);
			taken[counter->slot] |= counter->sets;
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	VEC(struct sampler_request) samplers = { 0 };
	name_list names = { 0 };
	struct bench bench;
	char *text;

	if (!size)
		return 0;
	fuzz_machine(&bench, data[0]);
	text = fuzz_text(data + 1, size - 1);
	if (!event_list_split(&names, text, &bench.error)) {
		vec_for_each(name, &names)
			vec_push(&samplers, (struct sampler_request){ *name });
		check(&bench, (struct request){ (const char *const *)names.at, names.count });
		check(&bench,
		      (struct request){ .samplers = samplers.at, .sampler_count = samplers.count });
	}
	plan_free(&bench.plan);
	vec_free(&samplers);
	event_list_free(&names);
	free(text);
	return 0;
}
