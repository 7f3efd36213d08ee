// SPDX-License-Identifier: GPL-2.0-only
// What is written is read back, whole, cut or damaged.
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/branches.h"
#include "analysis/hot_table.h"
#include "perfdata/format.h"
#include "perfdata/read.h"
#include "perfdata/write.h"
#include "stream.h"
#include "unit.h"

#define SAMPLES 20

struct outcome {
	bool opened, cut, named;
	uint64_t samples;
	struct build_id build;
};

static int write_recording(int fd, bool finish, struct error *error)
{
	struct perfdata_writer *writer;
	struct record_run run;
	struct stream stream;
	int result = 0;

	stream_init(&stream);
	writer = perfdata_write_start(fd, &stream.source, error);
	assert_non_null(writer);
	stream_mmap(&stream, 7, 0x1000, 0x1000, 0, "[vdso]");
	for (int i = 0; i < 2 * SAMPLES && !result; i++) {
		if (i % 2)
			stream_end_round(&stream);
		else
			stream_sample(&stream, 7, 0, 0x1800 + i, i % 4);
		stream_read(&stream.source, &run, error);
		result = perfdata_write_run(writer, &run, error);
	}
	if (finish && !result)
		result = perfdata_write_finish(writer, error);
	else
		perfdata_write_abandon(writer);
	vec_free(&stream.words);
	return result;
}

static int make_recording(bool finish)
{
	int fd = memfd_create("recording", 0);
	struct error error;

	assert_int_equal(write_recording(fd, finish, &error), 0);
	return fd;
}

// Runs the analyses too, for the sanitizers to watch.
static struct outcome analyse(struct source *source)
{
	struct profile *profile = profile_new(source);
	struct symbols *symbols = symbols_new(profile, NULL);
	struct hotspots hotspots = { profile, BY_FUNCTION | BY_THREAD, 1, true };
	struct branches *branches = branches_new(symbols);
	struct outcome outcome = { true };
	struct branch_table sites;
	struct hot_table table;
	struct sample sample;
	struct error error;

	while (profile_next(profile, &sample, &error) > 0) {
		hotspots_add(&hotspots, &sample);
		branches_add(branches, &sample);
		outcome.build =
			profile_object(profile, profile_locate_ip(profile, &sample))->build_id;
		outcome.named = !strcmp(source->events.at[sample.event].name, "branches:u");
	}
	outcome.samples = profile->totals.samples;
	outcome.cut = source->origin.cut;
	hot_table_build(&table, &hotspots, symbols, &(struct hot_request){ BY_FUNCTION });
	branches_table(branches, ~0U, NULL, &sites);
	branch_table_free(&sites);
	hot_table_free(&table);
	branches_free(branches);
	hotspots_free(&hotspots);
	symbols_free(symbols);
	profile_free(profile);
	return outcome;
}

static struct outcome read_back(int fd)
{
	struct outcome outcome = { 0 };
	struct source *source;
	struct error error;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	source = perfdata_open(path, &error);
	if (source) {
		outcome = analyse(source);
		perfdata_close(source);
	}
	return outcome;
}

static void a_finished_file_has_small_attrs_and_build_ids(void **state)
{
	int fd = make_recording(true);
	struct outcome outcome = read_back(fd);
	struct build_id vdso = build_id_of_vdso();
	struct file_header header;

	assert_int_equal(outcome.samples, SAMPLES);
	assert_true(outcome.named && !outcome.cut);
	assert_true(build_id_equal(&outcome.build, &vdso));
	assert_int_equal(pread(fd, &header, sizeof(header), 0), sizeof(header));
	assert_int_equal(header.attr_size, PERF_ATTR_SIZE_VER3 + sizeof(struct file_section));
	assert_true(header.features[0] >> FEATURE_BRANCH_STACK & 1);
	close(fd);
}

static void an_unfinished_file_opens_wherever_it_ends(void **state)
{
	int fd = make_recording(false);
	uint64_t samples = SAMPLES;

	assert_int_equal(read_back(fd).samples, SAMPLES);
	for (off_t size = lseek(fd, 0, SEEK_END); samples; size -= 13) {
		struct outcome outcome;

		assert_int_equal(ftruncate(fd, size), 0);
		outcome = read_back(fd);
		assert_true(outcome.opened && outcome.cut && (outcome.named || !outcome.samples));
		assert_in_range(outcome.samples, samples - 1, samples);
		samples = outcome.samples;
	}
	close(fd);
}

static void a_failed_write_is_reported_and_keeps_what_came_before(void **state)
{
	int fd = memfd_create("recording", 0), result;
	struct rlimit usual;
	struct error error;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2000, usual.rlim_max });
	result = write_recording(fd, true, &error);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_int_equal(result, -1);
	assert_contains(error.text, "File too large");
	assert_in_range(read_back(fd).samples, 5, SAMPLES - 1);
	close(fd);
}

static void damage_anywhere_is_survived(void **state)
{
	int fd = make_recording(true), opened = 0;
	off_t size = lseek(fd, 0, SEEK_END);
	char *original = allocate(size, 1);
	uint64_t seed = 5;

	assert_int_equal(pread(fd, original, size, 0), size);
	for (int round = 0; round < 1500; round++) {
		assert_int_equal(pwrite(fd, original, size, 0), size);
		for (int i = 0; i < 12; i++) {
			uint8_t byte = random_below(&seed, 3) ? random_below(&seed, 256) : 0xff;

			assert_int_equal(pwrite(fd, &byte, 1, random_below(&seed, size)), 1);
		}
		opened += read_back(fd).opened;
	}
	assert_in_range(opened, 750, 1499);
	free(original);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finished_file_has_small_attrs_and_build_ids),
		cmocka_unit_test(an_unfinished_file_opens_wherever_it_ends),
		cmocka_unit_test(a_failed_write_is_reported_and_keeps_what_came_before),
		cmocka_unit_test(damage_anywhere_is_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
