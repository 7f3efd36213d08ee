// SPDX-License-Identifier: GPL-2.0-only
// Parses `name:u`, `r80c5`, `cpu/event=0xc5,umask=0x80/u` and lists of them.
#include "pmu/spec.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"
#include "pmu/design.h"
#include "pmu/request.h"

static const struct {
	const char *name;
	uint32_t unit;
	char core_letter;
} pmus[] = {
	{ "cpu", CORE_UNIT },
	{ "cpu_core", CORE_UNIT, 'P' },
	{ "cpu_atom", CORE_UNIT, 'E' },
	{ "ibs_op", CORE_UNIT },
	{ "power", PMUSCOPE_UNIT_ENERGY },
	{ "uncore_cbox", PMUSCOPE_UNIT_CBOX },
	{ "uncore_arb", PMUSCOPE_UNIT_ARB },
	{ "uncore_cha", PMUSCOPE_UNIT_CHA },
	{ "amd_l3", PMUSCOPE_UNIT_L3 },
	{ "amd_df", PMUSCOPE_UNIT_DF },
	{ "amd_umc", PMUSCOPE_UNIT_UMC },
};

// The selector's fields, under perf's names and libpfm4's.
static const struct field {
	const char *name, *letter;
	int shift, width;
	int high_shift, high_width; // where the bits past `width` go
	uint32_t units;		    // 0 for all
} fields[] = {
	{ "event", NULL, 0, 8, 32, 6 },
	{ "umask", NULL, 8, 8, 32, 26, 1 << PMUSCOPE_UNIT_CHA },
	{ "umask", NULL, 8, 8, 24, 4, 1 << PMUSCOPE_UNIT_DF },
	{ "umask", NULL, 8, 8 },
	{ "rdwrmask", NULL, 8, 2, 0, 0, 1 << PMUSCOPE_UNIT_UMC },
	{ "edge", "e", 18, 1 },
	{ "cnt_ctl", NULL, 19, 1 },
	{ "any", "t", 21, 1 },
	{ "inv", "i", 23, 1 },
	{ "cmask", "c", 24, 8 },
	{ "thresh", NULL, 24, 8 },
};

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static bool made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static bool is(const char *word, const char *name)
{
	return name && !strcasecmp(word, name);
}

static const struct field *find_field(const struct event_spec *spec, const char *name)
{
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		if ((is(name, field->name) || is(name, field->letter)) &&
		    (!field->units || field->units >> spec->unit & 1))
			return field;
	}
	return NULL;
}

static int set_field(struct event_spec *spec, const struct field *field, uint64_t value,
		     struct error *error)
{
	uint64_t low = (UINT64_C(1) << field->width) - 1;
	uint64_t high = (UINT64_C(1) << field->high_width) - 1;
	uint64_t mask = low << field->shift | high << field->high_shift;

	if (value >> field->width > high)
		return fail(error, "%s goes up to %#lx", field->name, high << field->width | low);
	spec->config &= ~mask;
	spec->config |= (value & low) << field->shift | value >> field->width << field->high_shift;
	spec->config_mask |= mask;
	return 0;
}

static void set_config(struct event_spec *spec, uint64_t config)
{
	spec->config = config;
	spec->config_mask = UINT64_MAX;
}

static bool parse_hex(const char *digits, uint64_t *value)
{
	if (!made_of(digits, "0123456789abcdefABCDEF") || strlen(digits) > 16)
		return false;
	*value = strtoull(digits, NULL, 16);
	return true;
}

// Unlike a count, a register's value may need all 64 bits.
static int parse_number(const char *text, uint64_t *value, struct error *error)
{
	if (!strncasecmp(text, "0x", 2) && parse_hex(text + 2, value))
		return 0;
	return parse_count(text, value, error) ? fail(error, "'%s' is not a number", text) : 0;
}

// `key=value`, or a bare key for 1.
static int parse_term(struct event_spec *spec, const char *key, const char *text,
		      struct error *error)
{
	const struct field *field = find_field(spec, key);
	uint64_t value = 1;

	if (is(key, "name") && text && *text) {
		snprintf(spec->label, sizeof(spec->label), "%s", text);
		return 0;
	}
	if (text && parse_number(text, &value, error))
		return fail(error, "%s: %s", key, error->text);
	if (field)
		return set_field(spec, field, value, error);
	if (is(key, "config"))
		set_config(spec, value);
	else if (is(key, "config1") || is(key, "offcore_rsp") || is(key, "ldlat") ||
		 is(key, "frontend"))
		spec->extra = value;
	else if (is(key, "period"))
		spec->period = value;
	else if (is(key, "freq"))
		spec->frequency = value;
	else
		return fail(error,
			    "'%s' is not a term; use event, umask, cmask, edge, inv, any, config, "
			    "offcore_rsp, ldlat, frontend, period, freq or name",
			    key);
	return 0;
}

static bool parse_modifiers(struct event_spec *spec, const char *word)
{
	if (!made_of(word, "ukpUKP"))
		return false;
	if (strpbrk(word, "uU"))
		spec->privilege |= PMUSCOPE_COUNT_USER;
	if (strpbrk(word, "kK"))
		spec->privilege |= PMUSCOPE_COUNT_KERNEL;
	// To perf a capital P means as precise as possible, which is our default.
	spec->precise |= strchr(word, 'p') != NULL;
	return true;
}

