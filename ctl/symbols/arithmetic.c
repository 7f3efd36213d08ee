// SPDX-License-Identifier: GPL-2.0-only
// The table of operations and latencies. The latencies are Skylake's; later Intel cores and Zen
// are within a cycle or two of them, but divide faster.
#include "symbols/arithmetic.h"

#include <Zydis/Zydis.h>
#include <fnmatch.h>
#include <string.h>

enum lanes {
	ONE_LANE,
	X87_LANE,
	FLOAT_SUFFIX = 254,   // ss, sd, sh, ps, pd or ph
	INTEGER_SUFFIX = 255, // b, w, d or q
			      // Any other value is the bits in a lane.
};

// Patterns are for mnemonics without AVX's leading v. The first that matches counts.
static const struct rule {
	const char *pattern;
	uint8_t operation, lanes, latency;
} rules[] = {
	{ "@(add|sub|adc|sbb|inc|dec|neg|xadd|adcx|adox|lea)", OPERATION_INT_ADD, ONE_LANE, 1 },
	{ "@(mul|imul|mulx)", OPERATION_INT_MUL, ONE_LANE, 3 },
	{ "@(div|idiv)", OPERATION_INT_DIV, ONE_LANE, 26 },
	{ "p@(add|sub)?(s|us)[bwdq]", OPERATION_INT_ADD, INTEGER_SUFFIX, 1 },
	{ "ph@(add|sub)?(s)[wd]", OPERATION_INT_ADD, INTEGER_SUFFIX, 3 },
	{ "@(pmul?(u)dq|pmadd52*)", OPERATION_INT_MUL, 64, 5 },
	{ "@(pmaddubsw|pdpbusd*)", OPERATION_INT_MUL, 8, 5 },
	{ "@(pmaddwd|pdpwssd*|pmul[lh]*w)", OPERATION_INT_MUL, 16, 5 },
	{ "pmull[dq]", OPERATION_INT_MUL, INTEGER_SUFFIX, 10 },
	{ "@(add|sub|addsub)[sp][sdh]", OPERATION_FP_ADD, FLOAT_SUFFIX, 4 },
	{ "h@(add|sub)p[sd]", OPERATION_FP_ADD, FLOAT_SUFFIX, 6 },
	{ "mul[sp][sdh]", OPERATION_FP_MUL, FLOAT_SUFFIX, 4 },
	{ "f?(n)m@(add|sub)*[sp][sdh]", OPERATION_FP_FMA, FLOAT_SUFFIX, 4 },
	{ "dpp[sd]", OPERATION_FP_FMA, FLOAT_SUFFIX, 11 },
	{ "div[sp][sh]", OPERATION_FP_DIV, FLOAT_SUFFIX, 11 },
	{ "div[sp]d", OPERATION_FP_DIV, FLOAT_SUFFIX, 14 },
	{ "sqrt[sp][sh]", OPERATION_FP_SQRT, FLOAT_SUFFIX, 12 },
	{ "sqrt[sp]d", OPERATION_FP_SQRT, FLOAT_SUFFIX, 18 },
	{ "@(min|max|rcp|rsqrt)?(14)[sp][sdh]", OPERATION_FP_OTHER, FLOAT_SUFFIX, 4 },
	{ "f?(i)@(add|sub)?(r)?(p)", OPERATION_FP_ADD, X87_LANE, 3 },
	{ "f?(i)mul?(p)", OPERATION_FP_MUL, X87_LANE, 5 },
	{ "f?(i)div?(r)?(p)", OPERATION_FP_DIV, X87_LANE, 15 },
	{ "fsqrt", OPERATION_FP_SQRT, X87_LANE, 18 },
	{ "round[sp][sd]", OPERATION_NONE, ONE_LANE, 8 },
	{ "*gather[dq]*", OPERATION_NONE, ONE_LANE, 15 },
	{ "@(cvt*|pclmulqdq)", OPERATION_NONE, ONE_LANE, 5 },
	{ "@(aes*|sha[12]*|cmp[sp][sd])", OPERATION_NONE, ONE_LANE, 4 },
	{ "@(popcnt|[lt]zcnt|bs[fr]|crc32|pdep|pext*|sh[lr]d|?(u)comis?|*movmsk*|perm*|extract*|"
	  "insert[fi]*|psadbw|ptest)",
	  OPERATION_NONE, ONE_LANE, 3 },
	{ "*", OPERATION_NONE, ONE_LANE, 1 },
};

// Matching is slow, and there are few mnemonics.
static const struct rule *rule_of(unsigned int mnemonic, const char *name)
{
	static const struct rule *known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	const struct rule *rule = known[mnemonic];

	if (rule)
		return rule;
	for (rule = rules; fnmatch(rule->pattern, name + (*name == 'v'), FNM_EXTMATCH);)
		rule++;
	return known[mnemonic] = rule;
}

// Gives 0 for a scalar.
static unsigned int lane_bits(const struct rule *rule, const char *name)
{
	const char *last = name + strlen(name) - 1;

	if (rule->lanes == INTEGER_SUFFIX)
		return 8U << strcspn("bwdq", last);
	if (rule->lanes == FLOAT_SUFFIX)
		return last[-1] == 's' ? 0 : 16U << strcspn("hsd", last);
	return rule->lanes > X87_LANE ? rule->lanes : 0;
}

struct arithmetic arithmetic_of(unsigned int mnemonic, unsigned int vector_bits)
{
	const char *name = ZydisMnemonicGetString(mnemonic);
	const struct rule *rule = rule_of(mnemonic, name);
	struct arithmetic found = { rule->operation, WIDTH_SCALAR, 1, rule->latency };
	unsigned int bits = lane_bits(rule, name);

	if (rule->lanes == X87_LANE)
		found.width = WIDTH_X87;
	if (bits && vector_bits) {
		found.width = WIDTH_64 + __builtin_ctz(vector_bits / 64);
		found.lanes = vector_bits / bits;
	}
	return found;
}

const char *operation_key(enum operation operation)
{
	static const char *const keys[OPERATIONS] = { "int_add", "int_mul", "int_div",
						      "fp_add",	 "fp_mul",  "fp_fma",
						      "fp_div",	 "fp_sqrt", "fp_other" };

	return keys[operation];
}

const char *width_key(enum width width)
{
	static const char *const keys[WIDTHS] = { "scalar", "x87", "64", "128", "256", "512" };

	return keys[width];
}
