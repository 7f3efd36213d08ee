// SPDX-License-Identifier: GPL-2.0-only
// Goes by perf's flags, and by the names that compilers and the kernel give their thunks.
#include "analysis/site_kind.h"

#define KIND_FILTERS                                                                            \
	(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |  \
	 PERF_SAMPLE_BRANCH_CALL)

enum branch_kind site_kind_recorded(unsigned int type, uint64_t filter)
{
	static const enum branch_kind by_type[16] = {
		[PERF_BR_COND] = BRANCH_CONDITIONAL,
		[PERF_BR_UNCOND] = BRANCH_JUMP,
		[PERF_BR_IND] = BRANCH_INDIRECT_JUMP,
		[PERF_BR_CALL] = BRANCH_CALL,
		[PERF_BR_IND_CALL] = BRANCH_INDIRECT_CALL,
		[PERF_BR_RET] = BRANCH_RETURN,
		[PERF_BR_SYSCALL] = BRANCH_FAR,
		[PERF_BR_SYSRET] = BRANCH_FAR,
		[PERF_BR_ERET] = BRANCH_FAR,
		[PERF_BR_IRQ] = BRANCH_FAR,
	};

	switch (filter & KIND_FILTERS) {
	case PERF_SAMPLE_BRANCH_IND_CALL:
		return BRANCH_INDIRECT_CALL;
	case PERF_SAMPLE_BRANCH_IND_JUMP:
		return BRANCH_INDIRECT_JUMP;
	case PERF_SAMPLE_BRANCH_COND:
		return BRANCH_CONDITIONAL;
	case PERF_SAMPLE_BRANCH_ANY_RETURN:
		return BRANCH_RETURN;
	case PERF_SAMPLE_BRANCH_CALL:
		return BRANCH_CALL;
	default:
		return by_type[type];
	}
}

enum thunk site_kind_thunk(struct symbols *symbols, uint32_t location)
{
	uint32_t function = symbols_function(symbols, location);
	const char *name = symbols->functions.at[function].symbol;

	if (!name)
		return THUNK_NONE;
	if (!strncmp(name, "__x86_indirect_", 15) ||
	    (!strncmp(name, "__llvm_", 7) && strstr(name, "retpoline")))
		return THUNK_INDIRECT;
	return strstr(name, "_return_thunk") || strstr(name, "_safe_ret") ? THUNK_RETURN
									  : THUNK_NONE;
}