static bool parse_raw(struct event_spec *spec, const char *word)
{
	uint64_t config;

	if (tolower((unsigned char)*word) != 'r' ||
	    !parse_hex(word + (strncasecmp(word, "r0x", 3) ? 1 : 3), &config))
		return false;
	set_config(spec, config);
	return true;
}

// libpfm4 parts an event from its umask with a colon, where the vendors have a dot.
static void add_to_name(struct event_spec *spec, const char *word)
{
	char *end = spec->name + strlen(spec->name);

	if (*spec->name)
		*end++ = '.';
	while (*word)
		*end++ = (char)tolower((unsigned char)*word++);
	*end = '\0';
}

static int parse_word(struct event_spec *spec, char *word, struct error *error)
{
	char *value = strchr(word, '=');

	if (value) {
		*value++ = '\0';
		return parse_term(spec, trim(word), trim(value), error);
	}
	if (find_field(spec, word))
		return parse_term(spec, word, NULL, error);
	if (*word && (*spec->name || !parse_raw(spec, word)))
		add_to_name(spec, word);
	return 0;
}

static int bad_modifier(const char *word, struct error *error)
{
	return fail(error, "'%s' is not a modifier; use u for user, k for kernel or p for precise",
		    word);
}

static int parse_named(struct event_spec *spec, char *rest, struct error *error)
{
	if (parse_word(spec, trim(strsep(&rest, ":")), error))
		return -1;
	while (rest) {
		char *word = trim(strsep(&rest, ":"));

		if (parse_modifiers(spec, word))
			continue;
		// These are the rest of perf's, and no umask is a single letter.
		if (!find_field(spec, word) && (made_of(word, "ukphIGHSDWb") || strlen(word) < 2))
			return bad_modifier(word, error);
		if (parse_word(spec, word, error))
			return -1;
	}
	return 0;
}

static int parse_pmu(struct event_spec *spec, const char *name, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
		if (is(name, pmus[i].name)) {
			spec->unit = pmus[i].unit;
			spec->core_letter = pmus[i].core_letter;
			spec->ibs = is(name, "ibs_op");
			return 0;
		}
	}
	return fail(error,
		    "'%s' is not a PMU; use cpu, cpu_core, cpu_atom, ibs_op, power, uncore_cbox, "
		    "uncore_arb, uncore_cha, amd_l3, amd_df or amd_umc",
		    name);
}

static int parse_with_pmu(struct event_spec *spec, char *rest, struct error *error)
{
	char *pmu = trim(strsep(&rest, "/")), *terms = strsep(&rest, "/");

	if (!rest)
		return fail(error, "it lacks the closing slash, as in cpu/event=0xc5,umask=0x80/");
	if (parse_pmu(spec, pmu, error))
		return -1;
	while (terms) {
		if (parse_word(spec, trim(strsep(&terms, ",")), error))
			return -1;
	}
	while (rest) {
		char *word = trim(strsep(&rest, ":"));

		if (*word && !parse_modifiers(spec, word))
			return bad_modifier(word, error);
	}
	return 0;
}

int event_spec_parse(struct event_spec *spec, const char *text, struct error *error)
{
	char copy[EVENT_TEXT_SIZE], *rest;

	*spec = (struct event_spec){ .unit = CORE_UNIT };
	if (strlen(text) >= sizeof(copy))
		return fail(error, "an event is longer than %d characters", EVENT_TEXT_SIZE - 1);
	rest = trim(memcpy(copy, text, strlen(text) + 1));
	stpcpy(spec->text, rest);
	stpcpy(spec->label, rest);
	if (strchr(rest, '/') ? parse_with_pmu(spec, rest, error) : parse_named(spec, rest, error))
		return fail(error, "event '%s': %s", spec->text, error->text);
	if (!strcmp(spec->name, "ibs_op")) {
		spec->ibs = true;
		spec->name[0] = '\0';
	}
	if (!*spec->name && !spec->ibs && !(spec->config_mask & 0xff))
		return fail(error, "event '%s': it has neither a name nor an event code",
			    spec->text);
	return 0;
}

int event_list_split(name_list *names, const char *text, struct error *error)
{
	size_t before = names->count;
	bool in_terms = false;

	if (strpbrk(text, "{}"))
		return fail(error, "write events without braces: those that fit the counters are "
				   "always counted together");
	for (const char *start = text, *at = text;; at++) {
		in_terms ^= *at == '/';
		if (!*at || (*at == ',' && !in_terms)) {
			char *name = allocate(at - start + 1, 1);

			if (*trim(memcpy(name, start, at - start)))
				vec_push(names, copy_string(trim(name)));
			free(name);
			start = at + 1;
		}
		if (!*at)
			break;
	}
	return names->count > before ? 0 : fail(error, "it names no event; see 'pmuscope list'");
}

void event_list_free(name_list *names)
{
	vec_for_each(name, names)
		free(*name);
	vec_free(names);
}
