// SPDX-License-Identifier: GPL-2.0-only
// The inside of a session, for the files that make it up.
#pragma once

#include "driver/lookout.h"
#include "driver/request.h"
#include "driver/sideband.h"
#include "driver/sizing.h"
#include "driver/timer_pages.h"
#include "profile/downtime_record.h"

struct ring {
	struct pmuscope_page *page;
	uint64_t head; // as of this drain
	uint64_t tail;
};

struct session {
	struct source source;
	struct session_scope scope; // with every choice made
	struct netlink link;
	int device, epoll;
	bool running;
	struct timer_pages *timer; // in place of the device
	struct sizing sizing;
	uint64_t start_ns, round_ns, stop_ns;
	uint64_t own_ns; // this process's CPU time: at the start, and from the stop on since then
	struct ring *rings; // by CPU
	struct sideband *sideband;
	struct lookout lookout;
	bool some_cpus;			// so that a thread may run unseen
	struct downtime_record closing; // all zeros until it is handed out
	// A drain gives the side band, each CPU's ring and the end of the round, a read each.
	enum {
		DRAIN_IDLE,
		DRAIN_RINGS,
		DRAIN_DONE
	} drain;
	int drain_cpu;
};
