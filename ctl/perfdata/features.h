// SPDX-License-Identifier: GPL-2.0-only
// Builds the parts of a recording that describe it.
#pragma once

#include "perfdata/format.h"
#include "profile/object.h"

typedef VEC(char) blob;

// Returns where the bytes went; NULL adds zeros.
size_t blob_put(blob *out, const void *bytes, size_t size);
// The smallest attr that holds every field in use. Old readers refuse larger ones than they know.
size_t features_attr_size(const struct source *source);
void features_put_attr(blob *out, const struct source_event *event, size_t attr_size);
// Adds nothing if the ID cannot be found.
void features_put_build_id(blob *out, const struct object *object, uint32_t record_type);
// Appends the table of sections and the sections, for a blob that will lie at `offset` in the
// file. Returns the header's bits.
uint64_t features_put(blob *out, uint64_t offset, const struct source *source,
		      const struct objects *objects);
