// SPDX-License-Identifier: GPL-2.0-only
// Loads the symbols of each kind of object from where that kind keeps them.
#include "symbols/image.h"

#include "base/clock.h"
#include "base/file.h"
#include "symbols/elf.h"
#include "symbols/listing.h"

#define MAX_STATUS_BYTES (1 << 20)

static void watch(struct image *image, const char *path)
{
	free(image->watched);
	image->watched = copy_string(path);
	if (stat(path, &image->watched_status))
		image->watched_status = (struct stat){ 0 };
}

bool image_is_stale(const struct image *image)
{
	const struct stat *then = &image->watched_status;
	struct stat now;

	if (!image->watched || stat(image->watched, &now))
		return false;
	// A binary that was merely replaced lives on in our mapping.
	if (now.st_ino != then->st_ino)
		return image->object.kind == OBJECT_JIT;
	return now.st_size != then->st_size ||
	       timespec_ns(&now.st_mtim) != timespec_ns(&then->st_mtim);
}

static void search_debug(struct image *image)
{
	if (image->debug_searched)
		return;
	image->debug_searched = true;
	if (image->binary.elf)
		image->debug =
			search_debug_file(&image->object, &image->binary, &image->context->paths);
}

static void load_elf(struct image *image)
{
	static const char *const problems[] = {
		[BINARY_MISSING] = "not found on this machine; give a copy with --symbols DIR",
		[BINARY_DENIED] = "not readable by this user",
		[BINARY_REPLACED] =
			"rebuilt or replaced since the recording, or run in a container; give that build with --symbols DIR",
		[BINARY_ELSEWHERE] = "recorded on another kernel",
	};
	const struct image_context *context = image->context;
	enum whereabouts whereabouts;
	Elf *elf;

	image->binary =
		search_binary(&image->object, context->origin, &context->paths, &whereabouts);
	image->superseded = image->binary.elf && whereabouts == BINARY_REPLACED;
	if (!image->binary.elf && origin_is_this_kernel(context->origin))
		image->binary = search_containers(&image->object, context->tasks);
	elf = image->binary.elf;
	if (!elf) {
		image->problem = problems[whereabouts];
		return;
	}
	if (image->object.kind == OBJECT_FILE)
		watch(image, image->binary.path);
	if (!elf_add_functions(elf, SHT_SYMTAB, &image->symtab)) {
		search_debug(image);
		image->stripped = !elf_add_functions(image->debug.elf, SHT_SYMTAB, &image->symtab);
	}
	if (image->stripped)
		elf_add_functions(elf, SHT_DYNSYM, &image->symtab);
	symtab_finish(&image->symtab);
	elf_add_plt(elf, &image->symtab);
	symtab_finish(&image->symtab);
}

// A process in a container writes the map in its own /tmp, under the PID that it knows.
static char *contained_jit_map(int pid)
{
	char *path = format_string("/proc/%d/status", pid), *line;
	size_t size;
	char *status = file_read(path, MAX_STATUS_BYTES, &size);

	free(path);
	path = NULL;
	line = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		path = format_string("/proc/%d/root/tmp/perf-%s.map", pid, strrchr(line, '\t') + 1);
	}
	free(status);
	return path;
}

static void load_jit_map(struct image *image)
{
	const char *directory = image->context->paths.directory, *usual = image->object.path;
	char *paths[] = { directory ? format_string("%s%s", directory, strrchr(usual, '/')) : NULL,
			  contained_jit_map(image->object.pid), copy_string(usual) };
	size_t size;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (paths[i] && !image->listing) {
			watch(image, paths[i]);
			image->listing = file_read(paths[i], MAX_LISTING_BYTES, &size);
		}
		free(paths[i]);
	}
	if (image->listing)
		listing_parse_jit_map(image->listing, &image->symtab);
	else
		image->problem = "generated code; have the runtime write /tmp/perf-PID.map";
}

