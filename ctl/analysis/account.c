// SPDX-License-Identifier: GPL-2.0-only
// An iteration is taken to last as long as the longest of three things that go on side by side: the
// core's own course (work, mispredictions, and stalls for memory, one after another), the slowest
// dependency chain, and the memory's supply of streamed lines. A chain that a mispredicted branch
// waits for is part of the course, since nothing behind the branch can start.
//
// The evidence is first fitted to the measured cycles. A bound that they refute is dropped. Waits
// for memory get room only up to what their own latencies can explain, and the rest stays
// unexplained. A cure's gain is then the same sum without its cause, so it stops where the next
// limit binds. Curing the causes one by one, the best first, splits the cycles without counting any
// twice.
#include "analysis/account.h"

#include <math.h>

#include "analysis/rate.h"

#define BIT(cause) (1U << (cause))
// The loop model is seldom this far off, so a bound that is more so does not hold.
#define MODEL_ERROR 1.25
// A chain within this share of the measured cycles is what sets them.
#define BINDING_SHARE 0.85
// How far a penalty that was not measured, and the likely waits for memory, may be off.
#define PENALTY_ERROR 1.4
#define WAIT_ERROR 2
// Changed code is not just the old code less a cause. Its speed may be off by this power of the
// gain, up to this factor.
#define CURE_ERROR_POWER 0.33
#define MOST_CURE_ERROR 1.8
// A cause is the limit if curing it gains this much; or, with the next one, the second figure.
#define MIN_GAIN 1.2
#define MIN_JOINT_GAIN 1.35
// Below this share of the cycles, an entry is noise.
#define MIN_ENTRY 0.02
// There is no verdict with more than this share unexplained. Chains and throughput are inferred
// from the code alone, and another limit would hide them, so they must explain more.
#define MAX_UNEXPLAINED 0.55
#define MAX_UNEXPLAINED_BY_CODE 0.3

// The demands as they fit into the measured cycles.
struct fit {
	struct demands is;
	double loads, stores, streams; // stalls, in the core's course
	double supply;		       // the least that the streams allow
	bool chain_refuted, work_refuted;
};

// The work and the mispredictions.
static double course(const struct demands *is, double chain, double mispredicts)
{
	return (is->chain_feeds_branches ? fmax(is->work, chain) : is->work) + mispredicts;
}

static double predict(const struct fit *fit, unsigned int cured)
{
	const struct demands *is = &fit->is;
	bool misses = !(cured & BIT(CAUSE_MISSES)), streams = !(cured & BIT(CAUSE_BANDWIDTH));
	double chain = cured & BIT(CAUSE_CHAIN) ? 0 : is->chain;
	// The misses that a branch waits for are those of scattered loads, if there are any.
	bool waits = is->loads.most > is->streams.most ? misses : streams;
	double exposed = waits ? is->mispredicts - is->quick_mispredicts : 0, loads = fit->loads;
	double mispredicts = is->quick_mispredicts + exposed, total, supply;

	// Once the branch is predicted they overlap, but do not vanish.
	if (cured & BIT(CAUSE_MISPREDICTIONS)) {
		mispredicts = 0;
		loads = fmax(loads, fmin(loads + exposed, is->loads.likely));
	}
	total = course(is, chain, mispredicts) + misses * loads + streams * fit->streams +
		(cured & BIT(CAUSE_STORES) ? 0 : fit->stores);
	// Splitting a chain that binds unrolls the loop as well.
	if (cured & BIT(CAUSE_CHAIN) && is->chain > is->work)
		total -= fmax(is->work - is->unrolled_work, 0);
	supply = fmax(
		streams ? fit->supply : is->streams.cured,
		fmax(!misses * is->loads.cured, cured & BIT(CAUSE_STORES) ? is->stores.cured : 0));
	total = fmax(fmax(total, chain), fmax(misses * is->chase, supply));
	return total + (cured & BIT(CAUSE_CALLS) ? 0 : is->callee_loops);
}

static void fit_code(struct fit *fit, double own)
{
	struct demands *is = &fit->is;
	double most = own * MODEL_ERROR * (1 + Z_95 * is->noise), scale;

	fit->chain_refuted = is->chain > most;
	fit->work_refuted = is->work > most;
	is->chain = fit->chain_refuted ? 0 : fmin(is->chain, own);
	is->chase = is->chase > most ? 0 : fmin(is->chase, own);
	is->work = fmin(is->work, own);
	// If their sum is far too much, part of the chain runs during the penalty.
	if (course(is, is->chain, is->quick_mispredicts) > most)
		is->chain_feeds_branches = false;
	// Either may be to blame for what is still too much.
	scale = fmin(own / course(is, is->chain, is->quick_mispredicts), 1);
	is->work *= scale;
	is->unrolled_work *= scale;
	is->chain *= is->chain_feeds_branches ? scale : 1;
	is->quick_mispredicts *= scale;
	is->mispredicts =
		fmax(fmin(is->mispredicts, own - course(is, is->chain, 0)), is->quick_mispredicts);
}

