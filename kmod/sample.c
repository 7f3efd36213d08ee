// SPDX-License-Identifier: GPL-2.0-only
/* Lays out records as linux/perf_event.h describes them. Safe in NMIs. */
#include "sample.h"

#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "callchain.h"

#define WORD sizeof(u64)
#define MAX_SAMPLE_WORDS 10 /* without a call chain or branches */
#define MAX_NOTICE_WORDS 8
#define OUTCOME_WORDS ((sizeof(u32) + sizeof(struct pmuscope_outcome)) / WORD)

static __always_inline u64 task_ids(const struct pmuscope_cpu *cpu)
{
	struct pid_namespace *ns = cpu->config->pid_ns;
	struct task_struct *task = cpu->task;

	if (likely(!ns->level))
		return task->tgid | (u64)task->pid << 32;
	return __task_pid_nr_ns(task, PIDTYPE_TGID, ns) |
	       (u64)__task_pid_nr_ns(task, PIDTYPE_PID, ns) << 32;
}

/* A record other than a sample. It goes by the name of the CPU's first sampler. */
static bool write_notice(struct pmuscope_cpu *cpu, u32 type, u64 lost)
{
	u64 *record = pmuscope_ring_reserve(cpu->ring, MAX_NOTICE_WORDS * WORD), *out;
	const struct pmuscope_event *event = cpu->plan->events;
	u64 now = ktime_get_mono_fast_ns();

	if (!record)
		return false;
	while (!event->period && event + 1 < cpu->plan->events + cpu->plan->event_count)
		event++;
	out = record + 1;
	if (type != PERF_RECORD_LOST)
		*out++ = now;
	*out++ = event->id;
	*out++ = type == PERF_RECORD_LOST ? lost : event->id;
	*out++ = 0; /* no task: the one running may be none of the capture's business */
	*out++ = now;
	*out++ = cpu->number;
	*out++ = event->id;
	pmuscope_ring_commit(cpu->ring, record, out, type, 0);
	return true;
}

void pmuscope_sample_report_losses(struct pmuscope_cpu *cpu)
{
	if (cpu->ring->unreported && write_notice(cpu, PERF_RECORD_LOST, cpu->ring->unreported))
		cpu->ring->unreported = 0;
}

void pmuscope_sample_report_throttle(struct pmuscope_cpu *cpu, u32 type)
{
	if (cpu->running)
		write_notice(cpu, type, 0);
}

/* A loss is told only together with a sample, and room is always left to tell the last. */
static noinline u64 *reserve_after_loss(struct pmuscope_cpu *cpu, u32 room)
{
	struct pmuscope_ring *ring = cpu->ring;
	u64 *record;

	if (pmuscope_ring_reserve(ring, room + MAX_NOTICE_WORDS * WORD))
		pmuscope_sample_report_losses(cpu);
	record = ring->unreported ? NULL : pmuscope_ring_reserve(ring, room);
	if (!record) {
		ring->unreported++;
		pmuscope_ring_tally(ring, lost, 1);
	}
	return record;
}

static u64 *write_outcome(u64 *out, const struct pmuscope_sample *sample)
{
	u32 *size = (u32 *)out;

	*out = sizeof(u32);
	if (!sample->outcome)
		return out + 1;
	*size = sizeof(struct pmuscope_outcome);
	*(struct pmuscope_outcome *)(size + 1) =
		(struct pmuscope_outcome){ .capabilities = PMUSCOPE_OUTCOME_HAS_TARGET,
					   .ip = sample->ip,
					   .data = sample->outcome,
					   .target = sample->target };
	return out + OUTCOME_WORDS;
}

/* Inlined, so that the commonest samples, with no fields and no branches, have code of their own.
 */
