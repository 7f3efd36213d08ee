// SPDX-License-Identifier: GPL-2.0-only
// Walks from a struct or an array down to the member or element at an offset.
#include "symbols/types.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_NESTING 32
#define MAX_DIMENSIONS 8

bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

static bool is_record(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

// 0 if it is unknown, as for a flexible array.
static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) || size > INT64_MAX ? 0 : size;
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

// A struct without a tag goes by its typedef.
static const char *first_name(Dwarf_Die type)
{
	Dwarf_Attribute attribute;

	for (int depth = 0; depth < MAX_NESTING && !dwarf_diename(&type); depth++) {
		if (!dwarf_formref_die(dwarf_attr(&type, DW_AT_type, &attribute), &type))
			return NULL;
	}
	return dwarf_diename(&type);
}

bool reference_through(struct reference *reference, Dwarf_Die *type, const char *pointer_name)
{
	int tag = dwarf_tag(type);
	struct reference found = { 0 };
	const char *name;

	if ((tag != DW_TAG_pointer_type && tag != DW_TAG_reference_type &&
	     tag != DW_TAG_rvalue_reference_type) ||
	    !type_of(type, &found.type))
		return false;
	name = dwarf_diename(&found.type) ?: first_name(*type);
	if (name && is_record(&found.type))
		snprintf(found.name, sizeof(found.name), "%s", name);
	else
		snprintf(found.name, sizeof(found.name), "%.*s[]", MAX_DATA_NAME - 3, pointer_name);
	found.stepped = !is_record(&found.type);
	*reference = found;
	return true;
}

static void append(struct reference *reference, const char *first, const char *second)
{
	size_t length = strlen(reference->name);

	snprintf(reference->name + length, sizeof(reference->name) - length, "%s%s", first, second);
}

static bool enter_member(struct reference *reference)
{
	Dwarf_Die member, type;

	for (int end = dwarf_child(&reference->type, &member); !end;
	     end = dwarf_siblingof(&member, &member)) {
		const char *name = dwarf_diename(&member);
		int tag = dwarf_tag(&member);
		Dwarf_Word start, size;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_bit_size) ||
		    !number_of(&member, DW_AT_data_member_location, &start) ||
		    !type_of(&member, &type) || (uint64_t)reference->offset < start)
			continue;
		size = size_of(&type);
		if (size ? reference->offset - start >= size
			 : dwarf_tag(&type) != DW_TAG_array_type)
			continue;
		// An empty base class shares its byte with the first member.
		if (tag == DW_TAG_inheritance && size == 1)
			continue;
		// The insides of std::atomic or pthread_mutex_t mean nothing to their users.
		if (name && strncmp(name, "_M_", 3) != 0 && strncmp(name, "__", 2) != 0)
			append(reference, ".", name);
		reference->type = type;
		reference->offset -= start;
		return true;
	}
	return false;
}

static uint64_t length_of(Dwarf_Die *dimension)
{
	Dwarf_Word number;

	if (number_of(dimension, DW_AT_count, &number))
		return number;
	return number_of(dimension, DW_AT_upper_bound, &number) ? number + 1 : 0;
}

static bool enter_element(struct reference *reference)
{
	uint64_t strides[MAX_DIMENSIONS], size;
	Dwarf_Die dimension, element;
	size_t count = 0;

	if (!type_of(&reference->type, &element))
		return false;
	size = size_of(&element);
	for (int end = dwarf_child(&reference->type, &dimension); !end && count < MAX_DIMENSIONS;
	     end = dwarf_siblingof(&dimension, &dimension)) {
		for (size_t i = 0; i < count; i++)
			strides[i] *= length_of(&dimension);
		strides[count++] = size;
	}
	if (!count || !strides[0])
		return false;
	for (size_t i = 0; i < count; i++) {
		char subscript[24] = "[]";

		if (!reference->indexed && !reference->stepped)
			snprintf(subscript, sizeof(subscript), "[%" PRIu64 "]",
				 reference->offset / strides[i]);
		append(reference, subscript, "");
		reference->offset %= strides[i];
	}
	reference->type = element;
	return true;
}

static bool enter(struct reference *reference)
{
	if (is_record(&reference->type))
		return enter_member(reference);
	return dwarf_tag(&reference->type) == DW_TAG_array_type && enter_element(reference);
}

bool reference_narrow(struct reference *reference)
{
	int64_t size = size_of(&reference->type);

	// Past the end lies a flexible array, a neighbour, or the rest of some derived class.
	if (reference->offset < 0 || (reference->offset >= size && !enter(reference))) {
		if (!size || !(reference->stepped || reference->indexed))
			return false;
		reference->offset = (reference->offset % size + size) % size;
	}
	for (int depth = 0; depth < MAX_NESTING && enter(reference);)
		depth++;
	return true;
}
