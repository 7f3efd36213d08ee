// SPDX-License-Identifier: GPL-2.0-only
// Arithmetic in known amounts. The comments give them for each of 1,000 times ITERATIONS steps.
#include <immintrin.h>

#include "../workloads/workload.h"

#define STEPS 1000

static double values[STEPS] __attribute__((aligned(32)));
static float singles[8 * STEPS] __attribute__((aligned(32)));
static volatile uint64_t modulus = 1000003;

// 3 FP multiplies and 4 adds.
NAMED static double polynomial(const double *x)
{
	double sum = 0;

	for (int i = 0; i < STEPS; i++)
		sum += ((0.3 * x[i] + 0.7) * x[i] + 1.1) * x[i] + 1.3;
	return sum;
}

// An FP add, and on every fourth step an FP divide.
NAMED static double normalise(const double *x)
{
	double sum = 1;

	for (int i = 0; i < STEPS; i++) {
		sum += x[i];
		if (i % 4 == 3)
			sum /= x[i];
	}
	return sum;
}

// An integer multiply and an integer divide.
NAMED static uint64_t power(uint64_t base, uint64_t limit)
{
	uint64_t result = 1;

	for (int i = 0; i < STEPS; i++)
		result = result * base % limit;
	return result;
}

// 8 FMAs in a 256-bit vector, and 2 FP multiplies in a 128-bit one.
__attribute__((target("avx2,fma"))) NAMED static float dot(const float *x, const double *y)
{
	__m256 sum = _mm256_setzero_ps();
	__m128d product = _mm_load_pd(y);

	for (int i = 0; i < STEPS; i++) {
		__m256 part = _mm256_load_ps(x + 8 * (i % 64));

		sum = _mm256_fmadd_ps(part, part, sum);
		product = _mm_mul_pd(product, _mm_load_pd(y));
	}
	return product[0] > 0 ? sum[0] : 0;
}

int main(int argc, char **argv)
{
	uint64_t rounds = iterations(argc, argv);
	volatile double result;

	for (int i = 0; i < STEPS; i++)
		values[i] = i < 2 ? 1 : 1.5;
	for (uint64_t i = 0; i < rounds; i++) {
		result = polynomial(values);
		result = normalise(values);
		result = (double)power(i + 2, modulus);
		result = dot(singles, values);
	}
	(void)result;
	return 0;
}
