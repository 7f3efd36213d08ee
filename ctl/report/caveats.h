// SPDX-License-Identifier: GPL-2.0-only
// What a reader must know about a profile's gaps, whichever view shows it.
#pragma once

#include "symbols/symbols.h"

typedef VEC(char *) caveat_list;

// Call it last: it speaks only of the objects whose symbols were needed.
void caveats_gather(caveat_list *caveats, const struct symbols *symbols);
void caveats_free(caveat_list *caveats);
