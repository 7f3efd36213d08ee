// SPDX-License-Identifier: GPL-2.0-only
// Finds the very file that was profiled, and its debug information, on this machine alone.
#pragma once

#include <gelf.h>

#include "profile/tasks.h"

// What the user said about where to look. Any may be NULL.
struct symbol_paths {
	const char *directory;
	const char *kallsyms;
	const char *shelf;
};

struct elf_file {
	Elf *elf; // or NULL
	char *path;
	int32_t pid; // of the process through which it was reached, or 0
};

enum whereabouts {
	BINARY_FOUND,
	BINARY_MISSING,
	BINARY_DENIED,
	BINARY_REPLACED,
	BINARY_ELSEWHERE, // in another kernel
};

void elf_file_close(struct elf_file *file);
// `whereabouts` tells of the original, even if a copy stands in for it.
struct elf_file search_binary(const struct object *object, const struct origin *origin,
			      const struct symbol_paths *paths, enum whereabouts *whereabouts);
// For a file whose own process has ended, in the containers of those that have not.
struct elf_file search_containers(const struct object *object, const struct tasks *tasks);
struct elf_file search_vmlinux(const struct build_id *id, const char *release,
			       const struct symbol_paths *paths);
struct elf_file search_debug_file(const struct object *object, const struct elf_file *binary,
				  const struct symbol_paths *paths);
// The file in which dwz keeps what several debug files share.
struct elf_file search_shared_debug_file(const struct elf_file *debug, const char *link,
					 const struct build_id *id);
// Where `perf record` keeps its copy of something, for the caller to free.
char *search_cache_path(const struct build_id *id, const char *name);
