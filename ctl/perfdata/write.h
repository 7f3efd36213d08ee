// SPDX-License-Identifier: GPL-2.0-only
// Writes a source's records as a perf.data file. A file that is never finished still opens here,
// with every whole record, and says that it was cut.
#pragma once

#include "profile/object.h"

struct perfdata_writer;

// Writes the header and the source's events, which must outlive the writer. The descriptor stays
// the caller's; it must be an empty regular file.
struct perfdata_writer *perfdata_write_start(int fd, const struct source *source,
					     struct error *error);
// One write(2), with no copy. A run of nothing but FINISHED_ROUND waits for the next run.
int perfdata_write_run(struct perfdata_writer *writer, const struct record_run *run,
		       struct error *error);
// What the records so far have mapped.
const struct objects *perfdata_write_objects(const struct perfdata_writer *writer);
// Adds the description of this machine, the command line of this process and the build IDs of the
// kernel and of every mapped file. Frees the writer, also on failure.
int perfdata_write_finish(struct perfdata_writer *writer, struct error *error);
// Frees the writer, leaving the file cut.
void perfdata_write_abandon(struct perfdata_writer *writer);
