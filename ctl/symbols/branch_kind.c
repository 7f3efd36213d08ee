// SPDX-License-Identifier: GPL-2.0-only
// Names the kinds of branch.
#include "symbols/branch_kind.h"

static const struct {
	const char *key, *name;
} kinds[BRANCH_KINDS] = {
	[BRANCH_UNKNOWN] = { "unknown", "branch" },
	[BRANCH_INDIRECT_CALL] = { "indirect_call", "indirect call" },
	[BRANCH_INDIRECT_JUMP] = { "indirect_jump", "indirect jump" },
	[BRANCH_CONDITIONAL] = { "conditional", "conditional" },
	[BRANCH_RETURN] = { "return", "return" },
	[BRANCH_CALL] = { "call", "direct call" },
	[BRANCH_JUMP] = { "jump", "direct jump" },
	[BRANCH_FAR] = { "far", "far branch" },
};

const char *branch_kind_key(enum branch_kind kind)
{
	return kinds[kind].key;
}

const char *branch_kind_name(enum branch_kind kind)
{
	return kinds[kind].name;
}
