// SPDX-License-Identifier: GPL-2.0-only
// Sorts each access that misses by how it walks through memory. Arrays that are read or written in
// order are prefetched, so that their samples show little; they cost by the line, at the pace of
// the level that they fit in. Other loads cost their measured latency, shared among the misses that
// the core's window holds at once. Other stores wait in a queue, which drains a few lines at a
// time. No counter says how well any of these overlap, so each gets a likely cost and a largest
// one.
#include "analysis/waits.h"

#include <math.h>

#include "analysis/stalls.h"

// Instructions in flight. Cores since Haswell have room for 192 to 576; a quarter of the least is
// what is left where branches or long dependencies get in the way.
#define LIKELY_WINDOW 256
#define LEAST_WINDOW 48
// Misses in flight. L1 has 10 to 24 buffers for them.
#define LIKELY_OVERLAP 12
#define LEAST_OVERLAP 4
// A wait this short, as for L2, hides behind other work but for the line's transfer.
#define HIDDEN_CYCLES 20
// A chase overlaps with nothing, and its latencies may leave out the walks of page tables.
#define CHASE_FACTOR 1.5
// No L2 is larger than the first, and few cores have more of L3 to themselves than the second.
#define MOST_L2_BYTES (3 << 20)
#define MOST_L3_BYTES (32 << 20)
#define MOST_L1_BYTES (64 << 10)
#define LEAST_L2_BYTES (256 << 10)
// Wide stores in order miss on every second one at most.
#define MAX_ORDERED_MISSES 0.6
// Below this share of a walk's misses, those that go beyond L2 are the starts of pages.
#define MAX_UNPREFETCHED 0.15

// Cycles a line. One core reads about 20 GB/s from DRAM at 3 GHz, and a fifth of that on a large
// server; L3 and L2 are each two or three times as fast as the level below.
static const struct wait from_l2 = { 2, 6 }, from_l3 = { 4, 16 }, from_dram = { 10, 48 };
// A large server's core gets about half as much from beyond L2.
#define SERVER_SLOWNESS 1.8
// Each miss. The most is what a line takes that another core holds, or DRAM with five in flight.
static const struct wait store_miss = { 8, 64 };

struct array {
	double lines, written_lines, used_bytes; // in all
	double footprint;			 // in bytes
	double latency;				 // of its fetches, in all
	enum level level;			 // the farthest that was seen
	uint32_t instruction;			 // that misses most
	const struct stride *stride;
	double misses;
};

struct survey {
	struct tab *tab;
	struct waits *waits;
	const struct annotation *annotation;
	double instructions, fetches; // in all
};

static double footprint_of(const struct annotation *annotation, uint32_t index)
{
	const struct touches *touches = annotation->instructions[index].touches;

	return touches ? touches_footprint(touches) : 0;
}

// The lines that the load fetched itself, in all.
static double fetches_of(const struct annotation *annotation, const struct annotated_load *load)
{
	return load && load->misses ? stalls_misses(annotation, load) * load->summary.fetch_share /
					      load->summary.miss_share
				    : 0;
}

// Where stores were not sampled, one that strides past whole lines is taken to miss.
static double store_misses_of(const struct annotation *annotation, uint32_t index,
			      const struct stride *stride)
{
	const struct annotated_store *store = annotation_store(annotation, index);
	const struct instruction *is = flow_at(&annotation->flow, index);
	bool suspected = !annotation->code->sampled_stores && is->stores && !is->loads && stride &&
			 stride->walk == WALK_STRIDED;

	return (store ? store->miss_share : suspected) * annotation_executions(annotation, index);
}

// For data of this size, of which some was seen to come from that level.
static struct wait pace_of(const struct annotation *annotation, double footprint, enum level level)
{
	struct wait pace = from_l3;

	if (footprint <= MOST_L2_BYTES && level < LEVEL_L3)
		return from_l2;
	if (footprint > MOST_L3_BYTES || level >= LEVEL_DRAM)
		pace = from_dram;
	else if (footprint > MOST_L2_BYTES) // a prefetcher hides which of the two it is
		pace = (struct wait){ sqrt(from_l3.likely * from_dram.likely), from_dram.most };
	pace.likely *= model_is_server(annotation->model) ? SERVER_SLOWNESS : 1;
	return pace;
}

// The cure for a stride makes a stream of the same data.
static double cost_as_stream(const struct annotation *annotation, uint32_t index,
			     const struct stride *stride)
{
	const struct instruction *is = flow_at(&annotation->flow, index);

	if (!stride || stride->walk != WALK_STRIDED)
		return 0;
	return annotation_executions(annotation, index) * is->memory.size / CACHE_LINE *
	       (1 + is->stores) *
	       pace_of(annotation, footprint_of(annotation, index), LEVEL_L2).likely;
}

