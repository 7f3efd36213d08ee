// SPDX-License-Identifier: GPL-2.0-only
// rounds COUNT: starts and ends that many captures with precise samples and branch records, in
// turn by command and by closing the socket. Prints the samples taken.
#include <stdio.h>

#include "pmu/request.h"
#include "probe.h"

int main(int argc, char **argv)
{
	struct sampler_request sampler = { .name = "cycles", .period = 5003 };
	struct request request = { .samplers = &sampler,
				   .sampler_count = 1,
				   .branches = PERF_SAMPLE_BRANCH_ANY };
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	unsigned long long samples = 0;
	static struct probe probe;

	probe_init(&probe);
	if (plan_build(&probe.plan, &probe.hardware, &request, &probe.error))
		errx(1, "%s", probe.error.text);
	cpuset_add(&probe.scope.cpus, 1);
	for (long round = 0; round < count; round++) {
		struct pmuscope_page *page = probe_start(&probe);

		spin(40000 + round);
		if (round % 2 && probe_command(&probe, PMUSCOPE_CMD_STOP))
			errx(1, "%s", probe.error.text);
		netlink_close(&probe.link);
		samples += page->tally.samples;
		probe_unmap(&probe, page);
		if (netlink_open(&probe.link, &probe.error))
			errx(1, "%s", probe.error.text);
	}
	printf("{\"samples\": %llu}\n", samples);
	return 0;
}
