// SPDX-License-Identifier: GPL-2.0-only
// Sorts and searches symbols.
#include "symbols/symtab.h"

#include <stdbool.h>
#include <string.h>

static bool is_sorted(const struct symtab *symtab)
{
	for (size_t i = 1; i < symtab->symbols.count; i++) {
		if (symtab->symbols.at[i].start < symtab->symbols.at[i - 1].start)
			return false;
	}
	return true;
}

static int by_start(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return THREE_WAY(x->start, y->start);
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
	if (!is_sorted(symtab))
		vec_sort(&symtab->symbols, by_start);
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
