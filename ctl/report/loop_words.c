// SPDX-License-Identifier: GPL-2.0-only
// Says what limits a loop, what would help, and by how much.
#include "report/loop_words.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/branch_table.h"
#include "base/text.h"
#include "report/annotation_words.h"

#define MAX_NAME_COLUMNS 60
// A smaller gain is not worth a sentence.
#define GAIN_OF_NOTE 1.1
// A walk's next address is the loaded pointer itself, or that and an offset.
#define MAX_LIST_LINKS 2

const char *words_cause(enum cause cause)
{
	static const char *const names[] = {
		[CAUSE_MISPREDICTIONS] = "mispredicted branches",
		[CAUSE_MISSES] = "cache misses",
		[CAUSE_STORES] = "stores that miss",
		[CAUSE_BANDWIDTH] = "memory bandwidth",
		[CAUSE_CHAIN] = "a dependency chain",
		[CAUSE_CALLS] = "loops that it calls",
		[CAUSE_THROUGHPUT] = "throughput",
		[CAUSE_UNCLEAR] = "unclear",
	};

	return names[cause];
}

struct figure words_gain(double gain)
{
	struct figure figure;

	if (gain < 1.195)
		snprintf(figure.text, sizeof(figure.text), "%.0f%%", 100 * fmax(gain - 1, 0));
	else
		snprintf(figure.text, sizeof(figure.text), "%.*f times", gain < 9.95,
			 fmin(gain, 1e9));
	return figure;
}

static void print_gain(FILE *out, struct gain gain)
{
	fprintf(out, "about %s (%.*f to %.*f)", words_gain(gain.likely).text, gain.low < 9.95,
		gain.low, gain.high < 9.95, gain.high);
}

// "main.c:31", and its function if that is another.
static void print_culprit(FILE *out, const struct annotation *annotation,
			  const struct culprit *culprit)
{
	struct symbols *symbols = annotation->code->symbols;
	char *place = source_own_place(symbols, culprit->location), *name;

	fputs(place, out);
	free(place);
	if (culprit->function == annotation->function)
		return;
	name = text_fit(symbols_name(symbols, culprit->function), MAX_NAME_COLUMNS);
	fprintf(out, " in %s", name);
	free(name);
}

static const char *branch_cure(const struct culprit *culprit)
{
	if (BRANCH_KINDS_INDIRECT >> culprit->branch & 1)
		return "group the work by its target, or dispatch less often";
	return culprit->branch == BRANCH_CONDITIONAL
		       ? "make it branch-free, or make it go the same way in long runs"
		       : "inline the calls, or nest them less deeply";
}

static void print_branch_cure(FILE *out, const struct annotation *annotation,
			      const struct culprit *culprit)
{
	// The samples may lie in small callees, or behind branches that they were not traced to.
	if (culprit->branch == BRANCH_UNKNOWN) {
		fputs("'pmuscope branches' says which, and what would help.", out);
		return;
	}
	fprintf(out, "The worst is the %s at ", branch_kind_name(culprit->branch));
	print_culprit(out, annotation, culprit);
	fprintf(out, ": %s. 'pmuscope branches' says more.", branch_cure(culprit));
}

static void print_stride(FILE *out, const struct stride *stride)
{
	if (stride->bytes)
		fprintf(out, " strides by %s bytes", text_count(imaxabs(stride->bytes)).text);
	else
		fputs(" strides across cache lines", out);
	fputs(": swap or tile the loops, or lay the data out, so that it moves to the next element.",
	      out);
}

static void print_misses_cure(FILE *out, const struct annotation *annotation,
			      const struct annotated_loop *loop)
{
	const struct culprit *culprit = &loop->culprits[CAUSE_MISSES];

	fputs("The load at ", out);
	print_culprit(out, annotation, culprit);
	if (loop->contended_cycles > loop->miss_cycles / 2)
		fputs(" wants lines that other cores write; 'pmuscope mem' tells true sharing from false.",
		      out);
	else if (culprit->chases && loop->chain.links.count <= MAX_LIST_LINKS)
		fputs(" is pointer chasing: each address comes from the last load, so the misses cannot overlap. Keep the items in an array in the order of the walk, or walk several lists at once.",
		      out);
	else if (culprit->chases)
		fputs(" is pointer chasing: each address is worked out from the last load, so the misses cannot overlap. Interleave several lookups, or shrink the data until it stays in cache.",
		      out);
	else if (culprit->stride.walk == WALK_STRIDED)
		print_stride(out, &culprit->stride);
	else
		fputs(" jumps about in memory: shrink the data until it stays in cache, or visit it in order.",
		      out);
}

