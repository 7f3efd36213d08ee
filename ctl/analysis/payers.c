// SPDX-License-Identifier: GPL-2.0-only
// Every load of a line that is on its way reports the whole wait, so one miss would count as many.
// Loads that use the same lines are therefore grouped under the one that comes first. The code
// shows that within a function, as it does for `annotate`; across functions the sampled addresses
// do. A group's waiting is that of the misses which fetched a line. What the first load waited for
// lines that none of them fetched, as behind a prefetcher, counts once for each line.
#include "analysis/payers.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/stalls.h"

// Of all the waiting: less is not worth decoding a function for.
#define MIN_SHARE 0.001
// Instructions before a load. A miss further back has left the core's window, or soon will.
#define MAX_DISTANCE 256
// A payer misses at least this share of the times that the other load does, sampling error and all.
#define MIN_COVER 0.25
#define PAGE 4096
// For the addresses to name a payer: so many samples, and this share of those that name any. It
// must also have been sampled this few touches ago, or it may belong to another phase.
#define MIN_VOTES 3
#define MAJORITY 0.75
#define RECENT_TOUCHES 64

struct settlement {
	const struct memory *memory;
	struct payment *payments;
	double least_wait;
	uint32_t function;	      // plus one
	struct annotation annotation; // of that function: only its flow and its sampled loads
};

static const struct load_site *site_at(const struct settlement *settlement, uint32_t index)
{
	return &settlement->memory->sites.at[index];
}

static double misses_of(const struct load_site *site)
{
	return site->tally.weight - site->tally.levels[LEVEL_L1];
}

// Behind another load of its line, IBS may report a load as a hit in L2, or as a bare miss.
static double fetches_of(const struct load_site *site, bool behind)
{
	const double *levels = site->tally.levels;

	return misses_of(site) - levels[LEVEL_IN_FLIGHT] -
	       (behind ? levels[LEVEL_L2] + levels[LEVEL_BEYOND_L1] : 0);
}

static double loads_a_line(const struct load_site *site)
{
	return site->stride && site->stride < CACHE_LINE ? CACHE_LINE / (double)site->stride : 1;
}

static bool may_be_paid_for(const struct settlement *settlement, uint32_t index)
{
	const struct load_site *site = site_at(settlement, index);

	return settlement->payments[index].payer == NO_PAYER &&
	       site->late_wait + site->near_wait > settlement->least_wait;
}

static uint32_t root_of(const struct settlement *settlement, uint32_t index)
{
	while (settlement->payments[index].payer != NO_PAYER)
		index = settlement->payments[index].payer;
	return index;
}

static void pay(struct settlement *settlement, uint32_t payer, uint32_t index)
{
	const struct load_site *site = site_at(settlement, index);

	if (root_of(settlement, payer) != index &&
	    misses_of(site_at(settlement, payer)) >=
		    MIN_COVER * fmax(misses_of(site) / loads_a_line(site), fetches_of(site, true)))
		settlement->payments[index].payer = payer;
}

static void leave_function(struct annotation *annotation)
{
	flow_free(&annotation->flow);
	free(annotation->instructions);
	vec_free(&annotation->loads);
	*annotation = (struct annotation){ 0 };
}

static void enter_function(struct settlement *settlement, uint32_t function)
{
	struct annotation *annotation = &settlement->annotation;

	if (settlement->function == function + 1)
		return;
	leave_function(annotation);
	settlement->function = function + 1;
	if (flow_open(&annotation->flow, settlement->memory->symbols, function))
		return;
	flow_find_blocks(&annotation->flow);
	flow_find_loops(&annotation->flow);
	annotation->instructions =
		allocate(annotation->flow.instructions.count, sizeof(*annotation->instructions));
}

// One way from the function's entry to an instruction, or the end of that way.
static void find_path(step_list *path, const struct flow *flow, uint32_t index)
{
	for (; index != FLOW_NONE && path->count < MAX_DISTANCE; index = flow_before(flow, index))
		vec_push(path, (struct step){ index, 1 });
	for (size_t i = 0; i < path->count / 2; i++) {
		struct step *early = &path->at[i], *late = &path->at[path->count - 1 - i];
		uint32_t instruction = early->instruction;

		early->instruction = late->instruction;
		late->instruction = instruction;
	}
	dataflow_trace(path, flow, false);
}

static uint32_t site_of(const struct settlement *settlement, uint32_t instruction)
{
	return memory_site(settlement->memory,
			   flow_location(&settlement->annotation.flow,
					 settlement->memory->symbols->profile, instruction));
}

// Whichever of two loads of a line wins the race, or if a prefetcher beats both, the earlier in the
// program is the one to hold to account. So each that misses is put forward as if it fetched.
static void place_loads(struct settlement *settlement, const step_list *path)
{
	struct annotation *annotation = &settlement->annotation;

	annotation->loads.count = 0;
	vec_for_each(step, path) {
		bool last = step == &path->at[path->count - 1];
		uint32_t site = flow_at(&annotation->flow, step->instruction)->loads && !last
					? site_of(settlement, step->instruction)
					: NO_SITE;
		struct annotated_load load = { step->instruction, .payer = FLOW_NONE };

		annotation->instructions[step->instruction].load = FLOW_NONE;
		if (site == NO_SITE)
			continue;
		load.summary = load_summarise(&site_at(settlement, site)->tally);
		load.summary.fetch_share = load.summary.miss_share;
		load.misses = misses_of(site_at(settlement, site)) > 0;
		annotation->instructions[step->instruction].load = annotation->loads.count;
		vec_push(&annotation->loads, load);
	}
}

