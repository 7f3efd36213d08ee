// SPDX-License-Identifier: GPL-2.0-only
// Keeps a file of metrics current for node_exporter's textfile collector.
#pragma once

#include "export/prometheus.h"

struct publisher {
	const char *path;
	struct prometheus state;
	bool published;
};

// Fails unless the file can be written, and holds nothing but earlier metrics of ours.
int publisher_open(struct publisher *publisher, const char *path, struct error *error);
// A reader sees the old file or the new one, whole.
int publisher_write(struct publisher *publisher, const struct counts *counts, struct error *error);
void publisher_close(struct publisher *publisher);
