// SPDX-License-Identifier: GPL-2.0-only
/* Inflates a file so many times with the system's zlib. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

static unsigned char packed[1 << 22], plain[1 << 24];

int main(int argc, char **argv)
{
	FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
	size_t size;

	if (!file)
		errx(2, "usage: %s FILE TIMES", argv[0]);
	size = fread(packed, 1, sizeof(packed), file);
	fclose(file);
	for (long times = strtol(argv[2], NULL, 10); times > 0; times--) {
		uLongf room = sizeof(plain);

		if (uncompress(plain, &room, packed, size) != Z_OK)
			errx(1, "%s is not a zlib stream", argv[1]);
	}
	return 0;
}
