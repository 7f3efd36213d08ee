// SPDX-License-Identifier: GPL-2.0-only
// C++ and Rust names as their authors wrote them.
#pragma once

// Any other name is copied. The caller frees the result.
char *demangle(const char *name);