static void fit_memory(struct fit *fit, double own)
{
	struct demands *is = &fit->is;
	double room = fmax(own - course(is, is->chain, is->mispredicts), 0);
	bool hidden = fmax(is->chain, is->chase) >= BINDING_SHARE * own;
	// Behind a chain the stalls cannot be seen, and the room says nothing of them.
	double loads = hidden && is->chase < is->chain ? is->loads.likely : is->loads.most;
	double stores = hidden ? is->stores.likely : is->stores.most;
	double streams = hidden ? 0 : is->streams.most;
	double all = loads + stores + streams, scale = all > room ? room / all : 1;

	fit->loads = scale * loads;
	fit->stores = scale * stores;
	fit->streams = scale * streams;
	// Where the core waits for streams, less work would only make it wait longer.
	fit->supply = fmin(own, is->streams.likely);
	if (fit->streams > (1 - BINDING_SHARE) * own)
		fit->supply = fmax(fit->supply, is->work + fit->streams);
	// No cure is taken to cost more than it saves.
	is->loads.cured = fmin(is->loads.cured, fit->loads);
	is->stores.cured = fmin(is->stores.cured, fit->stores);
	is->streams.cured *= is->streams.likely > 0 ? fit->supply / is->streams.likely : 0;
}

// `lean` is -1, 0 or 1: towards memory being to blame, neither, or towards the branches.
static struct fit fit_demands(const struct demands *demands, int lean)
{
	double penalty = demands->penalty_measured ? 1 : pow(PENALTY_ERROR, lean);
	double wait = pow(WAIT_ERROR, -lean), own;
	struct fit fit = { *demands };

	fit.is.mispredicts *= penalty;
	fit.is.quick_mispredicts *= penalty;
	fit.is.loads.likely = fmin(wait * fit.is.loads.likely, fit.is.loads.most);
	fit.is.stores.likely = fmin(wait * fit.is.stores.likely, fit.is.stores.most);
	fit.is.streams.likely *= wait;
	fit.is.streams.cured *= wait;
	own = demands->cycles - demands->callee_loops;
	fit_code(&fit, own);
	fit_memory(&fit, own);
	return fit;
}

// What is unexplained may all stay, or all go; most likely it shrinks with the rest.
static struct gain gain_of(const struct fit fits[3], unsigned int cured, bool relieved)
{
	struct gain gain = { 1, INFINITY, 1 };

	for (int i = 0; i < 3; i++) {
		struct fit fit = fits[i];
		double cycles = fit.is.cycles, before = predict(&fit, 0), after, error;

		if (relieved)
			fit.is.work = fmin(fit.is.work, fit.is.relieved_work);
		after = predict(&fit, cured);
		error = fmin(pow(before / after, CURE_ERROR_POWER), MOST_CURE_ERROR);
		if (i == 1)
			gain.likely = before / after;
		gain.low = fmin(gain.low, cycles / (after * error + cycles - before));
		gain.high = fmax(gain.high, after < before ? cycles / after * error : 1);
	}
	gain.low = fmax(gain.low, 1);
	return gain;
}

// Where two limits overlap, neither saves anything alone; then the one to take next is that which
// opens the way for another. Returns CAUSES if nothing more can be saved.
static enum cause next_cure(const struct fit *fit, unsigned int cured)
{
	double now = predict(fit, cured), least = MIN_ENTRY * fit->is.cycles, best = least;
	double rest = predict(fit, BIT(CAUSES) - 1);
	enum cause next = CAUSES;

	for (enum cause cause = 0; cause < CAUSES; cause++) {
		double saving = now - predict(fit, cured | BIT(cause));

		if (saving > best) {
			best = saving;
			next = cause;
		}
	}
	for (enum cause cause = 0; cause < CAUSES && best <= least; cause++) {
		double alone = predict(fit, (BIT(CAUSES) - 1) & ~BIT(cause)) - rest;

		if (!(cured & BIT(cause)) && alone > fmax(least, (now - rest) / 2))
			return cause;
	}
	return next;
}

static enum cause decide(const struct account *account)
{
	const struct entry *first = account->entries;
	double unexplained = account->unexplained / account->cycles;
	enum cause limit = CAUSE_THROUGHPUT;

	if (account->count && (first->alone.likely >= MIN_GAIN ||
			       (account->count > 1 && first[1].together.likely >= MIN_JOINT_GAIN)))
		limit = first->cause;
	if (limit == CAUSE_THROUGHPUT || limit == CAUSE_CHAIN)
		return unexplained > MAX_UNEXPLAINED_BY_CODE ? CAUSE_UNCLEAR : limit;
	return unexplained > MAX_UNEXPLAINED ? CAUSE_UNCLEAR : limit;
}

void account_settle(struct account *account, const struct demands *demands)
{
	const struct fit fits[3] = { fit_demands(demands, -1), fit_demands(demands, 0),
				     fit_demands(demands, 1) };
	const struct fit *fit = &fits[1];
	unsigned int cured = 0;
	enum cause cause;

	*account = (struct account){ .cycles = demands->cycles,
				     .work = predict(fit, 0),
				     .relief = gain_of(fits, 0, true),
				     .chain_refuted = fit->chain_refuted,
				     .work_refuted = fit->work_refuted };
	account->unexplained = fmax(account->cycles - account->work, 0);
	while ((cause = next_cure(fit, cured)) != CAUSES) {
		double after = predict(fit, cured |= BIT(cause));

		account->entries[account->count++] =
			(struct entry){ cause, account->work - after,
					gain_of(fits, BIT(cause), false),
					gain_of(fits, cured, false) };
		account->work = after;
	}
	account->limit = decide(account);
}

const struct entry *account_entry(const struct account *account, enum cause cause)
{
	for (size_t i = 0; i < account->count; i++) {
		if (account->entries[i].cause == cause)
			return &account->entries[i];
	}
	return NULL;
}
