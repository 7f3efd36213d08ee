// SPDX-License-Identifier: GPL-2.0-only
// Parses the input as a JIT map and as kallsyms, and demangles the names in it.
#include "fuzz.h"
#include "symbols/demangle.h"
#include "symbols/listing.h"

static void check(const struct symtab *symtab)
{
	vec_for_each(symbol, &symtab->symbols) {
		require(symbol == symtab->symbols.at || symbol[-1].end <= symbol->start);
		require(symbol->end <= symbol->start ||
			symtab_find(symtab, symbol->start) == symbol);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct symtab symtab = { 0 };

	listing_parse_jit_map(text, &symtab);
	check(&symtab);
	vec_for_each(symbol, &symtab.symbols)
		free(demangle(symbol->name));

	symtab.symbols.count = 0;
	memcpy(text, data, size);
	listing_parse_kallsyms(text, &symtab);
	symtab_finish(&symtab);
	check(&symtab);
	vec_for_each(symbol, &symtab.symbols)
		require(!listing_module(symbol) || strlen(listing_module(symbol)) < size);
	vec_free(&symtab.symbols);
	free(text);
	return 0;
}
