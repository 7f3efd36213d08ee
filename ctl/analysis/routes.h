// SPDX-License-Identifier: GPL-2.0-only
// The ways by which execution can have reached an instruction, and the branches along them.
#pragma once

#include "analysis/site_counts.h"

// How many instructions back the ways are followed.
#define ROUTE_LENGTH 24

// A branch that went one way, and then `distance` instructions ran before the one in question.
struct route {
	uint32_t cause; // DIRECTIONS times the site's index, plus the direction
	uint32_t distance;
	double chance; // that execution comes this way after that branch has missed
};

typedef VEC(struct route) route_list;

struct routes;

// Decodes the functions that samples have seen, and appends their other conditionals to `sites`.
// Returns NULL if there is no code, or more than `most_bytes`.
struct routes *routes_open(const struct branches *branches, site_count_list *sites,
			   uint64_t most_bytes);
// Call it once the sites say how often they went each way.
void routes_connect(struct routes *routes, const struct branches *branches,
		    const site_count_list *sites);
// Whether the location is an instruction that was decoded.
bool routes_know(const struct routes *routes, uint32_t location);
// Appends the routes that end at a location.
void routes_to(struct routes *routes, uint32_t location, route_list *list);
void routes_free(struct routes *routes);