static __always_inline void write_sample(struct pmuscope_cpu *cpu,
					 const struct pmuscope_counter *counter,
					 const struct pmuscope_sample *sample, u32 fields,
					 bool branches)
{
	const struct pmuscope_event *event = counter->event;
	struct pmuscope_ring *ring = cpu->ring;
	u32 words = MAX_SAMPLE_WORDS + MAX_NOTICE_WORDS +
		    (fields & PMUSCOPE_FIELD_CALLCHAIN ? MAX_CALLCHAIN_WORDS : 0) +
		    (fields & PMUSCOPE_FIELD_OUTCOME ? OUTCOME_WORDS : 0) +
		    (branches ? 1 + 3 * (cpu->caps.branch_depth ?: 1) : 0);
	u64 *record = pmuscope_ring_reserve(ring, words * WORD), *out;

	if (unlikely(!record || ring->unreported)) {
		record = reserve_after_loss(cpu, words * WORD);
		if (!record)
			return;
	}
	out = record + 1;
	*out++ = event->id;
	*out++ = sample->ip;
	*out++ = task_ids(cpu);
	*out++ = sample->time_ns;
	if (fields & PMUSCOPE_FIELD_MEMORY) {
		bool hidden = pmuscope_is_kernel(sample->address) &&
			      !(event->flags & PMUSCOPE_COUNT_KERNEL);

		*out++ = hidden ? 0 : sample->address;
	}
	*out++ = cpu->number;
	*out++ = counter->weight;
	if (fields & PMUSCOPE_FIELD_CALLCHAIN)
		out = pmuscope_callchain_write(out, sample->ip,
					       cpu->task == current ? sample->regs : NULL,
					       event->flags & PMUSCOPE_COUNT_USER);
	if (fields & PMUSCOPE_FIELD_OUTCOME)
		out = write_outcome(out, sample);
	if (branches && event->flags & PMUSCOPE_COUNT_BARE) {
		*out++ = 0;
	} else if (branches) {
		/* NOLINTNEXTLINE(*.CallAndMessage): any other sampler has LBR then, or is IBS */
		u64 *end = sample->branches(cpu, sample->branch_data, out + 1);

		*out = (end - out - 1) / 3;
		out = end;
	}
	if (fields & PMUSCOPE_FIELD_MEMORY) {
		*out++ = sample->latency;
		*out++ = sample->source ?: SOURCE_UNKNOWN;
	}
	pmuscope_ring_tally(ring, samples, 1);
	pmuscope_ring_commit(
		ring, record, out, PERF_RECORD_SAMPLE,
		(pmuscope_is_kernel(sample->ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(sample->exact ? PERF_RECORD_MISC_EXACT_IP : 0));
}

void pmuscope_sample_write(struct pmuscope_cpu *cpu, const struct pmuscope_counter *counter,
			   const struct pmuscope_sample *sample)
{
	write_sample(cpu, counter, sample, cpu->config->fields, cpu->config->branches);
}

void pmuscope_sample_write_plain(struct pmuscope_cpu *cpu, const struct pmuscope_counter *counter,
				 u64 ip, bool exact)
{
	struct pmuscope_sample sample = { ip, ktime_get_mono_fast_ns(), exact };

	write_sample(cpu, counter, &sample, 0, false);
}

static noinline void write_interrupted(struct pmuscope_cpu *cpu,
				       const struct pmuscope_counter *counter, struct pt_regs *regs)
{
	struct pmuscope_sample sample = { .ip = regs->ip,
					  .time_ns = ktime_get_mono_fast_ns(),
					  .regs = regs,
					  .branches = cpu->plan->lbr ? cpu->caps.lbr->read : NULL };

	pmuscope_sample_write(cpu, counter, &sample);
}

void pmuscope_sample_interrupted(struct pmuscope_cpu *cpu, const struct pmuscope_counter *counter,
				 struct pt_regs *regs)
{
	/* A user-mode event whose NMI skidded into the kernel belongs where user mode left off. */
	if (unlikely(!user_mode(regs) && !(counter->event->flags & PMUSCOPE_COUNT_KERNEL)))
		regs = cpu->task == current ? pmuscope_callchain_user_regs(regs) : NULL;
	if (unlikely(!cpu->running || !regs || !pmuscope_sample_wanted(counter->event, regs->ip)))
		pmuscope_ring_tally(cpu->ring, skidded, 1);
	else if (pmuscope_sample_is_plain(cpu))
		pmuscope_sample_write_plain(cpu, counter, regs->ip, false);
	else
		write_interrupted(cpu, counter, regs);
}
