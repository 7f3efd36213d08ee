// SPDX-License-Identifier: GPL-2.0-only
// Finds the site that each record or sample belongs to, and counts it there.
#include "analysis/branches.h"

// Longer gaps between records are cache misses or interrupts, and would drown a misprediction.
#define MAX_TIMED_CYCLES 250
#define MAX_THUNK_BRANCHES 4
// A longer run is taken for a gap in the records.
#define MAX_RUN_BYTES 16384

struct branches *branches_new(struct symbols *symbols)
{
	struct branches *branches = allocate(1, sizeof(*branches));

	branches->symbols = symbols;
	branches->history = history_new();
	return branches;
}

void branches_free(struct branches *branches)
{
	if (!branches)
		return;
	vec_free(&branches->sites);
	vec_free(&branches->edges);
	vec_free(&branches->runs);
	vec_free(&branches->landings);
	vec_free(&branches->events);
	vec_free(&branches->site_at);
	table_free(&branches->site_index);
	table_free(&branches->edge_index);
	table_free(&branches->run_index);
	table_free(&branches->landing_index);
	free(branches->history);
	free(branches);
}

static uint32_t intern_site(struct branches *branches, const struct site_tally *fresh)
{
	return table_element(&branches->site_index, &branches->sites, fresh->location,
			     fresh->retpoline, *fresh) -
	       branches->sites.at;
}

static uint32_t discover_site(struct branches *branches, const struct sample *sample,
			      const struct perf_branch_entry *entry, uint32_t location)
{
	struct profile *profile = branches->symbols->profile;
	struct decoded_branch decoded = symbols_branch(branches->symbols, location);
	struct location at = profile->locations.at[location];
	struct site_tally fresh = { profile_location(profile, at.object, at.offset + decoded.skip),
				    decoded.kind, site_kind_thunk(branches->symbols, location) };

	if (fresh.kind == BRANCH_UNKNOWN)
		fresh.kind = site_kind_recorded(
			entry->type,
			entry->to
				? profile->source->events.at[sample->event].attr.branch_sample_type
				: 0);
	return intern_site(branches, &fresh);
}

static inline uint32_t site_of(struct branches *branches, const struct sample *sample,
			       const struct perf_branch_entry *entry)
{
	uint32_t location = profile_locate(branches->symbols->profile, sample, entry->from);
	uint32_t *cached = vec_grow_to(&branches->site_at, location);

	if (!*cached)
		*cached = 1 + discover_site(branches, sample, entry, location);
	return *cached - 1;
}

// Moves `*index` from the branch that leaves a thunk back to the one that entered it, and returns
// the site to charge there; TABLE_NONE if the records do not reach that far.
static uint32_t site_behind_thunk(struct branches *branches, const struct sample *sample,
				  const struct window *window, size_t *index, enum thunk thunk)
{
	for (size_t i = *index + 1; i < window->count && i <= *index + MAX_THUNK_BRANCHES; i++) {
		uint32_t site = site_of(branches, sample, &window->entries[i]);
		const struct site_tally *entered = &branches->sites.at[site];
		struct site_tally fresh = { entered->location, BRANCH_RETURN, .retpoline = true };

		if (entered->thunk) {
			// The kernel's indirect thunks end by jumping to its return thunk.
			thunk = entered->thunk;
			continue;
		}
		if (entered->kind == BRANCH_FAR || entered->kind == BRANCH_RETURN)
			break;
		if (thunk == THUNK_INDIRECT)
			fresh.kind = entered->kind == BRANCH_CALL ? BRANCH_INDIRECT_CALL
								  : BRANCH_INDIRECT_JUMP;
		*index = i;
		return intern_site(branches, &fresh);
	}
	return TABLE_NONE;
}

// Whether the penalty shows in the branch's own record or in the next depends on the CPU.
static void time_branch(struct site_tally *site, const struct perf_branch_entry *entry)
{
	unsigned int cycles = entry[0].cycles + entry[-1].cycles;

	if (!entry[0].cycles || !entry[-1].cycles)
		return;
	site->timed[entry->mispred]++;
	site->cycles[entry->mispred] += cycles < MAX_TIMED_CYCLES ? cycles : MAX_TIMED_CYCLES;
}

// Fills `found`, and moves `*origin` to the record of the site. Returns false if there is no site.
static __attribute__((noinline)) bool find_edge(struct branches *branches,
						const struct sample *sample,
						const struct window *window, size_t *origin,
						struct cached_edge *found)
{
	const struct perf_branch_entry *entry = &window->entries[*origin];
	uint32_t index = site_of(branches, sample, entry);
	uint32_t target = profile_locate(branches->symbols->profile, sample, entry->to);
	const struct site_tally *site = &branches->sites.at[index];
	const struct edge_tally *edge;

