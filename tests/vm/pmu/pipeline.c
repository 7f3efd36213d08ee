// SPDX-License-Identifier: GPL-2.0-only
/* Gives every issue slot to one top-down cause. docs/emulator.md states the rules. */
#include "pipeline.h"

/* In cycles. */
#define WINDOW 32
#define FETCH_MISS 12
#define RECOVERY 5
#define RESTEER 2
#define CLEAR 40
static const u16 store_stall_cycles[LEVELS] = { 0, 0, 0, 4, 30, 60, 20 };

/* The front end follows one taken branch in this many slots. */
#define TAKEN_BRANCH_SLOTS 4
#define HURRIED_IN_A_SLOT 4

static void spend(struct pipeline *core, enum signal cause, u64 slots)
{
	core->signals[cause] += slots;
	core->signals[SIG_SLOTS] += slots;
}

static void fetch(struct pipeline *core, u64 start, u64 end)
{
	for (u64 line = start >> LINE_SHIFT; line <= (end - 1) >> LINE_SHIFT; line++) {
		if (line == core->last_line)
			continue;
		core->last_line = line;
		core->signals[SIG_FETCHES]++;
		if (!cache_fetch(core->cpu, line)) {
			core->signals[SIG_FETCH_MISSES]++;
			spend(core, SIG_FETCH_MISS, FETCH_MISS * core->width);
		}
	}
}

static inline void look_up(struct pipeline *core, struct access *access, const struct run *run,
			   const struct op *op, unsigned int index, bool write)
{
	access->virtual = op->addresses ? run->virtual[index] : 0;
	access->physical = op->addresses ? run->physical[index] : 0;
	access->lookup = (struct lookup){ .level = LEVEL_L1 };
	access->latency = core->timings->loads[LEVEL_L1];
	if (!access->physical || cache_hits_newest(core->cpu, access->physical, write))
		return;
	access->lookup = cache_access(core->cpu, access->physical, write);
	access->latency = core->timings->loads[access->lookup.level] +
			  access->lookup.page_walk * core->timings->page_walk;
	core->signals[SIG_PREFETCHES] += access->lookup.prefetched;
	core->contended |= access->lookup.level == LEVEL_MODIFIED;
}

static unsigned int last_address(const struct op *op)
{
	return op->first_address + (op->addresses > 1);
}

static struct awaited *forwarding(struct pipeline *core, const struct access *access)
{
	return &core->stores[access->virtual / 4 % FORWARDED_STORES];
}

/* Lines come from memory one at a time, prefetched or not. Returns when this one's turn is over. */
static u64 transfer(struct pipeline *core, const struct access *access, u64 now, unsigned int lines)
{
	if (access->lookup.level != LEVEL_DRAM && !access->lookup.prefetched)
		return now;
	core->memory_free =
		larger(core->memory_free, now) + lines * core->timings->line_transfer * core->width;
	return core->memory_free;
}

/* Returns when the data of a load that starts then arrives. */
static u64 await_line(struct pipeline *core, struct access *access, u64 start)
{
	u64 line = access->physical >> LINE_SHIFT;
	u64 arrival = start + access->latency * core->width;
	struct awaited *fill = &core->fills[line % FILL_BUFFERS];

	if (access->lookup.level != LEVEL_L1) {
		arrival = larger(arrival, transfer(core, access, start, 1));
		access->latency = smaller((arrival - start) / core->width, UINT16_MAX);
		*fill = (struct awaited){ line, arrival };
		core->signals[SIG_LOAD_WALKS] += access->lookup.page_walk;
		core->signals[SIG_MISS_WAIT] += arrival - start;
	} else if (fill->ready > arrival && fill->key == line) {
		arrival = fill->ready;
		access->lookup.level = LEVEL_FILLING;
		access->latency = (arrival - start) / core->width;
	}
	return arrival;
}

