// SPDX-License-Identifier: GPL-2.0-only
// Describes where a load found its data.
#include "report/load.h"

#include <math.h>

#include "report/page.h"

#define MIN_SHOWN_SHARE 0.1 // of the misses

static void print_levels(FILE *out, const struct load_summary *summary)
{
	fprintf(out, "%s %s", level_name(summary->level),
		figure_percent(summary->shares[summary->level]).text);
	for (enum level level = LEVELS - 1; level > LEVEL_L1; level--) {
		if (level != summary->level &&
		    summary->shares[level] >= MIN_SHOWN_SHARE * summary->miss_share)
			fprintf(out, ", %s %s", level_name(level),
				figure_percent(summary->shares[level]).text);
	}
}

char *load_text(const struct load_summary *summary)
{
	const char *of = summary->slow_only ? "its slow loads" : "its loads";
	size_t size;
	char *text;
	FILE *out;

	if (summary->level == LEVEL_L1)
		return isnan(summary->latency) || summary->latency < 2 * L1_LATENCY
			       ? copy_string("hits L1")
			       : format_string("hits L1, yet takes %.0f cycles", summary->latency);
	out = open_memstream(&text, &size);
	if (isnan(summary->miss_latency))
		fputs("misses L1 (", out);
	else
		fprintf(out, "%.0f cycles a miss (", summary->miss_latency);
	print_levels(out, summary);
	fprintf(out, " of %s)", of);
	fclose(out);
	return text;
}

void load_add_json(json_t *entry, const struct load_summary *summary)
{
	json_t *levels = json_object();

	for (enum level level = 0; level < LEVELS; level++) {
		if (summary->shares[level] > 0)
			json_object_set_new(levels, level_key(level),
					    json_real(summary->shares[level]));
	}
	json_object_update_new(
		entry,
		json_pack("{sI ss? so so so so}", "samples", (json_int_t)summary->samples, "level",
			  summary->samples ? level_key(summary->level) : NULL, "levels", levels,
			  "latency", json_number_or_null(summary->latency), "miss_latency",
			  json_number_or_null(summary->miss_latency), "miss_share",
			  json_number_or_null(summary->slow_only ? NAN : summary->miss_share)));
}
