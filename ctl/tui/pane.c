// SPDX-License-Identifier: GPL-2.0-only
// Orders, lays out and draws a table.
#include "tui/pane.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define MAX_RANK 9
#define MIN_LINES 3

struct ranked_row {
	struct pane_row row;
	struct cell cell;
	size_t index;
};

void pane_begin(struct pane *pane, const struct column *columns)
{
	for (pane->column_count = 0; columns[pane->column_count].title; pane->column_count++)
		pane->columns[pane->column_count] = columns[pane->column_count];
	pane->rows.count = 0;
}

static bool matches(const struct pane *pane, const void *data)
{
	bool found = false;

	for (int i = 0; i < pane->column_count && !found; i++) {
		const struct column *column = &pane->columns[i];

		if (column->left && !column->paint) {
			struct cell cell = column->cell(data, column->which);

			found = strcasestr(cell.text, pane->filter);
			free(cell.text);
		}
	}
	return found;
}

void pane_add(struct pane *pane, struct pane_row row)
{
	if (row.pinned || !*pane->filter || matches(pane, row.data))
		vec_push(&pane->rows, row);
}

static int compare_rows(const void *first, const void *second, void *reversed)
{
	const struct ranked_row *a = first, *b = second;
	int order;

	if (a->row.pinned || b->row.pinned)
		return b->row.pinned - a->row.pinned ?: THREE_WAY(a->index, b->index);
	if (isnan(a->cell.order) != isnan(b->cell.order))
		return isnan(a->cell.order) ? 1 : -1;
	if (isnan(a->cell.order))
		order = strcasecmp(a->cell.text, b->cell.text);
	else
		order = THREE_WAY(b->cell.order, a->cell.order);
	return (*(bool *)reversed ? -order : order) ?: THREE_WAY(a->index, b->index);
}

static void sort(struct pane *pane)
{
	const struct column *column = &pane->columns[pane->sorted_by - 1];
	struct ranked_row *ranked = allocate(pane->rows.count, sizeof(*ranked));

	for (size_t i = 0; i < pane->rows.count; i++)
		ranked[i] = (struct ranked_row){ pane->rows.at[i],
						 column->cell(pane->rows.at[i].data, column->which),
						 i };
	qsort_r(ranked, pane->rows.count, sizeof(*ranked), compare_rows, &pane->reversed);
	for (size_t i = 0; i < pane->rows.count; i++) {
		pane->rows.at[i] = ranked[i].row;
		free(ranked[i].cell.text);
	}
	free(ranked);
}

void pane_end(struct pane *pane)
{
	if (pane->sorted_by)
		sort(pane);
	for (size_t i = 0; pane->chosen && i < pane->rows.count; i++) {
		if (pane->rows.at[i].key == pane->selected_key)
			pane->selected = i;
	}
	if (pane->selected >= pane->rows.count)
		pane->selected = pane->rows.count ? pane->rows.count - 1 : 0;
}

void pane_free(struct pane *pane)
{
	vec_free(&pane->rows);
	*pane = (struct pane){ 0 };
}

// Each column has a space before it. One that is left out gets no width.
static void lay_out(struct pane *pane, int room)
{
	bool grew = true;

	memset(pane->width, 0, sizeof(pane->width));
	for (int rank = 0; rank <= MAX_RANK; rank++) {
		for (int i = 0; i < pane->column_count; i++) {
			const struct column *column = &pane->columns[i];

			if (column->rank == rank && (!rank || column->width < room)) {
				pane->width[i] = column->width;
				room -= column->width + 1;
			}
		}
	}
	while (grew) {
		grew = false;
		for (int i = 0; i < pane->column_count && room > 0; i++) {
			if (pane->width[i] && pane->width[i] < pane->columns[i].widest) {
				pane->width[i]++;
				room--;
				grew = true;
			}
		}
	}
	for (int i = 0, x = 0; i < pane->column_count; i++) {
		pane->x[i] = x + 1;
		x += pane->width[i] ? pane->width[i] + 1 : 0;
	}
}

static struct pen column_pen(const struct pane *pane, struct pen line, int index)
{
	pen_take(&line, pane->x[index]);
	return pen_take(&line, pane->width[index]);
}

static void put_cell(struct pen pen, const struct column *column, enum style style,
		     const char *text)
{
	(column->left ? pen_print : pen_print_right)(&pen, style, "%s", text);
}

