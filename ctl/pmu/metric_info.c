// SPDX-License-Identifier: GPL-2.0-only
// What each metric is called, and how its numbers are written.
#include <string.h>

#include "base/text.h"
#include "pmu/metrics.h"

const struct metric_info metric_info[METRICS] = {
	[METRIC_LOAD] = { "load", "load", UNIT_SHARE, "Time spent running, per CPU" },
	[METRIC_CPUS_BUSY] = { "cpus_busy", "CPUs busy", UNIT_NUMBER,
			       "Time spent running, in CPUs" },
	[METRIC_FREQUENCY] = { "frequency", "frequency", UNIT_HERTZ, "Clock rate while running" },
	[METRIC_IPC] = { "ipc", "instructions per cycle", UNIT_NUMBER, "Instructions per cycle" },
	[METRIC_BRANCH_MISS_RATE] = { "branch_miss_rate", "branch miss rate", UNIT_SHARE,
				      "Branches that were mispredicted" },
	[METRIC_BRANCH_MPKI] = { "branch_mpki", "branch misses per 1,000 instructions", UNIT_NUMBER,
				 "Mispredictions per thousand instructions" },
	[METRIC_CACHE_MISS_RATE] = { "cache_miss_rate", "cache miss rate", UNIT_SHARE,
				     "Requests that missed the last-level cache (on AMD, L2)" },
	[METRIC_CACHE_MPKI] = { "cache_mpki", "cache misses per 1,000 instructions", UNIT_NUMBER,
				"Those misses per thousand instructions" },
	[METRIC_RETIRING] = { "retiring", "retiring", UNIT_SHARE, "Slots that did useful work" },
	[METRIC_BAD_SPECULATION] = { "bad_speculation", "bad speculation", UNIT_SHARE,
				     "Slots lost to work that was thrown away" },
	[METRIC_FRONTEND] = { "frontend", "front end", UNIT_SHARE,
			      "Slots for which no instruction was ready" },
	[METRIC_BACKEND] = { "backend", "back end", UNIT_SHARE,
			     "Slots lost because earlier instructions were unfinished" },
	[METRIC_SMT_CONTENTION] = { "smt_contention", "sibling thread", UNIT_SHARE,
				    "Slots given to the core's other thread" },
	[METRIC_HEAVY_OPERATIONS] = { "heavy_operations", "heavy operations", UNIT_SHARE,
				      "Retiring: instructions of many uops" },
	[METRIC_LIGHT_OPERATIONS] = { "light_operations", "light operations", UNIT_SHARE,
				      "Retiring: all other instructions" },
	[METRIC_MISPREDICTS] = { "mispredicts", "mispredictions", UNIT_SHARE,
				 "Bad speculation: mispredicted branches" },
	[METRIC_MACHINE_CLEARS] = { "machine_clears", "machine clears", UNIT_SHARE,
				    "Bad speculation: other pipeline flushes" },
	[METRIC_FETCH_LATENCY] = { "fetch_latency", "fetch latency", UNIT_SHARE,
				   "Front end: cycles that delivered nothing" },
	[METRIC_FETCH_BANDWIDTH] = { "fetch_bandwidth", "fetch bandwidth", UNIT_SHARE,
				     "Front end: cycles that delivered too little" },
	[METRIC_MEMORY_BOUND] = { "memory_bound", "memory", UNIT_SHARE,
				  "Back end: loads and stores (on E-cores, any full queue)" },
	[METRIC_CORE_BOUND] = { "core_bound", "core", UNIT_SHARE,
				"Back end: dependencies and busy units" },
	[METRIC_RETIRING_ESTIMATE] = { "retiring_estimate", "retiring (estimate)", UNIT_SHARE,
				       "Ops retired, of the most that could be" },
	[METRIC_BAD_SPECULATION_ESTIMATE] = { "bad_speculation_estimate",
					      "bad speculation (estimate)", UNIT_SHARE,
					      "Cycles lost to mispredictions, at 18 each" },
	[METRIC_FRONTEND_ESTIMATE] = { "frontend_estimate", "front end (estimate)", UNIT_SHARE,
				       "Other cycles with no op to dispatch" },
	[METRIC_BACKEND_ESTIMATE] = { "backend_estimate", "back end (estimate)", UNIT_SHARE,
				      "Cycles in which dispatch stalled on a full queue" },
	[METRIC_LLC_ACCESSES] = { "llc_accesses", "last-level cache accesses", UNIT_PER_SECOND,
				  "Lookups in the last-level cache" },
	[METRIC_LLC_MISSES] = { "llc_misses", "last-level cache misses", UNIT_PER_SECOND,
				"Lookups that missed it" },
	[METRIC_LLC_MISS_RATE] = { "llc_miss_rate", "last-level cache miss rate", UNIT_SHARE,
				   "The share of lookups that missed" },
	[METRIC_MEMORY_BANDWIDTH] = { "memory_bandwidth", "memory bandwidth", UNIT_BYTES_PER_SECOND,
				      "Bytes read from and written to DRAM" },
	[METRIC_MEMORY_BANDWIDTH_DERIVED] = { "memory_bandwidth_derived",
					      "memory bandwidth (derived)", UNIT_BYTES_PER_SECOND,
					      "64 bytes for each request sent towards memory" },
	[METRIC_PACKAGE_POWER] = { "package_power", "package power", UNIT_WATTS,
				   "Power drawn by the whole package" },
	[METRIC_CORES_POWER] = { "cores_power", "core power", UNIT_WATTS,
				 "Power drawn by its cores" },
	[METRIC_DRAM_POWER] = { "dram_power", "DRAM power", UNIT_WATTS, "Power drawn by its DRAM" },
};

char *metric_format(enum metric metric, double number, char text[static 32])
{
	static const char *const prefixes[] = { " ", " k", " M", " G", " T" };
	static const char *const symbols[] = { [UNIT_HERTZ] = "Hz",
					       [UNIT_PER_SECOND] = "/s",
					       [UNIT_BYTES_PER_SECOND] = "B/s",
					       [UNIT_WATTS] = "W" };
	enum metric_unit unit = metric_info[metric].unit;
	size_t prefix = 0;

	if (unit == UNIT_NUMBER) {
		stpcpy(text, text_decimal(number, 2).text);
	} else if (unit == UNIT_SHARE) {
		stpcpy(stpcpy(text, text_decimal(100 * number, 1).text), "%");
	} else {
		char *end;

		for (; number >= 999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
			number /= 1000;
		end = stpcpy(text, text_decimal(number, (number < 9.995) + (number < 99.95)).text);
		stpcpy(stpcpy(end, prefixes[prefix]), symbols[unit]);
	}
	return text;
}
