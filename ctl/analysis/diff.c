// SPDX-License-Identifier: GPL-2.0-only
// Pairs the functions of two profiles, and tests each difference.
#include "analysis/diff.h"

#include <math.h>

#include "analysis/namesakes.h"
#include "analysis/trigger.h"
#include "symbols/clone.h"

// The chance that two runs of one program show any significant change at all.
#define FALSE_ALARMS 0.05
// Time varies from run to run whatever the sampling, by about this share.
#define RUN_TO_RUN 0.02
#define TESTABLE_SAMPLES 10

bool diff_beats_chance(double difference, double noise, size_t tests)
{
	return erfc(fabs(difference) / noise / M_SQRT2) * (double)(tests ? tests : 1) <
	       FALSE_ALARMS;
}

// Objects are the same if their names are. Those that only one side has, such as ./old and ./new,
// form one family.
struct families {
	struct pool names;
	VEC(struct family {
		unsigned int sides; // a bit for each
		bool nameless;	    // some side has no symbols for it
		bool rebuilt;
		struct build_id build;
	})
	all;
};

static uint32_t family_named(struct families *families, const char *name)
{
	uint32_t id = pool_add(&families->names, name, strlen(name));

	vec_grow_to(&families->all, id);
	return id;
}

static uint32_t family_of(struct families *families, const struct object *object)
{
	uint32_t id = family_named(families, object->name);

	if (families->all.at[id].sides == 3 ||
	    (object->kind != OBJECT_FILE && object->kind != OBJECT_JIT))
		return id;
	return family_named(families, "");
}

static void survey(struct families *families, const struct diff_side sides[SIDES])
{
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(object, &sides[side].symbols->profile->tasks.objects.all) {
			uint32_t id = family_named(families, object->name);

			families->all.at[id].sides |= 1U << side;
		}
	}
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(image, &sides[side].symbols->images) {
			uint32_t id = *image ? family_of(families, &(*image)->object) : 0;
			struct family *family = &families->all.at[id];

			if (!*image)
				continue;
			family->nameless |= !!(*image)->problem;
			family->rebuilt |=
				!(*image)->object.build_id.size ||
				(family->build.size &&
				 !build_id_equal(&family->build, &(*image)->object.build_id));
			family->build = (*image)->object.build_id;
		}
	}
}

// A name that only one side can give would pass for a function that came or went.
static const char *comparable_name(const struct family *family, const char *symbol)
{
	return family->nameless || (family->rebuilt && symbol[0] == '[') ? UNKNOWN_FUNCTION
									 : symbol;
}

static void free_families(struct families *families)
{
	pool_free(&families->names);
	vec_free(&families->all);
}

static bool same_event(const char *a, const char *b)
{
	size_t length = strcspn(a, ":");

	// Precision changes where samples land, not what is counted.
	return !strncmp(a, b, length) && length == strcspn(b, ":") &&
	       !strchr(a + length, 'u') == !strchr(b + length, 'u') &&
	       !strchr(a + length, 'k') == !strchr(b + length, 'k');
}

// The first event of a side that has samples and this name, or UINT32_MAX.
static uint32_t find_event(const struct diff_side *side, const char *name)
{
	for (uint32_t i = 0; i < side->functions.events.count; i++) {
		if (side->functions.events.at[i].samples &&
		    same_event(side->symbols->profile->source->events.at[i].name, name))
			return i;
	}
	return UINT32_MAX;
}

// The rows of both sides that have one event, one family and, but for clones' suffixes, one name.
struct group {
	uint32_t event;
	const char *symbol;
	namesake_list members;
};

struct pairing {
	struct families families;
	VEC(struct group) groups;
	struct table group_index, total_index;
};

static void group_rows(struct diff *diff, struct pairing *pairing,
		       const struct diff_side sides[SIDES], int side)
{
	const struct profile *profile = sides[side].symbols->profile;
	uint32_t last = UINT32_MAX, event = UINT32_MAX;

	vec_for_each(index, &sides[side].functions.ranking) {
		const struct hot_row *row = &sides[side].functions.rows.at[*index];
		const char *name = profile->source->events.at[row->context.event].name;
		uint32_t family =
			family_of(&pairing->families, profile_object(profile, row->code.location));
		struct function_change *total;
		struct group *group;
		uint32_t symbol;
		char *origin;

		if (row->context.event != last)
			event = find_event(&sides[AFTER], name) == UINT32_MAX
					? UINT32_MAX
					: find_event(&sides[BEFORE], name);
		last = row->context.event;
		if (event == UINT32_MAX)
			continue;
		total = table_element(&pairing->total_index, &diff->totals, event, 0,
				      (struct function_change){ event });
		hot_amount_add(&total->amounts[side], &row->self);
		origin = clone_origin(
			comparable_name(&pairing->families.all.at[family], row->code.symbol));
		symbol = pool_add(&diff->names, origin, strlen(origin));
		free(origin);
		group = table_element(&pairing->group_index, &pairing->groups,
				      (uint64_t)family << 32 | symbol, event,
				      (struct group){ event, pool_bytes(&diff->names, symbol) });
		vec_push(&group->members, (struct namesake){ side, row });
	}
}