static void draw_titles(const struct pane *pane, struct pen line)
{
	pen_restyle(&line, STYLE_HEADER);
	for (int i = 0; i < pane->column_count; i++) {
		struct pen pen = column_pen(pane, line, i);
		enum style style = pane->sorted_by == i + 1 ? STYLE_SELECTED : STYLE_HEADER;

		pen_restyle(&pen, style);
		put_cell(pen, &pane->columns[i], style, pane->columns[i].title);
	}
}

static void draw_row(const struct pane *pane, struct pen line, const void *data, bool selected)
{
	if (selected)
		pen_restyle(&line, STYLE_SELECTED);
	for (int i = 0; i < pane->column_count; i++) {
		const struct column *column = &pane->columns[i];
		struct pen pen = column_pen(pane, line, i);
		struct cell cell;

		if (!pen_room(&pen))
			continue;
		if (column->paint) {
			column->paint(&pen, data, column->which);
			continue;
		}
		cell = column->cell(data, column->which);
		put_cell(pen, column, selected ? STYLE_SELECTED : cell.style, cell.text);
		free(cell.text);
	}
}

static void scroll_to_selection(struct pane *pane, size_t room)
{
	pane->first_shown = MIN(pane->first_shown, pane->rows.count - room);
	pane->first_shown = MIN(pane->first_shown, pane->selected);
	if (room && pane->selected >= pane->first_shown + room)
		pane->first_shown = pane->selected - room + 1;
}

// Arrows in the margin say that there are more rows.
static void mark_more(const struct pane *pane, struct canvas *canvas)
{
	struct tile *first = &canvas->tiles[(pane->y + 1) * canvas->width];

	if (pane->first_shown)
		first->character = canvas->unicode ? L'↑' : L'^';
	if (pane->first_shown + pane->rows_shown < pane->rows.count)
		first[(pane->rows_shown - 1) * canvas->width].character =
			canvas->unicode ? L'↓' : L'v';
}

void pane_draw(struct pane *pane, struct area *area, bool selectable)
{
	lay_out(pane, area->canvas->width);
	pane->y = area->y;
	draw_titles(pane, area_line(area));
	pane->rows_shown = (int)MIN((size_t)area_height(area), pane->rows.count);
	scroll_to_selection(pane, pane->rows_shown);
	for (size_t i = pane->first_shown; i < pane->first_shown + pane->rows_shown; i++)
		draw_row(pane, area_line(area), pane->rows.at[i].data,
			 selectable && i == pane->selected);
	if (selectable && pane->rows_shown)
		mark_more(pane, area->canvas);
	if (!pane->rows.count && (*pane->filter || pane->empty))
		area_wrap(area, 4, STYLE_PLAIN, *pane->filter ? "Nothing matches." : pane->empty);
}

void pane_draw_above(struct pane *pane, struct area *area, int spared)
{
	struct area part = area_take(area, MAX(area_height(area) - spared, MIN_LINES));

	pane_draw(pane, &part, true);
	area->y = part.y;
}

const void *pane_selection(const struct pane *pane)
{
	return pane->rows.count ? pane->rows.at[pane->selected].data : NULL;
}

void pane_move(struct pane *pane, long rows)
{
	if (!pane->rows.count)
		return;
	pane->selected = MAX(0, MIN((long)pane->selected + rows, (long)pane->rows.count - 1));
	pane->selected_key = pane->rows.at[pane->selected].key;
	pane->chosen = true;
}

// A new order is read from the top.
static void sort_by(struct pane *pane, int number)
{
	pane->reversed = number == pane->sorted_by && !pane->reversed;
	pane->sorted_by = number;
	pane->selected = 0;
	pane->chosen = false;
}

void pane_step_sort(struct pane *pane, int direction)
{
	int choices = pane->column_count + 1, number = pane->sorted_by;

	do
		number = (number + direction + choices) % choices;
	while (number && !(pane->width[number - 1] && pane->columns[number - 1].cell));
	sort_by(pane, number);
}

bool pane_click(struct pane *pane, int y, int x)
{
	long distance = (long)pane->first_shown + y - pane->y - 1 - (long)pane->selected;

	for (int i = 0; y == pane->y && i < pane->column_count; i++) {
		if (x >= pane->x[i] && x < pane->x[i] + pane->width[i] && pane->columns[i].cell)
			sort_by(pane, i + 1);
	}
	if (y <= pane->y || y > pane->y + pane->rows_shown)
		return false;
	pane_move(pane, distance);
	return !distance;
}
