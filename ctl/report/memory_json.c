// SPDX-License-Identifier: GPL-2.0-only
// The worst loads and the contended lines as JSON.
#include <inttypes.h>

#include "base/clock.h"
#include "report/load.h"
#include "report/memory.h"
#include "report/place.h"
#include "symbols/source_text.h"

static json_t *code_json(struct symbols *symbols, uint32_t location)
{
	json_t *entry =
		json_pack("{so so}", "symbol", json_text(symbols_name_at(symbols, location)),
			  "source", place_line_json(source_own_line(symbols, location)));

	place_add_address(entry, symbols, location);
	return entry;
}

static json_t *load_json(struct symbols *symbols, const struct memory_load *load)
{
	json_t *entry = code_json(symbols, load->location), *waiters = json_array();

	load_add_json(entry, &load->summary);
	json_object_set_new(entry, "share", json_number_or_null(load->share));
	json_object_set_new(entry, "field", json_text(load->field));
	json_object_set_new(entry, "samples", json_integer((json_int_t)load->samples));
	vec_for_each(waiter, &load->waiters)
		json_array_append_new(waiters, load_json(symbols, waiter));
	json_object_set_new(entry, "waiters", waiters);
	return entry;
}

static json_t *party_json(struct symbols *symbols, const struct line_party *party)
{
	const struct line_access *access = party->busiest;
	json_t *entry = code_json(symbols, access->actor->location);

	json_object_update_new(
		entry,
		json_pack("{si so so si so sb sb sI}", "offset",
			  (int)(access->touch->address % CACHE_LINE), "size",
			  access->size ? json_integer(access->size) : json_null(), "variable",
			  json_text(access->name), "tid", access->actor->tid, "thread",
			  json_text(access->actor->thread), "writes", party->writes, "atomic",
			  party->locked, "samples", (json_int_t)party->samples));
	return entry;
}

// The keys of an object, which has kept each once, as an array. Takes over the object.
static json_t *keys_of(json_t *set)
{
	json_t *keys = json_array(), *value;
	const char *key;

	json_object_foreach(set, key, value)
		json_array_append(keys, value);
	json_decref(set);
	return keys;
}

static void add_name(json_t *set, const char *name)
{
	if (name)
		json_object_set_new_nocheck(set, name, json_text(name));
}

static json_t *line_json(struct symbols *symbols, const struct memory_line *line)
{
	json_t *functions = json_object(), *variables = json_object(), *accesses = json_array();
	char *cure = memory_cure(line);
	json_t *entry;

	vec_for_each(party, &line->parties) {
		add_name(functions, symbols_name_at(symbols, party->busiest->actor->location));
		add_name(variables, party->busiest->name);
		json_array_append_new(accesses, party_json(symbols, party));
	}
	entry = json_pack("{so si ss sb so so sI sI sI sI so sf sf so so}", "address",
			  json_sprintf("%#" PRIx64, line->address), "pid", line->pid, "sharing",
			  sharing_key(line->sharing), "inferred", line->inferred, "symbols",
			  keys_of(functions), "variables", keys_of(variables), "threads",
			  (json_int_t)line->threads, "samples", (json_int_t)line->samples, "misses",
			  (json_int_t)line->misses, "contended", (json_int_t)line->contended,
			  "share", json_number_or_null(line->share), "from",
			  (double)line->first_time / NS_PER_SECOND, "to",
			  (double)line->last_time / NS_PER_SECOND, "cure", json_text(cure),
			  "accesses", accesses);
	json_object_set_new(entry, "role",
			    json_text(line->use.subject ? role_key(line->use.role) : NULL));
	free(cure);
	return entry;
}

json_t *memory_json(const struct memory_table *table, size_t limit)
{
	const struct memory *memory = table->memory;
	json_t *loads = json_array(), *lines = json_array();

	for (size_t i = 0; i < table->loads.count && i < limit; i++)
		json_array_append_new(loads, load_json(memory->symbols, &table->loads.at[i]));
	for (size_t i = 0; i < table->lines.count && i < limit; i++)
		json_array_append_new(lines, line_json(memory->symbols, &table->lines.at[i]));
	return json_pack("{sI sI sI sI sb so so}", "load_samples", (json_int_t)memory->loads,
			 "store_samples", (json_int_t)memory->stores, "contended_samples",
			 (json_int_t)memory->contended, "dropped_samples",
			 (json_int_t)memory->dropped, "slow_loads_only", table->slow_only, "loads",
			 loads, "lines", lines);
}
