// SPDX-License-Identifier: GPL-2.0-only
// Compares the bytes that each pair of threads used while both were at work on the line.
#include "analysis/sharing.h"

#include <sys/param.h>

// A thread that was seen once may only have set the line up, or read the result.
#define MIN_THREAD_SAMPLES 2
// A thread does not use some bytes if this many of its samples should otherwise have shown it.
#define MIN_EXPECTED 8
// And they matter if they take one in this many of its accesses.
#define MIN_PART 20
#define MAX_COMPARED_THREADS 512

struct user {
	struct line_access *first, *end;
	uint64_t used, written; // a bit for each byte
	uint64_t samples, first_time, last_time;
};

typedef VEC(struct user) user_list;

static uint64_t bytes_of(const struct line_access *access)
{
	unsigned int size = MAX(access->size, 1);

	return (UINT64_MAX >> (CACHE_LINE - size)) << access->touch->address % CACHE_LINE;
}

static void list_users(user_list *users, access_list *accesses)
{
	for (struct line_access *at = accesses->at, *end = at + accesses->count; at < end;) {
		struct user user = { at, .first_time = UINT64_MAX };

		for (; at < end && at->actor->tid == user.first->actor->tid; at++) {
			user.used |= bytes_of(at);
			user.written |= at->writes ? bytes_of(at) : 0;
			user.samples += line_access_samples(at);
			user.first_time = MIN(user.first_time, at->touch->first_time);
			user.last_time = MAX(user.last_time, at->touch->last_time);
		}
		user.end = at;
		if (user.samples >= MIN_THREAD_SAMPLES && users->count < MAX_COMPARED_THREADS)
			vec_push(users, user);
	}
}

static bool were_concurrent(const struct user *a, const struct user *b)
{
	return a->first_time <= b->last_time && b->first_time <= a->last_time;
}

// The samples of the user's accesses that keep clear of `bytes`; with `mark`, they are bystanders.
static uint64_t samples_outside(const struct user *user, uint64_t bytes, bool mark)
{
	uint64_t samples = 0;

	for (struct line_access *access = user->first; access < user->end; access++) {
		if (bytes_of(access) & bytes)
			continue;
		samples += line_access_samples(access);
		access->bystander |= mark;
	}
	return samples;
}

// `common` is the bytes that some thread writes while another uses them.
static enum sharing judge_pair(const struct user *user, const struct user *other, uint64_t common)
{
	enum sharing sharing = user->written & other->used ? SHARING_TRUE : SHARING_NONE;
	uint64_t apart = samples_outside(user, common, false);

	if (!user->written && !other->written)
		return SHARING_NONE;
	// Beside data that is truly shared, a gap in the samples could pass for a private field.
	if (common &&
	    (apart < MIN_EXPECTED || apart * other->samples < MIN_EXPECTED * user->samples ||
	     apart * MIN_PART < user->samples))
		return sharing;
	samples_outside(user, common, true);
	return sharing | SHARING_FALSE;
}

enum sharing sharing_judge(access_list *accesses)
{
	enum sharing sharing = SHARING_NONE;
	user_list users = { 0 };
	uint64_t common = 0;

	list_users(&users, accesses);
	vec_for_each(user, &users) {
		vec_for_each(other, &users) {
			if (other != user && were_concurrent(user, other))
				common |= user->written & other->used;
		}
	}
	vec_for_each(user, &users) {
		vec_for_each(other, &users) {
			if (other != user && were_concurrent(user, other))
				sharing |= judge_pair(user, other, common);
		}
	}
	vec_for_each(access, accesses)
		access->shared = bytes_of(access) & common;
	vec_free(&users);
	return sharing;
}

const char *sharing_key(enum sharing sharing)
{
	return sharing == SHARING_BOTH ? "both" : sharing == SHARING_TRUE ? "true" : "false";
}
