// SPDX-License-Identifier: GPL-2.0-only
// Follows forks, execs, renames, mappings and exits.
#include "profile/tasks.h"

#define KERNEL_HALF (UINT64_C(1) << 63)

struct comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
};

struct fork_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

struct ksymbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
};

void tasks_init(struct tasks *tasks)
{
	*tasks = (struct tasks){ 0 };
	objects_init(&tasks->objects);
}

static void leave_process(struct task *task)
{
	if (--task->process->users)
		return;
	space_release(task->process->space);
	free(task->process);
}

void tasks_free(struct tasks *tasks)
{
	vec_for_each(task, &tasks->all)
		leave_process(task);
	vec_free(&tasks->all);
	table_free(&tasks->by_tid);
	objects_free(&tasks->objects);
	space_release(tasks->kernel);
}

static struct process *new_process(struct space *space, const char *name)
{
	struct process *process = allocate(1, sizeof(*process));

	*process = (struct process){ space_share(space), name };
	return process;
}

// Replaces any earlier task with that ID.
static struct task *start_task(struct tasks *tasks, const struct task *fresh)
{
	struct task *task = table_element(&tasks->by_tid, &tasks->all, (uint32_t)fresh->tid, 0,
					  (struct task){ 0 });

	fresh->process->users++;
	if (task->process)
		leave_process(task);
	*task = *fresh;
	return task;
}

struct task *tasks_find(struct tasks *tasks, int32_t pid, int32_t tid)
{
	uint32_t index = table_find(&tasks->by_tid, (uint32_t)tid, 0);
	struct task fresh = { pid, tid };

	if (index != TABLE_NONE && tasks->all.at[index].pid == pid)
		return &tasks->all.at[index];
	if (pid == tid) {
		fresh.name = pool_string(&tasks->objects.strings, pid ? "[unknown]" : "swapper");
		fresh.process = new_process(NULL, fresh.name);
	} else {
		fresh.process = tasks_find(tasks, pid, pid)->process;
		fresh.name = fresh.process->name;
	}
	return start_task(tasks, &fresh);
}

static bool apply_comm(struct tasks *tasks, const struct comm_record *record)
{
	const char *name = record_string(&record->header, sizeof(*record));
	struct task *task;

	if (!name)
		return false;
	task = tasks_find(tasks, record->pid, record->tid);
	task->name = pool_string(&tasks->objects.strings, name);
	if (record->pid == record->tid)
		task->process->name = task->name;
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		// A thread that execs takes over the ID of its leader, which has just exited.
		task->exit = 0;
		space_release(task->process->space);
		task->process->space = NULL;
	}
	return true;
}

static void apply_fork(struct tasks *tasks, const struct fork_record *record)
{
	const struct task *parent = tasks_find(tasks, record->parent_pid, record->parent_tid);
	struct task child = { record->pid, record->tid, parent->name, parent->process };
	// perf marks so the forks that it makes up; the mappings of those processes follow.
	bool inherits = !(record->header.misc & PERF_RECORD_MISC_FORK_EXEC);

	if (record->pid == record->tid)
		child.process = new_process(inherits ? parent->process->space : NULL, parent->name);
	else if (record->pid != record->parent_pid)
		child.process = tasks_find(tasks, record->pid, record->pid)->process;
	start_task(tasks, &child);
}

static void bury(struct tasks *tasks, int32_t tid, uint64_t exit)
{
	uint32_t index = table_find(&tasks->by_tid, (uint32_t)tid, 0);

	if (index == TABLE_NONE || tasks->all.at[index].exit != exit)
		return;
	leave_process(&tasks->all.at[index]);
	tasks->all.at[index] = tasks->all.at[--tasks->all.count];
	table_set(&tasks->by_tid, (uint32_t)tasks->all.at[index].tid, 0, index);
	table_remove(&tasks->by_tid, (uint32_t)tid, 0);
}

