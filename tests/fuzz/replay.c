// SPDX-License-Identifier: GPL-2.0-only
// Runs a fuzz target on the named files, without libFuzzer.
#include "fuzz.h"

int main(int argc, char **argv)
{
	static uint8_t data[1 << 20];

	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "r");

		puts(argv[i]);
		fflush(stdout);
		require(file);
		LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof(data), file));
		fclose(file);
	}
	return 0;
}
