// SPDX-License-Identifier: GPL-2.0-only
// Keeps a ring of intervals for each CPU, and two generations of the other tallies.
#include "analysis/live.h"

#include "analysis/branches.h"
#include "analysis/code.h"
#include "analysis/memory.h"
#include "analysis/model.h"

#define BRANCH_GENERATION 30 // intervals
#define FOCUS_GENERATION 10
// When this many have been seen, most belong to programs that are gone, and the view starts afresh.
#define MAX_LOCATIONS (1 << 20)
#define MAX_OBJECTS (1 << 15)
#define MAX_STRINGS (1 << 17)
#define MAX_UNFOLDED 8192
#define SLICE 16384 // samples

struct hit {
	uint32_t location;
	int32_t pid, tid;
	uint32_t samples;
	uint64_t weight;
	const char *thread;
};

typedef VEC(struct hit) hit_list;

struct interval {
	hit_list hits;	    // by instruction
	size_t folded;	    // how many there were after the last merge
	hit_list functions; // the same by function, which is quicker to rank, once it is over
};

struct live {
	struct profile *profile;
	struct symbols *symbols;
	struct model *model;
	const struct kernel *kernel; // or NULL
	unsigned int window;
	uint64_t now;			// counts intervals
	VEC(struct interval) intervals; // `window` for each CPU, after those for an unknown CPU
	struct branches *older, *newer;
	struct live_focus focus;
	struct live_tally tallies[2]; // the older first
};

void live_borrow_kernel(struct live *live, const struct kernel *kernel)
{
	live->kernel = kernel;
	if (kernel && kernel->loaded) {
		live->symbols->context.kernel = *kernel;
		live->symbols->context.kernel.borrowed = true;
	}
}

static struct live_tally new_tally(struct live *live)
{
	if (live->focus.purpose < SAMPLING_MEMORY)
		return (struct live_tally){ 0 };
	if (live->focus.purpose == SAMPLING_MEMORY)
		return (struct live_tally){ .memory = memory_new(live->symbols, NULL) };
	return (struct live_tally){ .code = code_new(live->symbols) };
}

static void free_tally(struct live_tally *tally)
{
	memory_free(tally->memory);
	code_free(tally->code);
	*tally = (struct live_tally){ 0 };
}

static void start(struct live *live)
{
	live->symbols = symbols_new(live->profile, NULL);
	live_borrow_kernel(live, live->kernel);
	live->older = branches_new(live->symbols);
	live->newer = NULL;
	live->tallies[0] = new_tally(live);
}

static void clear_interval(struct interval *interval)
{
	vec_free(&interval->hits);
	vec_free(&interval->functions);
	interval->folded = 0;
}

static void forget(struct live *live)
{
	vec_for_each(interval, &live->intervals)
		clear_interval(interval);
	vec_free(&live->intervals);
	branches_free(live->older);
	branches_free(live->newer);
	free_tally(&live->tallies[0]);
	free_tally(&live->tallies[1]);
	symbols_free(live->symbols);
}

struct live *live_new(struct source *source, unsigned int window)
{
	struct live *live = allocate(1, sizeof(*live));

	live->profile = profile_new(source);
	live->model = model_new(&source->origin);
	live->window = window ? window : 1;
	start(live);
	return live;
}

void live_free(struct live *live)
{
	if (!live)
		return;
	forget(live);
	model_free(live->model);
	profile_free(live->profile);
	free(live);
}

static size_t first_interval(const struct live *live, int cpu)
{
	return (size_t)(cpu >= 0 && cpu < CPUSET_SIZE ? cpu + 1 : 0) * live->window;
}

static void add_to(struct hit *sum, const struct hit *hit)
{
	sum->thread = hit->thread;
	sum->samples += hit->samples;
	sum->weight += hit->weight;
}

// One hit serves a whole function. Generated code may be named anew, so it goes by location.
static uint64_t key_of(struct live *live, uint32_t location)
{
	if (profile_object(live->profile, location)->kind == OBJECT_JIT)
		return (uint64_t)1 << 32 | location;
	return symbols_function(live->symbols, location);
}

static hit_list merge(struct live *live, const hit_list *hits, bool by_function)
{
	struct table index = { 0 };
	hit_list merged = { 0 };

	vec_for_each(hit, hits) {
		uint64_t key = by_function ? key_of(live, hit->location) : hit->location;
		struct hit *sum = table_element(&index, &merged, key, hit->tid,
						(struct hit){ hit->location, hit->pid, hit->tid });

		add_to(sum, hit);
	}
	table_free(&index);
	return merged;
}

