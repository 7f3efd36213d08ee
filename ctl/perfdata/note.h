// SPDX-License-Identifier: GPL-2.0-only
// Notes: our own lines of text among a recording's records.
//
// A note is one or more PERF_RECORD_EVENT_UPDATE records, of an update type that perf does not know
// and so passes over. Each holds the type "pmuscope" in ASCII, the first event's ID, and a piece of
// the text padded with NULs. A newline ends the note.
#pragma once

#include "perfdata/write.h"
#include "profile/relay.h"

// The text must end with its only newline.
int note_write(struct perfdata_writer *writer, const struct source *source, const char *text,
	       struct error *error);

// A source that reads 0 at each note, and goes on after it.
struct note_reader {
	struct relay relay;
	struct record_run unread;
	VEC(char) text;
	bool complete;
};

void note_reader_init(struct note_reader *reader, struct source *inner);
// The note at which reading stopped, until the next read; or NULL at the end of the recording.
const char *note_reader_take(struct note_reader *reader);
// Returns the inner source, for the caller to close.
struct source *note_reader_finish(struct note_reader *reader);
