// SPDX-License-Identifier: GPL-2.0-only
// The loop keeps its own arithmetic on addresses, so chains through loads and stores are all there.
// Its registers and memory get values that suit their roles; a rehearsal on those shows where each
// access would go; and a change of its pointer, or else of its displacement, takes it to its
// array's place. What the rehearsal cannot foresee faults, and is then mended.
#include "analysis/stage.h"

#include "analysis/path.h"
#include "probe/form.h"

// Stand-ins. An offset is also a stride that keeps vectors aligned.
#define OFFSET 64
#define COUNTDOWN (1 << 14)
#define INDEX_MASK 255
#define TABLE_SIZE 251
#define DIVISOR 10007
#define NUMBER 0x3f919171

// How a pass treats the general registers.
struct usage {
	register_set changed; // other than as a counter
	register_set mangled; // read by something that the rehearsal cannot follow
	register_set falling, counting;
	bool has_stack;
};

static struct usage usage_of(const struct flow *flow, const step_list *path)
{
	struct usage usage = { 0 };

	vec_for_each(step, path) {
		const struct instruction *is = flow_at(flow, step->instruction);
		bool counts = step->counts && !step->opaque && !is->loads && is->reads;

		*(counts ? &usage.counting : &usage.changed) |= dataflow_clobbered(is);
		if (step->opaque)
			continue;
		if (counts && (is->effect == EFFECT_SUBTRACT) !=
				      (is->immediate < 0 || is->memory.displacement < 0))
			usage.falling |= is->writes;
		if (!is->is_compare && !is->branch &&
		    (is->effect == EFFECT_OTHER || is->effect == EFFECT_SCALE))
			usage.mangled |= is->reads;
		usage.has_stack |= is->stack_change || instruction_is_call(is);
	}
	return usage;
}

static uint64_t value_for(const struct usage *usage, unsigned int number, unsigned int role,
			  struct symbolic entry)
{
	register_set bit = REGISTER_BIT(number);

	if (usage->changed & bit && role & ROLE_ADDRESS)
		return role & ROLE_DIVISOR ? TABLE_SIZE : 0;
	if (usage->counting & bit && !(usage->changed & bit))
		return usage->falling & bit ? COUNTDOWN : OFFSET;
	if (!entry.unknown && !(usage->changed & bit))
		return entry.constant;
	if (role & ROLE_DIVISOR)
		return role & ROLE_ADDRESS ? TABLE_SIZE : DIVISOR;
	if (role & ROLE_ADDRESS)
		return role & ROLE_MASK ? INDEX_MASK : OFFSET;
	return NUMBER + 2 * number;
}

static void choose_values(struct stage *stage, const struct usage *usage)
{
	uint32_t block = stage->flow->instructions.at[stage->path->at[0].instruction].block;
	struct symbolic entry[GENERAL_REGISTERS];
	struct probe *probe = &stage->probe;

	dataflow_entry(entry, stage->flow, block);
	for (unsigned int i = 0; i < GENERAL_REGISTERS; i++) {
		unsigned int ever = stage->roles.ever[i];

		probe->registers[i] = value_for(usage, i, stage->roles.registers[i], entry[i]);
		if (ever & ROLE_DIVISOR)
			probe->refreshed[i] = TABLE_SIZE;
		else if ((ever & (ROLE_DIVIDEND | ROLE_ADDRESS)) == ROLE_DIVIDEND)
			probe->refreshed[i] = NUMBER;
	}
	if (usage->has_stack)
		probe->registers[REGISTER_SP] = STACK_ADDRESS;
	for (unsigned int i = 0; i < VECTOR_REGISTERS; i++) {
		unsigned int role = stage->roles.registers[REGISTER_VECTOR + i];

		probe->vectors[i] = role & ROLE_MASK	  ? PATTERN_ONES
				    : role & ROLE_ADDRESS ? PATTERN_ZEROS
							  : PATTERN_NUMBERS;
	}
}

static void rehearse(step_list *rehearsal, const struct stage *stage)
{
	struct symbolic registers[GENERAL_REGISTERS];

	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		registers[i] = (struct symbolic){ .constant = stage->probe.registers[i] };
	dataflow_trace_from(rehearsal, stage->flow, registers);
}

// What must be added to the step's address. Returns false if it has no place.
static bool shift_of(const struct stage *stage, const step_list *rehearsal, size_t index,
		     int64_t *shift)
{
	uint32_t array = stage->arrays.of_step[index];

	if (array == FLOW_NONE || !stage->arrays.all.at[array].start)
		return false;
	*shift = (uint64_t)stage->arrays.all.at[array].move +
		 first_address(&stage->path->at[index]) - first_address(&rehearsal->at[index]);
	return true;
}

