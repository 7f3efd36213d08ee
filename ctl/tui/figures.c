// SPDX-License-Identifier: GPL-2.0-only
// Draws the figures of a reading.
#include "tui/figures.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

// clang-format off
const struct topdown_part topdown_parts[TOPDOWN_PARTS] = {
	{ "retiring", 'R', STYLE_RETIRING, BOTTLENECK_RETIRING,
	  METRIC_RETIRING, METRIC_RETIRING_ESTIMATE,
	  { METRIC_LIGHT_OPERATIONS, METRIC_HEAVY_OPERATIONS } },
	{ "bad speculation", 'S', STYLE_BAD_SPECULATION, BOTTLENECK_BAD_SPECULATION,
	  METRIC_BAD_SPECULATION, METRIC_BAD_SPECULATION_ESTIMATE,
	  { METRIC_MISPREDICTS, METRIC_MACHINE_CLEARS } },
	{ "front end", 'F', STYLE_FRONTEND, BOTTLENECK_FRONTEND,
	  METRIC_FRONTEND, METRIC_FRONTEND_ESTIMATE,
	  { METRIC_FETCH_LATENCY, METRIC_FETCH_BANDWIDTH } },
	{ "back end", 'B', STYLE_BACKEND, BOTTLENECK_BACKEND,
	  METRIC_BACKEND, METRIC_BACKEND_ESTIMATE,
	  { METRIC_MEMORY_BOUND, METRIC_CORE_BOUND } },
};
// clang-format on

struct cell share_cell(double share)
{
	if (isnan(share))
		return text_cell("n/a", STYLE_FAINT);
	return (struct cell){ format_string("%.1f%%", 100 * share), STYLE_PLAIN, share };
}

struct cell count_cell(uint64_t count)
{
	return (struct cell){ copy_string(text_count(count).text), STYLE_PLAIN, (double)count };
}

struct cell text_cell(const char *text, enum style style)
{
	return (struct cell){ copy_string(text ? text : ""), style, NAN };
}

static double number_of(const struct reading *reading, enum metric metric)
{
	return reading_has(reading, metric) ? reading->metrics.value[metric].number : NAN;
}

static bool is_resting(const struct reading *reading)
{
	return reading->offline || (reading->metrics.verdict.bottleneck == BOTTLENECK_IDLE &&
				    !(number_of(reading, METRIC_CPUS_BUSY) >= IDLE_BELOW));
}

static bool has_estimates(const struct reading *reading)
{
	for (int i = 0; i < TOPDOWN_PARTS; i++) {
		if (reading_has(reading, topdown_parts[i].estimate))
			return !reading_has(reading, METRIC_RETIRING);
	}
	return false;
}

static const struct topdown_part *part_of(enum bottleneck bottleneck)
{
	for (int i = 0; i < TOPDOWN_PARTS; i++) {
		if (topdown_parts[i].bottleneck == bottleneck)
			return &topdown_parts[i];
	}
	return NULL;
}

static enum style style_of(enum bottleneck bottleneck)
{
	return part_of(bottleneck) ? part_of(bottleneck)->style : STYLE_FAINT;
}

struct cell reading_name_cell(const void *row, int which)
{
	const struct reading *reading = row;

	return (struct cell){ format_string("%s%s%s", reading->name, *reading->core_type ? " " : "",
					    reading->core_type),
			      reading->cpu < 0 ? STYLE_STRONG : STYLE_ACCENT, -reading->cpu };
}

struct cell reading_full_cell(const void *row, int which)
{
	double number = number_of(row, which);
	char text[32];

	if (isnan(number))
		return text_cell(is_resting(row) ? "-" : "n/a", STYLE_FAINT);
	return (struct cell){ copy_string(metric_format(which, number, text)), STYLE_PLAIN,
			      number };
}

struct cell reading_brief_cell(const void *row, int which)
{
	struct cell cell = reading_full_cell(row, which);

