// SPDX-License-Identifier: GPL-2.0-only
// Runs libiberty's demanglers under a limit on their output.
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#undef ARRAY_SIZE // libiberty has one too
#include "base/alloc.h"

// Back references let a short name expand exponentially.
#define MAX_NAME 16384

struct output {
	jmp_buf full;
	size_t length;
	char text[MAX_NAME + 1];
};

static void append(const char *text, size_t length, void *data)
{
	struct output *output = data;

	if (length > MAX_NAME - output->length)
		longjmp(output->full, 1);
	if (length)
		memcpy(output->text + output->length, text, length);
	output->length += length;
}

static int run(const char *name, struct output *output)
{
	if (setjmp(output->full))
		return 0;
	// Rust's older names are valid C++ names too, so Rust goes first.
	output->length = 0;
	if (rust_demangle_callback(name, 0, append, output))
		return 1;
	output->length = 0;
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, append,
					  output);
}

char *demangle(const char *name)
{
	const char *version = strchrnul(name, '@');
	char *bare = format_string("%.*s", (int)(version - name), name), *result;
	struct output output;

	if (name[0] == '_' && run(bare, &output))
		result = format_string("%.*s%s", (int)output.length, output.text, version);
	else
		result = copy_string(name);
	free(bare);
	return result;
}
