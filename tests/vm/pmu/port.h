// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's line to the emulator itself: CPUID with PORT_LEAF + a request in EAX and an argument
 * in ECX answers in EBX:EAX. Only the rig's own programs use it.
 */
#pragma once

#define PORT_LEAF 0x4d000000U

enum port_request {
	PORT_BOOTED, /* start the full model */
	PORT_TALLY,  /* argument: enum tally */
	PORT_RESET_SITES,
	PORT_SITE_ADDRESS, /* argument: below MAX_SITES; 0 for an unused entry */
	PORT_SITE_EXECUTED,
	PORT_SITE_MISPREDICTED,
	PORT_SITE_TAKEN,
	PORT_SITE_KIND, /* answers an enum site_kind */
	PORT_NMI,	/* argument: a CPU */
	PORT_QUIRK_ON,	/* argument: enum quirk, from FIRST_SWITCHABLE_QUIRK */
	PORT_QUIRK_OFF,
	PORT_REQUESTS,
};

enum site_kind {
	SITE_CONDITIONAL,
	SITE_INDIRECT,
	SITE_RETURN,
};

enum tally {
	TALLY_USER,
	TALLY_KERNEL,
	TALLY_NMI,
	TALLY_MSR_ACCESSES,
	TALLY_NMIS,
	TALLY_RDPMCS,
	TALLY_OVERFLOWS,
	TALLY_LOST_SITES,
	TALLIES,
};

/* Departures from the part as it should be. docs/emulator.md describes them. */
enum quirk {
	QUIRK_NO_PMU,
	QUIRK_NO_LBR_FREEZE,
	QUIRK_PEBS_FORMAT_5,
	QUIRK_SWIFT_KERNEL,
	QUIRK_LATE_NMIS,
	QUIRK_DOUBLE_NMIS,
	QUIRK_STUCK_OVERFLOW,
	QUIRK_MISCOUNT,
	QUIRK_LBR_FAULTS,
	QUIRK_LBR_READS_ZERO,
	QUIRK_PEBS_FAULTS,
	QUIRK_PEBS_READS_ZERO,
	QUIRKS,
	FIRST_SWITCHABLE_QUIRK = QUIRK_LATE_NMIS,
};

static const char *const quirk_names[QUIRKS] = {
	"no-pmu",     "no-lbr-freeze",	"pebs-format-5",  "swift-kernel",
	"late-nmis",  "double-nmis",	"stuck-overflow", "miscount",
	"lbr-faults", "lbr-reads-zero", "pebs-faults",	  "pebs-reads-zero",
};

#define MAX_SITES 65536
