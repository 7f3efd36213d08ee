// SPDX-License-Identifier: GPL-2.0-only
// Loops that were written once the model was finished. Whoever tunes it on these must write others.
#include "kernel.h"

KERNEL(moving_average)
{
	STATE(float, level, 0);

	EACH_ITEM tof32[i] = level[k] += 0.05F * (f32s[i] - level[k]);
	RESULT(level);
}

KERNEL(product_of_all)
{
	STATE(double, product, 1);

	EACH_ITEM product[k] *= f64s[i] * more_f64s[i];
	RESULT(product);
}

KERNEL(largest_gap)
{
	STATE(float, gap, 0);

	EACH_ITEM
	{
		float apart = fabsf(f32s[i] - more_f32s[i]);

		gap[k] = apart > gap[k] ? apart : gap[k];
	}
	RESULT(gap);
}

KERNEL(complex_products)
{
	EACH_ITEM
	{
		size_t j = 2 * (i % 256);

		tof32[j] = f32s[j] * more_f32s[j] - f32s[j + 1] * more_f32s[j + 1];
		tof32[j + 1] = f32s[j] * more_f32s[j + 1] + f32s[j + 1] * more_f32s[j];
	}
}

KERNEL(logistic_map)
{
	STATE(double, x, 0.1 * f64s[k]);

	EACH_ITEM x[k] = 3.7 * x[k] * (1 - x[k]);
	RESULT(x);
}

KERNEL(continued_fraction)
{
	STATE(double, x, f64s[k]);

	EACH_ITEM x[k] = f64s[i] + 1 / x[k];
	RESULT(x);
}

KERNEL(leapfrog)
{
	STATE(double, position, 1);
	STATE(double, speed, f64s[k]);

	EACH_ITEM
	{
		speed[k] -= 0.01 * position[k];
		position[k] += 0.01 * speed[k];
		tof64[i] = position[k];
	}
	RESULT(position);
	RESULT(speed);
}

KERNEL(gravity)
{
	STATE(float, force, 0);

	EACH_ITEM
	{
		float square = f32s[i] * f32s[i] + more_f32s[i] * more_f32s[i];

		force[k] += f32s[i] / (square * sqrtf(square));
	}
	RESULT(force);
}

KERNEL(interpolate)
{
	EACH_ITEM
	{
		float at = f32s[i] * 100;
		int whole = (int)at;

		tof32[i] = more_f32s[whole] +
			   (at - (float)whole) * (more_f32s[whole + 1] - more_f32s[whole]);
	}
}

KERNEL(samples_to_floats)
{
	EACH_ITEM tof32[i] = (float)i16s[i] * (1.0F / 32768);
}

KERNEL(round_down)
{
	EACH_ITEM tof64[i] = floor(f64s[i] * 10);
}

KERNEL(one_at_a_time)
{
	STATE(uint32_t, hash, k);

	EACH_ITEM
	{
		hash[k] += u8s[i];
		hash[k] += hash[k] << 10;
		hash[k] ^= hash[k] >> 6;
	}
	RESULT(hash);
}

KERNEL(rolling_hash)
{
	STATE(uint64_t, hash, k);

	EACH_ITEM hash[k] = (hash[k] * 257 + u8s[i + 16] + 1000000007 - u8s[i]) % 1000000007;
	RESULT(hash);
}

KERNEL(add_rotate_xor)
{
	STATE(uint32_t, a, u32s[k]);
	STATE(uint32_t, b, more_u32s[k]);

	EACH_ITEM
	{
		a[k] += b[k] + u32s[i];
		b[k] ^= a[k];
		b[k] = b[k] << 7 | b[k] >> 25;
	}
	RESULT(a);
	RESULT(b);
}

KERNEL(ones_complement)
{
	STATE(uint64_t, sum, 0);

	EACH_ITEM
	{
		sum[k] += u64s[i];
		sum[k] += sum[k] < u64s[i];
	}
	RESULT(sum);
}

KERNEL(long_multiply)
{
	STATE(uint64_t, carry, 0);

	EACH_ITEM
	{
		__uint128_t wide = (__uint128_t)u64s[i] * 0xfedcba9876543211 + carry[k];

		to64[i] = (uint64_t)wide;
		carry[k] = wide >> 64;
	}
	RESULT(carry);
}

KERNEL(long_divide)
{
	uint64_t divisor = prime;
	STATE(uint64_t, rest, 0);

	EACH_ITEM
	{
		uint64_t both = rest[k] << 32 | u32s[i];

		to32[i] = both / divisor;
		rest[k] = both % divisor;
	}
	RESULT(rest);
}

KERNEL(two_digits)
{
	EACH_ITEM
	{
		to8[2 * i] = '0' + u8s[i] / 10 % 10;
		to8[2 * i + 1] = '0' + u8s[i] % 10;
	}
}

KERNEL(zigzag_deltas)
{
	EACH_ITEM
	{
		int32_t delta = (int32_t)(u32s[i + 1] - u32s[i]);

		to32[i] = (uint32_t)delta << 1 ^ (uint32_t)(delta >> 31);
	}
}

KERNEL(undo_deltas)
{
	STATE(uint8_t, last, 0);

	EACH_ITEM to8[i] = last[k] += u8s[i];
	RESULT(last);
}

KERNEL(bit_lengths)
{
	STATE(uint32_t, bits, 0);

	EACH_ITEM bits[k] += 64 - __builtin_clzll(u64s[i] | 1);
	RESULT(bits);
}

KERNEL(set_bits)
{
	EACH_ITEM tallies[k][order[i] / 32] |= 1U << order[i] % 32;
}

