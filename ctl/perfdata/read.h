// SPDX-License-Identifier: GPL-2.0-only
// Opens a recording, ours or perf's, as a source: a file or a pipe, plain or compressed.
#pragma once

#include "profile/source.h"

// "-" is standard input. A pipe's events and origin fill in as it is read.
struct source *perfdata_open(const char *path, struct error *error);
void perfdata_close(struct source *source);
