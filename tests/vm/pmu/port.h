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
	PORT_NMI, /* argument: a CPU */
	PORT_REQUESTS,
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

#define MAX_SITES 16384