static void add_wait(const struct survey *survey, enum cause cause, struct wait wait,
		     uint32_t index, const struct stride *stride)
{
	struct tab *tab = survey->tab;
	struct wait *sum = cause == CAUSE_MISSES   ? &tab->loads
			   : cause == CAUSE_STORES ? &tab->stores
						   : &tab->streams;

	if (!(wait.most > 0))
		return;
	sum->likely += fmin(wait.likely, wait.most);
	sum->most += wait.most;
	sum->cured += wait.cured + cost_as_stream(survey->annotation, index, stride);
	tab_blame(tab, cause, wait.most, survey->annotation, index, stride);
	vec_push(&survey->waits->blamed, (struct blamed){ index, cause, wait.most });
}

static double overlap(double misses, double instructions, double window, double buffers)
{
	return fmin(fmax(misses * window / instructions, 1), buffers);
}

// The largest figure lets a load overlap only with itself, as it may depend on the others.
static struct wait wait_of_load(const struct survey *survey, const struct annotated_load *load)
{
	double fetches = fetches_of(survey->annotation, load);
	double cycles = load->summary.miss_latency - L1_LATENCY;
	double stall = fetches * fmax(cycles - HIDDEN_CYCLES, 0);

	if (load->chases || load->pays_for_chase) {
		cycles = stalls_cycles(survey->annotation, load);
		return (struct wait){ cycles, CHASE_FACTOR * cycles };
	}
	return (struct wait){ stall / overlap(survey->fetches, survey->instructions, LIKELY_WINDOW,
					      LIKELY_OVERLAP),
			      fetches * from_l2.most +
				      stall / overlap(fetches, survey->instructions, LEAST_WINDOW,
						      LEAST_OVERLAP) };
}

// The code does not show that pointers or indexes come in order, but the prefetcher's success does:
// the data is too large for L2, and yet is found there.
static bool is_prefetched(const struct annotation *annotation, const struct annotated_load *load)
{
	const double *shares = load->summary.shares;

	return !load->chases && !load->pays_for_chase &&
	       footprint_of(annotation, load->instruction) > MOST_L2_BYTES &&
	       load->summary.fetch_share - shares[LEVEL_L2] <
		       MAX_UNPREFETCHED * load->summary.fetch_share;
}

static struct wait times(struct wait wait, double factor)
{
	return (struct wait){ wait.likely * factor, wait.most * factor };
}

// Stores at random over this much would nearly all miss, so those that mostly hit go in order.
static bool stores_in_order(const struct annotation *annotation, uint32_t index)
{
	const struct annotated_store *store = annotation_store(annotation, index);

	return store && store->miss_share < MAX_ORDERED_MISSES &&
	       footprint_of(annotation, index) > LEAST_L2_BYTES;
}

// Within L2 a miss costs only the line's transfer. One place that keeps missing is being shared.
static struct wait wait_of_store(const struct annotation *annotation, uint32_t index,
				 const struct stride *stride)
{
	double footprint = footprint_of(annotation, index);
	bool near = footprint > MOST_L1_BYTES / 4.0 && footprint <= LEAST_L2_BYTES;

	return times(near ? times(from_l2, 2) : store_miss,
		     store_misses_of(annotation, index, stride));
}

// For an access that the samples show to go in order, though its code does not.
static void add_lines(const struct survey *survey, uint32_t index, double lines)
{
	const struct annotation *annotation = survey->annotation;
	struct wait pace = pace_of(annotation, footprint_of(annotation, index), LEVEL_L2);

	add_wait(survey, CAUSE_BANDWIDTH,
		 times(pace, lines * (1 + flow_at(&annotation->flow, index)->stores)), index, NULL);
	survey->waits->streamed_bytes += lines * CACHE_LINE;
	survey->waits->used_bytes += lines * CACHE_LINE;
}

static void add_single(const struct survey *survey, uint32_t index, const struct stride *stride)
{
	const struct annotation *annotation = survey->annotation;
	const struct annotated_load *load = annotation_load(annotation, index);
	double fetches = fetches_of(annotation, load);

	if (fetches > 0 && is_prefetched(annotation, load))
		add_lines(survey, index, fetches);
	else if (fetches > 0)
		add_wait(survey, CAUSE_MISSES, wait_of_load(survey, load), index, stride);
	else if (stores_in_order(annotation, index))
		add_lines(survey, index, store_misses_of(annotation, index, stride));
	else
		add_wait(survey, CAUSE_STORES, wait_of_store(annotation, index, stride), index,
			 stride);
}