static void print_stores_cure(FILE *out, const struct annotation *annotation,
			      const struct culprit *culprit)
{
	fputs("The store at ", out);
	print_culprit(out, annotation, culprit);
	if (!annotation->code->sampled_stores)
		fputs(" was not sampled, but", out);
	if (culprit->stride.walk == WALK_STRIDED)
		print_stride(out, &culprit->stride);
	else if (culprit->stride.walk == WALK_FIXED)
		fputs(" keeps losing its line, most likely to another core; 'pmuscope mem' shows who shares it.",
		      out);
	else
		fputs(" scatters over memory: write in order, or first split the work into parts that fit in cache.",
		      out);
}

static void print_bandwidth_cure(FILE *out, const struct annotated_loop *loop)
{
	fprintf(out, "It already goes through memory in order, %.0f bytes an iteration",
		loop->streamed_bytes);
	if (loop->used_bytes < SPARSE_SHARE * loop->streamed_bytes)
		fprintf(out,
			", but uses %s of them: keep the fields that it needs in an array of their own.",
			figure_percent(loop->used_bytes / loop->streamed_bytes).text);
	else
		fputs(": do all passes on one cache-sized block before the next, or use smaller elements.",
		      out);
}

static const char *chain_cure(const struct annotated_loop *loop)
{
	bool through_memory = false;

	vec_for_each(link, &loop->chain.links)
		through_memory |= link->route == ROUTE_MEMORY;
	if (loop->repeats_address)
		return "The data picks the same element again and again, and each update waits for the last: update several tables in turn, and add them up at the end.";
	if (loop->model.forwarding_fails)
		return "A load waits for stores that cannot pass it their data: read it in the pieces that it was written in, or keep it in a register.";
	if (loop->model.overlaps)
		return "Each short run of the loop is one chain, and only a few overlap: work on several iterations of the outer loop at once.";
	if (loop->model.limit == MODEL_PARALLEL_CHAINS)
		return "Several independent chains already overlap, and their latency sets the pace: add more of them.";
	if (through_memory && loop->calls)
		return "Each iteration waits for a value that is kept in memory across a call: inline the call, or use several accumulators.";
	if (through_memory)
		return "Each iteration waits for a value that passes through memory: keep it in a register (optimise, or copy it to a local), and split the work into independent accumulators or streams.";
	if (loop->chases)
		return "Each load's address depends on the last: interleave several walks or streams.";
	return "Each iteration waits for the result of the one before: split the work into independent accumulators or streams.";
}

static void print_cure(FILE *out, const struct annotation *annotation,
		       const struct annotated_loop *loop, enum cause cause)
{
	const struct culprit *culprit = &loop->culprits[cause];

	switch (cause) {
	case CAUSE_MISPREDICTIONS:
		print_branch_cure(out, annotation, culprit);
		break;
	case CAUSE_MISSES:
		print_misses_cure(out, annotation, loop);
		break;
	case CAUSE_STORES:
		print_stores_cure(out, annotation, culprit);
		break;
	case CAUSE_BANDWIDTH:
		print_bandwidth_cure(out, loop);
		break;
	case CAUSE_CHAIN:
		fputs(chain_cure(loop), out);
		break;
	default:
		fputs("The longest is at ", out);
		print_culprit(out, annotation, culprit);
		fputs(", which has a verdict of its own.", out);
	}
}

char *words_cure(const struct annotation *annotation, const struct annotated_loop *loop,
		 enum cause cause)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	print_cure(out, annotation, loop, cause);
	fclose(out);
	return text;
}

static void print_next_limit(FILE *out, const struct annotated_loop *loop)
{
	const struct entry *entries = loop->account.entries;

	if (loop->account.count < 2 ||
	    entries[1].together.likely < GAIN_OF_NOTE * entries[0].together.likely)
		return;
	fprintf(out, " The next limit is %s", words_cause(entries[1].cause));
	if (entries[1].cause != CAUSE_CALLS)
		fprintf(out, "; curing both gains about %s",
			words_gain(entries[1].together.likely).text);
	fputc('.', out);
}