	if (!isnan(cell.order) && (which == METRIC_LOAD || which == METRIC_FREQUENCY)) {
		free(cell.text);
		cell.text = which == METRIC_LOAD ? format_string("%.0f%%", 100 * cell.order)
						 : format_string("%.2f", cell.order / 1e9);
	}
	if (is_resting(row))
		cell.style = STYLE_FAINT;
	return cell;
}

struct cell reading_verdict_cell(const void *row, int which)
{
	const struct reading *reading = row;
	const struct verdict *verdict = &reading->metrics.verdict;

	if (reading->offline)
		return text_cell("offline", STYLE_FAINT);
	return (struct cell){ format_string("%s%s",
					    verdict->estimated && !verdict->waits ? "~" : "",
					    verdict_in_brief(verdict)),
			      verdict->waits ? STYLE_WARNING : style_of(verdict->bottleneck), NAN };
}

// Colour alone tells blocks apart, so without it each part shows its letter.
static wchar_t block_of(const struct canvas *canvas, char letter)
{
	return canvas->unicode && canvas->colour ? L'▇' : letter;
}

static void paint_estimates(struct pen *pen, const struct reading *reading)
{
	pen_print(pen, STYLE_PLAIN, "~");
	for (int i = 0; i < TOPDOWN_PARTS; i++) {
		const struct topdown_part *part = &topdown_parts[i];
		double share = number_of(reading, part->estimate);

		if (isnan(share))
			pen_print(pen, STYLE_FAINT, "%s%c? ", i ? " " : "", part->letter);
		else
			pen_print(pen, part->style, "%s%c%-2.0f", i ? " " : "", part->letter,
				  fmin(100 * share, 99));
	}
}

static int columns_of(double share, int width)
{
	return (int)lround(fmax(0, fmin(share, 1)) * width);
}

void reading_paint_topdown(struct pen *pen, const void *row, int which)
{
	int start = pen->x, width = pen_room(pen);
	double sum = 0;

	if (is_resting(row))
		return;
	if (has_estimates(row)) {
		paint_estimates(pen, row);
		return;
	}
	if (!reading_has(row, METRIC_RETIRING)) {
		pen_print(pen, STYLE_FAINT, "n/a");
		return;
	}
	for (const struct topdown_part *part = topdown_parts; part < topdown_parts + TOPDOWN_PARTS;
	     part++) {
		sum += number_of(row, part->share);
		pen_repeat(pen, part->style, block_of(pen->canvas, part->letter),
			   start + columns_of(sum, width) - pen->x);
	}
	// What is left went to the core's other thread.
	pen_repeat(pen, STYLE_FAINT, block_of(pen->canvas, '.'), width);
}

static void paint_key(struct pen *pen, enum style style, char letter, const char *name,
		      double share)
{
	bool letters = block_of(pen->canvas, letter) == letter;

	pen_take(pen, 1 + (pen->x && pen->canvas->width >= 90));
	pen_repeat(pen, style, letters ? letter : L'■', 1);
	pen_print(pen, STYLE_PLAIN, " %s", name);
	if (!isnan(share))
		pen_print(pen, STYLE_STRONG, " %.0f%%", 100 * share);
}

void reading_paint_legend(struct pen pen, const struct reading *reading)
{
	bool resting = is_resting(reading);
	double contention = number_of(reading, METRIC_SMT_CONTENTION);

	if (has_estimates(reading)) {
		pen_print(&pen, STYLE_WARNING, " ~ estimates (%%, overlap):");
		for (int i = 0; i < TOPDOWN_PARTS; i++) {
			pen_print(&pen, topdown_parts[i].style, " %c", topdown_parts[i].letter);
			pen_print(&pen, STYLE_PLAIN, " %s", topdown_parts[i].name);
		}
		return;
	}
	for (const struct topdown_part *part = topdown_parts; part < topdown_parts + TOPDOWN_PARTS;
	     part++)
		paint_key(&pen, part->style, part->letter, part->name,
			  resting ? NAN : number_of(reading, part->share));
	if (contention >= 0.005 && !resting)
		paint_key(&pen, STYLE_FAINT, '.', "SMT", contention);
}

