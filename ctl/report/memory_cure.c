// SPDX-License-Identifier: GPL-2.0-only
// Picks the cure that fits how a line is shared.
#include "report/memory.h"

struct parties {
	const char *shared;    // names, which may be NULL: of what is truly shared,
	const char *written;   // of something that is written,
	const char *neighbour; // and of something else beside it
	bool only_read;	       // is that neighbour
	bool atomic, lock;
};

static bool is_lock_code(const char *function)
{
	return strstr(function, "mutex") || strstr(function, "spin") || strstr(function, "_lock") ||
	       strstr(function, "rwlock") || strstr(function, "::lock");
}

static bool is_written(const struct memory_line *line, uint64_t address)
{
	vec_for_each(access, &line->accesses) {
		if (access->writes && access->touch->address == address)
			return true;
	}
	return false;
}

// The first access, at another address than `other`, that is a bystander if any such is.
static const struct line_access *pick(const struct memory_line *line, bool writer,
				      const struct line_access *other)
{
	const struct line_access *found = NULL;

	vec_for_each(access, &line->accesses) {
		if ((writer && !access->writes) ||
		    (other && access->touch->address == other->touch->address))
			continue;
		if (!found || access->bystander > found->bystander)
			found = access;
	}
	return found;
}

static struct parties find_parties(const struct memory_line *line, struct symbols *symbols)
{
	const struct line_access *written = pick(line, true, NULL),
				 *neighbour = pick(line, false, written);
	struct parties parties = {
		.written = written ? written->name : NULL,
		.neighbour = neighbour ? neighbour->name : NULL,
		.only_read = neighbour && !is_written(line, neighbour->touch->address),
	};

	vec_for_each(access, &line->accesses) {
		if (!access->writes || access->bystander)
			continue;
		parties.shared = parties.shared ?: access->name;
		parties.atomic |= access->locked;
		parties.lock |= is_lock_code(symbols_name_at(symbols, access->actor->location));
	}
	return parties;
}

static void print_separation(FILE *out, const struct parties *parties)
{
	bool named = parties->written && parties->neighbour &&
		     strcmp(parties->written, parties->neighbour) != 0;

	if (parties->only_read)
		fprintf(out, "Move %s, which is only read, to a cache line away from %s",
			named ? parties->neighbour : "the data",
			named ? parties->written : "the writes");
	else if (named)
		fprintf(out, "Give %s and %s a cache line each", parties->written,
			parties->neighbour);
	else
		fprintf(out, "Give each thread's %s a cache line of its own",
			parties->written ?: "data");
	fputs(", with alignas(64) or padding.", out);
}

static void print_unsharing(FILE *out, const struct parties *parties)
{
	if (parties->lock)
		fputs("the threads compete for one lock. Take it less often, or split the data under several locks.",
		      out);
	else
		fprintf(out,
			"the threads use the very same bytes. Let each %s a copy of %s of its own and combine them at the end, or write it less often.",
			parties->atomic ? "update, without atomics," : "update",
			parties->shared ?: "the data");
}

char *memory_cure(const struct memory_line *line, struct symbols *symbols)
{
	struct parties parties = find_parties(line, symbols);
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (line->sharing & SHARING_FALSE)
		print_separation(out, &parties);
	if (line->sharing & SHARING_TRUE) {
		fputs(line->sharing == SHARING_BOTH ? " That cures only a part: "
						    : "Padding will not help: ",
		      out);
		print_unsharing(out, &parties);
	}
	fclose(out);
	return text;
}
