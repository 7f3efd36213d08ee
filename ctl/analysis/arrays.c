// SPDX-License-Identifier: GPL-2.0-only
// Accesses whose addresses differ by a small constant stay that far apart, so stores reach the same
// loads as in the program. All others are kept apart. Each array keeps its offset in a cache line,
// and in a page too if the code tells that, since loads can be mistaken for stores a page away.
#include "analysis/arrays.h"

#include <sys/param.h>

#define LINE 64
#define PAGE 4096
// Three quarters of the smallest L1 cache.
#define STREAMED_BYTES (24 << 10)
#define MIN_PASSES 8
// A walk in longer strides is soon out of the cache, and is made to stand still instead.
#define MAX_STRIDE 1024
// Accesses further apart than this, beyond what they pass in a few strides, are different arrays.
#define MAX_GAP 256
// For an index that was calculated or loaded.
#define INDEX_ROOM 8192
// Arrays of unknown position start this far apart in a page, which spreads them over the cache.
#define STAGGER (5 * LINE)
#define FIRST_MOVING (SCRATCH_ADDRESS + SCRATCH_RESTORED_BYTES + PAGE)
#define SCRATCH_END (SCRATCH_ADDRESS + SCRATCH_BYTES)

struct access {
	struct array array;
	uint32_t step;
};

typedef VEC(struct access) access_list;

static bool is_fixed(const struct array *array)
{
	return array->regular && !array->stride;
}

static struct access access_of(const struct instruction *is, const struct step *step,
			       const struct step *rehearsed, unsigned int role)
{
	// Beyond the 48 bits of an address a constant means nothing, and sums of it could overflow.
	int64_t start = (int64_t)((uint64_t)first_address(step) << 16) >> 16;
	struct array array = {
		.low = start,
		.high = start + is->memory.size,
		.stride = rehearsed->stride,
		.regular = rehearsed->regular,
		.stored = is->stores,
		.chained = is->loads && step->cyclic,
		.known = !step->address.anchor,
		.role = is->loads ? role : 0,
		.size = is->memory.size,
	};

	// Variables that are written may be the only thing that two such addresses have in common.
	array.key = hash_pair(step->address.anchor, array.regular);
	array.key = hash_pair(array.key, array.regular ? (uint64_t)array.stride : 0);
	if (array.regular && !step->regular)
		array.key = hash_pair(array.key, step->address.unknown);
	return (struct access){ array };
}

static int lower_access(const void *a, const void *b)
{
	const struct array *x = a, *y = b;

	return THREE_WAY(x->regular, y->regular)
		       ?: THREE_WAY(x->key, y->key) ?: THREE_WAY(x->low, y->low);
}

// Variables that merely lie side by side may need different values.
static bool joins(const struct array *array, const struct array *next)
{
	int64_t gap = is_fixed(array) ? LINE : MAX_GAP + MAX_CARRY * labs(array->stride);

	return array->key == next->key && next->low - array->high <= gap &&
	       next->high - array->low <= PAGE;
}

static void join(struct array *array, const struct array *next)
{
	array->high = MAX(array->high, next->high);
	array->stored |= next->stored;
	array->chained |= next->chained;
	if (next->role & ~array->role)
		array->size = next->size;
	array->role |= next->role;
}

static void group(struct arrays *arrays, access_list *accesses)
{
	vec_sort(accesses, lower_access);
	vec_for_each(access, accesses) {
		struct array *last =
			arrays->all.count ? &arrays->all.at[arrays->all.count - 1] : NULL;

		if (last && joins(last, &access->array))
			join(last, &access->array);
		else
			vec_push(&arrays->all, access->array);
		arrays->of_step[access->step] = arrays->all.count - 1;
	}
}

static void place_fixed(struct arrays *arrays, struct array *array)
{
	uint32_t start = arrays->restored + (array->low & (LINE - 1));
	uint32_t end = start + (array->high - array->low);

	if (end > SCRATCH_RESTORED_BYTES)
		return;
	arrays->restored = roundup(end, LINE);
	array->start = SCRATCH_ADDRESS + start;
	array->end = SCRATCH_ADDRESS + end;
	array->move = array->start - array->low;
}

// From the top down, so that a wild index soon faults. With very many arrays, they overlap.
static void place_moving(const struct arrays *arrays, struct array *array, uint32_t *top)
{
	int64_t travel = labs(array->stride) * arrays->max_passes;
	int64_t below = array->stride < 0 ? travel : 0;
	int64_t size = array->high - array->low + travel + (array->regular ? 0 : INDEX_ROOM);
	int64_t offset = array->low + (array->known ? 0 : STAGGER * (array - arrays->all.at));
	int64_t start;

	if (*top - size - PAGE < FIRST_MOVING)
		*top = SCRATCH_END;
	start = *top - size;
	start -= (start + below - offset) & (PAGE - 1);
	*top = array->start = start;
	array->end = start + size;
	array->move = start + below - array->low;
}

void arrays_place(struct arrays *arrays, const struct flow *flow, const step_list *path,
		  const step_list *rehearsal, const struct roles *roles)
{
	uint32_t top = SCRATCH_END, streamed = 0;
	access_list accesses = { 0 };

	*arrays = (struct arrays){ .of_step = allocate(path->count + 1, sizeof(*arrays->of_step)) };
	for (uint32_t i = 0; i < path->count; i++) {
		const struct instruction *is = flow_at(flow, path->at[i].instruction);
		int64_t stride = rehearsal->at[i].stride;

		arrays->of_step[i] = FLOW_NONE;
		if (path->at[i].opaque || !(is->loads || is->stores) || is->branch || is->locked ||
		    stride > MAX_STRIDE || stride < -MAX_STRIDE)
			continue;
		vec_push(&accesses,
			 access_of(is, &path->at[i], &rehearsal->at[i], roles->loaded[i]));
		accesses.at[accesses.count - 1].step = i;
	}
	group(arrays, &accesses);
	vec_for_each(array, &arrays->all)
		streamed += labs(array->stride);
	arrays->max_passes = MAX(STREAMED_BYTES / MAX(streamed, 1), MIN_PASSES);
	vec_for_each(array, &arrays->all) {
		if (is_fixed(array))
			place_fixed(arrays, array);
		else
			place_moving(arrays, array, &top);
	}
	vec_free(&accesses);
}

void arrays_free(struct arrays *arrays)
{
	vec_free(&arrays->all);
	free(arrays->of_step);
}