	found->run = TABLE_NONE;
	if (found->start) {
		uint32_t first = profile_locate(branches->symbols->profile, sample, found->start);

		found->run = table_element(&branches->run_index, &branches->runs, first, index,
					   (struct run_tally){ first, index }) -
			     branches->runs.at;
	}
	// What a thunk's branch stands for depends on the records before it, so it is not cached.
	if (site->thunk && BRANCH_KINDS_GUESSED >> site->kind & 1) {
		found->version = 0;
		if (!branches->events.at[sample->event].rules.filtered && window->count > 1)
			index = site_behind_thunk(branches, sample, window, origin, site->thunk);
		if (index == TABLE_NONE)
			return false;
	}
	edge = table_element(&branches->edge_index, &branches->edges, target, index,
			     (struct edge_tally){ index, target });
	branches->sites.at[index].edge_count += !edge->taken;
	found->site = index;
	found->edge = edge - branches->edges.at;
	return true;
}

// Where the run that ends at record `i` began, or 0 if that is not known.
static inline uint64_t run_start(const struct window *window, size_t i)
{
	const struct perf_branch_entry *entry = &window->entries[i];

	return i + 1 < window->count && entry->from - entry[1].to < MAX_RUN_BYTES ? entry[1].to : 0;
}

static inline void add_run(struct run_tally *run, uint64_t cluster, double weight)
{
	if (run->cluster != cluster) {
		weights_add(&run->closed, run->open);
		run->cluster = cluster;
		run->open = 0;
	}
	run->open += weight;
}

// What is the same for all the records of a sample.
struct pass {
	const struct sample *sample;
	uint32_t versions[2]; // of the address spaces: the user's and the kernel's
	bool filtered;
	double run_share; // the oldest record has no run before it, so the others stand for it too
};

// Returns whether the record had a site.
static inline bool add_record(struct branches *branches, const struct pass *pass,
			      const struct window *window, size_t i)
{
	const struct perf_branch_entry *entry = &window->entries[i];
	uint32_t version = pass->versions[entry->from >> 63];
	uint64_t start = pass->filtered ? 0 : run_start(window, i);
	struct cached_edge *cached =
		&branches->cache[(entry->from + (entry->to << 17) + (start << 29) + version) *
					 HASH_MULTIPLIER >>
				 (64 - EDGE_CACHE_BITS)];
	double weight = window->weights[i];
	struct site_tally *site;
	struct edge_tally *edge;
	size_t origin = i;

	if (__builtin_expect((cached->from ^ entry->from) | (cached->to ^ entry->to) |
				     (cached->start ^ start) | (cached->version ^ version),
			     0)) {
		size_t found = i;

		*cached = (struct cached_edge){ entry->from, entry->to, start, version };
		if (!find_edge(branches, pass->sample, window, &found, cached))
			return false;
		origin = found;
	}
	site = &branches->sites.at[cached->site];
	edge = &branches->edges.at[cached->edge];
	edge->taken++;
	edge->weight += weight;
	if (entry->mispred) {
		edge->mispredicted++;
		edge->mispredicted_weight += weight;
	}
	rate_add(&site->misses, window->cluster, weight, entry->mispred);
	if (start)
		add_run(&branches->runs.at[cached->run], window->cluster, weight * pass->run_share);
	if (entry->cycles && i && !pass->filtered)
		time_branch(site, entry);
	if (BRANCH_KINDS_INDIRECT >> site->kind & 1 && site->edge_count > 1 && !window->repeat)
		history_observe(branches->history, &site->history, cached->site, edge->target,
				&window->entries[origin + 1], window->count - origin - 1);
	return true;
}

static void add_records(struct branches *branches, struct window_rules *rules,
			const struct sample *sample)
{
	const struct profile *profile = branches->symbols->profile;
	struct pass pass = { sample,
			     { space_version(profile_space(profile, sample, 0)),
			       space_version(profile_space(profile, sample, UINT64_MAX)) },
			     rules->filtered,
			     1 };
	struct window window;
	size_t records = 0;

	if (!window_open(&window, rules, &branches->memory, sample))
		return;
	branches->samples++;
	branches->unscaled_samples += !window.scaled;
	branches->repeats += window.repeat;
	if (window.end == window.count && window.end > window.first + 1)
		pass.run_share += 1 / (double)(window.end - window.first - 1);
	for (size_t i = window.first; i < window.end; i++)
		records += window_is_ordinary(&window.entries[i]) &&
			   add_record(branches, &pass, &window, i);
	for (size_t i = window.first; i < window.end && !branches->judged; i++)
		branches->judged = window_is_ordinary(&window.entries[i]) &&
				   (window.entries[i].mispred || window.entries[i].predicted);
	branches->records += records;
	branches->record_weight += window.weights[window.first] * (double)records;
}