// Samples are appended as they come and merged later, a CPU at a time, which spares the cache.
static void fold(struct live *live, struct interval *interval)
{
	hit_list merged = merge(live, &interval->hits, false);

	vec_free(&interval->hits);
	interval->hits = merged;
	interval->folded = merged.count;
}

static size_t end_of_intervals(const struct live *live, int cpu)
{
	size_t end = first_interval(live, cpu) + live->window;

	return cpu != LIVE_ANY && end < live->intervals.count ? end : live->intervals.count;
}

static void add_hit(struct live *live, const struct sample *sample)
{
	struct interval *interval = vec_grow_to(
		&live->intervals, first_interval(live, sample->cpu) + live->now % live->window);

	vec_push(&interval->hits,
		 (struct hit){ profile_locate_ip(live->profile, sample), sample->pid, sample->tid,
			       1, sample->period, sample->task->name });
	interval->functions.count = 0;
	if (interval->hits.count > 2 * interval->folded + MAX_UNFOLDED)
		fold(live, interval);
}

bool live_suits(const struct live *live, enum sampling_purpose purpose)
{
	const struct source *source = live->profile->source;
	bool loads = false, counts = false;

	vec_for_each(event, &source->events) {
		loads |= !!(event->attr.sample_type & PERF_SAMPLE_DATA_SRC);
		counts |= event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK ||
			  trigger_of(event, &source->origin) == TRIGGER_INSTRUCTIONS;
	}
	if (purpose == SAMPLING_CODE)
		return loads || counts;
	return purpose == SAMPLING_MEMORY ? loads : purpose == SAMPLING_ARITHMETIC && counts;
}

void live_set_focus(struct live *live, struct live_focus focus)
{
	if (live_same_focus(live->focus, focus))
		return;
	free_tally(&live->tallies[0]);
	free_tally(&live->tallies[1]);
	live->focus = focus;
	live->tallies[0] = new_tally(live);
}

const struct live_tally *live_tally(const struct live *live, struct live_focus focus)
{
	return focus.purpose >= SAMPLING_MEMORY && live_same_focus(live->focus, focus)
		       ? live->tallies
		       : NULL;
}

static void add_to_tallies(struct live *live, const struct sample *sample)
{
	struct live_scope scope = live->focus.scope;

	if ((scope.cpu != LIVE_ANY && scope.cpu != sample->cpu) ||
	    (scope.tid != LIVE_ANY && scope.tid != sample->tid))
		return;
	model_count_sample(live->model, sample->cpu);
	for (size_t i = 0; i < ARRAY_SIZE(live->tallies); i++) {
		if (live->tallies[i].memory)
			memory_add(live->tallies[i].memory, sample);
		if (live->tallies[i].code)
			code_add(live->tallies[i].code, sample);
	}
}

static void age_tallies(struct live *live)
{
	struct live_tally *older = &live->tallies[0], *newer = &live->tallies[1];

	newer->intervals++;
	if (++older->intervals == 2 * FOCUS_GENERATION) {
		free_tally(older);
		*older = *newer;
	}
	if (older->intervals == FOCUS_GENERATION)
		*newer = new_tally(live);
}

int live_drain_some(struct live *live, struct error *error)
{
	struct sample sample;
	int more = 1;

	for (int i = 0; i < SLICE && (more = profile_next(live->profile, &sample, error)) > 0;
	     i++) {
		if (!sample.event)
			add_hit(live, &sample);
		if (live->focus.purpose >= SAMPLING_MEMORY)
			add_to_tallies(live, &sample);
		branches_add(live->older, &sample);
		if (live->newer)
			branches_add(live->newer, &sample);
	}
	return more;
}

int live_drain(struct live *live, struct error *error)
{
	int more;

	while ((more = live_drain_some(live, error)) > 0)
		continue;
	return more;
}

bool live_settle_some(struct live *live)
{
	size_t work = 0;

	for (size_t i = live->now % live->window; i < live->intervals.count && work < SLICE;
	     i += live->window) {
		struct interval *interval = &live->intervals.at[i];

		if (interval->functions.count)
			continue;
		work += interval->hits.count;
		fold(live, interval);
		vec_free(&interval->functions);
		interval->functions = merge(live, &interval->hits, true);
	}
	return work >= SLICE;
}

