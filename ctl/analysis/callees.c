// SPDX-License-Identifier: GPL-2.0-only
// A misprediction's cycles are sampled wherever the core goes next, which after a call is the
// callee, so a loop's account must hold what it calls. As in gprof, each function's tab is shared
// among its callers by their numbers of calls, which assumes that calls cost alike. A function's
// straight code is split by cause. Its loops have accounts of their own, and but for their
// mispredictions stay whole. A recursive call adds nothing.
#include "analysis/callees.h"

#include <math.h>

#include "analysis/branch_table.h"
#include "analysis/overlay.h"
#include "analysis/path.h"
#include "analysis/penalties.h"
#include "analysis/stalls.h"
#include "analysis/waits.h"

#define MAX_DEPTH 32
// A function with less of the time is not decoded, and but for its mispredictions is work.
#define MIN_DECODED_SHARE 0.005

static void add_straight_code(struct tab *tab, struct annotation *callee,
			      const struct region *region)
{
	struct block_count *entry = callee->counts;
	double sampled = entry->executions, pace;
	step_list path = { 0 };
	struct waits waits;

	// A short first block may have no samples, and the others are measured against it.
	vec_for_each(index, &region->instructions)
		entry->executions = fmax(entry->executions, annotation_executions(callee, *index));
	path_find(&path, &callee->flow, FLOW_NONE, callee->counts, callee->times);
	pace = fmax(model_path_cycles(callee->model, &callee->flow, &path), 0);
	tab->work += path.count ? pace * entry->executions : region->time.weight;
	entry->executions = sampled;
	stalls_find_payers(callee, &path);
	penalties_add(tab, callee, region, &path, pace, NULL);
	waits_add(tab, &waits, callee, region, &path);
	vec_free(&waits.blamed);
	vec_free(&path);
}

static void add_loop(struct tab *tab, const struct annotation *callee, const struct region *region)
{
	double before = tab->mispredicts, rest;

	penalties_add(tab, callee, region, &(step_list){ 0 }, 0, NULL);
	rest = fmax(region->time.weight - (tab->mispredicts - before), 0);
	tab->callee_loops += rest;
	tab_blame(tab, CAUSE_CALLS, rest, callee, region->instructions.at[0], NULL);
}

static struct tab rough_tab(const struct code *code, uint32_t function)
{
	struct tab tab = { code->functions.at[function].time.weight };

	code_for_each(spot, &code->spots, code->functions.at[function].first_spot)
		tab.branch_misses += spot->mispredicts.weight;
	tab.mispredicts = tab.quick_mispredicts = tab.branch_misses * ASSUMED_PENALTY;
	tab.work = fmax(tab.cycles - tab.mispredicts, 0);
	return tab;
}

static struct tab own_tab(const struct annotation *caller, uint32_t function)
{
	const struct code *code = caller->code;
	struct tab tab = { 0 };
	struct annotation callee;

	if (function >= code->functions.count)
		return tab;
	tab.cycles = code->functions.at[function].time.weight;
	if (!(tab.cycles > MIN_DECODED_SHARE * code->time.weight))
		return rough_tab(code, function);
	overlay_open(&callee, code, function, caller->model);
	vec_for_each(region, &callee.regions) {
		if (region->instructions.count && region->loop == FLOW_NONE)
			add_straight_code(&tab, &callee, region);
		else if (region->instructions.count)
			add_loop(&tab, &callee, region);
	}
	overlay_close(&callee);
	return tab;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than MAX_DEPTH
static void add_call(struct tab *tab, struct callees *callees, const struct call *call)
{
	const struct calls *calls = &callees->caller->code->calls;
	uint32_t index;

	if (call->callee == callees->caller->function || callees->depth == MAX_DEPTH)
		return;
	index = table_intern(&callees->index, call->callee, 0, callees->tabs.count);
	if (index == callees->tabs.count) {
		struct tab whole = own_tab(callees->caller, call->callee);

		// It stays empty for the calls that lead back to it.
		vec_push(&callees->tabs, (struct tab){ 0 });
		callees->depth++;
		code_for_each(next, &calls->all, calls_first(calls, call->callee))
			add_call(&whole, callees, next);
		callees->depth--;
		callees->tabs.at[index] = whole;
	}
	tab_add(tab, &callees->tabs.at[index], calls_share(calls, call));
}

void callees_add(struct tab *tab, struct callees *callees, const struct region *region)
{
	const struct annotation *caller = callees->caller;
	const struct flow *flow = &caller->flow;
	const struct calls *calls = &caller->code->calls;

	code_for_each(call, &calls->all, calls_first(calls, caller->function)) {
		uint32_t index = code_find(caller->code, flow, call->site);

		if (index != FLOW_NONE &&
		    flow->blocks.at[flow->instructions.at[index].block].loop == region->loop)
			add_call(tab, callees, call);
	}
}

void callees_free(struct callees *callees)
{
	vec_free(&callees->tabs);
	table_free(&callees->index);
}
