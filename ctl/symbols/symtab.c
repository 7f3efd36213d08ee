// SPDX-License-Identifier: GPL-2.0-only
// Sorts and searches symbols.
#include "symbols/symtab.h"

#include <stdbool.h>
#include <string.h>

static int by_start(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return THREE_WAY(x->start, y->start);
}

// Tables tend to be sorted but for their ends: modules in kallsyms, PLT stubs in a binary.
static void sort(struct symbol *all, size_t count)
{
	size_t sorted = 1, rest;
	struct symbol *tail;

	while (sorted < count && all[sorted].start >= all[sorted - 1].start)
		sorted++;
	rest = count - sorted;
	tail = memcpy(allocate(rest, sizeof(*all)), all + sorted, rest * sizeof(*all));
	qsort(tail, rest, sizeof(*all), by_start);
	while (rest)
		all[--count] = sorted && all[sorted - 1].start > tail[rest - 1].start
				       ? all[--sorted]
				       : tail[--rest];
	free(tail);
}

// The same choice as perf's, so that both tools show the same names.
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	size_t a_hidden = strspn(a->name, "_"), b_hidden = strspn(b->name, "_");

	if (a->rank != b->rank)
		return a->rank > b->rank;
	if (a_hidden != b_hidden)
		return a_hidden < b_hidden;
	return strlen(a->name) > strlen(b->name);
}

void symtab_finish(struct symtab *symtab)
{
	struct symbol *last = symtab->symbols.at;

	if (!symtab->symbols.count)
		return;
	sort(symtab->symbols.at, symtab->symbols.count);
	vec_for_each(symbol, &symtab->symbols) {
		if (symbol->start == last->start) {
			if (is_better(symbol, last))
				*last = *symbol;
			continue;
		}
		// A label inside a function is not a function.
		if (symbol->start < last->end && last->rank >= RANK_SIZED &&
		    symbol->rank < RANK_SIZED)
			continue;
		if (last->end > symbol->start)
			last->end = symbol->start;
		*++last = *symbol;
	}
	symtab->symbols.count = last + 1 - symtab->symbols.at;
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
	size_t after = vec_search(&symtab->symbols, symbol, symbol->start > address);

	return after && address < symtab->symbols.at[after - 1].end ? &symtab->symbols.at[after - 1]
								    : NULL;
}