// A function that has one name throughout keeps it, whatever that looks like.
static const char *shown_name(const struct group *group)
{
	const char *first = group->members.at->row->code.symbol;

	vec_for_each(member, &group->members) {
		if (strcmp(member->row->code.symbol, first) != 0)
			return group->symbol;
	}
	return strcmp(group->symbol, UNKNOWN_FUNCTION) ? first : group->symbol;
}

static void add_group(struct diff *diff, struct group *group, const struct diff_side sides[SIDES])
{
	bool named = strcmp(group->symbol, UNKNOWN_FUNCTION) != 0;
	const char *symbol = shown_name(group);
	size_t first = diff->functions.count;

	if (named)
		namesakes_mark(&group->members, sides);
	vec_for_each(member, &group->members) {
		const char *unit = member->mark ? pool_string(&diff->names, member->mark) : NULL;
		struct function_change *change;
		size_t at = first;

		while (at < diff->functions.count && diff->functions.at[at].unit != unit)
			at++;
		change = vec_grow_to(&diff->functions, at);
		change->event = group->event;
		change->symbol = symbol;
		change->object = member->row->code.object;
		change->unit = unit;
		hot_amount_add(&change->amounts[member->side], &member->row->self);
		if (named && strcmp(member->row->code.symbol, symbol) != 0)
			vec_push(&change->clones[member->side], member->row->code.symbol);
		free(member->mark);
	}
	vec_free(&group->members);
}

static double growth(const struct function_change *change)
{
	return change->amounts[AFTER].weight - change->amounts[BEFORE].weight;
}

static bool is_testable(const struct function_change *change)
{
	return change->amounts[BEFORE].samples + change->amounts[AFTER].samples >= TESTABLE_SAMPLES;
}

static void test_change(struct function_change *change, const struct source *source, size_t tests)
{
	const struct hot_amount *amounts = change->amounts;
	bool timed =
		trigger_is_time(trigger_of(&source->events.at[change->event], &source->origin));
	double drift = timed * RUN_TO_RUN * hypot(amounts[BEFORE].weight, amounts[AFTER].weight);

	change->noise = sqrt(amounts[BEFORE].variance + amounts[AFTER].variance + drift * drift);
	change->significant =
		is_testable(change) && diff_beats_chance(growth(change), change->noise, tests);
}

static int largest_change_first(const void *a, const void *b)
{
	const struct function_change *x = a, *y = b;

	if (x->event != y->event)
		return THREE_WAY(x->event, y->event);
	if (x->significant != y->significant)
		return y->significant - x->significant;
	return THREE_WAY(fabs(growth(y)), fabs(growth(x)));
}

void diff_functions(struct diff *diff, const struct diff_side sides[SIDES])
{
	const struct source *source = sides[BEFORE].symbols->profile->source;
	struct pairing pairing = { 0 };
	size_t tests = 0;

	survey(&pairing.families, sides);
	group_rows(diff, &pairing, sides, BEFORE);
	group_rows(diff, &pairing, sides, AFTER);
	vec_for_each(group, &pairing.groups)
		add_group(diff, group, sides);
	vec_for_each(change, &diff->functions)
		tests += is_testable(change);
	vec_for_each(change, &diff->functions)
		test_change(change, source, tests);
	vec_for_each(change, &diff->totals)
		test_change(change, source, diff->totals.count);
	vec_sort(&diff->functions, largest_change_first);
	free_families(&pairing.families);
	vec_free(&pairing.groups);
	table_free(&pairing.group_index);
	table_free(&pairing.total_index);
}

void diff_free(struct diff *diff)
{
	vec_for_each(change, &diff->functions) {
		vec_free(&change->clones[BEFORE]);
		vec_free(&change->clones[AFTER]);
	}
	pool_free(&diff->names);
	vec_free(&diff->totals);
	vec_free(&diff->functions);
	vec_free(&diff->sites);
}
