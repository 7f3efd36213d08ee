// SPDX-License-Identifier: GPL-2.0-only
// Lays out changes, with a mark on those that exceed the noise.
#include "report/diff.h"

#include <math.h>

#include "analysis/rate.h"
#include "analysis/trigger.h"
#include "report/place.h"

static const struct source_event *event_of(const struct diff_side sides[SIDES], uint32_t event)
{
	return &sides[BEFORE].symbols->profile->source->events.at[event];
}

static struct figure relative_change(const struct function_change *change)
{
	double before = change->amounts[BEFORE].weight, after = change->amounts[AFTER].weight;
	struct figure figure = { "new" };

	if (before > 0)
		snprintf(figure.text, sizeof(figure.text), "%+.0f%%",
			 100 * (after - before) / before);
	return figure;
}

static char *remark_on(const struct function_change *change)
{
	bool cloned = change->clones[BEFORE].count || change->clones[AFTER].count;

	return format_string("%s%s%s", change->unit ? ", from " : "", change->unit ?: "",
			     cloned ? ", with its clones" : "");
}

static void print_functions(const struct page *page, const struct diff *diff,
			    const struct diff_side sides[SIDES],
			    const struct function_change *total, size_t limit)
{
	const struct source_event *event = event_of(sides, total->event);
	bool clock =
		trigger_of(event, &sides[BEFORE].symbols->profile->source->origin) == TRIGGER_CLOCK;
	struct figure (*figure)(double) = clock ? figure_duration : figure_amount;
	size_t changed = 0;

	page_line(page, "%s: %s before, %s after, %s, %s the noise.", event->name,
		  figure(total->amounts[BEFORE].weight).text,
		  figure(total->amounts[AFTER].weight).text, relative_change(total).text,
		  total->significant ? "beyond" : "within");
	vec_for_each(change, &diff->functions)
		changed += change->event == total->event && change->significant;
	if (changed)
		page_line(page, "%zu function%s, marked *, changed by more than the noise.",
			  changed, changed > 1 ? "s" : "");
	else
		page_line(page, "No function changed by more than the noise.");
	page_line(page, "%s", "");
	page_line(page, "  %9s %9s %7s %9s  Function", "Before", "After", "Change", "Noise");
	vec_for_each(change, &diff->functions) {
		char *remark;

		if (change->event != total->event || !limit)
			continue;
		limit--;
		remark = remark_on(change);
		page_line(page, "%c %9s %9s %7s %9s  %s in %s%s", change->significant ? '*' : ' ',
			  figure(change->amounts[BEFORE].weight).text,
			  figure(change->amounts[AFTER].weight).text, relative_change(change).text,
			  figure(Z_95 * change->noise).text, change->symbol, change->object,
			  remark);
		free(remark);
	}
}

static struct figure site_rate(const struct branch_site *site)
{
	struct figure range;

	if (!site)
		return (struct figure){ "not seen" };
	if (isnan(site->miss_rate))
		return (struct figure){ "unknown" };
	if (site->thin)
		snprintf(range.text, sizeof(range.text), "%.0f-%.0f%%", floor(100 * site->miss_low),
			 ceil(100 * site->miss_high));
	return site->thin ? range : figure_percent(site->miss_rate);
}

static int latest_side(const struct site_change *change)
{
	return change->sites[AFTER] ? AFTER : BEFORE;
}

void diff_print(const struct page *page, const struct diff *diff,
		const struct diff_side sides[SIDES], size_t limit)
{
	vec_for_each(total, &diff->totals) {
		if (total != diff->totals.at)
			fputc('\n', page->out);
		print_functions(page, diff, sides, total, limit);
	}
	if (diff->sites.count)
		fprintf(page->out, "\nMiss rates of branches:\n  %9s %9s  Site\n", "Before",
			"After");
	for (size_t i = 0; i < diff->sites.count && i < limit; i++) {
		const struct site_change *change = &diff->sites.at[i];
		const struct branch_site *site = change->sites[latest_side(change)];
		char *place = symbols_place(sides[latest_side(change)].symbols, site->location);

		page_line(page, "%c %9s %9s  %s  %s  %s", change->significant ? '*' : ' ',
			  site_rate(change->sites[BEFORE]).text,
			  site_rate(change->sites[AFTER]).text, place, branch_kind_name(site->kind),
			  site->symbol);
		free(place);
	}
}

static json_t *side_json(const struct function_change *change, int side)
{
	const struct hot_amount *amount = &change->amounts[side];
	json_t *clones = change->clones[side].count ? json_array() : NULL;

	vec_for_each(clone, &change->clones[side])
		json_array_append_new(clones, json_text(*clone));
	return json_pack("{sI sf so*}", "samples", (json_int_t)amount->samples, "estimate",
			 amount->weight, "clones", clones);
}

static json_t *function_json(const struct function_change *change,
			     const struct diff_side sides[SIDES])
{
	json_t *entry = json_pack(
		"{so so so sf sf sb}", "event", json_text(event_of(sides, change->event)->name),
		"before", side_json(change, BEFORE), "after", side_json(change, AFTER), "change",
		change->amounts[AFTER].weight - change->amounts[BEFORE].weight, "noise",
		Z_95 * change->noise, "significant", change->significant);

	if (change->symbol) {
		json_object_set_new(entry, "symbol", json_text(change->symbol));
		json_object_set_new(entry, "object", json_text(change->object));
		json_object_set_new(entry, "unit", json_text(change->unit));
	}
	return entry;
}

static json_t *rate_json(const struct branch_site *site)
{
	if (!site)
		return json_null();
	return json_pack("{sI sI so so so sb}", "taken", (json_int_t)site->taken, "mispredicted",
			 (json_int_t)site->mispredicted, "miss_rate",
			 json_number_or_null(site->miss_rate), "estimated_misses",
			 json_number_or_null(round(site->misses)), "estimated_executions",
			 json_number_or_null(round(site->executions)), "thin", site->thin);
}

static json_t *site_json(const struct site_change *change, const struct diff_side sides[SIDES])
{
	const struct branch_site *site = change->sites[latest_side(change)];

	return json_pack(
		"{so so ss so so sb}", "symbol", json_text(site->symbol), "source",
		place_line_json(symbols_line(sides[latest_side(change)].symbols, site->location)),
		"kind", branch_kind_key(site->kind), "before", rate_json(change->sites[BEFORE]),
		"after", rate_json(change->sites[AFTER]), "significant", change->significant);
}

json_t *diff_json(const struct diff *diff, const struct diff_side sides[SIDES], size_t limit)
{
	json_t *totals = json_array(), *rows = json_array(), *sites = json_array();
	size_t in_event = 0;

	vec_for_each(total, &diff->totals)
		json_array_append_new(totals, function_json(total, sides));
	vec_for_each(change, &diff->functions) {
		if (change > diff->functions.at && change->event != change[-1].event)
			in_event = 0;
		if (in_event++ < limit)
			json_array_append_new(rows, function_json(change, sides));
	}
	for (size_t i = 0; i < diff->sites.count && i < limit; i++)
		json_array_append_new(sites, site_json(&diff->sites.at[i], sides));
	return json_pack("{so so so}", "events", totals, "rows", rows, "sites", sites);
}