// With its pointer moved, an access keeps its displacement, and so its length and its latency.
static void move_pointers(struct stage *stage, const step_list *rehearsal,
			  const struct usage *usage)
{
	register_set settled =
		usage->changed | usage->mangled | ~(REGISTER_BIT(GENERAL_REGISTERS) - 1);

	if (usage->has_stack)
		settled |= REGISTER_BIT(REGISTER_SP);
	vec_for_each(step, stage->path) {
		const struct memory_operand *memory =
			&flow_at(stage->flow, step->instruction)->memory;

		if (!step->opaque && memory->scale > 1)
			settled |= REGISTER_BIT(memory->index);
	}
	vec_for_each(step, stage->path) {
		const struct instruction *is = flow_at(stage->flow, step->instruction);
		register_set movable = instruction_address_inputs(is) & ~settled;
		int64_t shift;

		if (!movable || !shift_of(stage, rehearsal, step - stage->path->at, &shift))
			continue;
		// A counter is likely to be shared with other arrays.
		if (movable & ~usage->counting)
			movable &= ~usage->counting;
		stage->probe
			.registers[movable & REGISTER_BIT(is->memory.base) ? is->memory.base
									   : is->memory.index] +=
			shift;
		settled |= instruction_address_inputs(is);
	}
}

static enum pattern small_pattern(unsigned int size)
{
	return PATTERN_SMALL + (size > 8 ? 2 : __builtin_ctz(size | 8));
}

// Data that picks addresses varies, as a histogram's does, unless it is itself looked up in turn.
static enum pattern pattern_for(const struct stage *stage, const struct array *array)
{
	bool varies = !array->chained && (array->regular ? array->stride : !array->stored);

	if (array->role & ROLE_DIVISOR)
		return small_pattern(array->size);
	if (!(array->role & ROLE_ADDRESS))
		return array->role & ROLE_MASK ? PATTERN_ONES : PATTERN_NUMBERS;
	if (!varies || stage->indexes == INDEXES_ZERO)
		return PATTERN_ZEROS;
	if (stage->indexes == INDEXES_SMALL || (array->role & ROLE_INDEX && array->size > 1))
		return small_pattern(array->size);
	return PATTERN_RANDOM;
}

// Each variable gets its own kind of value; those that make addresses come last, and win.
static void fill_variables(const struct stage *stage, struct probe *probe, bool addresses)
{
	vec_for_each(step, stage->path) {
		const struct instruction *is = flow_at(stage->flow, step->instruction);
		uint32_t index = stage->arrays.of_step[step - stage->path->at];
		struct array cell = { .regular = true,
				      .size = is->memory.size,
				      .role = stage->roles.loaded[step - stage->path->at] };
		const struct array *array =
			index == FLOW_NONE ? NULL : &stage->arrays.all.at[index];

		if (array && array->start && array->regular && !array->stride && is->loads &&
		    addresses == !!(cell.role & ROLE_ADDRESS))
			vec_push(&probe->fills,
				 (struct fill){ (uint64_t)array->move + first_address(step),
						cell.size, pattern_for(stage, &cell) });
	}
}

static void fill(const struct stage *stage, struct probe *probe)
{
	probe->fills.count = 0;
	vec_push(&probe->fills,
		 (struct fill){ SPARE_ADDRESS(0), (SPARE_LINES + 1) * 64, PATTERN_ZEROS });
	vec_for_each(array, &stage->arrays.all) {
		if (array->start)
			vec_push(&probe->fills,
				 (struct fill){ array->start, array->end - array->start,
						pattern_for(stage, array) });
	}
	fill_variables(stage, probe, false);
	fill_variables(stage, probe, true);
}

static void pin(struct stage *stage, struct probe *probe, size_t index)
{
	probe->steps.at[index].pinned = SPARE_ADDRESS(index);
	stage->cut |= probe == &stage->probe && stage_source(stage, index)->cyclic;
}

