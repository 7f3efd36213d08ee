// SPDX-License-Identifier: GPL-2.0-only
// Each variable that is truly shared is judged by the instructions that touch it: a sum that nobody
// looks at can be split among threads, and one that is tested for zero cannot. The names of the
// code and the data, inlined functions included, settle what instructions leave open, but only for
// bytes that are updated atomically.
#include "analysis/role.h"

#include <ctype.h>

// A value is consulted, and not just totalled, if this share of its samples only read it.
#define MIN_READ_SHARE 0.15
// A variable speaks for its line if it has this share of the samples of the busiest.
#define MIN_VARIABLE_SHARE 0.1
#define MAX_WORDS 256 // characters

struct variable {
	const struct line_access *write; // the busiest
	uint64_t updates[UPDATES];	 // samples
	uint64_t samples;
	uint64_t raisers, counters_down; // threads, as bits by the end of their IDs
	bool atomic, several_writers;
	enum role named, role;
};

// "_std_sp_counted_base_m_add_ref_copy_": in lower case, and without template arguments.
static void split_words(char words[static MAX_WORDS], const char *name)
{
	size_t length = 0;
	int depth = 0;

	words[length++] = '_';
	for (const char *at = name; *at && length < MAX_WORDS - 4; at++) {
		unsigned char letter = *at;

		depth += strchr("<([", letter) ? 1 : strchr(">)]", letter) ? -1 : 0;
		if (words[length - 1] != '_' &&
		    (depth > 0 || !isalpha(letter) ||
		     (isupper(letter) && islower((unsigned char)at[-1]))))
			words[length++] = '_';
		if (depth <= 0 && isalpha(letter))
			words[length++] = (char)tolower(letter);
	}
	words[length] = '_';
	words[length + (words[length - 1] != '_')] = '\0';
}

static enum role role_of_name(const char *name)
{
	// The first match counts.
	static const struct {
		const char *words;
		enum role role;
	} names[] = {
		{ "_lock_free_", ROLE_DATA },	    { "_pthread_cond_", ROLE_SIGNAL },
		{ "_condvar_", ROLE_SIGNAL },	    { "_sem_", ROLE_SIGNAL },
		{ "_barrier_wait_", ROLE_SIGNAL },  { "_sp_counted_", ROLE_REFERENCES },
		{ "_use_count_", ROLE_REFERENCES }, { "_refcount", ROLE_REFERENCES },
		{ "_refcnt_", ROLE_REFERENCES },    { "_ref_count", ROLE_REFERENCES },
		{ "_refs_", ROLE_REFERENCES },	    { "_add_ref_", ROLE_REFERENCES },
		{ "_incref_", ROLE_REFERENCES },    { "_unref_", ROLE_REFERENCES },
		{ "_sync_arc_", ROLE_REFERENCES },  { "_kref_", ROLE_REFERENCES },
		{ "_mutex_", ROLE_LOCK },	    { "_spinlock_", ROLE_LOCK },
		{ "_rwlock_", ROLE_LOCK },	    { "_lock_", ROLE_LOCK },
		{ "_unlock_", ROLE_LOCK },	    { "_trylock_", ROLE_LOCK },
	};
	char words[MAX_WORDS];

	split_words(words, name ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strstr(words, names[i].words))
			return names[i].role;
	}
	return ROLE_DATA;
}

static enum role role_of_code(const struct line_access *access, struct symbols *symbols)
{
	struct source_frame frames[MAX_FRAMES];
	size_t count = symbols_frames(symbols, access->actor->location, frames);
	enum role role = ROLE_DATA;

	for (size_t i = 0; i < count && !role; i++)
		role = role_of_name(frames[i].function);
	return role;
}

// Without its debug files, half of the C library's locking has no name.
static bool in_c_library(const struct line_access *access, struct symbols *symbols)
{
	const char *name = profile_object(symbols->profile, access->actor->location)->name;

	return !strncmp(name, "libc.so", strlen("libc.so"));
}

static void add_access(struct variable *variable, const struct line_access *access,
		       struct symbols *symbols)
{
	enum update update = access->update ?: access->writes ? UPDATE_STORE : UPDATE_READ;

