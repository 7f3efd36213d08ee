/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The control interface: one generic netlink family. ring.h describes the data it sets flowing.
 *
 * Every command but INFO needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace, and
 * fails with EPERM without. Every failure carries an extended ack that names the cause. Unknown
 * attributes and flags are refused, and nests must set NLA_F_NESTED.
 *
 * The machine has one capture at most. It belongs to the socket that opened it and ends when that
 * socket closes, however the process died.
 *
 * A CPU mask is an array of bytes, with CPU n in bit n % 8 of byte n / 8.
 */
#ifndef PMUSCOPE_NETLINK_H
#define PMUSCOPE_NETLINK_H

#define PMUSCOPE_RELEASE "0.2.0"
#define PMUSCOPE_FAMILY "pmuscope"
/* The family's version. It changes whenever this file or ring.h changes incompatibly. */
#define PMUSCOPE_ABI 1

#define PMUSCOPE_MAX_CPUS 8192
#define PMUSCOPE_MAX_CORES 4	  /* kinds of core in one machine */
#define PMUSCOPE_MAX_SETS 32	  /* counter sets that take turns */
#define PMUSCOPE_MAX_COUNTERS 128 /* for one kind of core, over all its sets */
#define PMUSCOPE_MAX_UNCORE 32	  /* uncore events */
#define PMUSCOPE_MAX_PIDS 1024
#define PMUSCOPE_MAX_DATA_SOURCES 32
#define PMUSCOPE_MIN_PERIOD 128
#define PMUSCOPE_MAX_PERIOD 0x7fffffff
#define PMUSCOPE_MAX_FREQUENCY 100000
#define PMUSCOPE_MIN_RING (1 << 14)	   /* bytes on one CPU */
#define PMUSCOPE_MAX_RING (1 << 26)	   /* bytes on one CPU */
#define PMUSCOPE_MAX_RING_MEMORY (1 << 30) /* bytes over all CPUs */
#define PMUSCOPE_MIN_TICK_US 1000
#define PMUSCOPE_MAX_TICK_US 1000000
#define PMUSCOPE_MAX_BUDGET 500 /* thousandths of a CPU */

enum pmuscope_command {
	PMUSCOPE_CMD_UNSPEC,
	/* Takes nothing. Replies with pmuscope_info_attr attributes. */
	PMUSCOPE_CMD_INFO,
	/*
	 * Takes pmuscope_open_attr attributes. Pauses the NMI watchdog, takes the counters from
	 * perf and allocates the rings; nothing counts yet.
	 *
	 * - ENODEV: no usable PMU
	 * - EBUSY: another capture, perf or the firmware holds the hardware
	 * - EOPNOTSUPP: this CPU or kernel lacks something that was asked for
	 * - EINVAL: the request contradicts itself; ERANGE: a value is past its limit
	 * - ESRCH: no such process
	 * - EBADF: DEVICE is not a fresh descriptor of PMUSCOPE_DEVICE, or CGROUP is no cgroup
	 * - EPERM: kernel addresses were asked for under lockdown
	 */
	PMUSCOPE_CMD_OPEN,
	/* Takes nothing. Starts the capture, once. ENOENT: this socket has none. */
	PMUSCOPE_CMD_START,
	/*
	 * Takes nothing. Publishes the final counts and gives the hardware back, as closing the
	 * socket does. The rings stay readable while mapped. ENOENT: this socket has no capture.
	 */
	PMUSCOPE_CMD_STOP,
};

/* Slots number the counters of a core. */
#define PMUSCOPE_SLOT_GENERAL 0 /* + general counter */
#define PMUSCOPE_SLOT_FIXED 16	/* + Intel fixed counter */
#define PMUSCOPE_SLOT_IBS 23	/* AMD IBS op; it only samples */
#define PMUSCOPE_SLOT_METRIC 24 /* + byte of Intel PERF_METRICS, counted in pipeline slots */
#define PMUSCOPE_SLOTS 32

