// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plausible figures, not measured ones, chosen so that no two are alike and a tool that
 * assumes one set is found out. Each row of delays is in the order of enum delay: plain and move;
 * integer multiply, bit count, CRC and divide; six of floating point; convert; two of lanes;
 * locked.
 */
#include "timings.h"

const struct timings haswell_timings = {
	.delays = { 1, 0, 3, 3, 3, 32, 3, 5, 5, 5, 16, 16, 4, 5, 10, 19 },
	.loads = { 4, 4, 12, 36, 54, 80, 204 },
	.page_walk = 28,
	.line_transfer = 14,
	.wrong_path = 8,
};

const struct timings skylake_timings = {
	.delays = { 1, 0, 3, 3, 3, 36, 4, 6, 4, 4, 14, 18, 5, 5, 10, 18 },
	.loads = { 4, 4, 12, 42, 60, 90, 200 },
	.page_walk = 26,
	.line_transfer = 12,
	.wrong_path = 10,
};

const struct timings sunny_cove_timings = {
	.delays = { 1, 0, 3, 3, 3, 14, 4, 6, 4, 4, 14, 18, 5, 5, 10, 20 },
	.loads = { 5, 5, 13, 46, 64, 95, 210 },
	.page_walk = 24,
	.line_transfer = 12,
	.wrong_path = 11,
};

const struct timings golden_cove_timings = {
	.delays = { 1, 0, 3, 3, 3, 14, 3, 5, 4, 4, 14, 18, 6, 5, 10, 19 },
	.loads = { 5, 5, 15, 62, 78, 110, 215 },
	.page_walk = 22,
	.line_transfer = 10,
	.wrong_path = 12,
};

const struct timings golden_cove_server_timings = {
	.delays = { 1, 0, 3, 3, 3, 14, 3, 5, 4, 4, 14, 18, 6, 5, 10, 19 },
	.loads = { 5, 5, 16, 84, 100, 130, 235 },
	.page_walk = 22,
	.line_transfer = 18,
	.wrong_path = 12,
};

const struct timings lion_cove_timings = {
	.delays = { 1, 0, 3, 3, 3, 14, 2, 5, 3, 4, 14, 18, 6, 4, 8, 22 },
	.loads = { 4, 4, 17, 56, 72, 105, 230 },
	.page_walk = 20,
	.line_transfer = 10,
	.wrong_path = 13,
};

const struct timings gracemont_timings = {
	.delays = { 1, 0, 5, 3, 3, 18, 3, 7, 4, 6, 13, 19, 6, 4, 4, 21 },
	.loads = { 4, 4, 19, 66, 82, 115, 225 },
	.page_walk = 30,
	.line_transfer = 16,
	.wrong_path = 6,
};

const struct timings zen2_timings = {
	.delays = { 1, 0, 3, 1, 3, 28, 3, 7, 3, 5, 13, 20, 4, 3, 4, 17 },
	.loads = { 4, 4, 12, 39, 58, 88, 220 },
	.page_walk = 30,
	.line_transfer = 10,
	.wrong_path = 11,
};

const struct timings zen3_timings = {
	.delays = { 1, 0, 3, 1, 3, 12, 3, 6, 3, 4, 13, 20, 4, 3, 3, 8 },
	.loads = { 4, 4, 12, 46, 62, 86, 205 },
	.page_walk = 27,
	.line_transfer = 9,
	.wrong_path = 6,
};

const struct timings zen4_timings = {
	.delays = { 1, 0, 3, 1, 3, 12, 3, 6, 3, 4, 13, 21, 4, 3, 3, 8 },
	.loads = { 4, 4, 14, 50, 66, 92, 208 },
	.page_walk = 25,
	.line_transfer = 8,
	.wrong_path = 7,
};

const struct timings zen5_timings = {
	.delays = { 1, 0, 3, 1, 3, 11, 2, 5, 3, 4, 13, 20, 4, 3, 3, 16 },
	.loads = { 4, 4, 14, 47, 63, 98, 202 },
	.page_walk = 23,
	.line_transfer = 8,
	.wrong_path = 13,
};
