// SPDX-License-Identifier: GPL-2.0-only
/* Sends a CPU an NMI that has nothing to do with the PMU. */
#include "port.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
	char *end = NULL;
	unsigned long cpu = argc == 2 ? strtoul(argv[1], &end, 10) : 0;

	if (!end || end == argv[1] || *end)
		errx(2, "usage: pmu-nmi CPU");
	if (cpu > UINT32_MAX || !ask_emulator(PORT_NMI, cpu))
		errx(1, "there is no CPU %lu", cpu);
	return 0;
}
