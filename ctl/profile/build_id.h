// SPDX-License-Identifier: GPL-2.0-only
// Build IDs, which tell one build of a binary from another.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_BYTES 20

// Longer IDs are cut and shorter ones padded with zeros, as in recordings. Size 0 means unknown.
struct build_id {
	uint8_t bytes[BUILD_ID_BYTES];
	uint8_t size;
};

struct build_id_text {
	char text[2 * BUILD_ID_BYTES + 1];
};

struct Elf;

struct build_id build_id_make(const void *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_format(const struct build_id *id);

struct build_id build_id_of_elf(struct Elf *elf);
struct build_id build_id_of_file(int fd);
// These describe the running kernel. A NULL module means the kernel itself.
struct build_id build_id_of_kernel(const char *module);
struct build_id build_id_of_vdso(void);
// The ELF image of this process's vDSO, or NULL.
const char *vdso_image(size_t *size);
