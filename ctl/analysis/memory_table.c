// SPDX-License-Identifier: GPL-2.0-only
// Ranks the loads, and picks out the lines that several threads touched for a verdict.
#include "analysis/memory_table.h"

#include <sys/param.h>

#include "analysis/payers.h"
#include "symbols/access.h"

// The least that shows a line moving between cores: samples that say so, or else plain misses.
#define MIN_CONTENDED 2
#define MIN_MISSES 8

struct line_tally {
	int32_t tid;
	bool several_threads;
	uint32_t misses;
	uint32_t row; // in the table, plus one
};

// What the loads waited, with each miss counted once.
struct waiting {
	struct payment *payments; // by site
	double total;
};

static int worse_load(const void *a, const void *b)
{
	const struct memory_load *x = a, *y = b;

	return THREE_WAY(y->wait, x->wait) ?: THREE_WAY(y->samples, x->samples)
		       ?: THREE_WAY(x->location, y->location);
}

static int more_sampled(const void *a, const void *b)
{
	const struct memory_load *x = a, *y = b;

	return THREE_WAY(y->samples, x->samples) ?: worse_load(a, b);
}

static void rank_loads(struct memory_table *table, const struct waiting *waiting)
{
	const struct memory *memory = table->memory;
	size_t kept = 0;

	for (size_t i = 0; i < memory->sites.count; i++) {
		const struct load_site *site = &memory->sites.at[i];
		double wait = waiting->payments[i].wait;

		vec_push(&table->loads,
			 (struct memory_load){ site->location, load_summarise(&site->tally),
					       .samples = site->tally.samples, .wait = wait,
					       .share = wait / waiting->total });
		table->slow_only |= site->tally.slow_only;
	}
	for (size_t i = 0; i < table->loads.count; i++) {
		struct memory_load *load = &table->loads.at[i], *payer;

		if (waiting->payments[i].payer == NO_PAYER)
			continue;
		payer = &table->loads.at[waiting->payments[i].payer];
		vec_push(&payer->waiters, *load);
		payer->samples += load->samples;
		payer->wait += load->wait;
		payer->share += load->share;
		load->samples = 0;
	}
	vec_for_each(load, &table->loads) {
		vec_sort(&load->waiters, more_sampled);
		if (load->samples)
			table->loads.at[kept++] = *load;
	}
	table->loads.count = kept;
	vec_sort(&table->loads, worse_load);
}

// A touch keeps as much of its waiting as its instruction does.
static double share_of(const struct touch *touch, const struct memory *memory,
		       const struct waiting *waiting)
{
	uint32_t site = memory_site(memory, memory->actors.at[touch->actor].location);
	double all = site == NO_SITE ? 0 : memory->sites.at[site].tally.wait;

	return (all > 0 ? touch->wait * waiting->payments[site].wait / all : 0) / waiting->total;
}

struct line_tallies {
	VEC(struct line_tally) all;
	struct table index;
};

static struct line_tally *tally_of(struct line_tallies *tallies, const struct touch *touch,
				   const struct actor *actor)
{
	return table_element(&tallies->index, &tallies->all, touch->address / CACHE_LINE,
			     actor->pid, (struct line_tally){ actor->tid });
}

// Gives a row to each line that several threads touched and that missed more than once.
static void gather_lines(struct memory_table *table)
{
	const struct memory *memory = table->memory;
	struct line_tallies tallies = { 0 };

	vec_for_each(touch, &memory->touches) {
		const struct actor *actor = &memory->actors.at[touch->actor];
		struct line_tally *tally = tally_of(&tallies, touch, actor);

		tally->several_threads |= tally->tid != actor->tid;
		tally->misses += touch->misses;
	}
	vec_for_each(touch, &memory->touches) {
		const struct actor *actor = &memory->actors.at[touch->actor];
		struct line_tally *tally = tally_of(&tallies, touch, actor);
		struct memory_line *line;

		if (!tally->several_threads || tally->misses < MIN_CONTENDED)
			continue;
		if (!tally->row)
			tally->row = table->lines.count + 1;
		line = vec_grow_to(&table->lines, tally->row - 1);
		line->address = touch->address & -CACHE_LINE;
		line->pid = actor->pid;
		vec_push(&line->accesses, (struct line_access){ touch, actor });
	}
	vec_free(&tallies.all);
	table_free(&tallies.index);
}

// A sample shows one side of an increment, and not how wide it is.
static void decode_access(struct line_access *access, struct symbols *symbols)
{
	struct location at = symbols->profile->locations.at[access->actor->location];
	struct image *image = symbols_image(symbols, at.object);
	uint8_t code[UPDATE_BYTES];
	struct instruction is;

	access->update = update_decode(&is, code, image_code(image, at.offset, code, sizeof(code)),
				       gelf_getclass(image->binary.elf) == ELFCLASS32);
	access->size = is.memory.size;
	access->locked = access->touch->locked || is.locked;
	access->writes = access->touch->stores || access->locked || (is.loads && is.stores);
}

static int by_thread(const void *a, const void *b)
{
	const struct line_access *x = a, *y = b;

	return THREE_WAY(x->actor->tid, y->actor->tid)
		       ?: THREE_WAY(x->actor->location, y->actor->location);
}

static int by_offset(const void *a, const void *b)
{
	const struct line_access *x = a, *y = b;

	return THREE_WAY(x->touch->address, y->touch->address) ?: by_thread(a, b);
}

