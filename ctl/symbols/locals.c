// SPDX-License-Identifier: GPL-2.0-only
// Reads the simple forms of DWARF's location expressions.
#include "symbols/locals.h"

#include <dwarf.h>
#include <stdio.h>

#include "symbols/instruction.h"

#define LOCAL_FRAME REGISTERS
#define MAX_SCOPES 64

static uint8_t from_dwarf(uint64_t number)
{
	static const uint8_t first[] = { 0, 2, 1, 3, 6, 7, 5, 4 };

	return number < ARRAY_SIZE(first) ? first[number] : number < 16 ? number : REGISTER_NONE;
}

static bool parse(struct local *local, const Dwarf_Op *ops, size_t count)
{
	if (!count || count > 1U + (ops[count - 1].atom == DW_OP_stack_value))
		return false;
	local->offset = (int64_t)ops->number;
	local->in_memory = count == 1;
	if (ops->atom == DW_OP_fbreg) {
		local->base = LOCAL_FRAME;
	} else if (ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg15) {
		local->base = from_dwarf(ops->atom - DW_OP_breg0);
	} else if (ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg15) {
		local->base = from_dwarf(ops->atom - DW_OP_reg0);
		local->in_memory = false;
		local->offset = 0;
	} else {
		return false;
	}
	return true;
}

static void add_variable(struct locals *locals, Dwarf_Die *die, const Dwarf_Die *scope)
{
	struct local local = { .die = *die, .scope = *scope };
	Dwarf_Attribute attribute;
	Dwarf_Addr base;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &attribute))
		return;
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(&attribute, at, &base, &local.start,
							&local.end, &ops, &count)) > 0;) {
		if (parse(&local, ops, count))
			vec_push(&locals->all, local);
	}
}

static void add_scope(struct locals *locals, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_variable(locals, &die, scope);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
			 depth < MAX_SCOPES)
			add_scope(locals, &die, depth + 1);
	}
}

void locals_open(struct locals *locals, struct image *image, uint64_t address)
{
	struct lines *lines = image_lines(image);
	Dwarf_Die unit;

	*locals = (struct locals){ 0 };
	if (!lines || !lines_function(lines, address, &unit, &locals->function))
		return;
	add_scope(locals, &locals->function, 0);
	locals->frames = dwarf_getcfi_elf(image->binary.elf);
}

void locals_free(struct locals *locals)
{
	vec_free(&locals->all);
	dwarf_cfi_end(locals->frames);
	locals->frames = NULL;
}

// A single location for the variable's whole life holds only within its scope.
static bool is_live(struct local *local, uint64_t address)
{
	return address >= local->start && address < local->end &&
	       (local->end != UINT64_MAX || dwarf_haspc(&local->scope, address) > 0);
}

static const char *name_of(struct local *local)
{
	return dwarf_diename(&local->die) ?: "?";
}

bool locals_pointer(const struct locals *locals, uint64_t address, uint8_t number,
		    struct reference *reference)
{
	Dwarf_Die type;

	// Outer scopes come first, and know more of what surrounds the object than an inlined
	// callee.
	vec_for_each(local, &locals->all) {
		if (local->base != number || local->in_memory || !is_live(local, address) ||
		    !type_of(&local->die, &type) ||
		    !reference_through(reference, &type, name_of(local)))
			continue;
		reference->offset = -(uint64_t)local->offset;
		return true;
	}
	return false;
}

// The register and offset that DW_OP_fbreg counts from at this address.
static bool find_frame(const struct locals *locals, uint64_t address, struct local *frame)
{
	Dwarf_Die function = locals->function;
	Dwarf_Attribute attribute;
	Dwarf_Frame *state;
	Dwarf_Op *ops;
	size_t count;
	bool found;

	if (dwarf_getlocation_addr(dwarf_attr(&function, DW_AT_frame_base, &attribute), address,
				   &ops, &count, 1) != 1 ||
	    count != 1)
		return false;
	if (ops->atom != DW_OP_call_frame_cfa)
		return parse(frame, ops, count);
	if (dwarf_cfi_addrframe(locals->frames, address, &state))
		return false;
	found = !dwarf_frame_cfa(state, &ops, &count) && count == 1 && ops->atom == DW_OP_bregx;
	if (found)
		*frame = (struct local){ .base = from_dwarf(ops->number), .offset = ops->number2 };
	free(state);
	return found;
}

bool locals_slot(const struct locals *locals, uint64_t address, uint8_t number,
		 int64_t displacement, struct reference *reference)
{
	struct local frame;

	if (!locals->all.count || !find_frame(locals, address, &frame))
		frame = (struct local){ .base = REGISTER_NONE };
	vec_for_each(local, &locals->all) {
		bool framed = local->base == LOCAL_FRAME;
		uint64_t offset =
			(uint64_t)displacement - local->offset - (framed ? frame.offset : 0);
		Dwarf_Word size;
		Dwarf_Die type;

		if (!local->in_memory || (framed ? frame.base : local->base) != number ||
		    !is_live(local, address) || !type_of(&local->die, &type) ||
		    dwarf_aggregate_size(&type, &size) || offset >= size)
			continue;
		*reference = (struct reference){ .type = type, .offset = offset };
		snprintf(reference->name, sizeof(reference->name), "%s", name_of(local));
		return true;
	}
	return false;
}
