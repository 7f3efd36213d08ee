// SPDX-License-Identifier: GPL-2.0-only
/* Call chains: the kernel's own unwinder, then user frame pointers. */
#include "callchain.h"

#include <asm/cpu_entry_area.h>
#include <asm/unwind.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

struct pt_regs *pmuscope_callchain_user_regs(struct pt_regs *regs)
{
	struct pt_regs *saved = task_pt_regs(current);
	unsigned long sp = regs->sp;

	if (user_mode(regs))
		return regs;
	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	/*
	 * The entry code is still saving them, or already restoring them, while it runs on the
	 * user's stack, on the entry stack, or inside the frame itself.
	 */
	if ((long)sp >= 0 || sp - CPU_ENTRY_AREA_BASE < P4D_SIZE ||
	    (sp > (unsigned long)saved && sp <= (unsigned long)(saved + 1)))
		return NULL;
	return user_mode(saved) && saved->ip < TASK_SIZE_MAX ? saved : NULL;
}

static u64 *walk_kernel(u64 *out, const u64 *end, struct pt_regs *regs)
{
	struct unwind_state state;

	for (unwind_start(&state, current, regs, NULL); out < end && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		*out++ = address;
	}
	return out;
}

static u64 *walk_user(u64 *out, const u64 *end, struct pt_regs *regs)
{
	unsigned int word = user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32);
	u64 mask = GENMASK_ULL(8 * word - 1, 0);
	u64 frame = regs->bp & mask, floor = regs->sp & mask;

	/* Code without frame pointers keeps anything in RBP; real frames only lead upwards. */
	while (out < end && frame >= floor && !(frame & (word - 1))) {
		u64 pair[2] = {}, address;

		if (copy_from_user_nmi(pair, u64_to_user_ptr(frame), 2 * word))
			break;
		address = word == sizeof(u64) ? pair[1] : pair[0] >> 32;
		if (address < PAGE_SIZE || address >= TASK_SIZE_MAX)
			break;
		*out++ = address;
		floor = frame + 2 * word;
		frame = pair[0] & mask;
	}
	return out;
}

u64 *pmuscope_callchain_write(u64 *start, u64 ip, struct pt_regs *regs, bool user)
{
	struct pt_regs *user_regs = regs && user ? pmuscope_callchain_user_regs(regs) : NULL;
	const u64 *end = start + MAX_CALLCHAIN_WORDS;
	bool in_kernel = (s64)ip < 0;
	u64 *out = start + 1;

	*out++ = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	*out++ = ip;
	if (in_kernel && regs && !user_mode(regs))
		out = walk_kernel(out, end - 2, regs);
	if (in_kernel && user_regs) {
		*out++ = PERF_CONTEXT_USER;
		*out++ = user_regs->ip;
	}
	if (user_regs)
		out = walk_user(out, end, user_regs);
	*start = out - start - 1;
	return out;
}
