// SPDX-License-Identifier: GPL-2.0-only
/* Makes the hardware misbehave in one way, or stop. */
#include "port.h"

#include <stdbool.h>
#include <string.h>

int main(int argc, char **argv)
{
	bool on = argc == 3 && strcmp(argv[2], "on") == 0;

	if (argc != 3 || (!on && strcmp(argv[2], "off") != 0))
		errx(2, "usage: pmu-quirk NAME on|off");
	for (int quirk = 0; quirk < QUIRKS; quirk++) {
		if (strcmp(argv[1], quirk_names[quirk]) != 0)
			continue;
		if (!ask_emulator(on ? PORT_QUIRK_ON : PORT_QUIRK_OFF, quirk))
			errx(1, "%s can be chosen only at boot", argv[1]);
		return 0;
	}
	errx(2, "no quirk is called %s; tests/vm/run --help lists them", argv[1]);
}