/* Returns when the data arrives. */
static u64 load(struct pipeline *core, const struct run *run, const struct op *op, u64 issue)
{
	struct access *access = &core->load;
	bool modifies = (op->flags & OP_STORE) &&
			run->virtual[op->first_address] == run->virtual[last_address(op)];
	u64 start =
		larger(core->ready[op->address_sources[0]], core->ready[op->address_sources[1]]);
	const struct awaited *earlier;
	u64 arrival;

	look_up(core, access, run, op, op->first_address, modifies);
	earlier = forwarding(core, access);
	start = larger(start, earlier->key == access->virtual ? earlier->ready : 0);
	arrival = await_line(core, access, larger(start, issue));
	core->signals[SIG_LOADS + access->lookup.level]++;
	core->signals[SIG_SLOW_LOADS] += access->latency > core->slow_load;
	return arrival;
}

static void store(struct pipeline *core, const struct run *run, const struct op *op, u64 ready)
{
	struct access *access = &core->store;

	look_up(core, access, run, op, op->flags & OP_LOAD ? last_address(op) : op->first_address,
		true);
	*forwarding(core, access) = (struct awaited){ access->virtual, ready };
	core->signals[SIG_STORES + access->lookup.level]++;
	if (access->lookup.level != LEVEL_L1) {
		/* The line is read now and written back later. */
		u64 now = core->signals[SIG_SLOTS], done = transfer(core, access, now, 2);
		u64 horizon = now + WINDOW * core->width;

		core->signals[SIG_STORE_WALKS] += access->lookup.page_walk;
		spend(core, SIG_STORE_STALL,
		      larger(store_stall_cycles[access->lookup.level] * core->width,
			     larger(done, horizon) - horizon));
	}
}

static void count_fp(struct pipeline *core, const struct op *op)
{
	static const u8 elements[FP_SHAPES] = { 1, 1, 2, 4, 4, 8 };
	unsigned int operations = op->fp_kind == FP_FMA ? 2 : 1;

	core->signals[SIG_FP_SHAPE + op->fp_shape] += operations;
	core->signals[SIG_FLOPS + op->fp_kind] += operations * elements[op->fp_shape];
	core->signals[(op->fp_shape < 2 ? SIG_FP_SCALAR : SIG_FP_VECTOR) + op->fp_kind]++;
}

/* The divider takes a new operation only every third of its latency. */
static u64 divide(struct pipeline *core, const struct op *op, u64 start)
{
	u64 busy = pipeline_delay(core, op) * core->width / 3;

	start = larger(start, core->divider_free);
	core->divider_free = start + busy;
	core->signals[SIG_DIVIDES]++;
	core->signals[SIG_DIVIDER_BUSY] += busy;
	return start;
}

static u64 retired_uops(const struct pipeline *core)
{
	return core->signals[SIG_LIGHT] + core->signals[SIG_HEAVY] + core->signals[SIG_MICROCODE];
}

/*
 * Issue stops until the instruction is within the window of completing. The stall is charged at
 * once, to the instruction that causes it, although a real core would first fill its window. So
 * the instructions that fill it are treated as issued before the stall, and their misses overlap.
 */
static void stall(struct pipeline *core, enum signal cause, u64 slots)
{
	spend(core, cause, slots);
	if (!core->shadow)
		core->shadow_end = retired_uops(core) + WINDOW * core->width;
	core->shadow += slots;
}

static u64 operands_ready(const struct pipeline *core, const struct op *op, u64 issue)
{
	const u64 *ready = core->ready;

	return larger(larger(ready[op->sources[0]], ready[op->sources[1]]),
		      larger(ready[op->sources[2]], larger(ready[op->sources[3]], issue)));
}

/* Returns when the instruction completes, and sets cause if that hangs on a load. */
static u64 complete(struct pipeline *core, const struct run *run, const struct op *op, u64 issue,
		    enum signal *cause)
{
	/* The emulator's last pass through a string instruction only finds the count at zero. */
	unsigned int flags = (op->flags & OP_REPEATED) && !run->repeats ? 0 : op->flags;
	u64 start = operands_ready(core, op, issue), done;

	if (flags & OP_LOAD) {
		u64 arrival = load(core, run, op, issue);

		if (arrival >= start) {
			start = arrival;
			*cause = SIG_LOAD_STALL + core->load.lookup.level;
		}
	}
	if (flags & OP_DIVIDE)
		start = divide(core, op, start);
	done = start + pipeline_delay(core, op) * core->width;
	if (flags & OP_STORE)
		store(core, run, op, done);
	if (flags & OP_FP)
		count_fp(core, op);
	if (flags & (OP_LOCKED | OP_FUSED | OP_REPEATED)) {
		core->signals[SIG_LOCKED] += !!(flags & OP_LOCKED);
		core->signals[SIG_FUSED] += !!(flags & OP_FUSED);
		core->signals[SIG_INSTRUCTIONS] -= !!(flags & OP_REPEATED);
	}
	return done;
}

