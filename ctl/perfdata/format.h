// SPDX-License-Identifier: GPL-2.0-only
// The layout of a perf.data file.
#pragma once

#include "profile/source.h"

#define PERFDATA_MAGIC "PERFILE2"

struct file_section {
	uint64_t offset, size;
};

// A pipe's header ends after `size`; its events and features come as records.
struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; // of one entry: an attr, then the section that holds its IDs
	struct file_section attrs, data, event_types;
	uint64_t features[4]; // after the data comes a section for each bit that is set
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_DIRECTORY = 24,
};

enum synthetic_record {
	RECORD_ATTR = RECORD_FIRST_SYNTHETIC,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED,
	RECORD_COMPRESSED2 = 83,
};

#define EVENT_UPDATE_NAME 2
#define BUILD_ID_HAS_SIZE (1 << 15)

// The path follows.
struct build_id_record {
	struct perf_event_header header;
	int32_t pid;
	uint8_t bytes[BUILD_ID_BYTES];
	uint8_t size, reserved[3];
};
