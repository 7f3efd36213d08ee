// SPDX-License-Identifier: GPL-2.0-only
// Tells by its mnemonic what an instruction calculates, and what kind of work that is.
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

#define OTHER(pattern, work)                            \
	{                                               \
		pattern, OPERATION_NONE, ONE_LANE, work \
	}

// Patterns are for mnemonics without AVX's leading v. The first that matches counts.
static const struct rule {
	const char *pattern;
	uint8_t operation, lanes, work;
} rules[] = {
	{ "@(add|sub|adc|sbb|inc|dec|neg|xadd|adcx|adox|lea)", OPERATION_INT_ADD, ONE_LANE,
	  WORK_SIMPLE },
	{ "@(mul|imul|mulx)", OPERATION_INT_MUL, ONE_LANE, WORK_MULTIPLY },
	{ "@(div|idiv)", OPERATION_INT_DIV, ONE_LANE, WORK_DIVIDE_32 },
	{ "p@(add|sub)?(s|us)[bwdq]", OPERATION_INT_ADD, INTEGER_SUFFIX, WORK_VECTOR },
	{ "ph@(add|sub)?(s)[wd]", OPERATION_INT_ADD, INTEGER_SUFFIX, WORK_HORIZONTAL },
	{ "@(pmul?(u)dq|pmadd52*)", OPERATION_INT_MUL, 64, WORK_VECTOR_MULTIPLY },
	{ "@(pmaddubsw|pdpbusd*)", OPERATION_INT_MUL, 8, WORK_VECTOR_MULTIPLY },
	{ "@(pmaddwd|pdpwssd*|pmul[lh]*w)", OPERATION_INT_MUL, 16, WORK_VECTOR_MULTIPLY },
	{ "pmull[dq]", OPERATION_INT_MUL, INTEGER_SUFFIX, WORK_VECTOR_MULTIPLY_32 },
	{ "@(add|sub|addsub)[sp][sdh]", OPERATION_FP_ADD, FLOAT_SUFFIX, WORK_FP_ADD },
	{ "h@(add|sub)p[sd]", OPERATION_FP_ADD, FLOAT_SUFFIX, WORK_HORIZONTAL },
	{ "mul[sp][sdh]", OPERATION_FP_MUL, FLOAT_SUFFIX, WORK_FP_MULTIPLY },
	{ "f?(n)m@(add|sub)*[sp][sdh]", OPERATION_FP_FMA, FLOAT_SUFFIX, WORK_FMA },
	{ "dpp[sd]", OPERATION_FP_FMA, FLOAT_SUFFIX, WORK_HORIZONTAL },
	{ "div[sp][sh]", OPERATION_FP_DIV, FLOAT_SUFFIX, WORK_FP_DIVIDE_32 },
	{ "div[sp]d", OPERATION_FP_DIV, FLOAT_SUFFIX, WORK_FP_DIVIDE_64 },
	{ "sqrt[sp][sh]", OPERATION_FP_SQRT, FLOAT_SUFFIX, WORK_ROOT_32 },
	{ "sqrt[sp]d", OPERATION_FP_SQRT, FLOAT_SUFFIX, WORK_ROOT_64 },
	{ "@(min|max)[sp][sdh]", OPERATION_FP_OTHER, FLOAT_SUFFIX, WORK_FP_COMPARE },
	{ "@(rcp|rsqrt)?(14)[sp][sdh]", OPERATION_FP_OTHER, FLOAT_SUFFIX, WORK_CONVERT },
	{ "f?(i)@(add|sub)?(r)?(p)", OPERATION_FP_ADD, X87_LANE, WORK_FP_ADD },
	{ "f?(i)mul?(p)", OPERATION_FP_MUL, X87_LANE, WORK_FP_MULTIPLY },
	{ "f?(i)div?(r)?(p)", OPERATION_FP_DIV, X87_LANE, WORK_FP_DIVIDE_64 },
	{ "fsqrt", OPERATION_FP_SQRT, X87_LANE, WORK_ROOT_64 },
	OTHER("*@(gather|scatter)[dq]*", WORK_GATHER),
	OTHER("@(cvt*|round[sp][sd]|rndscale*)", WORK_CONVERT),
	OTHER("@(aes*|sha[12]*|pclmulqdq|gf2p8*)", WORK_CRYPTO),
	OTHER("cmp[sp][sd]", WORK_FP_COMPARE),
	OTHER("@(popcnt|[lt]zcnt|bs[fr]|sh[lr]d)", WORK_BIT_COUNT),
	OTHER("@(pdep|pext)", WORK_BIT_DEPOSIT),
	OTHER("[lms]fence", WORK_LOCKED),
	OTHER("crc32", WORK_CRC),
	OTHER("@(s[ah][lr]|r[oc][lr])?(x)", WORK_SHIFT),
	OTHER("@(?(u)comis?|*movmsk*|ptest|testp?|pextr?|extractps|k@(or|)test?)", WORK_TRANSFER),
	OTHER("@(*shuf*|*unpck*|pack*|p?(v)align*|ps[lr]ldq|permil*|pinsr?|insertps|pmov[sz]x*)",
	      WORK_SHUFFLE),
	OTHER("@(perm*|extract*|insert*|align?|*compress*|*expand*)", WORK_PERMUTE),
	OTHER("@(ps[lr][la]*|pro[lr]*)", WORK_VECTOR_SHIFT),
	OTHER("psadbw", WORK_VECTOR_MULTIPLY),
	OTHER("*", WORK_SIMPLE),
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
	struct arithmetic found = { rule->operation, WIDTH_SCALAR, 1, rule->work };
	unsigned int bits = lane_bits(rule, name);

	if (found.work == WORK_SIMPLE && vector_bits)
		found.work = WORK_VECTOR;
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