static void load_vmlinux(struct image *image)
{
	const struct image_context *context = image->context;
	struct build_id id = image->object.build_id;

	image->debug_searched = true;
	if (!id.size && context->kernel.running)
		id = build_id_of_kernel(NULL);
	image->debug = search_vmlinux(&id, context->origin->release, &context->paths);
	elf_add_functions(image->debug.elf, SHT_SYMTAB, &image->symtab);
	if (kernel_find_slide(&image->symtab, &image->object, &image->link_bias)) {
		symtab_finish(&image->symtab);
		image->problem = NULL;
		return;
	}
	vec_free(&image->symtab.symbols);
	elf_file_close(&image->debug);
}

static void load_kernel(struct image *image)
{
	struct image_context *context = image->context;
	struct kernel *kernel = &context->kernel;
	bool module = image->object.kind == OBJECT_MODULE;

	kernel_load(kernel, &context->tasks->objects, context->origin, &context->paths);
	image->problem = kernel->problem;
	if (!image->problem) {
		image->kernel_bias =
			module ? kernel_module_base(kernel, &image->object) : kernel->slide;
		image->in_kallsyms = !module || image->kernel_bias;
	}
	if (!image->in_kallsyms && module)
		image->problem = "no longer loaded as recorded";
	else if (!image->in_kallsyms)
		load_vmlinux(image);
}

struct image *image_open(const struct object *object, struct image_context *context)
{
	struct image *image = allocate(1, sizeof(*image));

	image->object = *object;
	image->context = context;
	if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO)
		load_elf(image);
	else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
		load_kernel(image);
	else if (object->kind == OBJECT_JIT)
		load_jit_map(image);
	else if (object->kind == OBJECT_STUB)
		vec_push(&image->symtab.symbols, (struct symbol){ 0, UINT64_MAX, object->name });
	return image;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	lines_close(image->lines);
	elf_file_close(&image->binary);
	elf_file_close(&image->debug);
	vec_free(&image->symtab.symbols);
	free(image->listing);
	free(image->watched);
	free(image);
}

uint64_t image_address(const struct image *image, uint64_t offset)
{
	uint64_t address = offset + image->link_bias;

	if (image->binary.elf)
		elf_address(image->binary.elf, offset, &address);
	return address;
}

static const struct symbol *find_in_kallsyms(const struct image *image, uint64_t address)
{
	const struct symbol *symbol = symtab_find(&image->context->kernel.symtab, address);
	const char *module = symbol ? listing_module(symbol) : NULL;

	if (image->object.kind == OBJECT_MODULE &&
	    (!module || strcmp(module, image->object.name) != 0))
		return NULL;
	return symbol;
}

bool image_function(struct image *image, uint64_t offset, struct symbol *function)
{
	uint64_t address =
		image->in_kallsyms ? offset + image->kernel_bias : image_address(image, offset);
	const struct symbol *symbol = image->in_kallsyms ? find_in_kallsyms(image, address)
							 : symtab_find(&image->symtab, address);

	*function = symbol ? *symbol : (struct symbol){ 0 };
	if (!symbol &&
	    (!image->binary.elf || !elf_unwind_range(image->binary.elf, address, function)))
		return false;
	function->start += offset - address;
	function->end += offset - address;
	return true;
}

bool image_has_symbols(const struct image *image, uint64_t start, uint64_t end)
{
	uint64_t address = image_address(image, start);
	size_t next = vec_search(&image->symtab.symbols, symbol, symbol->end > address);

	return next < image->symtab.symbols.count &&
	       image->symtab.symbols.at[next].start < address + (end - start);
}

size_t image_code(struct image *image, uint64_t offset, void *buffer, size_t size)
{
	size_t file_size = 0;
	const char *file;

	if (image->in_kallsyms)
		return kernel_code(&image->context->kernel, offset + image->kernel_bias, buffer,
				   size);
	file = image->binary.elf ? elf_rawfile(image->binary.elf, &file_size) : NULL;
	if (!file || offset >= file_size)
		return 0;
	size = size < file_size - offset ? size : file_size - offset;
	memcpy(buffer, file + offset, size);
	return size;
}

struct lines *image_lines(struct image *image)
{
	if (image->lines_opened)
		return image->lines;
	image->lines_opened = true;
	image->lines = lines_open(&image->binary);
	if (image->lines)
		return image->lines;
	if (image->object.kind == OBJECT_KERNEL && !image->debug_searched)
		load_vmlinux(image);
	search_debug(image);
	image->lines = lines_open(&image->debug);
	return image->lines;
}