// What a call or an inner loop would have left in a register, the step that reads it must make up.
static void add_steps(struct stage *stage, const step_list *rehearsal)
{
	const struct flow *flow = stage->flow;
	const step_list *path = stage->path;
	size_t count = path->count;
	register_set stale = 0;

	for (size_t i = 0; i < 2 * count; i++) {
		size_t index = i < count ? i : i - count;
		const struct instruction *is = flow_at(flow, path->at[index].instruction);
		struct probe_step step = { is, flow->code + (is->address - flow->address),
					   .taken = step_is_taken(path, flow, index) };
		bool placed = shift_of(stage, rehearsal, index, &step.shift);

		if (path->at[index].opaque || instruction_is_call(is)) {
			stale |= dataflow_clobbered(is) &
				 ~(REGISTER_BIT(REGISTER_FLAGS) | REGISTER_BIT(REGISTER_SP));
		} else if (!is->branch) {
			step.refresh = stale & instruction_inputs(is);
			stale &= ~(step.refresh | is->writes);
		}
		if (i < count || path->at[index].opaque)
			continue;
		vec_push(&stage->probe.steps, step);
		vec_push(&stage->sources, index);
		if ((is->loads || is->stores) && !is->branch &&
		    (!placed || (uint64_t)step.shift + is->memory.displacement + INT32_MAX >
					2 * (uint64_t)INT32_MAX))
			pin(stage, &stage->probe, stage->sources.count - 1);
	}
}

static const char *why_not(const struct flow *flow, const step_list *path)
{
	size_t count = 0;

	if (flow->is_32_bit)
		return "32-bit code is not timed";
	vec_for_each(step, path)
		count += !step->opaque;
	if (!count || count > MAX_PROBE_STEPS)
		return "the loop is too long to time";
	vec_for_each(step, path) {
		const struct instruction *is = flow_at(flow, step->instruction);

		if (!step->opaque && !form_allowed(is, flow->code + (is->address - flow->address)))
			return "the loop has an instruction that may not be timed";
	}
	return NULL;
}

const char *stage_build(struct stage *stage, const struct flow *flow, const step_list *path)
{
	const char *problem = why_not(flow, path);
	step_list rehearsal = { 0 };
	struct usage usage;

	*stage = (struct stage){ flow, path };
	if (problem)
		return problem;
	usage = usage_of(flow, path);
	roles_find(&stage->roles, flow, path);
	choose_values(stage, &usage);
	vec_for_each(step, path)
		vec_push(&rehearsal, *step);
	rehearse(&rehearsal, stage);
	arrays_place(&stage->arrays, flow, path, &rehearsal, &stage->roles);
	move_pointers(stage, &rehearsal, &usage);
	rehearse(&rehearsal, stage);
	add_steps(stage, &rehearsal);
	fill(stage, &stage->probe);
	stage->probe.max_passes = stage->arrays.max_passes;
	stage->probe.restored = stage->arrays.restored;
	vec_free(&rehearsal);
	return NULL;
}

void stage_free(struct stage *stage)
{
	probe_free(&stage->probe);
	vec_free(&stage->sources);
	arrays_free(&stage->arrays);
	free(stage->roles.loaded);
}

static bool has_varied_indexes(const struct stage *stage)
{
	vec_for_each(array, &stage->arrays.all) {
		if (array->role & ROLE_ADDRESS && !(array->role & ROLE_DIVISOR) &&
		    pattern_for(stage, array) != PATTERN_ZEROS)
			return true;
	}
	return false;
}

bool stage_mend(struct stage *stage, struct probe *probe, struct timing fault)
{
	struct probe_step culprit;

	if (fault.outcome != TIMING_BAD_ADDRESS && fault.outcome != TIMING_BAD_DIVISION)
		return false;
	culprit = probe->steps.at[fault.step];
	if (fault.outcome == TIMING_BAD_ADDRESS && has_varied_indexes(stage)) {
		stage->indexes++;
		fill(stage, probe);
		return true;
	}
	if (fault.outcome == TIMING_BAD_DIVISION ? culprit.guarded
						 : culprit.pinned || culprit.is->branch)
		return false;
	// The same array's other accesses, as in an unrolled loop, are likely to be as wild.
	for (size_t i = 0; i < probe->steps.count; i++) {
		const uint32_t *of_step = stage->arrays.of_step;
		uint32_t array = of_step[stage->sources.at[i]];

		if (fault.outcome == TIMING_BAD_DIVISION)
			probe->steps.at[i].guarded =
				probe->steps.at[i].is->arithmetic.operation == OPERATION_INT_DIV;
		else if (i == fault.step ||
			 (array != FLOW_NONE && !stage->arrays.all.at[array].regular &&
			  array == of_step[stage->sources.at[fault.step]]))
			pin(stage, probe, i);
	}
	return true;
}
