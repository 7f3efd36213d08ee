// SPDX-License-Identifier: GPL-2.0-only
// The loops that the model was developed against.
#include "kernel.h"

KERNEL(dot_product)
{
	STATE(float, sum, 0);

	EACH_ITEM sum[k] += f32s[i] * more_f32s[i];
	RESULT(sum);
}

KERNEL(running_variance)
{
	STATE(double, mean, 0);
	STATE(double, squares, 0);

	EACH_ITEM
	{
		double delta = f64s[i] - mean[k];

		mean[k] += delta / (double)(int64_t)(i + 1);
		squares[k] += delta * (f64s[i] - mean[k]);
	}
	RESULT(mean);
	RESULT(squares);
}

KERNEL(biquad)
{
	STATE(float, z1, 0);
	STATE(float, z2, 0);

	EACH_ITEM
	{
		float y = 0.2F * f32s[i] + z1[k];

		z1[k] = 0.4F * f32s[i] - 0.3F * y + z2[k];
		z2[k] = 0.2F * f32s[i] - 0.1F * y;
		tof32[i] = y;
	}
	RESULT(z1);
	RESULT(z2);
}

KERNEL(adler)
{
	STATE(uint32_t, low, 1);
	STATE(uint32_t, high, 0);

	EACH_ITEM
	{
		low[k] = (low[k] + u8s[i]) % 65521;
		high[k] = (high[k] + low[k]) % 65521;
	}
	RESULT(low);
	RESULT(high);
}

KERNEL(crc_by_table)
{
	STATE(uint32_t, crc, u32s[k]);

	EACH_ITEM crc[k] = map32[(crc[k] ^ u8s[i]) & 255] ^ crc[k] >> 8;
	RESULT(crc);
}

KERNEL(djb_hash)
{
	STATE(uint32_t, hash, 5381 + k);

	EACH_ITEM hash[k] = hash[k] * 33 + letters[i];
	RESULT(hash);
}

KERNEL(split_mix)
{
	STATE(uint64_t, seed, u64s[k]);

	EACH_ITEM
	{
		uint64_t z = seed[k] += 0x9e3779b97f4a7c15;

		z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
		z = (z ^ z >> 27) * 0x94d049bb133111eb;
		to64[i] = z ^ z >> 31;
	}
	RESULT(seed);
}

KERNEL(wide_product)
{
	STATE(uint64_t, hash, u64s[k]);

	EACH_ITEM
	{
		__uint128_t product = (__uint128_t)(hash[k] ^ u64s[i]) * 0xa0761d6478bd642f;

		hash[k] = (uint64_t)product ^ (uint64_t)(product >> 64);
	}
	RESULT(hash);
}

KERNEL(walk_list)
{
	STATE(struct item *, at, &list[k * 200]);
	STATE(int64_t, total, 0);

	EACH_ITEM
	{
		total[k] += at[k]->key;
		at[k] = at[k]->next;
	}
	RESULT(at);
	RESULT(total);
}

KERNEL(follow_order)
{
	STATE(uint32_t, at, k);

	EACH_ITEM at[k] = order[at[k]];
	RESULT(at);
}

KERNEL(permute)
{
	EACH_ITEM to32[order[i]] = u32s[i];
}

KERNEL(sparse_dot)
{
	STATE(float, sum, 0);

	EACH_ITEM sum[k] += f32s[i] * more_f32s[order[i]];
	RESULT(sum);
}

KERNEL(count_top_bytes)
{
	EACH_ITEM tallies[k][u32s[i] >> 24]++;
}

KERNEL(count_hashed)
{
	uint32_t mask = prime / 257;
	STATE(uint32_t, seed, u32s[k]);

	EACH_ITEM
	{
		seed[k] = seed[k] * 1664525 + 1013904223;
		tallies[k][seed[k] >> 16 & mask]++;
	}
	RESULT(seed);
}

KERNEL(prefix_in_place)
{
	STATE(uint32_t *, sums, (uint32_t *)hidden(to32) + k);

	EACH_ITEM
	{
		sums[k][i - k + LANES] = sums[k][i - k] + u32s[i];
		*(volatile uint8_t *)to8 = 0;
	}
	RESULT(sums);
}

