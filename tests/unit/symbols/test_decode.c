// SPDX-License-Identifier: GPL-2.0-only
// Kinds of branch from their bytes.
#include "base/alloc.h"
#include "symbols/decode.h"
#include "unit.h"

static void each_encoding_has_its_kind(void **state)
{
	static const struct {
		uint8_t code[8];
		enum branch_kind kind;
		unsigned int skip;
	} cases[] = {
		{ { 0xff, 0xd0 }, BRANCH_INDIRECT_CALL },
		{ { 0x41, 0xff, 0x53, 0x10 }, BRANCH_INDIRECT_CALL },
		{ { 0xff, 0x15 }, BRANCH_INDIRECT_CALL },	// through the GOT
		{ { 0x3e, 0xff, 0xe0 }, BRANCH_INDIRECT_JUMP }, // notrack
		{ { 0xf2, 0xff, 0x25 }, BRANCH_INDIRECT_JUMP }, // bnd
		{ { 0xe8 }, BRANCH_CALL },
		{ { 0xeb }, BRANCH_JUMP },
		{ { 0x0f, 0x84 }, BRANCH_CONDITIONAL },
		{ { 0xf3, 0xc3 }, BRANCH_RETURN },
		{ { 0x48, 0x39, 0xc3, 0x75 }, BRANCH_CONDITIONAL, 3 }, // cmp, jne
		{ { 0x48, 0x89, 0xc3, 0x75 }, BRANCH_FAR },	       // mov, which does not fuse
		{ { 0x0f, 0x05, 0x75 }, BRANCH_FAR },		       // syscall
		{ { 0x48, 0xcf }, BRANCH_FAR },
		{ { 0x06 }, BRANCH_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct decoded_branch decoded =
			decode_branch(cases[i].code, sizeof(cases[i].code), false);

		if (decoded.kind != cases[i].kind || decoded.skip != cases[i].skip)
			fail_msg("case %zu is a %s", i, branch_kind_name(decoded.kind));
	}
}

static void the_mode_and_the_length_matter(void **state)
{
	static const uint8_t code[] = { 0x48, 0x75, 0x00 }; // dec and jne, or a prefix and jne

	assert_int_equal(decode_branch(code, 3, true).skip, 1);
	assert_int_equal(decode_branch(code, 3, false).skip, 0);
	assert_int_equal(decode_branch(code, 0, false).kind, BRANCH_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_encoding_has_its_kind),
		cmocka_unit_test(the_mode_and_the_length_matter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
