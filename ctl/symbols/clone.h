// SPDX-License-Identifier: GPL-2.0-only
// The function in the source that a compiler's copy or piece of it came from.
#pragma once

// "work" for "work.constprop.0.isra.0", and "f(int)" for "f(int) [clone .cold]". Any other name is
// copied. The caller frees the result.
char *clone_origin(const char *name);
// What a linker added to tell this static function from others of its name, such as "lto_priv.1",
// for the caller to free; or NULL.
char *clone_unit_tag(const char *name);
