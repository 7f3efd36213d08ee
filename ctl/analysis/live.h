// SPDX-License-Identifier: GPL-2.0-only
// What a live view shows of a running capture: recent hot functions, threads and branch sites, in
// bounded memory. Results, and the untrusted names in them, last until the next live_advance().
#pragma once

#include "analysis/branch_table.h"
#include "analysis/purpose.h"
#include "profile/source.h"

#define LIVE_ANY (-1)

struct live_scope {
	int cpu; // or LIVE_ANY
	int tid; // or LIVE_ANY
};

// What a screen needs of the samples.
struct live_focus {
	enum sampling_purpose purpose;
	struct live_scope scope;
};

static inline bool live_same_focus(struct live_focus a, struct live_focus b)
{
	return a.purpose == b.purpose &&
	       (a.purpose < SAMPLING_MEMORY ||
		(a.scope.cpu == b.scope.cpu && a.scope.tid == b.scope.tid));
}

// What `mem`, or else `annotate` and `ops`, make of the last 10 to 20 intervals.
struct live_tally {
	struct memory *memory;
	struct code *code;
	unsigned int intervals;
};

struct live_row {
	const char *name;   // of the function or the thread
	const char *object; // of a function
	int pid, tid;	    // of a thread
	uint64_t samples;
	double share;	   // of the scope, by period, 0 to 1
	uint32_t function; // an index into the symbols' functions
};

typedef VEC(struct live_row) live_rows;

struct code;
struct kernel;
struct live;
struct model;

// Functions and threads come from the source's first event, over the last `window` intervals.
// Branch sites come from the event that suits them best, over the last 30 to 60 intervals.
struct live *live_new(struct source *source, unsigned int window);
// Before the first drain: uses the result of kernel_load_running(), which must outlive the view.
// Reading it takes long enough to lose samples if that happens during a capture.
void live_borrow_kernel(struct live *live, const struct kernel *kernel);
void live_free(struct live *live);
// Takes in whatever the source has now.
int live_drain(struct live *live, struct error *error);
// For a caller with keys to answer: a few milliseconds' worth of that. Returns 1 if there is more.
int live_drain_some(struct live *live, struct error *error);
// And as much of the work of live_advance(), ahead of it. Returns whether there is more.
bool live_settle_some(struct live *live);
// Starts a new interval and forgets the oldest. Call it before an interval's first drain.
void live_advance(struct live *live);

// Whether the source's events can tell more for a purpose than where the time goes.
bool live_suits(const struct live *live, enum sampling_purpose purpose);
// Tallies the samples to come for this focus and no other.
void live_set_focus(struct live *live, struct live_focus focus);
// NULL unless the samples are being tallied for this focus. Each drain adds to it.
const struct live_tally *live_tally(const struct live *live, struct live_focus focus);

// Each replaces `rows` with at most `limit`, hottest first, and returns the scope's samples.
uint64_t live_functions(struct live *live, struct live_scope scope, size_t limit, live_rows *rows);
uint64_t live_threads(struct live *live, struct live_scope scope, size_t limit, live_rows *rows);
// The scope's samples of one function by instruction, for code_free().
struct code *live_code(struct live *live, struct live_scope scope, uint32_t function);
// Fills a table, for branch_table_free(), with the sites whose kind has its bit set in `kinds`.
void live_branches(struct live *live, unsigned int kinds, struct branch_table *table);
// For the source lines of a table's locations; see symbols/symbols.h and report/branches.h.
struct symbols *live_symbols(struct live *live);
// What is known of loops, which lasts as long as the view.
struct model *live_model(struct live *live);
