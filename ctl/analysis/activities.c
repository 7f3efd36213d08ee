// SPDX-License-Identifier: GPL-2.0-only
// A sample belongs to the innermost function of its stack whose name gives an activity away, so a
// page fault under malloc() is a page fault. Without stacks only the sampled function can speak,
// and a share is a lower bound. Code that serves several activities goes to the one that the rest
// of the profile shows. Locking is called contention only on the evidence of samples in code that
// runs when a lock is found taken.
#include "analysis/activities.h"

// Shares of all the locking: this much in slow paths is contention, and not a chance meeting.
#define MIN_SLOW_SHARE 0.05
// Shared code is put down to an activity whose own code takes at least this share beside it.
#define MIN_OWN_SHARE 0.1
#define MIN_WAIT_SAMPLES 2
// A spinning loop is a pause, a compare and two jumps, which lie within this many bytes.
#define SPIN_BYTES 12

struct survey {
	struct symbols *symbols;
	bool with_stacks;
	VEC(struct known_clue {
		struct name_clue clue;
		bool known;
	})
	clues; // by function
};

static bool in_kernel(const struct symbols *symbols, uint32_t location)
{
	return object_in_kernel(profile_object(symbols->profile, location));
}

static const char *symbol_at(struct symbols *symbols, uint32_t location)
{
	uint32_t function = symbols_function(symbols, location);

	return symbols->functions.at[function].symbol;
}

static struct name_clue clue_at(struct survey *survey, uint32_t location)
{
	struct symbols *symbols = survey->symbols;
	struct known_clue *known = vec_grow_to(&survey->clues, symbols_function(symbols, location));

	if (!known->known)
		*known = (struct known_clue){ activity_of_name(symbol_at(symbols, location),
							       in_kernel(symbols, location)),
					      true };
	return known->clue;
}

static bool follows_pause(struct symbols *symbols, uint32_t location)
{
	struct location at = symbols->profile->locations.at[location];
	uint8_t code[SPIN_BYTES + 2];
	size_t size = image_code(symbols_image(symbols, at.object), at.offset - SPIN_BYTES, code,
				 sizeof(code));

	return memmem(code, size, "\xf3\x90", 2);
}

static enum activity activity_of_stack(struct survey *survey, const uint32_t *stack, size_t depth)
{
	enum activity found = clue_at(survey, stack[0]).activity;

	if (found == ACTIVITY_SPIN_LOCK)
		return follows_pause(survey->symbols, stack[0]) ? ACTIVITY_CONTENTION
								: ACTIVITY_LOCKS;
	if ((found == ACTIVITY_NEW_PAGES || found == ACTIVITY_THUNKS) && survey->with_stacks)
		found = ACTIVITY_NONE;
	for (size_t i = 1; i < depth; i++) {
		struct name_clue clue;

		if (found != ACTIVITY_NONE && found != ACTIVITY_FUTEX &&
		    found != ACTIVITY_KERNEL_LOCKS)
			break;
		clue = clue_at(survey, stack[i]);
		if (!clue.covers_callees)
			continue;
		// A futex has locks of its own, which its users are to blame for.
		if (found == ACTIVITY_NONE || clue.activity == ACTIVITY_FUTEX)
			found = clue.activity;
		else if (found == ACTIVITY_FUTEX)
			return clue.activity == ACTIVITY_LOCKS ? ACTIVITY_CONTENTION
							       : clue.activity;
	}
	return found;
}

static void move_share(double *shares, enum activity from, enum activity to)
{
	shares[to] += shares[from];
	shares[from] = 0;
}

// On some CPUs the thunks take half of the kernel's time, and they serve all of it alike.
static void settle_thunks(double *shares, const double *kernel)
{
	double rest = -kernel[ACTIVITY_THUNKS];

	for (int i = 0; i < ACTIVITIES; i++)
		rest += kernel[i];
	for (int i = 0; i < ACTIVITIES; i++) {
		if (i != ACTIVITY_IDLE && kernel[i] > 0 && rest > 0)
			shares[i] += kernel[ACTIVITY_THUNKS] * kernel[i] / rest;
	}
	shares[ACTIVITY_THUNKS] = 0;
}

