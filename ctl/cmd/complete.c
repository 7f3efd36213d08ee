// SPDX-License-Identifier: GPL-2.0-only
// Completes a command line from the option tables, so that no shell script lists an option.
#include "cmd/complete.h"

#include <strings.h>

#include "cmd/list.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz_"

struct line {
	const struct command *command;
	struct option_spec specs[MAX_OPTIONS];
	size_t spec_count;
	const char *typed; // of the item that is being completed
};

static void offer(const struct line *line, const char *dashes, const char *word,
		  const char *meaning)
{
	char *whole = format_string("%s%s", dashes, word);

	if (!strncasecmp(whole, line->typed, strlen(line->typed)))
		printf("%s\t%s\n", whole, meaning);
	free(whole);
}

static void offer_events(const struct line *line)
{
	catalog events = { 0 };

	list_own_events(&events);
	vec_for_each(event, &events)
		offer(line, "", event->name, event->help);
	catalog_free(&events);
}

static bool accepts(const struct line *line, const struct option_spec *spec, const char *word)
{
	char *options = allocate(1, line->command->options_size);
	struct error ignored;
	bool accepted = !spec->set(options + spec->offset, word, &ignored);

	free(options);
	return accepted;
}

// An option's choices are those words of its help that it accepts, unless it accepts anything.
static void offer_choices(const struct line *line, const struct option_spec *spec)
{
	char *text = format_string("%s %s", spec->value, spec->help);
	bool is_choosy = !accepts(line, spec, "?");

	for (const char *at = text; is_choosy && *(at += strcspn(at, LETTERS));) {
		char *word = format_string("%.*s", (int)strspn(at, LETTERS), at);

		if (accepts(line, spec, word))
			offer(line, "", word, "");
		at += strlen(word);
		free(word);
	}
	free(text);
}

static void complete_value(struct line *line, const struct option_spec *spec)
{
	static const struct {
		const char *value, *answer;
	} of_the_shell[] = { { "FILE", "files" }, { "DIR", "folders" }, { "PIDS", "pids" } };

	for (size_t i = 0; i < ARRAY_SIZE(of_the_shell); i++) {
		if (!strcmp(spec->value, of_the_shell[i].value))
			return (void)puts(of_the_shell[i].answer);
	}
	for (const char *at = line->typed; *at; at++) {
		if (*at == '=' || *at == ',')
			line->typed = at + 1;
	}
	puts("words");
	if (!strncmp(spec->value, "EVENT", strlen("EVENT")))
		offer_events(line);
	else
		offer_choices(line, spec);
}

// The option that takes a value in "--name", "--name=..." or at the end of "-abc"; or NULL.
static const struct option_spec *with_value(const struct line *line, const char *word)
{
	size_t length = strcspn(word, "=");

	for (const char *letter = word + 1; word[0] == '-' && *letter; letter++) {
		for (const struct option_spec *spec = line->specs;
		     spec < line->specs + line->spec_count; spec++) {
			if (spec->value && word[1] != '-' && spec->letter == *letter)
				return letter[1] ? NULL : spec;
			if (spec->value && word[1] == '-' && strlen(spec->name) + 2 == length &&
			    !strncmp(word + 2, spec->name, length - 2))
				return spec;
		}
	}
	return NULL;
}

static void complete_options(struct line *line, int count, char **words)
{
	const struct command *command = line->command;
	const struct option_spec *spec;
	bool names_files = command->operands && strstr(command->operands, "BEFORE");

	for (int i = 1; i < count - 1; i++) {
		spec = strchr(words[i], '=') ? NULL : with_value(line, words[i]);
		if (spec && ++i == count - 1)
			return complete_value(line, spec);
		if (!spec && command_runs_another(command) &&
		    (*words[i] != '-' || !strcmp(words[i], "--")))
			return (void)printf("command %d\n", i + 1 + (*words[i] == '-'));
	}
	spec = strchr(line->typed, '=') ? with_value(line, line->typed) : NULL;
	if (spec)
		return complete_value(line, spec);
	if (*line->typed != '-' && names_files)
		return (void)puts("files");
	if (*line->typed && *line->typed != '-' && command_runs_another(command))
		return (void)printf("command %d\n", count);
	puts("words");
	if (*line->typed != '-' && command->operands && !command_runs_another(command))
		return offer_events(line);
	for (size_t i = 0; i < line->spec_count; i++)
		offer(line, "--", line->specs[i].name, line->specs[i].help);
}

void complete(const struct command *const *commands, int count, char **words)
{
	struct line line = { .typed = count ? words[count - 1] : "" };

	if (count <= 1 || (count == 2 && !strcmp(words[0], "help"))) {
		puts("words");
		for (; *commands; commands++)
			offer(&line, "", (*commands)->name, (*commands)->summary);
		if (*line.typed == '-') {
			offer(&line, "--", "help", "list the commands");
			offer(&line, "--", "version", "print the release");
		}
		return;
	}
	for (; *commands && !line.command; commands++)
		line.command = strcasecmp(words[0], (*commands)->name) ? NULL : *commands;
	if (!line.command)
		return;
	line.spec_count = options_flatten(line.command, line.specs);
	complete_options(&line, count, words);
}
