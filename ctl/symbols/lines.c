// SPDX-License-Identifier: GPL-2.0-only
// Indexes compilation units and their functions by address, each when it is first needed.
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#define MAX_SCOPE_DEPTH 1024

struct range {
	uint64_t start, end;
	Dwarf_Die die;
	size_t unit;
};

typedef VEC(struct range) ranges;

struct unit {
	bool indexed;
	ranges functions;
};

struct lines {
	Dwarf *dwarf, *shared;
	struct elf_file shared_file;
	// Clang writes no .debug_aranges, which libdw's own look-up depends on.
	ranges unit_ranges;
	VEC(struct unit) units;
};

static void add_ranges(ranges *list, Dwarf_Die *die, size_t unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		// The linker moves the code that it discards to address 0 or 1.
		if (start > 1 && start < end)
			vec_push(list, (struct range){ start, end, *die, unit });
	}
}

static int by_start(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	// Of the units that claim one copy of an inline function, the first holds the real one.
	return x->start != y->start ? THREE_WAY(x->start, y->start) : THREE_WAY(y->unit, x->unit);
}

static struct range *find_range(const ranges *list, uint64_t address)
{
	size_t after = vec_search(list, range, range->start > address);

	return after && address < list->at[after - 1].end ? &list->at[after - 1] : NULL;
}

// Left to itself, libdw would open whatever the link names, be it a FIFO.
static bool open_shared(struct lines *lines, const struct elf_file *file)
{
	const char *link;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &link, &bytes);
	struct build_id id;

	if (size <= 0)
		return true;
	id = build_id_make(bytes, size);
	lines->shared_file = search_shared_debug_file(file, link, &id);
	if (lines->shared_file.elf)
		lines->shared = dwarf_begin_elf(lines->shared_file.elf, DWARF_C_READ, NULL);
	dwarf_setalt(lines->dwarf, lines->shared);
	return lines->shared;
}

struct lines *lines_open(const struct elf_file *file)
{
	struct lines *lines = allocate(1, sizeof(*lines));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	lines->dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	if (lines->dwarf && open_shared(lines, file)) {
		while (!dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
			add_ranges(&lines->unit_ranges, &die, lines->units.count);
			vec_push(&lines->units, (struct unit){ 0 });
		}
	}
	vec_sort(&lines->unit_ranges, by_start);
	if (lines->unit_ranges.count)
		return lines;
	lines_close(lines);
	return NULL;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	vec_for_each(unit, &lines->units)
		vec_free(&unit->functions);
	vec_free(&lines->units);
	vec_free(&lines->unit_ranges);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	elf_file_close(&lines->shared_file);
	free(lines);
}

Dwarf *lines_dwarf(const struct lines *lines)
{
	return lines->dwarf;
}

struct source_line lines_find(struct lines *lines, uint64_t address)
{
	struct range *unit = find_range(&lines->unit_ranges, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	struct source_line found = { 0 };

	if (line && !dwarf_lineno(line, &found.number) && found.number)
		found.path = dwarf_linesrc(line, NULL, NULL);
	return found;
}

static int add_function(Dwarf_Die *die, void *functions)
{
	add_ranges(functions, die, 0);
	return DWARF_CB_OK;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static struct inlined_call describe_call(Dwarf_Die *unit, Dwarf_Die *die)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	struct inlined_call call = { .call.number = (int)number_of(die, DW_AT_call_line) };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;

	for (size_t i = 0; i < ARRAY_SIZE(names) && !call.name; i++)
		call.name = dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));
	if (!call.name)
		call.name = "[unknown]";
	if (call.call.number && !dwarf_getsrcfiles(unit, &files, NULL))
		call.call.path = dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL);
	return call;
}

// Moves to the child that covers the address.
static bool descend(Dwarf_Die *die, uint64_t address)
{
	for (int end = dwarf_child(die, die); !end; end = dwarf_siblingof(die, die)) {
		int tag = dwarf_tag(die);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(die, address) > 0)
			return true;
	}
	return false;
}

bool lines_function(struct lines *lines, uint64_t address, Dwarf_Die *unit, Dwarf_Die *function)
{
	struct range *range = find_range(&lines->unit_ranges, address);
	struct unit *index;

	if (!range)
		return false;
	*unit = range->die;
	index = &lines->units.at[range->unit];
	if (!index->indexed) {
		dwarf_getfuncs(unit, add_function, &index->functions, 0);
		vec_sort(&index->functions, by_start);
		index->indexed = true;
	}
	range = find_range(&index->functions, address);
	if (range)
		*function = range->die;
	return range;
}

size_t lines_inlined(struct lines *lines, uint64_t address, struct inlined_call *calls, size_t room)
{
	Dwarf_Die unit, die;
	size_t count = 0;

	if (!lines_function(lines, address, &unit, &die))
		return 0;
	for (int depth = 0; depth < MAX_SCOPE_DEPTH && count < room && descend(&die, address);
	     depth++) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			calls[count++] = describe_call(&unit, &die);
	}
	return count;
}