enum pmuscope_unit {
	PMUSCOPE_UNIT_ENERGY, /* RAPL, in microjoules; the config is a pmuscope_energy */
	PMUSCOPE_UNIT_CBOX,   /* Intel client last-level cache slices */
	PMUSCOPE_UNIT_ARB,    /* Intel client arbiter */
	PMUSCOPE_UNIT_CHA,    /* Intel server caching and home agents */
	PMUSCOPE_UNIT_L3,     /* AMD, one for each CCX; all other units are one for each package */
	PMUSCOPE_UNIT_DF,     /* AMD data fabric */
	PMUSCOPE_UNIT_UMC,    /* AMD memory controllers */
	PMUSCOPE_UNITS,
};

enum pmuscope_energy {
	PMUSCOPE_ENERGY_PACKAGE,
	PMUSCOPE_ENERGY_CORES,
	PMUSCOPE_ENERGY_DRAM,
	PMUSCOPE_ENERGIES,
};

enum pmuscope_info_attr {
	PMUSCOPE_INFO_UNSPEC,
	PMUSCOPE_INFO_RELEASE,	/* string: the module's PMUSCOPE_RELEASE */
	PMUSCOPE_INFO_UNUSABLE, /* string: why there is no PMU to use; absent if there is one */
	PMUSCOPE_INFO_OWNER,	/* u32: PID that holds the PMU, 0 if hidden; absent if none does */
	PMUSCOPE_INFO_TSC_KHZ,	/* u32 */
	PMUSCOPE_INFO_CORE,	/* nest of pmuscope_core_attr, one for each kind of core */
	PMUSCOPE_INFO_UNCORE,	/* u8[PMUSCOPE_UNITS]: counters in a box, 0 if absent; for ENERGY,
				   a bit for each pmuscope_energy */
	PMUSCOPE_INFO_END,
};

enum pmuscope_core_attr {
	PMUSCOPE_CORE_UNSPEC,
	PMUSCOPE_CORE_CPUS,	    /* CPU mask: the online CPUs of this kind */
	PMUSCOPE_CORE_KIND,	    /* u32: EAX of CPUID leaf 0x1a, 0 without that leaf */
	PMUSCOPE_CORE_SLOTS,	    /* u32: a bit for each usable slot */
	PMUSCOPE_CORE_PRECISE,	    /* u32: a bit for each slot that takes precise samples */
	PMUSCOPE_CORE_FEATURES,	    /* u32: PMUSCOPE_FEATURE_* */
	PMUSCOPE_CORE_BRANCH_DEPTH, /* u32: branch records in a sample; 0 without LBR */
	PMUSCOPE_CORE_END,
};

#define PMUSCOPE_FEATURE_APERF (1U << 0)	 /* APERF and MPERF */
#define PMUSCOPE_FEATURE_ANY_THREAD (1U << 1)	 /* Intel's AnyThread selector bit */
#define PMUSCOPE_FEATURE_BRANCH_KERNEL (1U << 2) /* records freeze, so kernel branches survive */
#define PMUSCOPE_FEATURE_BRANCH_CYCLES (1U << 3)
#define PMUSCOPE_FEATURE_BRANCH_TYPE (1U << 4)
#define PMUSCOPE_FEATURE_CALL_STACK (1U << 5) /* PERF_SAMPLE_BRANCH_CALL_STACK */
#define PMUSCOPE_FEATURE_SMT (1U << 6)	      /* a sibling thread is online */

enum pmuscope_open_attr {
	PMUSCOPE_OPEN_UNSPEC,
	PMUSCOPE_OPEN_DEVICE, /* u32, required: descriptor through which the rings will be mapped */
	PMUSCOPE_OPEN_PLAN, /* nest of pmuscope_plan_attr, required; repeated for each kind of core
			     */
	PMUSCOPE_OPEN_CPUS, /* CPU mask. Default: all, also those that come online later */
	PMUSCOPE_OPEN_PIDS, /* u32[]: follow only these processes, their threads and their
			       descendants, never the caller. Default: everything that runs */
	PMUSCOPE_OPEN_ON_EXEC, /* flag: follow each of PIDS from its next exec */
	PMUSCOPE_OPEN_TICK_US, /* u32: counts are published, and sets rotate, this often.
				  Default 10,000 */
	PMUSCOPE_OPEN_RING, /* u32: bytes in each CPU's ring, a power of two; required to sample */
	PMUSCOPE_OPEN_FIELDS,	/* u32: PMUSCOPE_FIELD_* added to every sample */
	PMUSCOPE_OPEN_BRANCHES, /* u32: PERF_SAMPLE_BRANCH_* privileges and kinds. Default: none */
	PMUSCOPE_OPEN_BUDGET,	/* u32: thousandths of a CPU that NMIs may take before periods are
				   stretched. Default 250 */
	PMUSCOPE_OPEN_UNCORE,	/* nest of pmuscope_uncore_attr, repeated */
	PMUSCOPE_OPEN_CGROUP,	/* u32: descriptor of a version 2 cgroup. Follow only the tasks that
				   are in it or below it. Excludes PIDS */
	PMUSCOPE_OPEN_END,
};

