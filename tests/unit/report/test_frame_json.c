// SPDX-License-Identifier: GPL-2.0-only
// Frames as recordings keep them.
#include "report/frame_json.h"
#include "unit.h"

// As release 0.1.0 stores it. Recordings hold such lines, so never edit this one.
static const char first_release[] =
	"{\"time\":2.5,\"interval\":0.5,\"host\":\"h\",\"machine\":\"Zen 2\",\"scope\":\"s\","
	"\"sample_rate\":990.0,\"overhead\":0.01,\"lost\":7,\"throttles\":1,\"dropped\":2,"
	"\"storm\":false,\"disturbed\":true,\"totals\":[{\"name\":\"all\",\"core_type\":\"P\"}],"
	"\"cpus\":[{\"cpu\":3,\"online\":true,\"bottleneck\":\"frontend\",\"verdict\":\"v\","
	"\"advice\":\"a\",\"estimated\":true,\"coverage\":0.5,\"load\":1.0,\"frequency\":3e9,"
	"\"ipc\":null,\"branch_miss_rate\":0.1,\"cache_miss_rate\":0.2,\"frontend_estimate\":0.6,"
	"\"unavailable\":[{\"reason\":\"why\",\"metrics\":[\"ipc\"]}]}],"
	"\"uncore\":[{\"name\":\"socket 0\",\"package_power\":65.0}]}\n";

static void the_first_release_still_reads(void **state)
{
	struct frame frame = { 0 };
	const struct metrics *metrics;
	struct error error;

	assert_int_equal(frame_from_json(&frame, first_release, &error), 0);
	metrics = &frame.cpus.at[0].metrics;
	assert_true(frame.time == 2.5 && frame.length == 0.5 && frame.health.disturbed);
	assert_true(frame.health.lost == 7 && frame.cpus.at[0].cpu == 3);
	assert_string_equal(frame.totals.at[0].core_type, "P");
	assert_true(metrics->verdict.bottleneck == BOTTLENECK_FRONTEND &&
		    metrics->verdict.estimated);
	assert_true(metrics->value[METRIC_LOAD].number == 1);
	assert_true(metrics->value[METRIC_FREQUENCY].number == 3e9);
	assert_true(metrics->value[METRIC_BRANCH_MISS_RATE].number == 0.1);
	assert_true(metrics->value[METRIC_CACHE_MISS_RATE].number == 0.2);
	assert_true(metrics->value[METRIC_FRONTEND_ESTIMATE].number == 0.6);
	assert_string_equal(metrics->value[METRIC_IPC].unavailable, "why");
	assert_contains(metrics->value[METRIC_RETIRING].unavailable, "does not hold");
	assert_true(reading_past(frame.domains.at, METRIC_PACKAGE_POWER, 0) == 65);
	frame_free(&frame);
}

static void storing_a_replayed_frame_changes_nothing(void **state)
{
	struct frame frame = { 0 };
	struct error error;
	char *once, *twice;

	assert_int_equal(frame_from_json(&frame, first_release, &error), 0);
	once = frame_to_line(&frame);
	assert_int_equal(frame_from_json(&frame, once, &error), 0);
	twice = frame_to_line(&frame);
	assert_string_equal(once, twice);
	assert_int_equal(frame.cpus.at[0].past_count, 2);
	free(once);
	free(twice);
	frame_free(&frame);
}

static void any_damage_gives_a_frame_or_a_message(void **state)
{
	struct frame frame = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		char text[sizeof(first_release)];
		struct error error;

		memcpy(text, first_release, sizeof(text));
		text[random_below(&seed, sizeof(text) - 1)] = "9-e\"x[ "[random_below(&seed, 7)];
		if (frame_from_json(&frame, text, &error))
			assert_contains(error.text, "damaged");
		else
			assert_non_null(frame.cpus.at[0].metrics.verdict.words);
	}
	frame_free(&frame);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_release_still_reads),
		cmocka_unit_test(storing_a_replayed_frame_changes_nothing),
		cmocka_unit_test(any_damage_gives_a_frame_or_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