static void settle_faults(double *shares)
{
	double faults = shares[ACTIVITY_FAULTS] + shares[ACTIVITY_FILE_FAULTS];

	move_share(shares, ACTIVITY_NEW_PAGES,
		   faults >= MIN_OWN_SHARE * shares[ACTIVITY_NEW_PAGES] ? ACTIVITY_FAULTS
									: ACTIVITY_NONE);
	// Entering and leaving a fault take about as long as mapping a file's pages.
	if (2 * shares[ACTIVITY_FILE_FAULTS] > shares[ACTIVITY_FAULTS])
		move_share(shares, ACTIVITY_FAULTS, ACTIVITY_FILE_FAULTS);
	else
		move_share(shares, ACTIVITY_FILE_FAULTS, ACTIVITY_FAULTS);
}

static void settle_locks(double *shares, bool one_locker)
{
	double locking = shares[ACTIVITY_LOCKS] + shares[ACTIVITY_CONTENTION];
	// A wait for a condition takes a mutex too, and spends about as long in it.
	bool for_locks = locking > 4 * shares[ACTIVITY_HANDOVER] &&
			 locking >= MIN_OWN_SHARE * shares[ACTIVITY_FUTEX] && !one_locker;

	move_share(shares, ACTIVITY_FUTEX, for_locks ? ACTIVITY_CONTENTION : ACTIVITY_HANDOVER);
	if (shares[ACTIVITY_CONTENTION] > MIN_SLOW_SHARE * shares[ACTIVITY_LOCKS])
		move_share(shares, ACTIVITY_LOCKS, ACTIVITY_CONTENTION);
	else
		move_share(shares, ACTIVITY_CONTENTION, ACTIVITY_LOCKS);
}

void activities_find(struct activities *activities, const struct hotspots *hotspots,
		     struct symbols *symbols, const struct filter *filter, uint32_t event)
{
	struct survey survey = { symbols, hotspots->with_stacks };
	int32_t locker = 0;
	double total = 0, kernel[ACTIVITIES] = { 0 };

	*activities = (struct activities){ .whole = hotspots->with_stacks, .one_locker = true };
	vec_for_each(tally, &hotspots->tallies) {
		size_t depth;
		const uint32_t *stack = hotspots_stack(hotspots, tally, &depth);
		enum activity activity;

		if (hotspots_context(hotspots, tally->context).event != event ||
		    !filter_admits_object(filter, profile_object(symbols->profile, *stack)))
			continue;
		activity = activity_of_stack(&survey, stack, depth);
		activities->shares[activity] += tally->amount.weight;
		kernel[activity] += in_kernel(symbols, *stack) ? tally->amount.weight : 0;
		total += tally->amount.weight;
		if (activity != ACTIVITY_LOCKS && activity != ACTIVITY_CONTENTION)
			continue;
		activities->one_locker &= tally->tid > 0 && (!locker || locker == tally->tid);
		locker = tally->tid;
	}
	settle_thunks(activities->shares, kernel);
	for (int i = 0; total > 0 && i < ACTIVITIES; i++)
		activities->shares[i] /= total;
	settle_faults(activities->shares);
	settle_locks(activities->shares, activities->one_locker);
	vec_free(&survey.clues);
}

unsigned int activities_waits(const struct hotspots *hotspots, struct symbols *symbols)
{
	uint64_t samples[WAIT_KINDS + 1] = { 0 };
	VEC(uint8_t) kinds = { 0 }; // by function, plus one
	unsigned int seen = 0;

	vec_for_each(tally, &hotspots->tallies) {
		size_t depth;
		const uint32_t *stack = hotspots_stack(hotspots, tally, &depth);
		enum wait_kind found = WAIT_KINDS;

		// The outermost knows best what the wait is for.
		while (depth-- && found == WAIT_KINDS) {
			uint8_t *kind =
				vec_grow_to(&kinds, symbols_function(symbols, stack[depth]));

			*kind = *kind
					?: 1 + activity_wait_of_name(
						       symbol_at(symbols, stack[depth]),
						       in_kernel(symbols, stack[depth]));
			found = *kind - 1;
		}
		samples[found] += tally->amount.samples;
	}
	for (int kind = 0; kind < WAIT_KINDS; kind++)
		seen |= (unsigned int)(samples[kind] >= MIN_WAIT_SAMPLES) << kind;
	vec_free(&kinds);
	return seen;
}
