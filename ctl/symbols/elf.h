// SPDX-License-Identifier: GPL-2.0-only
// What an ELF file says of its code: where it loads, and its functions.
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "symbols/symtab.h"

// Adds the functions of SHT_SYMTAB or SHT_DYNSYM. Returns whether there is such a table.
bool elf_add_functions(Elf *elf, uint32_t table_type, struct symtab *symtab);
// Adds each stub of the procedure linkage table under the name of what it leads to.
void elf_add_plt(Elf *elf, struct symtab *symtab);
Elf_Scn *elf_section_named(Elf *elf, const char *name);
// The address at which the byte at a file offset is linked.
bool elf_address(Elf *elf, uint64_t offset, uint64_t *address);
// The reverse, with the number of bytes from there to the end of the segment.
bool elf_offset(Elf *elf, uint64_t address, uint64_t *offset, uint64_t *left);
// The function around an address, by the index of the unwind tables, which stripping keeps.
bool elf_unwind_range(Elf *elf, uint64_t address, struct symbol *range);
