// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the tallies and answers pmu-meter. */
#include "meter.h"

#include <string.h>

#define MAX_PROBES 64

u64 tallies[TALLIES];

/* In the order of the requests. */
enum {
	ADDRESS,
	EXECUTED,
	MISPREDICTED,
	TIMES_TAKEN,
	SITE_KIND,
	FIELDS
};

static u64 sites[MAX_SITES][FIELDS];
static bool counting_sites;

void meter_site(const struct branch *branch)
{
	u64 kind = FLAG(branch->kind);

	if (!counting_sites || !(kind & (CONDITIONALS | INDIRECTS | KIND(RETURN))))
		return;
	for (unsigned int probe = 0; probe < MAX_PROBES; probe++) {
		u64 *site = sites[(branch->from * 40503 + probe) % MAX_SITES];

		if (!site[ADDRESS] || site[ADDRESS] == branch->from) {
			site[ADDRESS] = branch->from;
			site[EXECUTED]++;
			site[MISPREDICTED] += branch->mispredicted;
			site[TIMES_TAKEN] += branch->kind != BRANCH_NOT_TAKEN;
			site[SITE_KIND] = kind & CONDITIONALS ? SITE_CONDITIONAL
					  : kind & INDIRECTS  ? SITE_INDIRECT
							      : SITE_RETURN;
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
	if (within(request, PORT_SITE_ADDRESS, FIELDS) && argument < MAX_SITES) {
		counting_sites = false;
		return sites[argument][request - PORT_SITE_ADDRESS];
	}
	return 0;
}
