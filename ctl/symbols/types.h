// SPDX-License-Identifier: GPL-2.0-only
// Names the bytes of an object after its DWARF type.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_DATA_NAME 160

// A position in an object of some type.
struct reference {
	char name[MAX_DATA_NAME]; // of the object: a variable, a struct's tag, or "pointer[]"
	Dwarf_Die type;
	int64_t offset;
	bool indexed; // an unknown index was added, so that subscripts cannot be told
	bool stepped; // it may have moved on to a neighbour of the same type
};

// The DIE's type, past typedefs and qualifiers.
bool type_of(Dwarf_Die *die, Dwarf_Die *type);
// Where a pointer or a C++ reference of this type points. False for any other type.
bool reference_through(struct reference *reference, Dwarf_Die *type, const char *pointer_name);
// Goes down to the innermost member or element, adding to the name. False if it is outside.
bool reference_narrow(struct reference *reference);
