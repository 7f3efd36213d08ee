// SPDX-License-Identifier: GPL-2.0-only
// One capture, by the module or the timer: its counts, and its samples joined with the side band.
#pragma once

#include <sys/types.h>

#include "pmu/downtime.h"
#include "pmu/plan.h"
#include "profile/source.h"

struct session_scope {
	struct cpuset cpus; // empty means all
	VEC(pid_t) pids;    // empty means system-wide
	int cgroup;	    // the descriptor of one to follow instead, or 0
	bool on_exec;
	uint64_t interval_ns; // how often counts will be read; 0 means only after the end
	uint32_t tick_us;     // the longest turn of a set; 0 picks one
	uint32_t budget;      // thousandths of a CPU for interrupts; 0 is the module's
	uint32_t ring_bytes;  // 0 picks a size
};

struct session;

// The plan must outlive the session.
struct session *session_open(const struct plan *plan, const struct session_scope *scope,
			     struct error *error);
int session_start(struct session *session, struct error *error);
// Gives the PMU back, unless it has already. The final counts and the remaining records can still
// be read.
int session_stop(struct session *session, struct error *error);
void session_close(struct session *session);

// The CPUs in the capture, offline ones included.
const struct cpuset *session_cpus(const struct session *session);
uint64_t session_start_ns(const struct session *session);
// When every CPU will have published the end of interval `number`, counted from 1.
uint64_t session_interval_due(const struct session *session, uint64_t number);
// Copies the CPU's latest totals. Sets that the plan does not use are left alone.
void session_counts(const struct session *session, int cpu, struct pmuscope_counts *counts);
// How many bytes that copies.
size_t session_counts_size(const struct session *session);
// The PMUSCOPE_STATE_* flags of all CPUs together.
uint32_t session_state(const struct session *session);
// Side-band records that the kernel had no room for, so that some samples may lack a name.
uint64_t session_sideband_lost(const struct session *session);
// Sums over all CPUs.
struct pmuscope_tally session_tally(const struct session *session);

struct session_usage {
	double rate;	 // samples for each second that a CPU was busy
	double overhead; // the module's and this process's time, as a share of each busy CPU
};

// Once the session has stopped. The timer's cannot be measured.
struct session_usage session_usage(const struct session *session);

// Looks at what the target's threads wait for, if that is due. Returns when to call it again.
uint64_t session_look(struct session *session);
// Since the start; all zeros if it cannot be told. The source ends with a record of the same.
struct downtime session_downtime(const struct session *session);

// Never blocks: a read returns 0 once it has caught up, and there may be more later.
struct source *session_source(struct session *session);
// Polls readable when the source should be drained; -1 once the session has stopped.
int session_fd(const struct session *session);
