// SPDX-License-Identifier: GPL-2.0-only
// Ranks the loads, and picks out the lines that several threads touched for a verdict.
#include "analysis/memory_table.h"

#include <sys/param.h>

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

static int worse_load(const void *a, const void *b)
{
	const struct memory_load *x = a, *y = b;

	return THREE_WAY(y->summary.wait, x->summary.wait)
		       ?: THREE_WAY(y->summary.samples, x->summary.samples)
		       ?: THREE_WAY(x->location, y->location);
}

// Returns the cycles that all of them waited.
static double rank_loads(struct memory_table *table)
{
	double wait = 0;

	vec_for_each(site, &table->memory->sites) {
		if (!site->tally.samples)
			continue;
		vec_push(&table->loads,
			 (struct memory_load){ site->location, load_summarise(&site->tally) });
		wait += site->tally.wait;
		table->slow_only |= site->tally.slow_only;
	}
	vec_for_each(load, &table->loads)
		load->share = load->summary.wait / wait;
	vec_sort(&table->loads, worse_load);
	return wait;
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
	uint8_t code[DECODE_BYTES];
	struct instruction is;

	instruction_decode(&is, code, image_code(image, at.offset, code, sizeof(code)), 0,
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
static bool add_up(struct memory_line *line, uint64_t start, double wait)
{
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
		line->share += touch->wait / wait;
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

static void judge_lines(struct memory_table *table, double wait)
{
	struct symbols *symbols = table->memory->symbols;
	size_t kept = 0;

	vec_for_each(line, &table->lines) {
		vec_sort(&line->accesses, by_thread);
		if (add_up(line, symbols->profile->totals.first_time, wait)) {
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

static void name_data(struct memory_table *table, size_t named)
{
	struct data_names names = { table->memory->symbols };

	for (size_t i = 0; i < MIN(table->loads.count, named); i++)
		table->loads.at[i].field = data_name_of_access(&names, table->loads.at[i].location);
	for (size_t i = 0; i < MIN(table->lines.count, named); i++) {
		vec_for_each(access, &table->lines.at[i].accesses)
			access->name = name_access(&names, access);
	}
	data_names_free(&names);
}

void memory_table_build(struct memory_table *table, const struct memory *memory, size_t named)
{
	double wait;

	*table = (struct memory_table){ memory };
	wait = rank_loads(table);
	gather_lines(table);
	judge_lines(table, wait);
	name_data(table, MIN(named, MAX_NAMED_ROWS));
}

void memory_table_free(struct memory_table *table)
{
	vec_for_each(load, &table->loads)
		free(load->field);
	vec_for_each(line, &table->lines) {
		vec_for_each(access, &line->accesses)
			free(access->name);
		vec_free(&line->accesses);
		vec_free(&line->parties);
	}
	vec_free(&table->loads);
	vec_free(&table->lines);
}
