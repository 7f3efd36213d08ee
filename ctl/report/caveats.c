// SPDX-License-Identifier: GPL-2.0-only
// Words the losses, the skipped payloads and the missing symbols.
#include "report/caveats.h"

#include "base/text.h"

#define NAMED_OBJECTS 3

struct gap {
	const char *problem, *object;
	size_t locations;
};

static void add_stream_caveats(caveat_list *caveats, const struct profile *profile)
{
	const struct origin *origin = &profile->source->origin;
	bool dumps = false;

	vec_for_each(event, &profile->source->events)
		dumps |= !!(event->attr.sample_type & PERF_SAMPLE_STACK_USER);
	if (origin->cut)
		vec_push(caveats,
			 copy_string(
				 "the recording was cut short; every whole record in it is used"));
	// A capture reports its own losses.
	if (profile_lost(profile) && !origin->live)
		vec_push(caveats,
			 format_string("%s records were lost while recording; sample less often",
				       text_count(profile_lost(profile)).text));
	if (profile->totals.throttles && !origin->live)
		vec_push(
			caveats,
			format_string(
				"sampling was throttled %s times, so busy spells may weigh too little",
				text_count(profile->totals.throttles).text));
	if (profile->totals.malformed)
		vec_push(caveats, format_string("%s malformed records were left out",
						text_count(profile->totals.malformed).text));
	if (origin->trace_skipped)
		vec_push(
			caveats,
			copy_string(
				"its hardware trace (such as Intel PT) was skipped; 'perf script' decodes that"));
	if (dumps)
		vec_push(
			caveats,
			copy_string(
				"its stack dumps were skipped; for callers, record with --call-graph fp or lbr"));
}

static int by_problem_and_size(const void *a, const void *b)
{
	const struct gap *x = a, *y = b;
	int order = strcmp(x->problem, y->problem);

	return order ? order : THREE_WAY(y->locations, x->locations);
}

static char *describe_gaps(const struct gap *gaps, size_t count)
{
	char *names = copy_string(gaps->object), *before, *text;

	for (size_t i = 1; i < count && i <= NAMED_OBJECTS; i++) {
		before = names;
		names = i < NAMED_OBJECTS ? format_string("%s, %s", before, gaps[i].object)
					  : format_string("%s and %zu more", before, count - i);
		free(before);
	}
	text = format_string("no symbols for %s: %s", names, gaps->problem);
	free(names);
	return text;
}

void caveats_gather(caveat_list *caveats, const struct symbols *symbols)
{
	const struct profile *profile = symbols->profile;
	size_t *locations = allocate(profile->tasks.objects.all.count, sizeof(*locations));
	VEC(struct gap) gaps = { 0 };

	add_stream_caveats(caveats, profile);
	vec_for_each(location, &profile->locations)
		locations[location->object]++;
	for (size_t i = 0; i < symbols->images.count; i++) {
		const struct image *image = symbols->images.at[i];

		if (image && image->superseded)
			vec_push(
				caveats,
				format_string(
					"%s has been rebuilt since; its symbols come from the copy at %s",
					image->object.name, image->binary.path));
		if (image && image->problem)
			vec_push(&gaps,
				 (struct gap){ image->problem, image->object.name, locations[i] });
	}
	vec_sort(&gaps, by_problem_and_size);
	for (size_t first = 0, end = 0; first < gaps.count; first = end) {
		while (end < gaps.count && !strcmp(gaps.at[end].problem, gaps.at[first].problem))
			end++;
		vec_push(caveats, describe_gaps(gaps.at + first, end - first));
	}
	vec_free(&gaps);
	free(locations);
}

void caveats_free(caveat_list *caveats)
{
	vec_for_each(caveat, caveats)
		free(*caveat);
	vec_free(caveats);
}
