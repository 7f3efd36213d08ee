// SPDX-License-Identifier: GPL-2.0-only
// Reads a recording, and runs the analyses and their printers on it.
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/branches.h"
#include "analysis/gaps.h"
#include "fuzz.h"
#include "perfdata/read.h"
#include "report/branches.h"
#include "report/caveats.h"
#include "report/hotspots.h"
#include "report/summary.h"
#include "report/trace.h"

// A small input can unpack to millions, which would only make the search slow.
#define MAX_SAMPLES 2000

// The linker sends the symbol layer here, so that the paths in an input lead to no real file.
int __wrap_file_open_regular(const char *path);
char *__wrap_file_read(const char *path, size_t limit, size_t *size);

int __wrap_file_open_regular(const char *path)
{
	errno = ENOENT;
	return -1;
}

char *__wrap_file_read(const char *path, size_t limit, size_t *size)
{
	return NULL;
}

static void print_hotspots(const struct page *page, const struct hotspots *hotspots,
			   struct symbols *symbols, const struct downtime *downtime)
{
	const struct source *source = symbols->profile->source;
	struct hot_table table;
	struct hot_view view = { &table, source, hotspots->by, CALLERS, 5, &(pattern_list){ 0 } };
	struct findings findings;
	struct summary summary = { source, &findings,
				   .sampled_waits = activities_waits(hotspots, symbols) };
	json_t *json = json_object();

	verdict_allow_for_downtime(&summary.metrics.verdict, downtime);
	if (findings_gather(&findings, hotspots, symbols, &(struct filter){ 0 }))
		free(summary_text(&summary));
	findings_free(&findings);
	hot_table_build(&table, hotspots, symbols, &(struct hot_request){ hotspots->by });
	hotspots_print(page, &view);
	hotspots_add_json(json, &view);
	json_print(page->out, json);
	hot_table_free(&table);
}

static void print_branches(const struct page *page, const struct branches *branches)
{
	struct branch_table table;

	branches_table(branches, ~0U, NULL, &table);
	vec_for_each(site, &table.sites) {
		require(site->mispredicted <= site->taken);
		require(table.withheld || (site->miss_rate >= 0 && site->miss_rate <= 1));
	}
	branches_print_report(page, &table, branches->symbols, 5);
	json_print(page->out, branches_json(&table, branches->symbols, 5));
	branch_table_free(&table);
}

static void analyse(const struct page *page, struct source *source)
{
	struct profile *profile = profile_new(source);
	struct symbols *symbols = symbols_new(profile, NULL);
	struct hotspots hotspots = { profile, BY_FUNCTION | BY_THREAD, 1, true };
	struct branches *branches = branches_new(symbols);
	struct trace trace = { page->out, symbols };
	struct gaps gaps = { 0 };
	struct downtime downtime;
	caveat_list caveats = { 0 };
	struct sample sample;
	struct error error;

	while (profile->totals.samples < MAX_SAMPLES &&
	       profile_next(profile, &sample, &error) > 0) {
		hotspots_add(&hotspots, &sample);
		gaps_add(&gaps, source, &sample);
		branches_add(branches, &sample);
		if (profile->totals.samples < 3)
			trace_sample(&trace, &sample);
	}
	downtime = profile->has_downtime ? profile->downtime : gaps_downtime(&gaps, profile);
	print_hotspots(page, &hotspots, symbols, &downtime);
	print_branches(page, branches);
	caveats_gather(&caveats, symbols);
	caveats_free(&caveats);
	trace_finish(&trace);
	branches_free(branches);
	hotspots_free(&hotspots);
	symbols_free(symbols);
	profile_compact(profile);
	profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("recording", 0);
	char path[32], *output = NULL;
	size_t length;
	struct page page = { open_memstream(&output, &length), 80 };
	struct source *source;
	struct error error;

	require(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	source = perfdata_open(path, &error);
	if (source) {
		analyse(&page, source);
		perfdata_close(source);
	}
	fclose(page.out);
	require(!strpbrk(output, "\x1b\a\b\r"));
	free(output);
	close(fd);
	return 0;
}
