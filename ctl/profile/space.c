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

static struct space *own(struct space *shared)
{
	struct space *space;

	if (shared && shared->users == 1)
		return shared;
	space = allocate(1, sizeof(*space));
	space->users = 1;
	if (!shared)
		return space;
	vec_for_each(mapping, &shared->mappings)
		vec_push(&space->mappings, *mapping);
	shared->users--;
	return space;
}

void space_map(struct space **space, const struct mapping *mapping, uint32_t version)
{
	struct space *changed = *space = own(*space);
	size_t count = changed->mappings.count, first = first_above(changed, mapping->start);
	size_t last = first, pieces = 0;
	struct mapping *all, piece[3];

	vec_reserve(&changed->mappings, count + 2);
	all = changed->mappings.at;
	while (last < count && all[last].start < mapping->end)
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
	memmove(all + first + pieces, all + last, (count - last) * sizeof(*all));
	memcpy(all + first, piece, pieces * sizeof(*all));
	changed->mappings.count += pieces - (last - first);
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
	vec_free(&space->mappings);
	free(space);
}