KERNEL(remainders)
{
	uint32_t divisor = prime;

	EACH_ITEM to32[i] = u32s[i] % divisor;
}

KERNEL(ratios)
{
	EACH_ITEM to32[i] = u32s[i] / (u8s[i] + 1U);
}

KERNEL(newton_root)
{
	STATE(double, root, f64s[k]);

	EACH_ITEM root[k] = 0.5 * (root[k] + f64s[i] / root[k]);
	RESULT(root);
}

KERNEL(distances)
{
	EACH_ITEM tof32[i] = sqrtf(f32s[i] * f32s[i] + more_f32s[i] * more_f32s[i]);
}

KERNEL(to_upper)
{
	EACH_ITEM
	{
		uint8_t c = letters[i];

		to8[i] = c - 32 * ((uint8_t)(c - 'a') < 26);
	}
}

KERNEL(to_grey)
{
	EACH_ITEM to8[i] = (77 * u8s[3 * i] + 150 * u8s[3 * i + 1] + 29 * u8s[3 * i + 2]) >> 8;
}

KERNEL(to_hex)
{
	EACH_ITEM
	{
		to8[2 * i] = "0123456789abcdef"[u8s[i] >> 4];
		to8[2 * i + 1] = "0123456789abcdef"[u8s[i] & 15];
	}
}

KERNEL(saturate)
{
	EACH_ITEM
	{
		int sum = i16s[i] + i16s[i + ITEMS];

		sum = sum > 32767 ? 32767 : sum;
		to16[i] = sum < -32768 ? -32768 : sum;
	}
}

KERNEL(stencil)
{
	EACH_ITEM tof64[i] = 0.25 * (f64s[i] + f64s[i + 2]) + 0.5 * f64s[i + 1];
}

KERNEL(quantise)
{
	EACH_ITEM to16[i] = (int16_t)(f32s[i] * 1000.0F + 0.5F);
}

KERNEL(polynomial)
{
	EACH_ITEM
	{
		double x = f64s[i];

		tof64[i] = 1 + x * (1 + x * (0.5 + x * (0.166 + x * (0.041 + x * 0.008))));
	}
}

KERNEL(keep_large)
{
	STATE(size_t, kept, k * 256);

	EACH_ITEM
	{
		to32[kept[k]] = u32s[i];
		kept[k] += u32s[i] > 0xd0000000;
	}
	RESULT(kept);
}

KERNEL(read_bits)
{
	STATE(uint32_t, position, k);

	EACH_ITEM
	{
		uint32_t word;

		memcpy(&word, u8s + position[k] / 8, sizeof(word));
		position[k] += 1 + map8[word >> position[k] % 8 & 255];
	}
	RESULT(position);
}

KERNEL(count_words)
{
	STATE(uint32_t, words, 0);
	STATE(uint32_t, length, 0);

	EACH_ITEM
	{
		if (letters[i] == ' ') {
			to32[words[k]++] = length[k];
			length[k] = 0;
		} else {
			length[k]++;
		}
	}
	RESULT(words);
	RESULT(length);
}

KERNEL(three_ways)
{
	STATE(uint64_t, value, k);

	EACH_ITEM
	{
		if (!steps[i])
			value[k] = value[k] * 7 + u64s[i];
		else if (steps[i] == 1)
			to64[i] = value[k];
		else
			value[k] ^= value[k] >> 9;
	}
	RESULT(value);
}

static __attribute__((noinline)) uint32_t halve(uint32_t value)
{
	return value / 2;
}

KERNEL(small_calls)
{
	STATE(uint32_t, total, 0);

	EACH_ITEM total[k] += halve(u32s[i]);
	RESULT(total);
}

KERNEL(bytes_then_word)
{
	STATE(uint32_t, total, 0);
	STATE(uint8_t *, cell, hidden(to8 + 64 * k));

	EACH_ITEM
	{
		uint32_t word;

		cell[k][1] = u8s[i];
		memcpy(&word, cell[k], sizeof(word));
		total[k] += word;
	}
	RESULT(total);
	RESULT(cell);
}