static wchar_t level_of(const struct canvas *canvas, double share)
{
	return (canvas->unicode ? L"▁▂▃▄▅▆▇" : L"_.-=+*#")[columns_of(share, 6)];
}

// Load is drawn against 100%, and any other figure against its highest value on show.
void reading_paint_history(struct pen *pen, const void *row, int which)
{
	const struct reading *reading = row;
	double highest = which == METRIC_LOAD;
	int shown = MIN(pen_room(pen), (int)reading->past_count);

	for (int age = 0; age < shown; age++)
		highest = fmax(highest, reading_past(reading, which, age));
	for (int age = shown - 1; age >= 0; age--) {
		double number = reading_past(reading, which, age);

		if (isnan(number))
			pen_take(pen, 1);
		else
			pen_repeat(pen,
				   which == METRIC_LOAD ? style_of(reading->past[age].bottleneck)
							: STYLE_ACCENT,
				   level_of(pen->canvas, highest > 0 ? number / highest : 0), 1);
	}
}

void reading_paint_figure(struct pen *pen, const char *label, enum style style,
			  const struct reading *reading, enum metric metric)
{
	struct cell cell = reading_full_cell(reading, metric);

	pen_print(pen, style, " %-16s", label);
	pen_print(pen, cell.style, "%11s  ", cell.text);
	free(cell.text);
}

void reading_paint_trend(struct pen pen, const char *label, const struct reading *reading,
			 enum metric metric)
{
	reading_paint_figure(&pen, label, STYLE_PLAIN, reading, metric);
	pen = pen_take(&pen, MIN(HISTORY_LENGTH, pen_room(&pen) - 1));
	reading_paint_history(&pen, reading, metric);
}

void reading_paint_glance(struct pen *pen, const struct reading *reading)
{
	enum bottleneck bottleneck = reading->metrics.verdict.bottleneck;
	double load = number_of(reading, METRIC_LOAD);
	wchar_t character = isnan(load) ? L' ' : level_of(pen->canvas, load);

	if (!pen->canvas->colour && part_of(bottleneck))
		character = (unsigned char)part_of(bottleneck)->letter;
	pen_repeat(pen, style_of(bottleneck), character, 1);
}

void paint_share(struct pen *pen, enum style style, double share)
{
	if (!isnan(share))
		pen_repeat(pen, style, pen->canvas->unicode ? L'▇' : L'#',
			   columns_of(share, pen_room(pen)));
}

void paint_heading(struct pen pen, const char *title, const char *remark)
{
	wchar_t rule = pen.canvas->unicode ? L'─' : L'-';

	pen_repeat(&pen, STYLE_FAINT, rule, 1);
	pen_print(&pen, STYLE_STRONG, " %s ", title);
	if (*remark)
		pen_print(&pen, STYLE_FAINT, "%s ", remark);
	pen_repeat(&pen, STYLE_FAINT, rule, pen_room(&pen));
}

void reading_explain_gaps(struct area *area, const struct reading *reading,
			  const enum metric *metrics, size_t count)
{
	const struct value *values = reading->metrics.value;

	for (size_t i = 0; i < count; i++) {
		const char *reason = values[metrics[i]].unavailable;
		size_t first = i, sharing = 0;
		char *text;

		// A frame keeps one copy of each string.
		for (size_t j = count; j-- > 0;) {
			if (values[metrics[j]].unavailable == reason) {
				first = j;
				sharing++;
			}
		}
		if (!reason || first != i)
			continue;
		text = sharing > 1
			       ? format_string("%s and %zu more unavailable: %s",
					       metric_info[metrics[i]].label, sharing - 1, reason)
			       : format_string("%s unavailable: %s", metric_info[metrics[i]].label,
					       reason);
		area_wrap(area, 2, STYLE_FAINT, text);
		free(text);
	}
}