static void add_to_array(struct array *array, const struct annotation *annotation, uint32_t index,
			 const struct stride *stride)
{
	const struct instruction *is = flow_at(&annotation->flow, index);
	const struct annotated_load *load = annotation_load(annotation, index);
	double runs = annotation_executions(annotation, index);
	double lines = runs * fabs((double)stride->bytes) / CACHE_LINE;
	double misses = fetches_of(annotation, load) + store_misses_of(annotation, index, stride);

	array->lines = fmax(array->lines, lines);
	array->written_lines = fmax(array->written_lines, is->stores * lines);
	array->used_bytes += runs * is->memory.size;
	array->footprint = fmax(array->footprint, footprint_of(annotation, index));
	if (misses >= array->misses) {
		array->misses = misses;
		array->instruction = index;
		array->stride = stride;
	}
	if (annotation_store(annotation, index) && array->level < LEVEL_L2)
		array->level = LEVEL_L2;
	for (enum level level = array->level; load && level < LEVEL_BEYOND_L1; level++) {
		if (load->summary.shares[level] > 0)
			array->level = level;
	}
	if (load && load->misses)
		array->latency +=
			fmax(fetches_of(annotation, load) * load->summary.miss_latency, 0);
}

// The arrays of one loop share the caches, so they all come from the same level.
static struct wait common_pace(const struct annotation *annotation, const struct array *arrays,
			       size_t count)
{
	enum level level = LEVEL_L1;
	double footprint = 0;

	for (size_t i = 0; i < count; i++) {
		footprint += arrays[i].footprint;
		level = arrays[i].level > level ? arrays[i].level : level;
	}
	return pace_of(annotation, footprint, level);
}

static void add_arrays(const struct survey *survey, const struct array *arrays, size_t count)
{
	struct wait pace = common_pace(survey->annotation, arrays, count);
	// Unsampled stores are taken to go as far as the loads do.
	bool unseen = !survey->annotation->code->sampled_stores && pace.most > from_l2.most;

	for (const struct array *array = arrays; array < arrays + count; array++) {
		// A line that is written is read first, and written back later.
		struct wait wait = times(pace, array->lines + array->written_lines);

		if (!(array->lines > 0) || (!array->level && array->footprint <= MOST_L1_BYTES &&
					    !(unseen && array->written_lines > 0)))
			continue;
		wait.most = fmax(wait.most, array->latency);
		// The cure for lines that are mostly unused leaves the used part.
		if (array->used_bytes < SPARSE_SHARE * array->lines * CACHE_LINE)
			wait.cured = wait.likely * array->used_bytes / (array->lines * CACHE_LINE);
		add_wait(survey, CAUSE_BANDWIDTH, wait, array->instruction, array->stride);
		survey->waits->streamed_bytes += array->lines * CACHE_LINE;
		survey->waits->used_bytes += fmin(array->used_bytes, array->lines * CACHE_LINE);
	}
}

// Lines that other cores write are not the memory's to supply.
static bool is_streamed(const struct annotation *annotation, uint32_t index,
			const struct stride *stride)
{
	const struct annotated_load *load = annotation_load(annotation, index);

	return stride->walk == WALK_SEQUENTIAL &&
	       !(load && load->summary.level == LEVEL_OTHER_CORE);
}

void waits_add(struct tab *tab, struct waits *waits, const struct annotation *annotation,
	       const struct region *region, const step_list *path)
{
	const step_list *walked = region->loop == FLOW_NONE ? &(step_list){ 0 } : path;
	struct stride *strides = strides_find(walked, &annotation->flow);
	struct array *arrays = allocate(walked->count + 1, sizeof(*arrays));
	uint32_t *step_of =
		allocate(annotation->flow.instructions.count, sizeof(*step_of)); // plus one
	struct survey survey = { tab, waits, annotation };

	*waits = (struct waits){ 0 };
	for (uint32_t i = 0; i < walked->count; i++)
		step_of[walked->at[i].instruction] = i + 1;
	vec_for_each(index, &region->instructions) {
		survey.instructions += annotation_executions(annotation, *index);
		survey.fetches += fetches_of(annotation, annotation_load(annotation, *index));
	}
	vec_for_each(index, &region->instructions) {
		const struct stride *stride =
			step_of[*index] ? &strides[step_of[*index] - 1] : NULL;

		if (stride && is_streamed(annotation, *index, stride))
			add_to_array(&arrays[stride->leader], annotation, *index, stride);
		else
			add_single(&survey, *index, stride);
	}
	add_arrays(&survey, arrays, walked->count);
	free(step_of);
	free(arrays);
	free(strides);
}
