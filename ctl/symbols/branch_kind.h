// SPDX-License-Identifier: GPL-2.0-only
// The kinds of branch instruction.
#pragma once

enum branch_kind {
	BRANCH_UNKNOWN,
	BRANCH_INDIRECT_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_CONDITIONAL,
	BRANCH_RETURN,
	BRANCH_CALL,
	BRANCH_JUMP,
	BRANCH_FAR, // system calls, interrupts and their returns
	BRANCH_KINDS,
};

// "indirect_call"
const char *branch_kind_key(enum branch_kind kind);
// "indirect call"
const char *branch_kind_name(enum branch_kind kind);