static void ask_code(struct settlement *settlement, uint32_t index)
{
	struct symbols *symbols = settlement->memory->symbols;
	struct annotation *annotation = &settlement->annotation;
	uint32_t location = site_at(settlement, index)->location, instruction;
	const struct annotated_load *load;
	step_list path = { 0 };

	enter_function(settlement, symbols_function(symbols, location));
	instruction = flow_find(&annotation->flow, symbols->profile->locations.at[location].offset);
	if (instruction == FLOW_NONE || !annotation->flow.instructions.at)
		return;
	find_path(&path, &annotation->flow, instruction);
	place_loads(settlement, &path);
	stalls_find_payers(annotation, &path);
	load = annotation_load(annotation, instruction);
	if (load && load->payer != FLOW_NONE)
		pay(settlement, site_of(settlement, load->payer), index);
	vec_free(&path);
}

struct poll {
	struct table fetchers; // by thread and piece of memory: the site that fetched there
	struct table votes;    // by payer and waiter
	struct candidate {
		size_t last_touch;
		uint32_t votes, most, payer;
	} * sites;
};

static void vote(struct poll *poll, uint32_t payer, uint32_t index)
{
	struct candidate *site = &poll->sites[index];
	// TABLE_NONE and one make 0.
	uint32_t votes = table_find(&poll->votes, payer, index) + 1;

	table_set(&poll->votes, payer, index, votes);
	if (votes + 1 > site->most) {
		site->most = votes + 1;
		site->payer = payer;
	}
}

// Two samples seldom catch the same miss, but they do meet in the same data.
static void ask_addresses(struct settlement *settlement, uint64_t piece)
{
	const struct memory *memory = settlement->memory;
	struct poll poll = { .sites = allocate(memory->sites.count, sizeof(*poll.sites)) };

	vec_for_each(touch, &memory->touches) {
		const struct actor *actor = &memory->actors.at[touch->actor];
		uint32_t site = memory_site(memory, actor->location);

		if (site != NO_SITE && touch->loads && touch->misses > touch->late)
			table_set(&poll.fetchers, touch->address / piece, actor->tid, site);
	}
	for (size_t i = 0; i < memory->touches.count; i++) {
		const struct touch *touch = &memory->touches.at[i];
		const struct actor *actor = &memory->actors.at[touch->actor];
		uint32_t site = memory_site(memory, actor->location), payer;

		if (site == NO_SITE)
			continue;
		poll.sites[site].last_touch = i + 1;
		payer = touch->late ? table_find(&poll.fetchers, touch->address / piece, actor->tid)
				    : TABLE_NONE;
		if (payer == TABLE_NONE)
			continue;
		poll.sites[site].votes++;
		if (poll.sites[payer].last_touch &&
		    i < poll.sites[payer].last_touch + RECENT_TOUCHES)
			vote(&poll, payer, site);
	}
	for (uint32_t i = 0; i < memory->sites.count; i++) {
		const struct candidate *site = &poll.sites[i];

		if (may_be_paid_for(settlement, i) && site->most >= MIN_VOTES &&
		    site->most >= MAJORITY * site->votes)
			pay(settlement, site->payer, i);
	}
	table_free(&poll.fetchers);
	table_free(&poll.votes);
	free(poll.sites);
}

// Whether some load still waits mostly for lines that it did not fetch, and enough to matter.
static bool has_orphans(const struct settlement *settlement)
{
	for (uint32_t i = 0; i < settlement->memory->sites.count; i++) {
		const struct load_site *site = site_at(settlement, i);

		if (may_be_paid_for(settlement, i) && 2 * site->late_wait > site->tally.wait &&
		    site->tally.samples >= MIN_VOTES)
			return true;
	}
	return false;
}

static void count_once(struct settlement *settlement)
{
	size_t count = settlement->memory->sites.count;
	double *fetched = allocate(count, sizeof(*fetched)); // lines, by each group

	for (uint32_t i = 0; i < count; i++) {
		const struct load_site *site = site_at(settlement, i);
		uint32_t root = root_of(settlement, i);

		settlement->payments[i] = (struct payment){
			root == i ? NO_PAYER : root,
			fmax(site->tally.wait - site->late_wait - (root == i ? 0 : site->near_wait),
			     0)
		};
		fetched[root] += fetches_of(site, root != i);
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct load_site *site = site_at(settlement, i);
		double unfetched = misses_of(site) / loads_a_line(site) - fetched[i];

		if (settlement->payments[i].payer == NO_PAYER && site->late_wait > 0 &&
		    unfetched > 0)
			settlement->payments[i].wait +=
				site->late_wait * unfetched / site->tally.levels[LEVEL_IN_FLIGHT];
	}
	free(fetched);
}

struct payment *payers_settle(const struct memory *memory)
{
	struct settlement settlement = { memory,
					 allocate(memory->sites.count, sizeof(struct payment)) };

	for (uint32_t i = 0; i < memory->sites.count; i++) {
		settlement.payments[i].payer = NO_PAYER;
		settlement.least_wait += MIN_SHARE * memory->sites.at[i].tally.wait;
	}
	for (uint32_t i = 0; i < memory->sites.count; i++) {
		if (may_be_paid_for(&settlement, i))
			ask_code(&settlement, i);
	}
	leave_function(&settlement.annotation);
	if (has_orphans(&settlement))
		ask_addresses(&settlement, CACHE_LINE);
	if (has_orphans(&settlement))
		ask_addresses(&settlement, PAGE);
	count_once(&settlement);
	return settlement.payments;
}
