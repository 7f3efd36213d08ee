// SPDX-License-Identifier: GPL-2.0-only
// The view as plain text, for a pipe or a log.
#pragma once

#include <stdio.h>

#include "tui/view.h"

// Prints the latest interval, with the branch table in place of the functions if asked.
void plain_print(FILE *out, const struct view *view, bool branches);
