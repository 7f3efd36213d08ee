// SPDX-License-Identifier: GPL-2.0-only
// The rows of `report --json` as comma-separated values, under the same keys.
#include "base/text.h"
#include "export/export.h"

static bool starts_formula(const char *text)
{
	text += strspn(text, " \"");
	return *text && strchr("=+-@", *text);
}

static void print_text(FILE *out, const char *text)
{
	char *safe = text_safe_utf8(text);

	fputc('"', out);
	for (const char *at = safe; *at; at++) {
		// Spreadsheets run formulas even in quotes, and in some locales split at
		// semicolons.
		if ((at == safe || at[-1] == ';') && starts_formula(at))
			fputc('\'', out);
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fputc('"', out);
	free(safe);
}

static void print_line(FILE *out, json_t *row, bool heading)
{
	const char *key, *separator = "";
	json_t *value;

	json_object_foreach(row, key, value) {
		if (json_is_array(value))
			continue;
		fputs(separator, out);
		separator = ",";
		if (heading)
			fputs(key, out);
		else if (json_is_string(value))
			print_text(out, json_string_value(value));
		else if (!json_is_null(value))
			json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
	}
	fputc('\n', out);
}

void export_csv(FILE *out, const struct hot_view *view)
{
	for (struct hot_cursor cursor = { 0 }; hot_view_next(view, &cursor);) {
		json_t *row = hot_row_json(view, cursor.row);

		json_object_set_new(row, "estimate",
				    json_integer(export_integer(cursor.row->self.weight)));
		if (!cursor.previous)
			print_line(out, row, true);
		print_line(out, row, false);
		json_decref(row);
	}
}
