// SPDX-License-Identifier: GPL-2.0-only
// One table-driven decoder three times: serial, as four interleaved streams, and with a branch on
// each symbol that nothing can predict.
#include "../workloads/workload.h"

#define SYMBOLS 4096
#define STATES 256

static uint8_t input[SYMBOLS];
static uint32_t next_state[STATES];

NAMED static uint32_t decode(const uint8_t *in, long count)
{
	uint32_t state = 0;

	for (long i = 0; i < count; i++) {
		uint32_t slot = (state * 2654435761U >> 24) ^ in[i];

		state = next_state[slot];
	}
	return state;
}

NAMED static uint32_t decode_four(const uint8_t *in, long count)
{
	uint32_t a = 0, b = 0, c = 0, d = 0;

	for (long i = 0; i < count; i += 4) {
		a = next_state[(a * 2654435761U >> 24) ^ in[i]];
		b = next_state[(b * 2654435761U >> 24) ^ in[i + 1]];
		c = next_state[(c * 2654435761U >> 24) ^ in[i + 2]];
		d = next_state[(d * 2654435761U >> 24) ^ in[i + 3]];
	}
	return a ^ b ^ c ^ d;
}

NAMED static uint32_t count_escapes(uint64_t seed, long count)
{
	volatile uint32_t escapes = 0;

	for (long i = 0; i < count; i++) {
		seed = next_random(seed);
		if (seed >> 63)
			escapes = i;
	}
	return escapes;
}

NAMED static uint32_t checksum(const uint8_t *in, long count)
{
	uint32_t sum = 0;

	for (long i = 0; i < count; i++)
		sum += (in[i] ^ (uint32_t)i) + (in[i] >> 3) + (in[i] & 0x15);
	return sum;
}

int main(int argc, char **argv)
{
	uint64_t rounds = iterations(argc, argv), random = 1;
	volatile uint32_t result;

	for (int i = 0; i < SYMBOLS; i++) {
		random = next_random(random);
		input[i] = random >> 56;
		next_state[i % STATES] = random >> 24;
	}
	for (uint64_t i = 0; i < rounds; i++)
		result = decode(input, SYMBOLS);
	for (uint64_t i = 0; i < 2 * rounds; i++)
		result = decode_four(input, SYMBOLS);
	result = count_escapes(random, rounds < INT32_MAX ? (long)rounds * SYMBOLS / 2 : 0);
	for (uint64_t i = 0; i < rounds; i++)
		result = checksum(input, SYMBOLS);
	(void)result;
	return 0;
}