KERNEL(sum_in_memory)
{
	STATE(volatile double *, sum, hidden(tof64 + 8 * k));

	EACH_ITEM *sum[k] += f64s[i];
	RESULT(sum);
}

KERNEL(copy_bytes)
{
	STATE(uint8_t *, to, hidden(to8));
	STATE(uint8_t *, from, hidden(u8s));

	EACH_ITEM to[k][i] = from[k][i] ^ 0x5a;
	RESULT(to);
	RESULT(from);
}

KERNEL(arg_min)
{
	STATE(uint32_t, least, UINT32_MAX);
	STATE(size_t, where, 0);

	EACH_ITEM
	{
		where[k] = u32s[i] < least[k] ? i : where[k];
		least[k] = u32s[i] < least[k] ? u32s[i] : least[k];
	}
	RESULT(least);
	RESULT(where);
}

KERNEL(reverse_bits)
{
	EACH_ITEM
	{
		uint32_t x = __builtin_bswap32(u32s[i]);

		x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
		x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
		to32[i] = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
	}
}

KERNEL(rotate_point)
{
	STATE(double, x, 1);
	STATE(double, y, f64s[k]);

	EACH_ITEM
	{
		double turned = 0.8 * x[k] - 0.6 * y[k];

		y[k] = 0.6 * x[k] + 0.8 * y[k];
		x[k] = turned;
	}
	RESULT(x);
	RESULT(y);
}

KERNEL(column_sum)
{
	STATE(uint32_t, total, 0);
	STATE(uint8_t *, rows, hidden(u8s));

	EACH_ITEM total[k] += rows[k][i % 64 * 64 + i / 64];
	RESULT(total);
	RESULT(rows);
}

KERNEL(atomic_count)
{
	EACH_ITEM __atomic_fetch_add(&to64[8 * k], u8s[i], __ATOMIC_RELAXED);
}

KERNEL(crc_by_bits)
{
	STATE(uint32_t, crc, u32s[k]);

	EACH_ITEM
	{
		crc[k] ^= u8s[i];
		for (int bit = 0; bit < 8; bit++)
			crc[k] = crc[k] >> 1 ^ (-(crc[k] & 1) & 0xedb88320);
	}
	RESULT(crc);
}

KERNEL(short_filter)
{
	EACH_ITEM
	{
		float sum = 0;

		for (int tap = 0; tap < 8; tap++)
			sum += f32s[i + tap] * more_f32s[tap];
		tof32[i] = sum;
	}
}

KERNEL(three_channels)
{
	EACH_ITEM
	{
		for (int channel = 0; channel < 3; channel++)
			to8[3 * i + channel] = u8s[3 * i + channel] * u8s[channel] >> 8;
	}
}

KERNEL(bisect)
{
	EACH_ITEM
	{
		size_t low = 0;

		for (size_t half = 128; half; half /= 2)
			low += half & -(size_t)(map32[low + half] < u32s[i]);
		to32[i] = low;
	}
}

KERNEL(parse_numbers)
{
	STATE(uint64_t, number, 0);
	STATE(uint64_t, total, 0);

	EACH_ITEM
	{
		if (letters[i] != ' ') {
			number[k] = number[k] * 10 + letters[i] - 'a';
		} else {
			total[k] += number[k];
			number[k] = 0;
		}
	}
	RESULT(number);
	RESULT(total);
}

KERNEL(run_opcodes)
{
	STATE(uint32_t, a, k);
	STATE(uint32_t, b, 1);

	EACH_ITEM
	{
		switch (steps[i]) {
		case 0:
			a[k] += u32s[i];
			break;
		case 1:
			b[k] ^= a[k];
			break;
		case 2:
			to32[i] = b[k];
			break;
		case 3:
			a[k] *= 3;
			break;
		case 4:
			b[k] >>= 1;
			break;
		case 5:
			a[k] = -a[k];
			break;
		default:
			break;
		}
	}
	RESULT(a);
	RESULT(b);
}

