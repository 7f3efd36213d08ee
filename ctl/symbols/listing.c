// SPDX-License-Identifier: GPL-2.0-only
// Parses kallsyms and perf-PID.map.
#include "symbols/listing.h"

#include <string.h>

// No function in the kernel is larger; this bounds the last one before a gap.
#define MAX_KERNEL_FUNCTION (1 << 18)

static char *take_line(char **text)
{
	char *line = *text, *end = strchrnul(line, '\n');

	if (!*line)
		return NULL;
	*text = end + (*end == '\n');
	if (end > line && end[-1] == '\r')
		end[-1] = '\0';
	*end = '\0';
	return line;
}

void listing_parse_kallsyms(char *text, struct symtab *symtab)
{
	for (char *line, *rest; (line = take_line(&text));) {
		struct symbol symbol = { strtoull(line, &rest, 16) };
		char *tab;

		if (!symbol.start || rest[0] != ' ' || !rest[1] || !strchr("TtWw", rest[1]) ||
		    rest[2] != ' ')
			continue;
		symbol.end = symbol.start + MAX_KERNEL_FUNCTION;
		symbol.name = rest + 3;
		symbol.rank = rest[1] == 'T'   ? RANK_GLOBAL
			      : rest[1] == 't' ? RANK_LOCAL
					       : RANK_WEAK;
		tab = strchr(rest, '\t');
		if (tab)
			*tab = '\0';
		// The spent type letter remembers whether a module follows the name.
		rest[1] = tab ? 'm' : 'k';
		vec_push(&symtab->symbols, symbol);
	}
}

const char *listing_module(const struct symbol *symbol)
{
	return symbol->name[-2] == 'm' ? symbol->name + strlen(symbol->name) + 1 : NULL;
}

void listing_parse_jit_map(char *text, struct symtab *symtab)
{
	uint32_t rank = RANK_SIZED;

	for (char *line, *rest; (line = take_line(&text));) {
		struct symbol symbol = { strtoull(line, &rest, 16), .rank = rank++ };

		symbol.end = symbol.start + strtoull(rest, &rest, 16);
		symbol.name = rest + strspn(rest, " \t");
		if (symbol.start < symbol.end && symbol.name != rest && *symbol.name)
			vec_push(&symtab->symbols, symbol);
	}
	symtab_finish(symtab);
}
