// SPDX-License-Identifier: GPL-2.0-only
// Reads symbols, PLT stubs, segments and the unwind index through libelf.
#include "symbols/elf.h"

#include <dwarf.h>
#include <string.h>

#include "base/table.h"
#include "symbols/decode.h"

static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, uint32_t type, GElf_Shdr *header)
{
	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	}
	return section;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = next_section(elf, section, SHT_PROGBITS, &header))) {
		const char *found = elf_strptr(elf, names, header.sh_name);

		if (found && !strcmp(found, name))
			break;
	}
	return section;
}

static bool describe_function(Elf *elf, const GElf_Sym *entry, struct symbol *symbol)
{
	int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
	GElf_Shdr section;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return false;
	*symbol = (struct symbol){ entry->st_value, section.sh_addr + section.sh_size };
	symbol->rank = binding == STB_WEAK    ? RANK_WEAK
		       : binding == STB_LOCAL ? RANK_LOCAL
					      : RANK_GLOBAL;
	if (entry->st_size) {
		symbol->end = symbol->start + entry->st_size;
		symbol->rank += RANK_SIZED;
	}
	return symbol->start < symbol->end;
}

bool elf_add_functions(Elf *elf, uint32_t table_type, struct symtab *symtab)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(next_section(elf, NULL, table_type, &header), NULL);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol;

		if (!describe_function(elf, &entry, &symbol))
			continue;
		symbol.name = elf_strptr(elf, header.sh_link, entry.st_name);
		if (symbol.name && *symbol.name)
			vec_push(&symtab->symbols, symbol);
	}
	return data;
}

struct slots {
	struct table by_address;
	VEC(const char *) names;
};

static const char *relocation_name(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *entry,
				   const struct symtab *symtab)
{
	Elf_Scn *section = elf_getscn(elf, relocations->sh_link);
	const struct symbol *resolver;
	GElf_Shdr header;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(entry->r_info)) {
	case R_X86_64_IRELATIVE:
		resolver = symtab_find(symtab, entry->r_addend);
		return resolver ? resolver->name : NULL;
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		if (!gelf_getshdr(section, &header) ||
		    !gelf_getsym(elf_getdata(section, NULL), GELF_R_SYM(entry->r_info), &symbol))
			return NULL;
		return elf_strptr(elf, header.sh_link, symbol.st_name);
	default:
		return NULL;
	}
}

static void name_slots(Elf *elf, const struct symtab *symtab, struct slots *slots)
{
	GElf_Shdr header;
	GElf_Rela entry;

	for (Elf_Scn *section = NULL; (section = next_section(elf, section, SHT_RELA, &header));) {
		Elf_Data *data = header.sh_flags & SHF_ALLOC ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
			const char *name = relocation_name(elf, &header, &entry, symtab);

			if (name && *name)
				table_element(&slots->by_address, &slots->names, entry.r_offset, 0,
					      name);
		}
	}
}

static void add_stubs(Elf_Scn *section, const struct slots *slots, struct symtab *symtab)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	size_t size;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;
	// Stubs that only jump take 8 bytes, and are aligned to no more than that.
	size = header.sh_entsize == 8 || (!header.sh_entsize && header.sh_addralign == 8) ? 8 : 16;
	for (size_t at = 0; at + size <= data->d_size; at += size) {
		uint64_t start = header.sh_addr + at;
		uint64_t slot = decode_jump_slot((const uint8_t *)data->d_buf + at, size, start);
		uint32_t index = table_find(&slots->by_address, slot, 0);

		if (index < slots->names.count)
			vec_push(&symtab->symbols,
				 (struct symbol){ start, start + size, slots->names.at[index],
						  RANK_SIZED, true });
	}
}

void elf_add_plt(Elf *elf, struct symtab *symtab)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct slots slots = { 0 };

	name_slots(elf, symtab, &slots);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		add_stubs(elf_section_named(elf, sections[i]), &slots, symtab);
	table_free(&slots.by_address);
	vec_free(&slots.names);
}

bool elf_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_offset(Elf *elf, uint64_t address, uint64_t *offset, uint64_t *left)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			*left = segment.p_filesz - (address - segment.p_vaddr);
			return true;
		}
	}
	return false;
}

bool elf_unwind_range(Elf *elf, uint64_t address, struct symbol *range)
{
	// The version and the encodings that every linker uses.
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct {
		const struct unwind_entry {
			int32_t start, description;
		} * at;
		size_t count;
	} index;
	GElf_Phdr segment = { 0 };
	size_t size = 0, after;
	const char *file = elf_rawfile(elf, &size);

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++) {
		if (!gelf_getphdr(elf, i, &segment))
			return false;
	}
	if (!file || segment.p_offset % 4 || segment.p_offset > size || segment.p_filesz < 12 ||
	    segment.p_filesz > size - segment.p_offset ||
	    memcmp(file + segment.p_offset, usual, sizeof(usual)) != 0)
		return false;
	index.at = (const void *)(file + segment.p_offset + 12);
	index.count = *(const uint32_t *)(file + segment.p_offset + 8);
	if (index.count > (segment.p_filesz - 12) / sizeof(*index.at))
		return false;
	after = vec_search(&index, entry, segment.p_vaddr + entry->start > address);
	if (!after)
		return false;
	range->start = segment.p_vaddr + index.at[after - 1].start;
	range->end = after < index.count ? segment.p_vaddr + index.at[after].start : range->start;
	return true;
}
