// SPDX-License-Identifier: GPL-2.0-only
// Whatever the text, the keys and the window, drawing stays inside the canvas and stays text.
#include <locale.h>
#include <wctype.h>

#include "report/frame_json.h"
#include "tui/keys.h"
#include "unit.h"

static void assert_all_text(const struct canvas *canvas)
{
	for (int i = 0; i < canvas->width * canvas->height; i++) {
		wchar_t character = canvas->tiles[i].character;

		if (character)
			assert_true(iswprint(character));
		else
			assert_true(i % canvas->width &&
				    wcwidth(canvas->tiles[i - 1].character) == 2);
	}
}

static void any_bytes_stay_within_their_pen(void **state)
{
	static const char *const pieces[] = { "a",    " ",	  "\033", "\n",
					      "\xff", "\xc2\x9b", "漢",	  "\xcc\x81" };
	struct canvas canvas = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		struct area area = { &canvas, 0, 3 };
		int from = (int)random_below(&seed, 10), width = (int)random_below(&seed, 10);
		char text[128] = "", *end = text;
		struct pen line, pen;

		for (uint64_t left = random_below(&seed, 30); left; left--)
			end = stpcpy(end, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		canvas_reset(&canvas, 20, 3);
		line = area_line(&area);
		pen_take(&line, from);
		pen = pen_take(&line, width);
		(round % 2 ? pen_print : pen_print_right)(&pen, STYLE_ALARM, "%s", text);
		area_wrap(&area, 5, STYLE_PLAIN, text);
		assert_all_text(&canvas);
		for (int i = 0; i < 60; i++)
			assert_true(canvas.tiles[i].style == STYLE_PLAIN ||
				    (i >= from && i < from + width));
	}
	canvas_free(&canvas);
}

static int read_nothing(struct source *source, struct record_run *run, struct error *error)
{
	return 0;
}

// Each figure is absent, ordinary or absurd.
static void make_up_frame(struct frame *frame, uint64_t *seed)
{
	static const char *const lists[] = { "totals", "cpus", "uncore" };
	json_t *root = json_object();
	struct error error;
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		json_t *list = json_array();

		for (int left = (int)random_below(seed, i == 1 ? 70 : 3); left; left--) {
			json_t *row =
				json_pack("{si ss ss}", "cpu", i == 1 ? left : -1, "bottleneck",
					  left % 2 ? "backend" : "idle", "advice", "\033[2J");

			for (int metric = 0; metric < METRICS; metric++) {
				if (random_below(seed, 4))
					json_object_set_new(
						row, metric_info[metric].key,
						json_real(random_below(seed, 9) ? 0.3 : 1e14));
			}
			json_array_append_new(list, row);
		}
		json_object_set_new(root, lists[i], list);
	}
	text = json_dumps(root, 0);
	assert_int_equal(frame_from_json(frame, text, &error), 0);
	free(text);
	json_decref(root);
}

static void any_keys_at_any_size(void **state)
{
	static const int keys[] = { 'c',	 't',	       'f',
				    'd',	 'b',	       'm',
				    'o',	 'u',	       'a',
				    'r',	 '<',	       '>',
				    '/',	 '?',	       '\t',
				    INPUT_ENTER, INPUT_ESCAPE, INPUT_BACKSPACE,
				    INPUT_UP,	 INPUT_DOWN,   INPUT_PAGE_DOWN,
				    INPUT_END,	 INPUT_CLICK,  INPUT_CLICK,
				    0xe6 };
	struct source source = { .read = read_nothing };
	struct view view = { .live = live_new(&source, 2), .event = "cycles" };
	struct tui *tui = tui_new(&view, false);
	uint64_t seed = 2;

	for (int round = 0; round < 3000; round++) {
		struct input input = { keys[random_below(&seed, ARRAY_SIZE(keys))],
				       (int)random_below(&seed, 30),
				       (int)random_below(&seed, 100) };

		if (round % 20 == 10)
			make_up_frame(&view.frame, &seed);
		if (round % 10 == 0)
			tui_rebuild(tui);
		keys_handle(tui, input);
		canvas_reset(&tui->canvas, 1 + (int)random_below(&seed, 170),
			     1 + (int)random_below(&seed, 40));
		tui->canvas.colour = tui->canvas.unicode = round % 2;
		tui_paint(tui);
		assert_all_text(&tui->canvas);
	}
	tui_close(tui);
	live_free(view.live);
	frame_free(&view.frame);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_stay_within_their_pen),
		cmocka_unit_test(any_keys_at_any_size),
	};

	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		return EXIT_FAILURE;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
