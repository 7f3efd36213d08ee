// SPDX-License-Identifier: GPL-2.0-only
// Parses filters and lists of words.
#include "cmd/view.h"

#include <strings.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/parse.h"

#define SPACES " \t\r\n"

// The next item of a list without the spaces around it, for the caller to free; or NULL.
static char *take_item(const char **text, const char *separators)
{
	const char *start = *text + strspn(*text, "," SPACES);
	size_t length = strcspn(start, separators);

	*text = start + length;
	while (length && strchr(SPACES, start[length - 1]))
		length--;
	return length ? format_string("%.*s", (int)length, start) : NULL;
}

int option_patterns(void *field, const char *text, struct error *error)
{
	pattern_list *patterns = field;

	for (char *item; (item = take_item(&text, ","));)
		vec_push(patterns, item);
	return patterns->count ? 0 : fail(error, "it needs a name");
}

static bool is_word(const char *item, const char *word)
{
	for (; *word; item++, word++) {
		if ((*item == '-' ? '_' : *item | 0x20 * (*item >= 'A' && *item <= 'Z')) != *word)
			return false;
	}
	return !*item || !strcasecmp(item, "s") || !strcasecmp(item, "es");
}

static int refuse_word(const char *item, const struct option_word *words, struct error *error)
{
	error_set(error, "'%s' is not one of %s", item, words->word);
	while ((++words)->word)
		error_set(error, "%s, %s", error->text, words->word);
	return -1;
}

int option_words(unsigned int *bits, const char *text, const struct option_word *words,
		 struct error *error)
{
	int result = text[strspn(text, "," SPACES)] ? 0 : refuse_word(text, words, error);

	for (char *item; !result && (item = take_item(&text, "," SPACES)); free(item)) {
		const struct option_word *word = words;

		while (word->word && !is_word(item, word->word))
			word++;
		*bits |= word->bits;
		if (!word->word)
			result = refuse_word(item, words, error);
	}
	return result;
}

int option_one_word(unsigned int *bit, const char *text, const struct option_word *words,
		    struct error *error)
{
	*bit = 0;
	if (option_words(bit, text, words, error))
		return -1;
	return *bit & (*bit - 1) ? fail(error, "choose one of '%s'", text) : 0;
}

static int option_ids(void *field, const char *text, struct error *error)
{
	id_list *ids = field;

	for (char *item, *end; (item = take_item(&text, "," SPACES));) {
		unsigned long id = strtoul(item, &end, 10);
		bool good = !*end && id <= INT32_MAX;

		if (!good)
			error_set(error, "'%s' is not a thread's ID", item);
		free(item);
		if (!good)
			return -1;
		vec_push(ids, (int32_t)id);
	}
	return ids->count ? 0 : fail(error, "it needs a thread's ID");
}

static int parse_moment(const char *text, size_t length, uint64_t *ns, struct error *error)
{
	char *moment = format_string("%.*s", (int)length, text);
	int result = moment[strspn(moment, SPACES)]
			     ? parse_duration(moment, NS_PER_SECOND, ns, error)
			     : 0;

	free(moment);
	return result;
}

static int option_time_range(void *field, const char *text, struct error *error)
{
	struct time_range *range = field;
	size_t first = strcspn(text, "-,");
	const char *second = text + first + 1;

	if (!text[first])
		return fail(error, "'%s' is not a range; write it like 1.5-3, 2- or -500ms", text);
	if (parse_moment(text, first, &range->from_ns, error) ||
	    parse_moment(second, strlen(second), &range->to_ns, error))
		return -1;
	if (second[strspn(second, SPACES)] && range->to_ns <= range->from_ns)
		return fail(error, "'%s' must end after it starts", text);
	return 0;
}

static int option_directory(void *field, const char *text, struct error *error)
{
	struct stat status;

	if (stat(text, &status))
		return fail(error, "%s: %m", text);
	if (!S_ISDIR(status.st_mode))
		return fail(error, "%s is a file; name the folder that holds it", text);
	return option_string(field, text, error);
}

static int option_limit(void *field, const char *text, struct error *error)
{
	*(uint64_t *)field = SIZE_MAX;
	return strcasecmp(text, "all") ? option_count(field, text, error) : 0;
}

#define AT(field) offsetof(struct view_options, field)

const struct option_spec view_option_specs[] = {
	{ 0, "json", NULL, "print JSON", option_flag, AT(json) },
	{ 'n', "limit", "N", "show this many rows, or 'all'", option_limit, AT(limit) },
	{ 0 },
};

const struct option_spec filter_option_specs[] = {
	{ 0, "tid", "TID,...", "only these threads", option_ids, AT(filter.tids) },
	{ 0, "command", "NAME,...", "only threads or processes so named; * matches anything",
	  option_patterns, AT(filter.commands) },
	{ 0, "object", "NAME,...", "only code in these binaries or libraries", option_patterns,
	  AT(filter.objects) },
	{ 0, "time", "FROM-TO", "only these seconds, counted from the first sample",
	  option_time_range, AT(filter.time) },
	{ 0, "symbols", "DIR", "look here first for binaries and debug files", option_directory,
	  AT(paths.directory) },
	{ 0, "kallsyms", "FILE", "the recorded kernel's /proc/kallsyms", option_string,
	  AT(paths.kallsyms) },
	{ 0 },
};

size_t view_limit(const struct view_options *options, size_t for_text)
{
	if (options->limit)
		return options->limit;
	return options->json ? SIZE_MAX : for_text;
}
