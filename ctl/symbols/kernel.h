// SPDX-License-Identifier: GPL-2.0-only
// The symbols and the code of the kernel that was profiled, and of its modules.
#pragma once

#include "symbols/search.h"
#include "symbols/symtab.h"

// All zeros until kernel_load().
struct kernel {
	bool loaded;
	bool running;	     // the profiled kernel is the one that runs now
	bool borrowed;	     // the text and the table are another's
	const char *problem; // why there are no symbols, or NULL
	char *text;
	struct symtab symtab;
	uint64_t slide; // a recorded address plus this is one of the table's
	Elf *core;
	int core_fd;
};

// Does nothing the second time.
void kernel_load(struct kernel *kernel, const struct objects *objects, const struct origin *origin,
		 const struct symbol_paths *paths);
// Loads the running kernel's symbols now, for live captures to borrow. If it hides them, or they
// cannot be read, `loaded` stays false.
void kernel_load_running(struct kernel *kernel);
void kernel_free(struct kernel *kernel);
// Where the module's text starts among the table's addresses, or 0 if it is not that module.
uint64_t kernel_module_base(const struct kernel *kernel, const struct object *module);
// Reads the running kernel's code, as patched at boot. Only root may.
size_t kernel_code(struct kernel *kernel, uint64_t address, void *buffer, size_t size);
// The address of the anchor in an unfinished table, less that in the recording.
bool kernel_find_slide(const struct symtab *symtab, const struct object *image, uint64_t *slide);
