// SPDX-License-Identifier: GPL-2.0-only
// The branch table as JSON.
#include <math.h>

#include "report/branches.h"
#include "report/place.h"

// A count that would give a withheld rate away is withheld too.
static json_t *misses_json(uint64_t count, bool withheld)
{
	return withheld ? json_null() : json_integer((json_int_t)count);
}

static json_t *targets_json(const struct branch_site *site, struct source_text *text)
{
	json_t *targets = json_array();

	vec_for_each(target, &site->targets) {
		json_t *entry = json_pack(
			"{so sI sI so so so}", "symbol", json_text(target->symbol), "offset",
			(json_int_t)target->offset, "taken", (json_int_t)target->taken,
			"mispredicted", misses_json(target->mispredicted, isnan(target->miss_rate)),
			"share", json_number_or_null(target->share), "miss_rate",
			json_number_or_null(target->miss_rate));
		char *source = branches_target_text(text, site, target);

		place_add_address(entry, text->symbols, target->location);
		if (source)
			json_object_set_new(entry, "text", json_text(source));
		free(source);
		json_array_append_new(targets, entry);
	}
	return targets;
}

static json_t *inlined_json(struct symbols *symbols, uint32_t location)
{
	struct source_frame frames[MAX_FRAMES];
	size_t count = symbols_frames(symbols, location, frames);
	json_t *calls = json_array();

	for (size_t i = 0; i + 1 < count; i++)
		json_array_append_new(calls,
				      json_pack("{so so}", "symbol", json_text(frames[i].function),
						"called_at", place_line_json(frames[i + 1].line)));
	return calls;
}

static json_t *site_json(const struct branch_site *site, struct source_text *text, bool withheld)
{
	struct symbols *symbols = text->symbols;
	const struct {
		const char *key;
		double value;
	} figures[] = {
		{ "estimated_executions", round(site->executions) },
		{ "estimated_misses", round(site->misses) },
		{ "estimated_misses_low", floor(site->misses_low) },
		{ "estimated_misses_high", ceil(site->misses_high) },
		{ "estimated_misses_not_taken", round(site->fell_misses) },
		{ "taken_share", 1 - site->fell_share },
		{ "trips", site->trips },
		{ "miss_rate", site->miss_rate },
		{ "miss_rate_low", site->miss_low },
		{ "miss_rate_high", site->miss_high },
		{ "cost", site->cost },
		{ "cycles_lost", round(site->cycles_lost) },
		{ "penalty", site->penalty },
		{ "predictability", site->predictability },
	};
	json_t *entry =
		json_pack("{so so ss sI so sb sb sb ss?}", "symbol", json_text(site->symbol),
			  "source", place_line_json(symbols_line(symbols, site->location)), "kind",
			  branch_kind_key(site->kind), "taken", (json_int_t)site->taken,
			  "mispredicted", misses_json(site->mispredicted, withheld), "thin",
			  site->thin, "retpoline", site->retpoline, "penalty_measured",
			  site->penalty_measured, "advice", site->advice);

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_object_set_new(entry, figures[i].key, json_number_or_null(figures[i].value));
	place_add_address(entry, symbols, site->location);
	json_object_set_new(entry, "inlined", inlined_json(symbols, site->location));
	json_object_set_new(entry, "targets", targets_json(site, text));
	return entry;
}

json_t *branches_json(const struct branch_table *table, struct symbols *symbols, size_t limit)
{
	json_t *sites = json_array(), *notes = json_array();
	struct source_text text = { symbols };

	for (size_t i = 0; i < table->sites.count && i < limit; i++)
		json_array_append_new(sites,
				      site_json(&table->sites.at[i], &text, table->withheld));
	source_text_free(&text);
	vec_for_each(note, &table->notes)
		json_array_append_new(notes, json_string(*note));
	return json_pack("{sI sI so so ss? so so}", "samples_used", (json_int_t)table->samples,
			 "records_used", (json_int_t)table->records, "counted_misses",
			 json_number_or_null(table->counted), "explained",
			 json_number_or_null(branch_table_explained(table, SIZE_MAX)),
			 "rates_withheld", table->withheld, "notes", notes, "sites", sites);
}
