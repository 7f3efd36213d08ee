// SPDX-License-Identifier: GPL-2.0-only
// Picks a kallsyms that belongs to the recording, and follows the kernel's relocation.
#include "symbols/kernel.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/elf.h"
#include "symbols/listing.h"

bool kernel_find_slide(const struct symtab *symtab, const struct object *image, uint64_t *slide)
{
	vec_for_each(symbol, &symtab->symbols) {
		if (image->anchor && !strcmp(symbol->name, image->anchor)) {
			*slide = symbol->start - image->anchor_address;
			return true;
		}
	}
	return false;
}

static const struct object *find_image(const struct objects *objects)
{
	static const struct object none;

	vec_for_each(object, &objects->all) {
		if (object->kind == OBJECT_KERNEL)
			return object;
	}
	return &none;
}

static bool try_kallsyms(struct kernel *kernel, const char *path, const struct object *image)
{
	size_t size;

	kernel->text = file_read(path, MAX_LISTING_BYTES, &size);
	if (kernel->text)
		listing_parse_kallsyms(kernel->text, &kernel->symtab);
	if (kernel_find_slide(&kernel->symtab, image, &kernel->slide)) {
		symtab_finish(&kernel->symtab);
		return true;
	}
	vec_free(&kernel->symtab.symbols);
	free(kernel->text);
	kernel->text = NULL;
	return false;
}

void kernel_load(struct kernel *kernel, const struct objects *objects, const struct origin *origin,
		 const struct symbol_paths *paths)
{
	const struct object *image;
	struct build_id ours;
	char *cached;
	bool same;

	if (kernel->loaded)
		return;
	kernel->loaded = true;
	image = find_image(objects);
	ours = build_id_of_kernel(NULL);
	same = image->build_id.size && ours.size ? build_id_equal(&image->build_id, &ours)
						 : origin_is_this_kernel(origin);
	cached = search_cache_path(&image->build_id, "kallsyms");
	if (!image->anchor)
		kernel->problem = "the kernel hid its addresses from the recorder; record as root";
	else if (paths->kallsyms && !try_kallsyms(kernel, paths->kallsyms, image))
		kernel->problem =
			"the file given to --kallsyms is unreadable or lists no kernel addresses";
	else if (!paths->kallsyms && same && try_kallsyms(kernel, "/proc/kallsyms", image))
		kernel->running = true;
	else if (!paths->kallsyms && !try_kallsyms(kernel, cached, image))
		kernel->problem =
			same ? "the kernel hides its addresses from this user; run as root"
			     : "recorded on another kernel; give its /proc/kallsyms with --kallsyms";
	free(cached);
}

void kernel_load_running(struct kernel *kernel)
{
	kernel->loaded = kernel->running =
		try_kallsyms(kernel, "/proc/kallsyms", &(struct object){ .anchor = "_text" });
	kernel->slide = 0;
}

void kernel_free(struct kernel *kernel)
{
	if (kernel->core_fd > 0)
		close(kernel->core_fd);
	elf_end(kernel->core);
	if (kernel->borrowed)
		return;
	vec_free(&kernel->symtab.symbols);
	free(kernel->text);
}

static uint64_t loaded_at(const char *module)
{
	FILE *file = fopen("/proc/modules", "re");
	size_t room = 0, length = strlen(module);
	char *line = NULL;
	uint64_t base = 0;

	while (file && !base && getline(&line, &room, file) > 0) {
		const char *address = strstr(line, " 0x");

		if (address && !strncmp(line, module, length) && line[length] == ' ')
			base = strtoull(address, NULL, 16);
	}
	free(line);
	if (file)
		fclose(file);
	return base;
}

uint64_t kernel_module_base(const struct kernel *kernel, const struct object *module)
{
	struct build_id id;
	char name[64];
	uint64_t base;

	// A saved kallsyms holds the addresses of one boot.
	if (!kernel->running)
		return kernel->slide ? 0 : module->start;
	if (sscanf(module->name, "[%63[^]/]", name) != 1)
		return 0;
	base = loaded_at(name);
	id = build_id_of_kernel(name);
	if (module->build_id.size)
		return build_id_equal(&id, &module->build_id) ? base : 0;
	return base == module->start ? base : 0;
}

size_t kernel_code(struct kernel *kernel, uint64_t address, void *buffer, size_t size)
{
	uint64_t offset, left;
	ssize_t got;

	if (kernel->running && !kernel->core_fd) {
		kernel->core_fd = file_open_regular("/proc/kcore");
		elf_version(EV_CURRENT);
		kernel->core = elf_begin(kernel->core_fd, ELF_C_READ, NULL);
	}
	if (!kernel->core || !elf_offset(kernel->core, address, &offset, &left))
		return 0;
	got = pread(kernel->core_fd, buffer, size < left ? size : left, (off_t)offset);
	return got > 0 ? got : 0;
}
