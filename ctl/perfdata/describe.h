// SPDX-License-Identifier: GPL-2.0-only
// Reads what a recording says of its events and its machine into a source.
#pragma once

#include "perfdata/format.h"

// Far above real recordings: thousands of CPUs times hundreds of events.
#define MAX_EVENTS 16384
#define MAX_EVENT_IDS (1 << 22)

// Takes an attr of any size. The bytes need not be aligned.
int describe_event(struct source *source, const void *attr, size_t attr_size, const void *ids,
		   size_t id_count, struct error *error);
bool describe_wants(unsigned int feature);
// A damaged feature is used as far as it is sound.
void describe_feature(struct source *source, unsigned int feature, const void *data, size_t size);
// Takes in the synthetic records that describe; others are ignored.
int describe_record(struct source *source, const struct perf_event_header *record,
		    struct error *error);
void describe_free(struct source *source);
