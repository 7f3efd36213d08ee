// SPDX-License-Identifier: GPL-2.0-only
// Picks the cure that fits how a line is shared, and what the shared bytes are for.
#include "report/memory.h"

static bool is_written(const struct memory_line *line, uint64_t address)
{
	vec_for_each(access, &line->accesses) {
		if (access->writes && access->touch->address == address)
			return true;
	}
	return false;
}

static const struct line_access *pick_writer(const struct memory_line *line)
{
	const struct line_access *found = NULL;

	vec_for_each(access, &line->accesses) {
		if (access->writes && (!found || access->bystander > found->bystander))
			found = access;
	}
	return found;
}

// Best is a bystander, and then another thread's: what one thread uses alone may stay together.
static const struct line_access *pick_neighbour(const struct memory_line *line,
						const struct line_access *writer)
{
	const struct line_access *found = NULL;
	int best = -1;

	vec_for_each(access, &line->accesses) {
		int fit = 2 * access->bystander + (access->actor->tid != writer->actor->tid);

		if (access->touch->address != writer->touch->address && fit > best) {
			found = access;
			best = fit;
		}
	}
	return found;
}

// Without the members of a library's type, which are not the user's to move: "locks[1]", and not
// "locks[1].__data.__lock". The caller frees it.
static char *own_name(const struct line_access *access, const char *otherwise)
{
	const char *name = access ? access->name : NULL, *end;

	if (!name || !strncmp(name, "_Sp_", 4) || !strncmp(name, "__", 2))
		return copy_string(otherwise);
	end = strstr(name, ".__") ?: strstr(name, "._M_") ?: name + strlen(name);
	return format_string("%.*s", (int)(end - name), name);
}

static void print_separation(FILE *out, const struct memory_line *line)
{
	const struct line_access *writer = pick_writer(line);
	const struct line_access *neighbour = writer ? pick_neighbour(line, writer) : NULL;
	char *written = own_name(writer, ""), *beside = own_name(neighbour, "");
	bool distinct = strcmp(written, beside) != 0;

	if (neighbour && !is_written(line, neighbour->touch->address))
		fprintf(out, "Move %s, which is only read, to a cache line away from %s",
			*beside && distinct ? beside : "the data",
			*written && distinct ? written : "the writes");
	else if (*written && *beside && distinct)
		fprintf(out, "Give %s and %s a cache line each", written, beside);
	else
		fprintf(out, "Give each thread's %s a cache line of its own",
			*written ? written : "data");
	fputs(", with alignas(64) or padding.", out);
	free(written);
	free(beside);
}

static void print_indices(FILE *out, const struct shared_use *use)
{
	char *one = own_name(use->subject, "one value"), *other = own_name(use->partner, "another");

	fprintf(out,
		"%s and %s are each written by one thread and read by the other, like a queue's indices. Give each a cache line, let the reader keep the last value until that runs out, and publish in batches.",
		one, other);
	free(one);
	free(other);
}

static void print_unsharing(FILE *out, const struct shared_use *use)
{
	char *name = own_name(use->subject, "the data");

	switch (use->role) {
	case ROLE_LOCK:
		fputs("the threads compete for one lock. Take it less often, or split the data under several locks.",
		      out);
		break;
	case ROLE_SIGNAL:
		fputs("the threads signal each other through it. Hand work over in larger batches.",
		      out);
		break;
	case ROLE_REFERENCES:
		fputs("the threads raise and lower one reference count, as each copy of a shared pointer does. Pass the pointer by reference or move it, and take a reference once, outside the loop.",
		      out);
		break;
	case ROLE_SWAPPED:
		fprintf(out,
			"the threads race to replace %s, and the losers try again. Do several items' work with each exchange, or split the structure.",
			name);
		break;
	case ROLE_TICKETS:
		fprintf(out,
			"the threads draw numbers from %s, so it must stay shared. Draw a block of them at a time.",
			name);
		break;
	case ROLE_INDICES:
		print_indices(out, use);
		break;
	case ROLE_PUBLISHED:
		fprintf(out,
			"one thread writes %s while others read it. Write it less often and only when it changes, or read it less often.",
			name);
		break;
	case ROLE_GAUGE:
		fprintf(out,
			"the threads keep one running count in %s, which may be needed exactly. Change it once for a batch of items.",
			name);
		break;
	case ROLE_TOTAL:
		fprintf(out,
			"the threads use the very same bytes. Let each %s a copy of %s of its own and combine them at the end, or write it less often.",
			use->atomic ? "update, without atomics," : "update", name);
		break;
	default:
		fprintf(out,
			"several threads write %s. Write it less often, or leave it to one thread; if it is only a total, add it up apart and combine at the end.",
			name);
	}
	free(name);
}

char *memory_cure(const struct memory_line *line)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (line->sharing & SHARING_FALSE)
		print_separation(out, line);
	if (line->sharing & SHARING_TRUE) {
		fputs(line->sharing == SHARING_BOTH    ? " That cures only a part: "
		      : line->use.role == ROLE_INDICES ? "Padding alone will not help: "
						       : "Padding will not help: ",
		      out);
		print_unsharing(out, &line->use);
	}
	fclose(out);
	return text;
}
