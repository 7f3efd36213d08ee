// SPDX-License-Identifier: GPL-2.0-only
// Symbols that come as text: the kernel's kallsyms, and the maps that JIT compilers write.
// Each parser cuts its text into the names, so the text must outlive the table.
#pragma once

#include <stdbool.h>

#include "symbols/symtab.h"

#define MAX_LISTING_BYTES (1 << 30)

// A name that ends in "\0[module]" belongs to that module. Hidden addresses give an empty table.
void listing_parse_kallsyms(char *text, struct symtab *symtab);
// The "[module]" of a symbol from kallsyms, or NULL for the kernel's own.
const char *listing_module(const struct symbol *symbol);
// Lines of "START SIZE name". Where code was replaced, the last line counts.
void listing_parse_jit_map(char *text, struct symtab *symtab);