KERNEL(filter_probe)
{
	STATE(uint32_t, hits, 0);

	EACH_ITEM
	{
		uint32_t hash = u32s[i] * 0x9e3779b1;

		hits[k] += map32[hash >> 24] >> hash % 32 &
			   map32[hash >> 16 & 255] >> (hash >> 5) % 32 & 1;
	}
	RESULT(hits);
}

KERNEL(translate)
{
	EACH_ITEM to8[i] = map8[letters[i]];
}

KERNEL(tokenise)
{
	STATE(uint32_t, state, 0);
	STATE(uint32_t, tokens, 0);

	EACH_ITEM
	{
		state[k] = map8[state[k] << 4 | map8[2048 + letters[i]]];
		tokens[k] += !state[k];
	}
	RESULT(state);
	RESULT(tokens);
}

KERNEL(weigh_list)
{
	STATE(struct item *, at, &list[k * 99]);
	STATE(float, weight, 0);

	EACH_ITEM
	{
		weight[k] += at[k]->weight * (float)at[k]->key;
		at[k] = at[k]->next;
	}
	RESULT(at);
	RESULT(weight);
}

KERNEL(absolute_differences)
{
	STATE(uint32_t, total, 0);

	EACH_ITEM total[k] += __builtin_abs(u8s[i] - u8s[i + ITEMS]);
	RESULT(total);
}

KERNEL(blend)
{
	EACH_ITEM to8[i] = (u8s[i] * letters[i] + u8s[i + ITEMS] * (255 - letters[i]) + 127) / 255;
}

KERNEL(median_of_three)
{
	EACH_ITEM
	{
		uint32_t low = u32s[i] < u32s[i + 1] ? u32s[i] : u32s[i + 1];
		uint32_t high = u32s[i] ^ u32s[i + 1] ^ low;

		high = high < u32s[i + 2] ? high : u32s[i + 2];
		to32[i] = low > high ? low : high;
	}
}

KERNEL(best_run)
{
	STATE(int64_t, run, 0);
	STATE(int64_t, best, 0);

	EACH_ITEM
	{
		run[k] = (run[k] > 0 ? run[k] : 0) + i16s[i];
		best[k] = run[k] > best[k] ? run[k] : best[k];
	}
	RESULT(run);
	RESULT(best);
}

KERNEL(reverse_copy)
{
	EACH_ITEM to64[items - i] = u64s[i];
}

KERNEL(interleave)
{
	EACH_ITEM
	{
		to16[2 * i] = i16s[i];
		to16[2 * i + 1] = i16s[i + ITEMS];
	}
}

KERNEL(escape_spaces)
{
	STATE(uint8_t *, to, to8 + 1024 * k);

	EACH_ITEM
	{
		if (letters[i] == ' ') {
			memcpy(to[k], "%2", 2);
			to[k] += 2;
		}
		*to[k]++ = letters[i];
	}
	RESULT(to);
}

KERNEL(every_third)
{
	STATE(double, total, 0);

	EACH_ITEM if (!steps[i]) total[k] += sqrt(f64s[i]);
	RESULT(total);
}

KERNEL(small_matrix)
{
	EACH_ITEM
	{
		for (size_t row = 0; row < 4; row++)
			tof32[i % 256 * 4 + row] =
				more_f32s[row] * f32s[i] + more_f32s[row + 4] * f32s[i + 1];
	}
}

KERNEL(sixteen_bytes)
{
	EACH_ITEM
	{
		uint32_t hash = 0;

		for (size_t j = 0; j < 16; j++)
			hash = hash * 31 + u8s[i + j];
		to32[i] = hash;
	}
}

KERNEL(counter_in_struct)
{
	STATE(volatile struct item *, stats, (struct item *)hidden(to64 + 8 * k));

	EACH_ITEM stats[k]->key = stats[k]->key * 3 + u8s[i];
	RESULT(stats);
}

#ifdef __AVX2__
// These go round 2 KB.
#define WIDE(array) ((__m256i *)(array))[i % 64]
#define WIDE_DOUBLES(array) ((__m256d *)(array))[i % 64]

KERNEL(wide_horner)
{
	STATE(__m256d, value, _mm256_set1_pd(k));

	EACH_ITEM value[k] = value[k] * 0.5 + WIDE_DOUBLES(f64s);
	RESULT(value);
}

KERNEL(wide_multiply_add)
{
	STATE(__m256i, total, _mm256_setzero_si256());

	EACH_ITEM total[k] =
		_mm256_add_epi32(total[k], _mm256_madd_epi16(WIDE(i16s), WIDE(i16s + 1024)));
	RESULT(total);
}

KERNEL(wide_narrow)
{
	EACH_ITEM WIDE(to8) = _mm256_permute4x64_epi64(
		_mm256_packus_epi16(_mm256_srai_epi16(WIDE(i16s), 4),
				    _mm256_srai_epi16(WIDE(i16s + 1024), 4)),
		0xd8);
}

KERNEL(wide_random)
{
	STATE(__m256i, seed, ((__m256i *)u32s)[k]);

	EACH_ITEM
	{
		seed[k] ^= _mm256_slli_epi32(seed[k], 13);
		seed[k] ^= _mm256_srli_epi32(seed[k], 17);
		WIDE(to32) = seed[k] ^= _mm256_slli_epi32(seed[k], 5);
	}
	RESULT(seed);
}

KERNEL(wide_roots)
{
	EACH_ITEM WIDE_DOUBLES(tof64) = _mm256_sqrt_pd(WIDE_DOUBLES(f64s));
}

#endif
