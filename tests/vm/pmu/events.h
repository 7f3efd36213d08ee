// SPDX-License-Identifier: GPL-2.0-only
/* Event tables, and how a counter's selector becomes a formula over the core's signals. */
#pragma once

#include "signals.h"

enum {
	/* Without this, a row applies when the unit mask has all of its bits, and rows add up. */
	EVENT_EXACT = 1 << 0,
	EVENT_EDGE = 1 << 1, /* applies only with the edge bit */
	/* Without one of these, the event is the plain sum of its signals. */
	EVENT_CYCLES = 1 << 2,	  /* signals are slots, and the event is cycles */
	EVENT_REFERENCE = 1 << 3, /* the same, at the TSC's rate */
	EVENT_CRYSTAL = 1 << 4,	  /* the same, at an eighth of the core's rate */
	EVENT_OFFCORE = 1 << 5,	  /* an extra register picks the signals */
};

struct event {
	u16 code;
	u8 umask;
	u8 flags;
	u8 cmask; /* if not 0, the event is defined with this threshold only */
	signal_set signals;
};

#define ANY_UMASK (-1)

struct constraint {
	u8 first_code;
	u8 last_code;
	int16_t umask;
	u16 counters;
};

#define MAX_EVENT_TABLES 4

/* Tables end with a zero row. For each event code, the first table that has it decides. */
struct event_set {
	const struct event *tables[MAX_EVENT_TABLES];
	const struct constraint *constraints;
};

extern const struct event_set haswell_events, skylake_events, icelake_events, golden_cove_events,
	lion_cove_events, gracemont_events, zen2_events, zen3_events, zen4_events, zen5_events;

/* A formula's value is in parts: this many to the slot, width times as many to the event. */
#define PARTS_PER_SLOT 40
/* The TSC and reference cycles tick at four fifths of the core's clock. */
#define REFERENCE_PARTS 32

struct formula {
	unsigned int count;
	struct {
		u8 signal;
		int16_t weight;
	} terms[SIGNALS];
};

/* The event fields of a selector, whose layout Intel and AMD share. */
struct selection {
	u16 code;
	u8 umask;
	u8 cmask;
	bool edge;
	bool invert;
	u64 offcore;
};

struct selection event_selection(u64 selector);
bool event_may_use(const struct event_set *set, const struct selection *event,
		   unsigned int counter);
/* An event that the tables lack gets an empty formula. */
void event_formula(struct formula *formula, const struct event_set *set,
		   const struct selection *event, unsigned int width);
/* The formula for a sum of signals, in the unit that flags give. */
void event_sum(struct formula *formula, signal_set signals, unsigned int flags, unsigned int width);
