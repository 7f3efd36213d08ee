// SPDX-License-Identifier: GPL-2.0-only
// Saves what `top` sees: the capture's records as they pass, and each frame as a note among them.
#pragma once

#include "analysis/frame.h"
#include "cmd/output.h"
#include "perfdata/note.h"

// All zeros is one that saves nothing.
struct recorder {
	struct relay relay;
	char *path; // while a file is open
	struct output output;
	struct perfdata_writer *writer;
	uint64_t frames;
};

// A NULL path picks a name from the time of day.
int recorder_create(struct recorder *recorder, const char *path, struct error *error);
// Returns the source to read in place of this one, which must not have been read yet; or NULL.
struct source *recorder_attach(struct recorder *recorder, struct source *source,
			       struct error *error);
int recorder_add_frame(struct recorder *recorder, const struct frame *frame, struct error *error);
// Completes the file and describes it in `news`. One that was never attached is removed.
int recorder_finish(struct recorder *recorder, char *news, size_t size, struct error *error);
