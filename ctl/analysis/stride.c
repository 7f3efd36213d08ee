// SPDX-License-Identifier: GPL-2.0-only
// Traces the path several times over on symbolic values, and subtracts each address from its next.
// If the difference stays the same, it is a stride, even where it is a variable such as a row's
// length. An unrolled loop strides by several lines, but leaves none out.
#include "analysis/stride.h"

#include "analysis/load.h"

// The first pass still has the values from before the loop; the other three give two differences.
#define PASSES 4

static struct symbolic difference(const struct step *later, const struct step *earlier)
{
	return (struct symbolic){ later->address.unknown - earlier->address.unknown,
				  later->address.constant - earlier->address.constant };
}

static struct stride stride_of(const step_list *passes, size_t index, size_t count)
{
	const struct step *step = &passes->at[index];
	struct symbolic first = difference(step + 2 * count, step + count);
	struct symbolic second = difference(step + 3 * count, step + 2 * count);
	struct stride stride = { WALK_SCATTERED, .leader = index };

	if (first.unknown != second.unknown || first.constant != second.constant)
		return stride;
	stride.walk = first.unknown || first.constant ? WALK_STRIDED : WALK_FIXED;
	stride.bytes = first.unknown ? 0 : (int64_t)first.constant;
	return stride;
}

static uint64_t magnitude(uint64_t number)
{
	return (int64_t)number < 0 ? -number : number;
}

// Gathers the steps within one stride of the leader, and sees whether they cover its lines.
static void join_array(struct stride *strides, const step_list *path, uint32_t leader)
{
	uint64_t reach = magnitude(strides[leader].bytes), lines = 0;
	const struct step *first = &path->at[leader];

	for (uint32_t i = leader; i < path->count; i++) {
		struct symbolic apart = difference(&path->at[i], first);

		if (strides[i].bytes != strides[leader].bytes || strides[i].leader != i ||
		    apart.unknown ||
		    magnitude(apart.constant) >= (reach > CACHE_LINE ? reach : CACHE_LINE))
			continue;
		strides[i].leader = leader;
		// To the nearest line, as it is not known where lines begin.
		lines |= UINT64_C(1)
			 << (apart.constant + reach + CACHE_LINE / 2 - 1) % reach / CACHE_LINE % 64;
	}
	if ((uint64_t)__builtin_popcountll(lines) * CACHE_LINE < reach)
		return;
	for (uint32_t i = leader; i < path->count; i++) {
		if (strides[i].leader == leader)
			strides[i].walk = WALK_SEQUENTIAL;
	}
}

struct stride *strides_find(const step_list *path, const struct flow *flow)
{
	struct stride *strides = allocate(path->count + 1, sizeof(*strides));
	step_list passes = { 0 };

	for (size_t i = 0; i < PASSES * path->count; i++)
		vec_push(&passes, path->at[i % path->count]);
	dataflow_trace(&passes, flow, false);
	for (uint32_t i = 0; i < path->count; i++) {
		const struct instruction *is = flow_at(flow, path->at[i].instruction);

		strides[i] = !path->at[i].opaque && (is->loads || is->stores)
				     ? stride_of(&passes, i, path->count)
				     : (struct stride){ WALK_SCATTERED, .leader = i };
	}
	for (uint32_t i = 0; i < path->count; i++) {
		if (strides[i].bytes && strides[i].leader == i)
			join_array(strides, &(step_list){ passes.at + path->count, path->count },
				   i);
	}
	// An instruction that is several steps of a pass goes only part of the way each time.
	for (uint32_t i = 0; i < path->count; i++)
		strides[i].bytes /= path->at[i].twins + 1;
	vec_free(&passes);
	return strides;
}
