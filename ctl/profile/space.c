// SPDX-License-Identifier: GPL-2.0-only
// Keeps the mappings of an address space.
#include "profile/space.h"

#include <string.h>

// The index of the first mapping that ends above the address.
static size_t first_above(const struct space *space, uint64_t address)
{
	return vec_search(&space->mappings, mapping, mapping->end > address);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t i = space ? first_above(space, address) : 0;

	if (!space || i == space->mappings.count || space->mappings.at[i].start > address)
		return NULL;
	return &space->mappings.at[i];
}

// Copies mappings to the middle of new storage.
static void store(struct space *space, const struct mapping *mappings, size_t count)
{
	size_t slack = count / 4 + 4;
	struct mapping *old = space->storage;

	space->storage = reallocate(NULL, count + 2 * slack, sizeof(*old));
	space->storage_end = space->storage + count + 2 * slack;
	space->mappings.at = space->storage + slack;
	space->mappings.count = count;
	if (count)
		memcpy(space->mappings.at, mappings, count * sizeof(*old));
	free(old);
}

static struct space *own(struct space *shared)
{
	struct space *space;

	if (shared && shared->users == 1)
		return shared;
	space = allocate(1, sizeof(*space));
	space->users = 1;
	store(space, shared ? shared->mappings.at : NULL, shared ? shared->mappings.count : 0);
	if (shared)
		shared->users--;
	return space;
}

// Puts up to two more mappings in the place of those from `first` up to `last`.
static void replace(struct space *space, size_t first, size_t last, const struct mapping *pieces,
		    size_t count)
{
	size_t after = space->mappings.count - last, growth = count - (last - first);
	struct mapping *all = space->mappings.at;

	if (all - space->storage < 2 || space->storage_end - (all + space->mappings.count) < 2)
		store(space, all, space->mappings.count);
	all = space->mappings.at;
	if (first < after)
		space->mappings.at = memmove(all - (ptrdiff_t)growth, all, first * sizeof(*all));
	else
		memmove(all + first + count, all + last, after * sizeof(*all));
	memcpy(space->mappings.at + first, pieces, count * sizeof(*all));
	space->mappings.count += growth;
}

void space_map(struct space **space, const struct mapping *mapping, uint32_t version)
{
	struct space *changed = *space = own(*space);
	size_t first = first_above(changed, mapping->start), last = first, pieces = 0;
	const struct mapping *all = changed->mappings.at;
	struct mapping piece[3];

	while (last < changed->mappings.count && all[last].start < mapping->end)
		last++;
	if (first < last && all[first].start < mapping->start) {
		piece[pieces] = all[first];
		piece[pieces++].end = mapping->start;
	}
	piece[pieces++] = *mapping;
	if (first < last && all[last - 1].end > mapping->end) {
		piece[pieces] = all[last - 1];
		piece[pieces++].start = mapping->end;
	}
	replace(changed, first, last, piece, pieces);
	changed->version = version;
}

struct space *space_share(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_release(struct space *space)
{
	if (!space || --space->users)
		return;
	free(space->storage);
	free(space);
}
