// SPDX-License-Identifier: GPL-2.0-only
// The variables that one binary keeps at fixed addresses.
#pragma once

#include "symbols/image.h"
#include "symbols/types.h"

// All zeros but for the image is a new one.
struct globals {
	struct image *image;

	// The rest is private.
	bool loaded, all_indexed;
	struct symtab symtab;
	struct table by_address, indexed_units;
	VEC(Dwarf_Die) dies;
};

// The variable around an address as linked. Without DWARF, the reference's type is all zeros.
// `user` is the address of code that uses it, whose compilation unit is searched first.
bool globals_find(struct globals *globals, uint64_t address, uint64_t user,
		  struct reference *reference);
void globals_free(struct globals *globals);
