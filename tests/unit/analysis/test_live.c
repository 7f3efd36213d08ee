// SPDX-License-Identifier: GPL-2.0-only
// The live feed shows what is recent, and does not grow.
#include <stdio.h>
#include <unistd.h>

#include "analysis/code.h"
#include "analysis/live.h"
#include "stream.h"
#include "symbols/symbols.h"
#include "unit.h"

static void drain(struct live *live, struct stream *stream)
{
	struct error error;

	stream_end_round(stream);
	assert_int_equal(live_drain(live, &error), 0);
}

static void each_cpu_shows_its_own_recent_work(void **state)
{
	struct live_scope first = { 0, LIVE_ANY }, all = { LIVE_ANY, LIVE_ANY };
	live_rows rows = { 0 };
	struct stream stream;
	struct live *live;

	stream_init(&stream);
	live = live_new(&stream.source, 2);
	stream_mmap(&stream, 7, 0x1000, 0x1000, 0, "/gone/early");
	stream_mmap(&stream, 8, 0x1000, 0x1000, 0, "/gone/late");
	stream_sample(&stream, 7, 0, 0x1000, false);
	stream_sample(&stream, 8, 255, 0x1000, false);
	drain(live, &stream);
	live_advance(live);
	for (int i = 0; i < 3; i++)
		stream_sample(&stream, 8, 0, 0x1000 + i, false);
	drain(live, &stream);
	assert_int_equal(live_functions(live, first, 9, &rows), 4);
	assert_int_equal(rows.count, 2);
	assert_string_equal(rows.at[0].object, "late");
	assert_float_equal(rows.at[0].share, 0.75, 1e-6);
	assert_int_equal(live_threads(live, all, 1, &rows), 5);
	assert_true(rows.count == 1 && rows.at[0].tid == 8 && rows.at[0].samples == 4);
	assert_int_equal(live_functions(live, (struct live_scope){ LIVE_ANY, 7 }, 9, &rows), 1);
	assert_int_equal(live_functions(live, (struct live_scope){ 999, LIVE_ANY }, 9, &rows), 0);
	live_advance(live);
	assert_int_equal(live_functions(live, all, 9, &rows), 3);
	live_free(live);
	vec_free(&rows);
	vec_free(&stream.words);
}

static void the_branch_table_follows_a_change(void **state)
{
	struct branch_table table;
	struct stream stream;
	struct live *live;

	stream_init(&stream);
	live = live_new(&stream.source, 2);
	for (int interval = 0; interval < 100; interval++) {
		live_advance(live);
		stream_sample(&stream, 7, 0, 0x1000, interval < 40);
		drain(live, &stream);
	}
	live_branches(live, ~0U, &table);
	assert_int_equal(table.sites.count, 1);
	assert_in_range(table.sites.at[0].taken, 30, 60);
	assert_int_equal(table.sites.at[0].mispredicted, 0);
	branch_table_free(&table);
	live_free(live);
	vec_free(&stream.words);
}

static void a_tally_holds_only_its_scope_and_the_recent_past(void **state)
{
	struct live_focus focus = { SAMPLING_CODE, { LIVE_ANY, 7 } };
	struct stream stream;
	struct live *live;

	stream_init(&stream);
	live = live_new(&stream.source, 2);
	assert_null(live_tally(live, focus));
	live_set_focus(live, focus);
	for (unsigned int done = 1; done < 100; done++) {
		const struct live_tally *tally;

		stream_sample(&stream, 7, 0, 0x1000 + done, false);
		stream_sample(&stream, 8, 0, 0x1000, false);
		drain(live, &stream);
		live_advance(live);
		tally = live_tally(live, focus);
		assert_int_equal(tally->intervals, done < 10 ? done : 10 + done % 10);
		assert_int_equal(tally->code->time.samples, tally->intervals);
		assert_int_equal(tally->code->spots.count, tally->intervals);
	}
	live_set_focus(live, (struct live_focus){ SAMPLING_TIME });
	assert_null(live_tally(live, focus));
	live_free(live);
	vec_free(&stream.words);
}

static void code_that_is_generated_later_gets_its_name(void **state)
{
	char *path = format_string("/tmp/perf-%d.map", getpid());
	struct live_scope all = { LIVE_ANY, LIVE_ANY };
	live_rows rows = { 0 };
	struct stream stream;
	struct live *live;
	FILE *map;

	stream_init(&stream);
	live = live_new(&stream.source, 2);
	stream_mmap(&stream, getpid(), 0x1000, 0x1000, 0, "//anon");
	stream_sample(&stream, getpid(), 0, 0x1010, false);
	drain(live, &stream);
	live_functions(live, all, 1, &rows);
	assert_string_equal(rows.at[0].name, UNKNOWN_FUNCTION);
	map = fopen(path, "w");
	fputs("1000 20 compiled\n", map);
	fclose(map);
	live_advance(live);
	live_functions(live, all, 1, &rows);
	unlink(path);
	assert_string_equal(rows.at[0].name, "compiled");
	live_free(live);
	vec_free(&rows);
	vec_free(&stream.words);
	free(path);
}

static void programs_that_come_and_go_are_forgotten(void **state)
{
	const struct profile *profile;
	live_rows rows = { 0 };
	struct stream stream;
	struct live *live;
	char path[32];

	stream_init(&stream);
	live = live_new(&stream.source, 1);
	profile = live_symbols(live)->profile;
	stream_mmap(&stream, 1, 0x1000, 0x1000, 0, "/gone/daemon");
	for (int pid = 2; pid < 80000; pid++) {
		uint64_t exit[] = { pid, pid, 0, 0, stream.time + 2, 0, 1 };

		snprintf(path, sizeof(path), "/gone/%d", pid);
		stream_mmap(&stream, pid, 0x1000, 0x1000, 0, path);
		stream_put(&stream, PERF_RECORD_EXIT, exit, ARRAY_SIZE(exit));
		stream.time++;
		if (pid % 1000)
			continue;
		live_advance(live);
		stream_sample(&stream, 1, 0, 0x1000, false);
		drain(live, &stream);
		live_functions(live, (struct live_scope){ 0, LIVE_ANY }, 1, &rows);
		assert_string_equal(rows.at[0].object, "daemon");
		assert_true(profile->tasks.all.count <= TASKS_GRAVES + 2);
		assert_true(profile->tasks.objects.all.count < 40000);
	}
	live_free(live);
	vec_free(&rows);
	vec_free(&stream.words);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cpu_shows_its_own_recent_work),
		cmocka_unit_test(the_branch_table_follows_a_change),
		cmocka_unit_test(a_tally_holds_only_its_scope_and_the_recent_past),
		cmocka_unit_test(code_that_is_generated_later_gets_its_name),
		cmocka_unit_test(programs_that_come_and_go_are_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