static void apply_exit(struct tasks *tasks, const struct fork_record *record)
{
	int32_t *grave = &tasks->graves[++tasks->exits % TASKS_GRAVES];

	if (tasks->exits > TASKS_GRAVES)
		bury(tasks, *grave, tasks->exits - TASKS_GRAVES);
	*grave = record->tid;
	tasks_find(tasks, record->pid, record->tid)->exit = tasks->exits;
}

static struct mapping mapping_of(const struct mmap_record *map, uint32_t index,
				 enum object_kind kind)
{
	struct mapping mapping = { map->start, map->start + map->size, 0, index, map->executable };

	if (mapping.end < mapping.start)
		mapping.end = UINT64_MAX;
	if (kind == OBJECT_FILE)
		mapping.bias = map->offset - map->start;
	else if (kind == OBJECT_VDSO || kind == OBJECT_MODULE)
		mapping.bias = -map->start;
	// Where the kernel hides its addresses, perf records it as empty; old perf starts it near
	// 0.
	if (kind == OBJECT_KERNEL && !mapping.end)
		mapping.end = UINT64_MAX;
	if (kind == OBJECT_KERNEL && mapping.end > KERNEL_HALF && mapping.start < KERNEL_HALF)
		mapping.start = KERNEL_HALF;
	return mapping;
}

static bool apply_mmap(struct tasks *tasks, const struct perf_event_header *record,
		       struct origin *origin)
{
	struct mmap_record map;
	struct mapping mapping;
	uint32_t index;

	if (!record_mmap(record, &map))
		return false;
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL)
		return true;
	index = objects_add_mapped(&tasks->objects, &map, origin);
	mapping = mapping_of(&map, index, tasks->objects.all.at[index].kind);
	if (mapping.start < mapping.end)
		space_map(map.kernel ? &tasks->kernel
				     : &tasks_find(tasks, map.pid, map.tid)->process->space,
			  &mapping, ++tasks->version);
	return true;
}

static bool apply_ksymbol(struct tasks *tasks, const struct ksymbol_record *record)
{
	const char *name = record_string(&record->header, sizeof(*record));
	struct mapping mapping;

	if (!name)
		return false;
	mapping = (struct mapping){ record->start, record->start + record->size, -record->start };
	if (!(record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		mapping.object =
			objects_add(&tasks->objects, &(struct object){ OBJECT_STUB, name, name });
	else
		mapping.bias = 0;
	if (mapping.start < mapping.end)
		space_map(&tasks->kernel, &mapping, ++tasks->version);
	return true;
}

bool tasks_apply(struct tasks *tasks, const struct perf_event_header *record, struct origin *origin)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return apply_mmap(tasks, record, origin);
	case PERF_RECORD_COMM:
		return apply_comm(tasks, (const void *)record);
	case PERF_RECORD_KSYMBOL:
		return apply_ksymbol(tasks, (const void *)record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (record->size < sizeof(struct fork_record))
			return false;
		(record->type == PERF_RECORD_FORK ? apply_fork : apply_exit)(tasks,
									     (const void *)record);
		return true;
	default:
		return true;
	}
}

static void renumber(struct tasks *tasks, struct space *space, const struct objects *old,
		     uint32_t old_version)
{
	if (!space || space->version > old_version)
		return;
	vec_for_each(mapping, &space->mappings)
		mapping->object = objects_add(&tasks->objects, &old->all.at[mapping->object]);
	space->version = ++tasks->version;
}

void tasks_compact(struct tasks *tasks)
{
	struct objects old = tasks->objects;
	uint32_t old_version = tasks->version;

	objects_init(&tasks->objects);
	renumber(tasks, tasks->kernel, &old, old_version);
	vec_for_each(task, &tasks->all) {
		renumber(tasks, task->process->space, &old, old_version);
		task->name = pool_string(&tasks->objects.strings, task->name);
		task->process->name = pool_string(&tasks->objects.strings, task->process->name);
	}
	objects_free(&old);
}
