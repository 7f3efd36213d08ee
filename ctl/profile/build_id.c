// SPDX-License-Identifier: GPL-2.0-only
// Reads and compares build IDs.
#include "profile/build_id.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/alloc.h"
#include "base/file.h"

#define MAX_NOTES 65536

struct build_id build_id_make(const void *bytes, size_t size)
{
	struct build_id id = { .size = size < BUILD_ID_BYTES ? size : BUILD_ID_BYTES };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_BYTES);
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text result = { 0 };

	for (size_t i = 0; i < id->size; i++)
		snprintf(result.text + 2 * i, 3, "%02x", id->bytes[i]);
	return result;
}

struct build_id build_id_of_elf(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return size > 0 ? build_id_make(bytes, size) : (struct build_id){ 0 };
}

static struct build_id take_from(Elf *elf)
{
	struct build_id id = build_id_of_elf(elf);

	elf_end(elf);
	return id;
}

struct build_id build_id_of_file(int fd)
{
	elf_version(EV_CURRENT);
	return take_from(elf_begin(fd, ELF_C_READ, NULL));
}

// The kernel publishes bare notes, with no ELF file around them.
static struct build_id find_note(const char *notes, size_t size)
{
	for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		const Elf64_Nhdr *note = (const void *)(notes + at);
		size_t name = at + sizeof(*note), value = name + ((note->n_namesz + 3UL) & ~3UL);

		at = value + ((note->n_descsz + 3UL) & ~3UL);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID && !strcmp(notes + name, "GNU"))
			return build_id_make(notes + value, note->n_descsz);
	}
	return (struct build_id){ 0 };
}

struct build_id build_id_of_kernel(const char *module)
{
	char *path = module ? format_string("/sys/module/%s/notes/.note.gnu.build-id", module)
			    : copy_string("/sys/kernel/notes");
	size_t size = 0;
	char *notes = file_read(path, MAX_NOTES, &size);
	struct build_id id = find_note(notes, size);

	free(notes);
	free(path);
	return id;
}

const char *vdso_image(size_t *size)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (header)
		*size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return (const char *)header;
}

struct build_id build_id_of_vdso(void)
{
	size_t size;
	const char *image = vdso_image(&size);

	elf_version(EV_CURRENT);
	return image ? take_from(elf_memory((char *)image, size)) : (struct build_id){ 0 };
}
