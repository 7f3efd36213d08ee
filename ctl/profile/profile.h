// SPDX-License-Identifier: GPL-2.0-only
// Turns a source into samples in time order, and their addresses into locations: small numbers
// that stand for an offset into an object, whichever process had it mapped and wherever.
#pragma once

#include "pmu/downtime.h"
#include "profile/order.h"
#include "profile/tasks.h"

#define PROFILE_CACHE_BITS 14

struct location {
	uint64_t offset;
	uint32_t object;
};

struct profile_totals {
	uint64_t samples;
	uint64_t branch_records;
	uint64_t mispredicted, predicted; // of those, but for the entries of call stacks
	uint64_t throttles;
	uint64_t malformed; // records, which were left out
	uint64_t first_time, last_time;
};

struct profile {
	struct source *source;
	struct profile_totals totals;
	bool has_downtime; // a capture of ours ends with them
	struct downtime downtime;
	struct tasks tasks;
	VEC(struct location) locations;

	// The rest is private.
	struct table location_index;
	struct record_index index;
	struct order order;
	struct record_run unread;
	uint64_t newest, newest_sample, round_newest;
	uint64_t limit; // nothing older than this is still to come
	bool flushing, drained;
	uint64_t lost_records, lost_samples;
	struct cached_location {
		uint64_t address;
		uint32_t version;
		uint32_t location;
	} cache[1 << PROFILE_CACHE_BITS];
};

struct profile *profile_new(struct source *source);
void profile_free(struct profile *profile);
// Returns 1 with a sample, which lasts until the next call; 0 when the source has no more; or -1.
int profile_next(struct profile *profile, struct sample *sample, struct error *error);
uint64_t profile_lost(const struct profile *profile);
// Forgets every location and whatever else the living tasks do not need.
void profile_compact(struct profile *profile);

uint32_t profile_location(struct profile *profile, uint32_t object, uint64_t offset);
uint32_t profile_locate_uncached(struct profile *profile, const struct space *space,
				 uint64_t address);

// Kernel addresses mean the same in every process, so all share their cache entries.
static inline const struct space *profile_space(const struct profile *profile,
						const struct sample *sample, uint64_t address)
{
	return (int64_t)address < 0 ? profile->tasks.kernel : sample->task->process->space;
}

// Where an address of the current sample's task lies.
static inline uint32_t profile_locate(struct profile *profile, const struct sample *sample,
				      uint64_t address)
{
	const struct space *space = profile_space(profile, sample, address);
	uint32_t version = space_version(space);
	struct cached_location *cached =
		&profile->cache[(address + ((uint64_t)version << 24)) * HASH_MULTIPLIER >>
				(64 - PROFILE_CACHE_BITS)];

	if (cached->address != address || cached->version != version)
		*cached = (struct cached_location){
			address, version, profile_locate_uncached(profile, space, address)
		};
	return cached->location;
}

static inline const struct object *profile_object(const struct profile *profile, uint32_t location)
{
	return &profile->tasks.objects.all.at[profile->locations.at[location].object];
}

static inline bool profile_mode_fits(const struct sample *sample, const struct object *object)
{
	unsigned int mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return !mode ||
	       mode == (object_in_kernel(object) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

// Where the sample fell. As in perf, that is unmapped if the address contradicts the CPU's mode,
// and in a guest, whose addresses mean nothing on the host.
static inline uint32_t profile_locate_ip(struct profile *profile, const struct sample *sample)
{
	uint32_t location = profile_locate(profile, sample, sample->ip);

	if (!profile_mode_fits(sample, profile_object(profile, location)))
		return profile_location(profile, OBJECT_UNMAPPED, sample->ip);
	return location;
}
