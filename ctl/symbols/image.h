// SPDX-License-Identifier: GPL-2.0-only
// Everything known about the code of one object, loaded on first use.
#pragma once

#include <sys/stat.h>

#include "symbols/kernel.h"
#include "symbols/lines.h"

// What the images of one profile share.
struct image_context {
	const struct tasks *tasks;
	const struct origin *origin;
	struct symbol_paths paths;
	struct kernel kernel;
};

struct image {
	struct object object;
	struct image_context *context;
	struct elf_file binary, debug;
	const char *problem; // why it has no symbols, or NULL
	bool stripped;
	bool superseded; // the binary is a saved copy, as the original has been rebuilt

	// The rest is private.
	struct symtab symtab;
	char *listing;
	char *watched; // the file whose change would make the image wrong, or NULL
	struct stat watched_status;
	uint64_t kernel_bias; // from an offset to an address of the kernel's table
	uint64_t link_bias;   // from an offset to an address in vmlinux
	bool in_kallsyms, debug_searched, lines_opened;
	struct lines *lines;
};

struct image *image_open(const struct object *object, struct image_context *context);
void image_close(struct image *image);
// Whether a JIT map has changed, or a binary has been overwritten where it lies.
bool image_is_stale(const struct image *image);
// The address at which an offset is linked, as objdump shows it; the offset itself if unknown.
uint64_t image_address(const struct image *image, uint64_t offset);
// The function around an offset, with its range as offsets. The name is NULL if it was stripped.
bool image_function(struct image *image, uint64_t offset, struct symbol *function);
// Whether a symbol of a binary covers any byte between these offsets.
bool image_has_symbols(const struct image *image, uint64_t start, uint64_t end);
// Returns how many bytes there were.
size_t image_code(struct image *image, uint64_t offset, void *buffer, size_t size);
// NULL without debug information. It takes image_address().
struct lines *image_lines(struct image *image);
