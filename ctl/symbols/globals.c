// SPDX-License-Identifier: GPL-2.0-only
// Finds a variable among the ELF symbols, and only then looks for its type in the DWARF.
#include "symbols/globals.h"

#include <dwarf.h>
#include <stdio.h>

#include "symbols/demangle.h"

#define MAX_SCOPES 64

static void add_symbols(struct symtab *symtab, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym entry;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
			struct symbol symbol = { entry.st_value, entry.st_value + entry.st_size,
						 .rank = RANK_SIZED };

			if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT ||
			    entry.st_shndx == SHN_UNDEF || symbol.start >= symbol.end)
				continue;
			symbol.name = elf_strptr(elf, header.sh_link, entry.st_name);
			if (symbol.name)
				vec_push(&symtab->symbols, symbol);
		}
	}
}

static void index_variable(struct globals *globals, Dwarf_Die *die)
{
	Dwarf_Attribute location, indirect;
	Dwarf_Addr address;
	Dwarf_Op *op;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &op, &count) || count != 1)
		return;
	address = op->number;
	if (op->atom == DW_OP_addr ||
	    (op->atom == DW_OP_addrx && !dwarf_getlocation_attr(&location, op, &indirect) &&
	     !dwarf_formaddr(&indirect, &address)))
		table_element(&globals->by_address, &globals->dies, address, 0, *die);
}

static void index_scope(struct globals *globals, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable)
			index_variable(globals, &die);
		else if (depth < MAX_SCOPES &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			  tag == DW_TAG_lexical_block))
			index_scope(globals, &die, depth + 1);
	}
}

static void index_unit(struct globals *globals, Dwarf_Die *unit)
{
	uint32_t fresh = globals->indexed_units.count;

	if (table_intern(&globals->indexed_units, (uintptr_t)unit->addr, 0, fresh) == fresh)
		index_scope(globals, unit, 0);
}

static uint32_t find_die(struct globals *globals, struct lines *lines, uint64_t address,
			 uint64_t user)
{
	Dwarf_Die unit, function;
	Dwarf_CU *at = NULL;

	if (lines_function(lines, user, &unit, &function))
		index_unit(globals, &unit);
	while (!globals->all_indexed &&
	       table_find(&globals->by_address, address, 0) == TABLE_NONE) {
		if (dwarf_get_units(lines_dwarf(lines), at, &at, NULL, NULL, &unit, NULL))
			globals->all_indexed = true;
		else
			index_unit(globals, &unit);
	}
	return table_find(&globals->by_address, address, 0);
}

bool globals_find(struct globals *globals, uint64_t address, uint64_t user,
		  struct reference *reference)
{
	struct lines *lines = image_lines(globals->image);
	const struct symbol *symbol;
	uint32_t index;
	char *name;

	if (!globals->loaded) {
		add_symbols(&globals->symtab, globals->image->binary.elf);
		add_symbols(&globals->symtab, globals->image->debug.elf);
		symtab_finish(&globals->symtab);
		globals->loaded = true;
	}
	symbol = symtab_find(&globals->symtab, address);
	if (!symbol)
		return false;
	*reference = (struct reference){ .offset = address - symbol->start };
	index = lines ? find_die(globals, lines, symbol->start, user) : TABLE_NONE;
	if (index != TABLE_NONE && !type_of(&globals->dies.at[index], &reference->type))
		reference->type = (Dwarf_Die){ 0 };
	name = demangle(symbol->name);
	// A function's static variable is "name.0" to the linker.
	snprintf(reference->name, sizeof(reference->name), "%.*s", (int)strcspn(name, "."), name);
	free(name);
	return true;
}

void globals_free(struct globals *globals)
{
	vec_free(&globals->symtab.symbols);
	table_free(&globals->by_address);
	table_free(&globals->indexed_units);
	vec_free(&globals->dies);
}
