// SPDX-License-Identifier: GPL-2.0-only
// The arithmetic table as JSON.
#include <math.h>

#include "report/ops.h"

static json_t *count_json(double count)
{
	return count < (double)INT64_MAX ? json_integer(llround(count))
					 : json_number_or_null(count);
}

static json_t *widths_json(const struct ops_counts *counts, enum operation operation)
{
	json_t *widths = json_object();

	for (enum width width = 0; width < WIDTHS; width++) {
		if (counts->operations[operation][width] > 0)
			json_object_set_new(widths, width_key(width),
					    count_json(counts->operations[operation][width]));
	}
	return widths;
}

// Each figure under its key, and under the same key in "figures" how far to trust it.
static json_t *counts_json(const struct ops_counts *counts, bool known)
{
	json_t *entry = json_object(), *figures = json_object();

	for (enum operation i = 0; i < OPERATIONS; i++) {
		double sum = known ? ops_sum(counts, i) : NAN;

		json_object_set_new(entry, operation_key(i), count_json(sum));
		if (known)
			json_object_set_new(figures, operation_key(i),
					    json_pack("{ss so so}", "basis", "estimated", "error",
						      json_number_or_null(counts->errors[i] / sum),
						      "widths", widths_json(counts, i)));
	}
	json_object_set_new(entry, "instructions", count_json(known ? counts->instructions : NAN));
	json_object_set_new(entry, "figures", figures);
	return entry;
}

static json_t *row_json(const struct ops_row *row, struct symbols *symbols)
{
	const struct image *image =
		symbols_image(symbols, symbols->functions.at[row->function].object);
	json_t *entry =
		json_pack("{so so ss?}", "symbol", json_text(symbols_name(symbols, row->function)),
			  "object", json_text(image->object.name), "unavailable", row->problem);

	json_object_update_new(entry, counts_json(&row->counts, !row->problem));
	return entry;
}

json_t *ops_json(const struct ops_table *table, struct symbols *symbols, size_t limit)
{
	json_t *rows = json_array(), *checks = json_array();

	for (size_t i = 0; i < table->rows.count && i < limit; i++)
		json_array_append_new(rows, row_json(&table->rows.at[i], symbols));
	vec_for_each(check, &table->checks)
		json_array_append_new(checks,
				      json_pack("{ss so so so sb sb}", "name", check->key,
						"counted", count_json(check->counted), "coverage",
						json_number_or_null(check->coverage), "estimated",
						count_json(check->estimated), "agrees",
						check->agrees, "fitted", check->fitted));
	return json_pack("{ss so so so so ss?}", "estimated_from", count_basis_name(table->basis),
			 "rows", rows, "total", counts_json(&table->total, table->unread_share < 1),
			 "unread_share", json_number_or_null(table->unread_share), "counters",
			 checks, "counters_unavailable",
			 table->checks.count ? NULL : table->unchecked);
}
