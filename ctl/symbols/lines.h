// SPDX-License-Identifier: GPL-2.0-only
// Source lines and inlined calls, from DWARF.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/search.h"

struct source_line {
	const char *path; // NULL if unknown
	int number;
};

struct inlined_call {
	const char *name;	 // of the inlined function, perhaps mangled
	struct source_line call; // where its caller calls it
};

struct lines;

// NULL if the file has no usable DWARF. It must outlive the result.
struct lines *lines_open(const struct elf_file *file);
void lines_close(struct lines *lines);
Dwarf *lines_dwarf(const struct lines *lines);
struct source_line lines_find(struct lines *lines, uint64_t address);
// The function whose code holds the address, and its unit.
bool lines_function(struct lines *lines, uint64_t address, Dwarf_Die *unit, Dwarf_Die *function);
// Fills at most `room` calls, outermost first, and returns how many.
size_t lines_inlined(struct lines *lines, uint64_t address, struct inlined_call *calls,
		     size_t room);