void live_advance(struct live *live)
{
	const struct objects *objects = &live->profile->tasks.objects;

	while (live_settle_some(live))
		continue;
	live->now++;
	for (size_t i = live->now % live->window; i < live->intervals.count; i += live->window)
		clear_interval(&live->intervals.at[i]);
	if (live->now % BRANCH_GENERATION == 0) {
		if (live->newer) {
			branches_free(live->older);
			live->older = live->newer;
		}
		live->newer = branches_new(live->symbols);
	}
	age_tallies(live);
	model_renew(live->model);
	symbols_refresh(live->symbols);
	if (live->profile->locations.count > MAX_LOCATIONS ||
	    live->symbols->functions.count > MAX_LOCATIONS || objects->all.count > MAX_OBJECTS ||
	    objects->strings.items.count > MAX_STRINGS) {
		forget(live);
		profile_compact(live->profile);
		start(live);
	}
}

struct sums {
	VEC(struct hit) all;
	struct table index;
	uint64_t samples, weight;
};

static void add_up(struct live *live, const struct interval *interval, int tid, bool by_thread,
		   struct sums *sums)
{
	const hit_list *hits = interval->functions.count ? &interval->functions : &interval->hits;

	vec_for_each(hit, hits) {
		struct hit *sum;
		uint32_t key;

		if (tid != LIVE_ANY && hit->tid != tid)
			continue;
		key = by_thread ? (uint32_t)hit->tid
				: symbols_function(live->symbols, hit->location);
		sum = table_element(&sums->index, &sums->all, key, 0,
				    (struct hit){ hit->location, hit->pid, hit->tid });
		add_to(sum, hit);
		sums->samples += hit->samples;
		sums->weight += hit->weight;
	}
}

static int hottest_first(const void *a, const void *b)
{
	const struct hit *x = a, *y = b;

	return x->weight != y->weight ? THREE_WAY(y->weight, x->weight)
				      : THREE_WAY(x->location, y->location);
}

static uint64_t rank(struct live *live, struct live_scope scope, bool by_thread, size_t limit,
		     live_rows *rows)
{
	size_t first = first_interval(live, scope.cpu), end = end_of_intervals(live, scope.cpu);
	struct sums sums = { 0 };

	// Oldest first, so that a thread ends up with its latest name.
	for (unsigned int age = 1; age <= live->window; age++) {
		for (size_t i = first + (live->now + age) % live->window; i < end;
		     i += live->window)
			add_up(live, &live->intervals.at[i], scope.tid, by_thread, &sums);
	}
	vec_sort(&sums.all, hottest_first);
	for (rows->count = 0; rows->count < limit && rows->count < sums.all.count;) {
		const struct hit *sum = &sums.all.at[rows->count];
		struct live_row row = { sum->thread,  NULL,
					sum->pid,     sum->tid,
					sum->samples, (double)sum->weight / (double)sums.weight };

		if (!by_thread) {
			row.function = symbols_function(live->symbols, sum->location);
			row.name = symbols_name_at(live->symbols, sum->location);
			row.object = profile_object(live->profile, sum->location)->name;
		}
		vec_push(rows, row);
	}
	vec_free(&sums.all);
	table_free(&sums.index);
	return sums.samples;
}

uint64_t live_functions(struct live *live, struct live_scope scope, size_t limit, live_rows *rows)
{
	return rank(live, scope, false, limit, rows);
}

uint64_t live_threads(struct live *live, struct live_scope scope, size_t limit, live_rows *rows)
{
	return rank(live, scope, true, limit, rows);
}

struct code *live_code(struct live *live, struct live_scope scope, uint32_t function)
{
	struct code *code = code_new(live->symbols);

	for (size_t i = first_interval(live, scope.cpu); i < end_of_intervals(live, scope.cpu);
	     i++) {
		vec_for_each(hit, &live->intervals.at[i].hits) {
			if ((scope.tid == LIVE_ANY || hit->tid == scope.tid) &&
			    symbols_function(live->symbols, hit->location) == function)
				code_add_time(code, hit->location,
					      (struct amount){ (double)hit->weight, hit->samples });
		}
	}
	return code;
}

void live_branches(struct live *live, unsigned int kinds, struct branch_table *table)
{
	branches_table(live->older, kinds, NULL, table);
}

struct symbols *live_symbols(struct live *live)
{
	return live->symbols;
}

struct model *live_model(struct live *live)
{
	return live->model;
}