#define PMUSCOPE_FIELD_CALLCHAIN (1U << 0)
#define PMUSCOPE_FIELD_MEMORY (1U << 1)	 /* data address, latency and source */
#define PMUSCOPE_FIELD_OUTCOME (1U << 2) /* what an op that IBS tagged did, if it is a branch */

enum pmuscope_plan_attr {
	PMUSCOPE_PLAN_UNSPEC,
	PMUSCOPE_PLAN_KIND,    /* u32: as in PMUSCOPE_CORE_KIND. Default 0 */
	PMUSCOPE_PLAN_COUNTER, /* nest of pmuscope_counter_attr, repeated */
	PMUSCOPE_PLAN_END,
};

/*
 * The caller places events on counters. Sets take turns on the hardware, a tick each, and a
 * counter runs during the sets that it names; two counters of one set cannot share a slot.
 */
enum pmuscope_counter_attr {
	PMUSCOPE_COUNTER_UNSPEC,
	PMUSCOPE_COUNTER_SLOT,	    /* u32, required */
	PMUSCOPE_COUNTER_SETS,	    /* u32: a bit for each set, none skipped in a plan. Default 1 */
	PMUSCOPE_COUNTER_FLAGS,	    /* u32, required: PMUSCOPE_COUNT_* */
	PMUSCOPE_COUNTER_CONFIG,    /* u64: the selector's event, umask, edge, invert, cmask and
				       AnyThread bits, as in perf's raw events. Fixed counters take
				       only AnyThread; IBS only PMUSCOPE_IBS_COUNT_OPS */
	PMUSCOPE_COUNTER_EXTRA,	    /* u64: for the offcore, load-latency or front-end register that
				       the event code implies */
	PMUSCOPE_COUNTER_PERIOD,    /* u32: events between samples. Default: count only */
	PMUSCOPE_COUNTER_FREQUENCY, /* u32: samples a second to steer PERIOD towards */
	PMUSCOPE_COUNTER_ID,	    /* u64: copied into each sample */
	PMUSCOPE_COUNTER_SOURCES,   /* u64[2^n]: the perf_mem_data_src for each PEBS source code */
	PMUSCOPE_COUNTER_END,
};

#define PMUSCOPE_COUNT_USER (1U << 0)
#define PMUSCOPE_COUNT_KERNEL (1U << 1)
#define PMUSCOPE_COUNT_PRECISE (1U << 2) /* PEBS; IBS is precise without it */
#define PMUSCOPE_COUNT_PAIRED (1U << 3)	 /* AMD: an even slot that takes the next one too */
#define PMUSCOPE_COUNT_BARE (1U << 4)	 /* its samples hold no branch records, and cost less */

#define PMUSCOPE_IBS_COUNT_OPS (1U << 19) /* the period is in ops, not cycles */

/*
 * An uncore event counts on every box of its unit. A unit's events take its counters in the order
 * given, and take turns where they outnumber them.
 */
enum pmuscope_uncore_attr {
	PMUSCOPE_UNCORE_UNSPEC,
	PMUSCOPE_UNCORE_UNIT,	/* u32, required: pmuscope_unit */
	PMUSCOPE_UNCORE_CONFIG, /* u64, required: the selector as in perf's raw events; the module
				   adds the enable bit, and AMD's L3 slice and thread masks */
	PMUSCOPE_UNCORE_END,
};

#endif
