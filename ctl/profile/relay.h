// SPDX-License-Identifier: GPL-2.0-only
// The base of a source that passes on another's records, and sees them go by.
#pragma once

#include "profile/source.h"

struct relay {
	struct source source; // the inner one's events and origin, with the relay's own read()
	struct source *inner;
};

static inline void relay_init(struct relay *relay, struct source *inner, typeof(inner->read) read)
{
	*relay = (struct relay){ *inner, inner };
	relay->source.read = read;
}

// Readers add to the origin, so the inner source gets it back before it is used or closed.
static inline struct source *relay_inner(struct relay *relay)
{
	relay->inner->origin = relay->source.origin;
	return relay->inner;
}

static inline int relay_read(struct relay *relay, struct record_run *run, struct error *error)
{
	int result = relay->inner->read(relay_inner(relay), run, error);

	relay_init(relay, relay->inner, relay->source.read);
	return result;
}