static void print_limit(FILE *out, const struct annotation *annotation,
			const struct annotated_loop *loop)
{
	const struct entry *first = loop->account.entries;

	fprintf(out, "The limit is %s", words_cause(first->cause));
	if (first->cause != CAUSE_CALLS) {
		fputs(": a full cure gains ", out);
		print_gain(out, first->alone);
	}
	fputs(". ", out);
	print_cure(out, annotation, loop, first->cause);
	print_next_limit(out, loop);
}

static void print_lesser_cause(FILE *out, const struct account *account)
{
	if (account->count && account->entries->alone.likely >= GAIN_OF_NOTE)
		fprintf(out, " %s of the cycles go to %s.",
			figure_percent(account->entries->cycles / account->cycles).text,
			words_cause(account->entries->cause));
}

static void print_throughput(FILE *out, const struct annotated_loop *loop)
{
	const struct account *account = &loop->account;

	if (loop->callee_cycles > loop->cycles) {
		fputs("The limit is throughput, mostly in the functions that it calls. Less work, or fewer calls, will help.",
		      out);
		print_lesser_cause(out, account);
		return;
	}
	if (account->work_refuted) {
		fputs("The limit is throughput: it runs even faster than its instructions were expected to. Less work, or wider vectors, will help.",
		      out);
		return;
	}
	fprintf(out, "The limit is throughput, of %s: no chain holds the loop back. ",
		loop->model.busiest);
	if (account->relief.likely >= GAIN_OF_NOTE && !loop->model.bound_by_issue) {
		fputs("Sparing it altogether gains ", out);
		print_gain(out, account->relief);
		fputc('.', out);
	} else {
		fputs("Less work, or wider vectors, will help.", out);
	}
	print_lesser_cause(out, account);
}

static void print_unclear(FILE *out, const struct annotation *annotation,
			  const struct annotated_loop *loop)
{
	const struct account *account = &loop->account;

	fprintf(out, "The limit is unclear: nothing that was seen explains %s of the cycles. ",
		figure_percent(account->unexplained / account->cycles).text);
	if (!annotation->code->sampled_mispredicts)
		fprintf(out, "Mispredictions%s may, but they were not sampled.",
			isnan(loop->misses) ? " or cache misses" : "");
	else if (isnan(loop->misses))
		fputs("Cache misses may, but loads were not sampled.", out);
	else if (loop->calls)
		fputs("Chains through the functions that it calls are not followed.", out);
	else
		fputs("'pmuscope stat' shows whether the front end is to blame.", out);
	print_lesser_cause(out, account);
}

static const char *why_unjudged(const struct annotation *annotation)
{
	if (annotation->code->time_trigger != TRIGGER_CYCLES)
		return "cycles were not sampled";
	return code_basis(annotation->code) ? "too few iterations were seen"
					    : "iterations were not counted";
}

char *words_verdict(const struct annotation *annotation, const struct annotated_loop *loop)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (!loop->judged)
		fprintf(out, "The limit is unavailable, since %s.", why_unjudged(annotation));
	else if (loop->account.limit == CAUSE_UNCLEAR)
		print_unclear(out, annotation, loop);
	else if (loop->account.limit == CAUSE_THROUGHPUT)
		print_throughput(out, loop);
	else
		print_limit(out, annotation, loop);
	fclose(out);
	return text;
}

// "main.c:28-33"
static char *place_of(const struct annotation *annotation, const struct annotated_loop *loop)
{
	const struct flow *flow = &annotation->flow;
	char *first = source_line_text(loop->first_line), *range;

	if (!first)
		return words_place(annotation,
				   flow->blocks.at[flow->loops.at[loop->loop].header].first);
	if (loop->last_line.number == loop->first_line.number)
		return first;
	range = format_string("%s-%d", first, loop->last_line.number);
	free(first);
	return range;
}

char *words_loop_title(const struct annotation *annotation, const struct annotated_loop *loop)
{
	static const char *const without[2][2] = {
		{ "", ", without its inner loops" },
		{ ", without what it calls", ", without its inner loops and what it calls" },
	};
	char *place = place_of(annotation, loop);
	char *title =
		format_string("Loop at %s: %s of the function%s%s", place,
			      figure_percent(loop->time.weight / annotation->time.weight).text,
			      without[loop->calls && isnan(loop->callee_cycles)][loop->has_inner],
			      loop->thin ? " (thin evidence)" : "");

	free(place);
	return title;
}