static void write_results(struct pipeline *core, const struct op *op, u64 done)
{
	core->ready[op->results[0]] = done;
	core->ready[op->results[1]] = done;
	core->ready[op->results[2]] = done;
}

static void execute(struct pipeline *core, const struct run *run, const struct op *op)
{
	u64 issue = core->signals[SIG_SLOTS] - core->shadow;
	enum signal cause = SIG_CORE_STALL;
	u64 done = complete(core, run, op, issue, &cause), horizon;

	if (op->flags & OP_HEAVY)
		spend(core, op->uops >= MICROCODE_UOPS ? SIG_MICROCODE : SIG_HEAVY, op->uops);
	else
		spend(core, SIG_LIGHT, op->uops);
	write_results(core, op, done);
	core->completion = done;
	horizon = core->signals[SIG_SLOTS] + WINDOW * core->width;
	if (done > horizon)
		stall(core, cause, done - horizon);
}

/* execute(), faster, for as long as instructions are plain and do not stall. Returns the next. */
static const struct op *execute_plain(struct pipeline *core, const struct op *op,
				      const struct op *end)
{
	const u64 width = core->width, shadow = core->shadow;
	u64 now = core->signals[SIG_SLOTS], completion = core->completion, fused = 0;

	for (; op < end && !(op->flags & ~OP_FUSED); op++) {
		u64 done =
			operands_ready(core, op, now - shadow) + pipeline_delay(core, op) * width;

		if (done > now + op->uops + WINDOW * width)
			break;
		now += op->uops;
		fused += op->flags / OP_FUSED;
		write_results(core, op, done);
		completion = done;
	}
	core->completion = completion;
	core->signals[SIG_FUSED] += fused;
	spend(core, SIG_LIGHT, now - core->signals[SIG_SLOTS]);
	return op;
}

void pipeline_execute(struct pipeline *core, struct run *run, unsigned int end)
{
	const struct op *op = &run->block->ops[run->retired], *stop = &run->block->ops[end];

	if (core->cleared) {
		core->cleared = false;
		core->signals[SIG_CLEARS]++;
		spend(core, SIG_CLEAR, CLEAR * core->width);
	}
	if (core->shadow && retired_uops(core) > core->shadow_end)
		core->shadow = 0;
	fetch(core, run->pc + op->offset, run->pc + stop[-1].offset + stop[-1].length);
	core->signals[SIG_INSTRUCTIONS] += end - run->retired;
	while (op < stop) {
		if (!(op->flags & ~OP_FUSED))
			op = execute_plain(core, op, stop);
		if (op < stop)
			execute(core, run, op++);
	}
	run->retired = end;
}

void pipeline_hurry(struct pipeline *core, struct run *run, unsigned int end)
{
	unsigned int count = end - run->retired;

	core->signals[SIG_INSTRUCTIONS] += count;
	spend(core, SIG_LIGHT, 1 + count / HURRIED_IN_A_SLOT);
	run->retired = end;
}

void pipeline_resolve(struct pipeline *core, struct branch *branch)
{
	u64 now = core->signals[SIG_SLOTS];

	branch->mispredicted = predictor_misses(&core->predictor, branch);
	core->signals[(branch->mispredicted ? SIG_MISPREDICTED : SIG_PREDICTED) + branch->kind]++;
	if (branch->mispredicted) {
		u64 unresolved = larger(core->completion, now) - now;

		spend(core, SIG_WRONG_PATH, unresolved + core->timings->wrong_path * core->width);
		spend(core, SIG_RECOVERY, RECOVERY * core->width);
		spend(core, SIG_RESTEER, RESTEER * core->width);
		core->shadow = 0;
	} else if (branch->kind != BRANCH_NOT_TAKEN) {
		u64 earliest = larger(core->last_taken + TAKEN_BRANCH_SLOTS, now);

		spend(core, SIG_FETCH_BANDWIDTH, earliest - now);
		core->last_taken = earliest;
	}
}