static void add_miss(struct branches *branches, const struct sample *sample)
{
	double weight = (double)sample->period;
	uint32_t index;

	weights_add(&branches->misses, weight);
	if (sample->misc & PERF_RECORD_MISC_EXACT_IP) {
		index = site_of(branches, sample, &(struct perf_branch_entry){ sample->ip });
		weights_add(&branches->sites.at[index].sampled, weight);
		weights_add(&branches->precise_misses, weight);
		return;
	}
	index = profile_locate_ip(branches->symbols->profile, sample);
	table_element(&branches->landing_index, &branches->landings, index, 0,
		      (struct landing){ index })
		->weight += weight;
}

static void add_op(struct branches *branches, const struct sample *sample)
{
	const struct perf_branch_entry *entry = &sample->ibs_branch;
	double weight = (double)sample->period;
	uint32_t site;

	weights_add(&branches->ops, weight);
	if (!entry->from)
		return;
	site = site_of(branches, sample, entry);
	weights_add(&branches->sites.at[site].tagged[sample->ibs_taken][entry->mispred], weight);
	if (sample->ibs_taken && !sample_in_kernel(sample))
		weights_add(&branches->taken_ops, weight);
	if (entry->mispred)
		weights_add(&branches->missed_ops, weight);
}

static struct branch_event describe_event(const struct source *source, size_t index)
{
	const struct source_event *event = &source->events.at[index];
	struct window_rules rules = window_rules_of(event, &source->origin);

	if (trigger_repeats(source, index))
		return (struct branch_event){ rules };
	return (struct branch_event){
		rules,
		.is_misses = trigger_is_every_miss(event, &source->origin),
		.is_taken = rules.trigger == TRIGGER_TAKEN,
		// Counting cycles, IBS favours the ops around a stall.
		.is_ops = event_is_ibs_op(event) && event->attr.sample_type & PERF_SAMPLE_RAW &&
			  rules.trigger == TRIGGER_INSTRUCTIONS,
	};
}

bool branches_are_in(const struct source *source)
{
	for (size_t i = 0; i < source->events.count; i++) {
		struct branch_event event = describe_event(source, i);

		if (event.rules.usable || event.is_ops ||
		    (event.is_misses && !event.rules.ibs &&
		     source->events.at[i].attr.precise_ip > 1))
			return true;
	}
	return false;
}

static void learn_events(struct branches *branches)
{
	const struct source *source = branches->symbols->profile->source;

	while (branches->events.count < source->events.count) {
		const struct perf_event_attr *attr =
			&source->events.at[branches->events.count].attr;
		struct branch_event event = describe_event(source, branches->events.count);
		unsigned int modes =
			(attr->exclude_user ? 0 : IN_USER) | (attr->exclude_kernel ? 0 : IN_KERNEL);

		if (event.rules.usable && !branches->samples &&
		    (!branches->best.usable || event.rules.trigger > branches->best.trigger))
			branches->best = event.rules;
		branches->misses_cover |= event.is_misses ? modes : 0;
		branches->ops_cover |= event.is_ops ? modes : 0;
		vec_push(&branches->events, event);
	}
}

void branches_add(struct branches *branches, const struct sample *sample)
{
	struct branch_event *event;

	if (sample->event >= branches->events.count)
		learn_events(branches);
	event = &branches->events.at[sample->event];
	if (event->is_misses)
		add_miss(branches, sample);
	if (event->is_taken && !sample_in_kernel(sample))
		weights_add(&branches->taken, (double)sample->period);
	if (event->is_ops)
		add_op(branches, sample);
	if (event->rules.usable && event->rules.trigger == branches->best.trigger)
		add_records(branches, &event->rules, sample);
}

double branches_record_unit(const struct branches *branches)
{
	return branches->records ? branches->record_weight / (double)branches->records : 0;
}

// What every sample saw alike is known to within one sample, however few they are.
struct total branches_recorded(const struct branches *branches, struct weights seen)
{
	struct total total = total_of(seen, branches_record_unit(branches));

	if (total.sum > 0)
		total.variance =
			fmax(total.variance - total.sum * total.sum / (double)branches->samples,
			     total.unit * total.unit);
	return total;
}
