// SPDX-License-Identifier: GPL-2.0-only
// Named ranges of addresses. All zeros is an empty table.
#pragma once

#include <stdint.h>

#include "base/alloc.h"

// Of several names for one address, the highest rank wins.
enum symbol_rank {
	RANK_WEAK,
	RANK_LOCAL,
	RANK_GLOBAL,
	RANK_SIZED, // added to the others; without it, a symbol ends where the next starts
};

struct symbol {
	uint64_t start, end;
	const char *name; // not owned
	uint32_t rank;
	uint32_t is_plt;
};

struct symtab {
	VEC(struct symbol) symbols;
};

// Sorts what was pushed and settles aliases and sizes.
void symtab_finish(struct symtab *symtab);
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address);