// Returns whether the line was seen to move between cores.
static bool add_up(struct memory_line *line, const struct memory *memory,
		   const struct waiting *waiting)
{
	uint64_t start = memory->symbols->profile->totals.first_time;
	int cpu = line->accesses.at->touch->cpu;
	bool one_cpu = cpu >= 0;

	line->first_time = UINT64_MAX;
	vec_for_each(access, &line->accesses) {
		const struct touch *touch = access->touch;

		line->threads +=
			access == line->accesses.at || access->actor->tid != access[-1].actor->tid;
		line->samples += (uint64_t)touch->loads + touch->stores;
		line->misses += touch->misses;
		line->contended += touch->contended;
		line->share += share_of(touch, memory, waiting);
		one_cpu &= touch->cpu == cpu;
		if (!touch->misses)
			continue;
		line->first_time =
			MIN(line->first_time, touch->first_time - MIN(start, touch->first_time));
		line->last_time =
			MAX(line->last_time, touch->last_time - MIN(start, touch->last_time));
	}
	line->inferred = line->contended < MIN_CONTENDED;
	return !line->inferred || (line->misses >= MIN_MISSES && !one_cpu);
}

static void find_parties(struct memory_line *line, struct symbols *symbols)
{
	struct table index = { 0 };

	vec_for_each(access, &line->accesses) {
		uint64_t function = symbols_function(symbols, access->actor->location);
		struct line_party *party =
			table_element(&index, &line->parties,
				      function * CACHE_LINE + access->touch->address % CACHE_LINE,
				      access->actor->tid, (struct line_party){ access });

		if (access->touch->misses > party->busiest->touch->misses)
			party->busiest = access;
		party->samples += (uint64_t)access->touch->loads + access->touch->stores;
		party->writes |= access->writes;
		party->locked |= access->locked;
	}
	table_free(&index);
}

static int worse_line(const void *a, const void *b)
{
	const struct memory_line *x = a, *y = b;

	return THREE_WAY(y->share, x->share) ?: THREE_WAY(y->misses, x->misses)
		       ?: THREE_WAY(x->address, y->address);
}

static void judge_lines(struct memory_table *table, const struct waiting *waiting)
{
	struct symbols *symbols = table->memory->symbols;
	size_t kept = 0;

	vec_for_each(line, &table->lines) {
		vec_sort(&line->accesses, by_thread);
		if (add_up(line, table->memory, waiting)) {
			vec_for_each(access, &line->accesses)
				decode_access(access, symbols);
			line->sharing = sharing_judge(&line->accesses);
		}
		if (!line->sharing) {
			vec_free(&line->accesses);
			continue;
		}
		vec_sort(&line->accesses, by_offset);
		find_parties(line, symbols);
		table->lines.at[kept++] = *line;
	}
	table->lines.count = kept;
	vec_sort(&table->lines, worse_line);
}

static char *name_access(struct data_names *names, const struct line_access *access)
{
	const struct touch *touch = access->touch;
	uint32_t location = access->actor->location;
	char *name = NULL;

	if (touch->object != OBJECT_UNMAPPED)
		name = data_name_at(names, touch->object, touch->offset, location);
	return name ?: data_name_of_access(names, location);
}

static void find_use(struct memory_line *line, struct symbols *symbols)
{
	bool bystanders = false;

	if (!(line->sharing & SHARING_TRUE))
		return;
	line->use = role_find(&line->accesses, symbols);
	vec_for_each(access, &line->accesses)
		bystanders |= access->bystander;
	if (!bystanders)
		line->sharing = SHARING_TRUE;
}

static void name_data(struct memory_table *table, size_t named)
{
	struct data_names names = { table->memory->symbols };

	for (size_t i = 0; i < MIN(table->loads.count, named); i++) {
		struct memory_load *load = &table->loads.at[i];

		load->field = data_name_of_access(&names, load->location);
		vec_for_each(waiter, &load->waiters)
			waiter->field = data_name_of_access(&names, waiter->location);
	}
	for (size_t i = 0; i < MIN(table->lines.count, named); i++) {
		vec_for_each(access, &table->lines.at[i].accesses)
			access->name = name_access(&names, access);
		find_use(&table->lines.at[i], names.symbols);
	}
	data_names_free(&names);
}

void memory_table_build(struct memory_table *table, const struct memory *memory, size_t named)
{
	struct waiting waiting = { payers_settle(memory) };

	*table = (struct memory_table){ memory };
	for (size_t i = 0; i < memory->sites.count; i++)
		waiting.total += waiting.payments[i].wait;
	rank_loads(table, &waiting);
	gather_lines(table);
	judge_lines(table, &waiting);
	name_data(table, MIN(named, MAX_NAMED_ROWS));
	free(waiting.payments);
}

void memory_table_free(struct memory_table *table)
{
	vec_for_each(load, &table->loads) {
		vec_for_each(waiter, &load->waiters)
			free(waiter->field);
		vec_free(&load->waiters);
		free(load->field);
	}
	vec_for_each(line, &table->lines) {
		vec_for_each(access, &line->accesses)
			free(access->name);
		vec_free(&line->accesses);
		vec_free(&line->parties);
	}
	vec_free(&table->loads);
	vec_free(&table->lines);
}
