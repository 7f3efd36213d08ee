// SPDX-License-Identifier: GPL-2.0-only
// Reads the parts of a seekable recording that lie outside its data.
#pragma once

#include "perfdata/format.h"

// Describes the source from a header whose magic is right, and says where the data is to end.
int header_read(int fd, const struct file_header *header, struct source *source, uint64_t *data_end,
		struct error *error);
