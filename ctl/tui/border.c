// SPDX-License-Identifier: GPL-2.0-only
// The lines around every screen: the title, the tabs, how far to trust the figures, and the keys.
#include <math.h>

#include "base/text.h"
#include "tui/keys.h"

#define ROOMY_TABS 83 // columns

void border_title(struct pen pen, const struct view *view)
{
	const struct frame *frame = &view->frame;
	bool fine = frame->length > 0 && frame->length < 0.95;
	long tenths = fine ? lround(10 * frame->time) : 10 * lround(frame->time);

	pen_print_right(&pen, STYLE_PLAIN, fine ? " %ld:%02ld:%02ld.%ld " : " %ld:%02ld:%02ld ",
			tenths / 36000, tenths / 600 % 60, tenths / 10 % 60, tenths % 10);
	if (view->ended || view->paused)
		pen_print_right(&pen, STYLE_WARNING, view->ended ? " END" : " PAUSED");
	if (view->recording)
		pen_print_right(&pen, STYLE_ALARM, " RECORDING");
	pen_print(&pen, STYLE_STRONG, " pmuscope ");
	if (view->replaying)
		pen_print(&pen, STYLE_WARNING, " replay of %s", basename(view->replaying));
	else
		pen_print(&pen, STYLE_PLAIN, " %.*s", (int)strcspn(frame->host, "."), frame->host);
	if (*frame->machine) {
		pen_separate(&pen);
		pen_print(&pen, STYLE_ACCENT, "%s", frame->machine);
		pen_separate(&pen);
		pen_print(&pen, STYLE_PLAIN, "%s", frame->scope);
	}
}

static void mention(struct pen *pen, uint64_t count, const char *what)
{
	if (count) {
		pen_print(pen, STYLE_ALARM, "%s %s", text_count(count).text, what);
		pen_separate(pen);
	}
}

static double least_coverage(const struct frame *frame)
{
	double least = NAN;

	vec_for_each(total, &frame->totals)
		least = fmin(least, total->metrics.coverage);
	return least;
}

// Trouble comes first, where a narrow window cannot cut it off.
void border_health(struct pen pen, const struct view *view)
{
	const struct frame_health *health = &view->frame.health;
	double coverage = least_coverage(&view->frame);

	if (!view->frame.number || view->no_counters)
		return;
	pen_take(&pen, 1);
	if (health->storm || health->disturbed) {
		pen_print(&pen, STYLE_ALARM, health->storm ? "NMI storm" : "counters disturbed");
		pen_separate(&pen);
	}
	mention(&pen, health->lost, "lost");
	mention(&pen, health->throttles, "throttled");
	mention(&pen, health->dropped, "dropped");
	if (!isnan(coverage)) {
		pen_print(&pen, STYLE_FAINT, "coverage %.0f%%", 100 * coverage);
		pen_separate(&pen);
	}
	pen_print(&pen, STYLE_FAINT, "%s samples/s%s",
		  text_count(llround(health->sample_rate)).text, health->lost ? "" : ", none lost");
	if (isnan(health->overhead))
		return;
	pen_separate(&pen);
	pen_print(&pen, STYLE_FAINT, "overhead %.1f%%", 100 * health->overhead);
}

static void draw_tabs(struct tui *tui, struct pen pen)
{
	bool roomy = pen_room(&pen) >= ROOMY_TABS;

	for (int i = 0; i < TABS; i++) {
		bool shown = screens[i] == tui_place(tui)->screen;

		pen_print(&pen, shown ? STYLE_SELECTED : STYLE_STRONG, " %c", screens[i]->key);
		pen_print(&pen, shown ? STYLE_SELECTED : STYLE_FAINT, " %s%s", screens[i]->name,
			  roomy || shown ? " " : "");
		tui->tab_end[i] = pen.x;
	}
}

void border_draw(struct tui *tui, struct area *area)
{
	const char *notice = tui->view->notice;

	border_title(area_line(area), tui->view);
	draw_tabs(tui, area_line(area));
	keys_draw_bar(tui, area_last_line(area));
	border_health(area_last_line(area), tui->view);
	if (*notice) {
		struct area above =
			area_take(area, area_height(area) - 1 -
						text_width(notice) / (area->canvas->width - 10));

		area_wrap(area, area_height(area), STYLE_WARNING, notice);
		*area = above;
	}
}
