// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the tallies and answers pmu-meter. */
#include "meter.h"

#include <string.h>

#define MAX_PROBES 64

u64 tallies[TALLIES];

/* Address, executed, mispredicted: the order of the requests. */
static u64 sites[MAX_SITES][3];
static bool counting_sites;

void meter_site(const struct branch *branch)
{
	if (!counting_sites)
		return;
	for (unsigned int probe = 0; probe < MAX_PROBES; probe++) {
		u64 *site = sites[(branch->from * 40503 + probe) % MAX_SITES];

		if (!site[0] || site[0] == branch->from) {
			site[0] = branch->from;
			site[1]++;
			site[2] += branch->mispredicted;
			return;
		}
	}
	tallies[TALLY_LOST_SITES]++;
}

u64 meter_answer(enum port_request request, u32 argument)
{
	if (request == PORT_TALLY && argument < TALLIES)
		return tallies[argument];
	if (request == PORT_RESET_SITES) {
		memset(sites, 0, sizeof(sites));
		counting_sites = true;
	}
	if (within(request, PORT_SITE_ADDRESS, 3) && argument < MAX_SITES) {
		counting_sites = false;
		return sites[argument][request - PORT_SITE_ADDRESS];
	}
	return 0;
}
