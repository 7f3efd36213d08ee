// SPDX-License-Identifier: GPL-2.0-only
/* Reads and writes one CPU's MSRs, printing a line for each: its value, "ok" or "fault". */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void access_register(int device, const char *word)
{
	char *end;
	off_t index = (off_t)strtoul(word, &end, 16);
	int writes = *end == '=';
	uint64_t value = writes ? strtoull(end + 1, &end, 16) : 0;

	if (*end || end == word)
		errx(2, "%s is not MSR or MSR=VALUE, in hexadecimal", word);
	if (writes)
		puts(pwrite(device, &value, sizeof(value), index) < 0 ? "fault" : "ok");
	else if (pread(device, &value, sizeof(value), index) < 0)
		puts("fault");
	else
		printf("%" PRIx64 "\n", value);
}

int main(int argc, char **argv)
{
	char path[64];
	int device;

	if (argc < 3)
		errx(2, "usage: pmu-msr CPU MSR[=VALUE]...");
	snprintf(path, sizeof(path), "/dev/cpu/%s/msr", argv[1]);
	device = open(path, O_RDWR);
	if (device < 0)
		err(1, "%s", path);
	for (int i = 2; i < argc; i++)
		access_register(device, argv[i]);
	return 0;
}
