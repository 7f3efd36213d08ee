// SPDX-License-Identifier: GPL-2.0-only
// A folder of binaries by build ID, so that a recording still has names after the next build.
#pragma once

#include "profile/object.h"

// Copies the objects that this user owns and may rebuild; installed software is left alone. The
// least recently recorded make room. Whatever cannot be copied is passed over.
void shelf_stock(const char *directory, const struct objects *objects);
// The caller frees it.
char *shelf_path(const char *directory, const struct build_id *id);
