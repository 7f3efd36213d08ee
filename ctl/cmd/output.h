// SPDX-License-Identifier: GPL-2.0-only
// The file that a recording or an export goes to. Whatever was there before is kept.
#pragma once

#include "base/error.h"

struct output {
	int fd;
	const char *path;
	char *earlier; // where the file that had this name went, or NULL
	char *older;   // and where the one went that had that name, or NULL
};

// Under sudo, gives a new file to the user who invoked that.
void output_hand_over(int fd);
// Creates it for its owner alone: under sudo, the user who invoked that.
int output_create(struct output *output, const char *path, struct error *error);
int output_close(struct output *output, struct error *error);
// Removes the file and puts the earlier one back.
void output_undo(struct output *output);