	variable->samples += line_access_samples(access);
	variable->updates[update] += line_access_samples(access);
	if (!access->writes)
		return;
	if (update == UPDATE_RAISE || update == UPDATE_TAKE)
		variable->raisers |= UINT64_C(1) << (access->actor->tid & 63);
	if (update == UPDATE_COUNTDOWN)
		variable->counters_down |= UINT64_C(1) << (access->actor->tid & 63);
	variable->atomic |= access->locked;
	variable->several_writers |=
		variable->write && variable->write->actor->tid != access->actor->tid;
	if (!variable->write || line_access_samples(access) > line_access_samples(variable->write))
		variable->write = access;
	if (access->locked && !variable->named)
		variable->named = role_of_code(access, symbols) ?: role_of_name(access->name);
}

static enum role role_of_variable(const struct variable *variable)
{
	const uint64_t *updates = variable->updates;
	bool adds = updates[UPDATE_RAISE] || updates[UPDATE_LOWER];

	// What is only ever added to is no lock, whatever its function is called.
	if (variable->named && (variable->named != ROLE_LOCK ||
				updates[UPDATE_RAISE] + updates[UPDATE_READ] < variable->samples))
		return variable->named;
	if (!variable->several_writers)
		return ROLE_PUBLISHED;
	if (updates[UPDATE_SEIZE] || (updates[UPDATE_REPLACE] && updates[UPDATE_STORE]))
		return ROLE_LOCK;
	if (variable->raisers & variable->counters_down)
		return ROLE_REFERENCES;
	if (updates[UPDATE_COUNTDOWN] || (updates[UPDATE_TAKE] && adds))
		return ROLE_GAUGE;
	if (updates[UPDATE_REPLACE] || updates[UPDATE_TAKE])
		return updates[UPDATE_REPLACE] ? ROLE_SWAPPED : ROLE_TICKETS;
	if (!adds || updates[UPDATE_STORE] || updates[UPDATE_OTHER])
		return ROLE_DATA;
	if ((updates[UPDATE_RAISE] && updates[UPDATE_LOWER]) ||
	    (double)updates[UPDATE_READ] >= MIN_READ_SHARE * (double)variable->samples)
		return ROLE_GAUGE;
	return ROLE_TOTAL;
}

static const struct variable *choose(const struct variable *variables)
{
	const struct variable *busiest = variables, *chosen;

	for (const struct variable *next = variables; next < variables + CACHE_LINE; next++) {
		if (next->write && (!busiest->write || next->samples > busiest->samples))
			busiest = next;
	}
	chosen = busiest;
	for (const struct variable *next = variables; next < variables + CACHE_LINE; next++) {
		if (next->role > chosen->role && next->role > ROLE_PUBLISHED &&
		    (double)next->samples >= MIN_VARIABLE_SHARE * (double)busiest->samples)
			chosen = next;
	}
	return chosen;
}

static void pair_indices(struct shared_use *use, const struct variable *variables)
{
	for (const struct variable *other = variables; other < variables + CACHE_LINE; other++) {
		if (other->role == ROLE_PUBLISHED &&
		    other->write->actor->tid != use->subject->actor->tid) {
			use->role = ROLE_INDICES;
			use->partner = other->write;
			return;
		}
	}
}

struct shared_use role_find(access_list *accesses, struct symbols *symbols)
{
	struct variable variables[CACHE_LINE] = { 0 };
	const struct variable *chosen;
	struct shared_use use;

	vec_for_each(access, accesses) {
		if (access->shared)
			add_access(&variables[access->touch->address % CACHE_LINE], access,
				   symbols);
	}
	for (struct variable *variable = variables; variable < variables + CACHE_LINE; variable++)
		variable->role = variable->write ? role_of_variable(variable) : ROLE_DATA;
	chosen = choose(variables);
	use = (struct shared_use){ chosen->role, chosen->write, .atomic = chosen->atomic };
	if (use.role == ROLE_PUBLISHED)
		pair_indices(&use, variables);
	vec_for_each(access, accesses) {
		if (use.role >= ROLE_REFERENCES && access->bystander)
			access->bystander = role_of_code(access, symbols) != use.role &&
					    !(in_c_library(access, symbols) &&
					      in_c_library(use.subject, symbols));
	}
	return use;
}

const char *role_key(enum role role)
{
	static const char *const keys[] = {
		[ROLE_DATA] = "data",	    [ROLE_TOTAL] = "total",
		[ROLE_GAUGE] = "gauge",	    [ROLE_PUBLISHED] = "published",
		[ROLE_INDICES] = "indices", [ROLE_TICKETS] = "tickets",
		[ROLE_SWAPPED] = "swapped", [ROLE_REFERENCES] = "references",
		[ROLE_SIGNAL] = "signal",   [ROLE_LOCK] = "lock",
	};

	return keys[role];
}
