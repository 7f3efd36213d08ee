// SPDX-License-Identifier: GPL-2.0-only
// What the shells' completion scripts in share/ ask of us.
#pragma once

#include "cmd/options.h"

// `words` follow the program's name, and the last is being typed. The first line of the answer is
// "files", "folders", "pids", "command N" for one that starts at word N, or "words". The lines
// after that are a word, a tab and its meaning, for what follows the last = or comma.
void complete(const struct command *const *commands, int count, char **words);