KERNEL(skip_spaces)
{
	STATE(size_t, length, k * 256);

	EACH_ITEM if (letters[i] != ' ') to8[length[k]++] = letters[i];
	RESULT(length);
}

KERNEL(merge)
{
	STATE(size_t, left, k);
	STATE(size_t, right, k);

	EACH_ITEM
	{
		uint32_t a = u32s[left[k]], b = more_u32s[right[k]];

		to32[i] = a < b ? a : b;
		left[k] += a < b;
		right[k] += a >= b;
	}
	RESULT(left);
	RESULT(right);
}

KERNEL(pack_bits)
{
	STATE(uint64_t, bits, 0);
	STATE(uint32_t, used, 0);
	STATE(uint8_t *, to, to8 + 512 * k);

	EACH_ITEM
	{
		bits[k] |= (uint64_t)u8s[i] << used[k];
		used[k] += map8[u8s[i]];
		memcpy(to[k], &bits[k], sizeof(bits[k]));
		to[k] += used[k] / 8;
		bits[k] >>= used[k] & 56;
		used[k] %= 8;
	}
	RESULT(bits);
	RESULT(used);
	RESULT(to);
}

KERNEL(count_equal)
{
	EACH_ITEM tallies[k][steps[i] > 3]++;
}

KERNEL(swap_randomly)
{
	STATE(uint32_t, seed, u32s[k]);

	EACH_ITEM
	{
		uint32_t other = (seed[k] = seed[k] * 69069 + 1) * (uint64_t)(i + 1) >> 32,
			 held = to32[i];

		to32[i] = to32[other];
		to32[other] = held;
	}
	RESULT(seed);
}

#ifdef __AVX2__
// These go round 4 KB.
#define WIDE(array) ((__m256i *)(array))[i % 128]
#define WIDE_FLOATS(array) ((__m256 *)(array))[i % 128]

KERNEL(wide_dot)
{
	STATE(__m256, sum, _mm256_setzero_ps());

	EACH_ITEM sum[k] = _mm256_fmadd_ps(WIDE_FLOATS(f32s), WIDE_FLOATS(more_f32s), sum[k]);
	RESULT(sum);
}

KERNEL(wide_bit_count)
{
	const __m256i counts = *(__m256i *)map8, low = _mm256_set1_epi8(15);
	STATE(__m256i, total, _mm256_setzero_si256());

	EACH_ITEM
	{
		__m256i x = WIDE(u32s);

		x = _mm256_add_epi8(_mm256_shuffle_epi8(counts, x & low),
				    _mm256_shuffle_epi8(counts, _mm256_srli_epi16(x, 4) & low));
		total[k] += _mm256_sad_epu8(x, _mm256_setzero_si256());
	}
	RESULT(total);
}

KERNEL(wide_shuffles)
{
	const __m256i lanes = *(__m256i *)order;

	EACH_ITEM
	{
		__m256i x = _mm256_permutevar8x32_epi32(WIDE(u32s), lanes);

		x = _mm256_permute4x64_epi64(_mm256_unpacklo_epi16(x, lanes), 0x4e);
		x = _mm256_permutevar8x32_epi32(_mm256_alignr_epi8(x, lanes, 3), lanes);
		WIDE(to32) = _mm256_permute4x64_epi64(_mm256_unpackhi_epi8(x, lanes), 0x1b);
	}
}

KERNEL(wide_gather)
{
	STATE(__m256, sum, _mm256_setzero_ps());

	EACH_ITEM sum[k] += _mm256_i32gather_ps(f32s, WIDE(order), 4);
	RESULT(sum);
}

KERNEL(wide_search)
{
	STATE(uint32_t, found, 0);

	EACH_ITEM found[k] += __builtin_popcount(
		_mm256_movemask_epi8(_mm256_cmpeq_epi8(WIDE(u8s), _mm256_set1_epi8(10))));
	RESULT(found);
}

KERNEL(wide_divide)
{
	EACH_ITEM WIDE_FLOATS(tof32) = WIDE_FLOATS(f32s) / WIDE_FLOATS(more_f32s);
}

#endif
