// SPDX-License-Identifier: GPL-2.0-only
// Where the user's shelf of recorded binaries is, and stocking it as that user.
#pragma once

#include "profile/object.h"

// ~/.cache/pmuscope/binaries, also under sudo. NULL without a home, or if PMUSCOPE_CACHE is empty.
const char *shelving_directory(void);
void shelving_keep(const struct objects *objects);
