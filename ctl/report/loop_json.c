// SPDX-License-Identifier: GPL-2.0-only
// Lists the causes in the order in which to cure them.
#include "report/loop_json.h"

#include "analysis/loop.h"
#include "report/loop_words.h"
#include "report/place.h"

static json_t *gain_json(struct gain gain)
{
	return json_pack("{so so so}", "likely", json_number_or_null(gain.likely), "low",
			 json_number_or_null(gain.low), "high", json_number_or_null(gain.high));
}

static json_t *entry_json(const struct annotation *annotation, const struct annotated_loop *loop,
			  const struct entry *entry)
{
	const struct culprit *culprit = &loop->culprits[entry->cause];
	struct symbols *symbols = annotation->code->symbols;
	bool known = culprit->cycles > 0;
	char *cure = words_cure(annotation, loop, entry->cause);
	json_t *json = json_pack(
		"{ss so so so so so so}", "cause", cause_key(entry->cause), "cycles",
		json_number_or_null(entry->cycles), "gain", gain_json(entry->alone),
		"gain_together", gain_json(entry->together), "symbol",
		json_text(symbols_name(symbols, known ? culprit->function : annotation->function)),
		"source",
		place_line_json(known ? source_own_line(symbols, culprit->location)
				      : loop->first_line),
		"cure", json_text(cure));

	free(cure);
	return json;
}

json_t *account_json(const struct annotation *annotation, const struct annotated_loop *loop)
{
	const struct account *account = &loop->account;
	json_t *causes;

	if (!loop->judged)
		return json_null();
	causes = json_array();
	for (size_t i = 0; i < account->count; i++)
		json_array_append_new(causes, entry_json(annotation, loop, &account->entries[i]));
	return json_pack("{so so so so so so sb sb sb}", "cycles",
			 json_number_or_null(account->cycles), "causes", causes, "work",
			 json_number_or_null(account->work), "unexplained",
			 json_number_or_null(account->unexplained), "busiest_gain",
			 loop->model.bound_by_issue ? json_null() : gain_json(account->relief),
			 "penalty", json_number_or_null(loop->penalty), "penalty_measured",
			 loop->penalty_measured, "chain_refuted", account->chain_refuted,
			 "taken_branches_only", !annotation->code->sampled_mispredicts);
}
