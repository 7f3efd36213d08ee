// SPDX-License-Identifier: GPL-2.0-only
// Runs a path on symbolic values. Each unknown is a random-looking number, so sums and multiples
// of unknowns can be calculated like any other, and equal expressions come out equal. That is
// how two accesses are known to meet even when unoptimised code works each address out afresh.
#include "analysis/dataflow.h"

// A store that this many others have followed has left any core's store buffer.
#define RECENT_STORES 64
#define MAX_ENTRY_BLOCKS 32

// What a register or a place in memory holds, and who put it there.
struct cell {
	struct symbolic value;
	uint32_t writer; // a step, or FLOW_NONE
	unsigned int pass;
};

struct recent_store {
	struct symbolic address;
	uint32_t step, size;
	unsigned int pass;
};

// A step's result in the last pass, and how it had changed since the one before.
struct history {
	uint64_t value, change;
};

struct machine_state {
	struct cell registers[REGISTER_NONE + 1];
	VEC(struct cell) memory;
	struct table by_address;
	struct recent_store stores[RECENT_STORES];
	size_t store_count;
	const struct step *steps;
	unsigned int pass;
	uint64_t unknowns;
	bool inside; // the loop
};

static struct symbolic unknown_of(uint64_t hash, bool anchored)
{
	return (struct symbolic){ hash, 0, anchored ? hash : 0 };
}

// Those inside the loop come from a series of their own.
static struct symbolic fresh_unknown(struct machine_state *state, bool anchored)
{
	return unknown_of(hash_pair(++state->unknowns, 2 + state->inside), anchored);
}

static struct symbolic add_scaled(struct symbolic a, struct symbolic b, uint64_t factor)
{
	return (struct symbolic){ a.unknown + b.unknown * factor, a.constant + b.constant * factor,
				  a.anchor + b.anchor * factor };
}

static uint64_t fold(struct symbolic value)
{
	return value.unknown + value.constant;
}

static struct symbolic address_of(const struct machine_state *state,
				  const struct memory_operand *memory)
{
	struct symbolic address = unknown_of(memory->thread_local ? hash_pair(0, 1) : 0, true);

	address.constant = memory->displacement;
	address = add_scaled(address, state->registers[memory->base].value, 1);
	return add_scaled(address, state->registers[memory->index].value, memory->scale);
}

static struct cell *memory_at(struct machine_state *state, struct symbolic address)
{
	return table_element(&state->by_address, &state->memory, fold(address), 0,
			     (struct cell){ fresh_unknown(state, !state->pass), FLOW_NONE });
}

static void add_input(struct step *step, struct input_edge input)
{
	if (input.step != FLOW_NONE && step->input_count < MAX_INPUTS)
		step->inputs[step->input_count++] = input;
}

static void add_registers(struct step *step, const struct machine_state *state,
			  register_set registers, enum route route)
{
	for (; registers; registers &= registers - 1) {
		int number = __builtin_ctzll(registers);
		const struct cell *cell = &state->registers[number];

		add_input(step, (struct input_edge){ cell->writer, route, state->pass - cell->pass,
						     number });
	}
}

// Accesses that move at different speeds meet only by chance.
static void add_store(struct step *step, const struct machine_state *state, int64_t size)
{
	for (size_t i = 1; i <= RECENT_STORES && i <= state->store_count; i++) {
		const struct recent_store *store =
			&state->stores[(state->store_count - i) % RECENT_STORES];
		int64_t offset = step->address.constant - store->address.constant;

		if (state->pass - store->pass > MAX_CARRY)
			return;
		if (store->address.unknown != step->address.unknown || offset >= store->size ||
		    offset <= -size)
			continue;
		if (store->step == FLOW_NONE)
			return;
		if (state->steps[store->step].stride != step->stride)
			continue;
		step->forwarding_fails = offset < 0 || offset + size > store->size;
		add_input(step, (struct input_edge){ store->step, ROUTE_MEMORY,
						     state->pass - store->pass });
		return;
	}
}

static void find_inputs(struct step *step, const struct machine_state *state,
			const struct instruction *is)
{
	if (is->loads) {
		add_registers(step, state, instruction_address_inputs(is), ROUTE_ADDRESS);
		add_store(step, state, is->memory.size);
	}
	// What a gather keeps of its destination is as a rule nothing.
	add_registers(step, state,
		      is->reads & ~(is->arithmetic.work == WORK_GATHER
					    ? is->writes & REGISTER_BIT(is->destination)
					    : 0),
		      ROUTE_REGISTER);
}

// The same operation on the same values gives the same unknown.
static struct symbolic hash_result(const struct machine_state *state, const struct instruction *is,
				   struct symbolic loaded)
{
	uint64_t hash = hash_pair(fold(loaded) + is->immediate, is->mnemonic);

	for (register_set left = is->reads; left; left &= left - 1)
		hash = hash_pair(hash, fold(state->registers[__builtin_ctzll(left)].value));
	return unknown_of(hash, !state->inside);
}

static struct symbolic result_of(struct machine_state *state, const struct instruction *is,
				 struct symbolic address)
{
	struct symbolic none = { 0 }, loaded = is->loads ? memory_at(state, address)->value : none;
	struct symbolic source =
		is->loads && !is->stores ? loaded : state->registers[is->source].value;
	struct symbolic old = is->stores ? loaded : state->registers[is->destination].value;

	if (is->has_immediate && is->effect != EFFECT_SCALE)
		source = (struct symbolic){ 0, is->immediate };
	switch (is->effect) {
	case EFFECT_COPY:
		return source;
	case EFFECT_ADD:
		return add_scaled(old, source, 1);
	case EFFECT_SUBTRACT:
		return add_scaled(old, source, -1);
	case EFFECT_SCALE:
		return add_scaled(none, source, is->immediate);
	case EFFECT_ADDRESS:
		return address;
	default:
		return is->reads || is->loads ? hash_result(state, is, loaded)
					      : fresh_unknown(state, !state->inside);
	}
}

// Compilers read other registers after a call only if they know that it leaves them alone.
register_set dataflow_clobbered(const struct instruction *is)
{
	const register_set results = REGISTER_BIT(REGISTER_AX) | REGISTER_BIT(REGISTER_DX) |
				     REGISTER_BIT(REGISTER_VECTOR) |
				     REGISTER_BIT(REGISTER_VECTOR + 1) |
				     REGISTER_BIT(REGISTER_FLAGS) | REGISTER_BIT(REGISTER_X87);

	return instruction_is_call(is) ? results : is->writes;
}

static struct symbolic execute(struct machine_state *state, struct step *step, uint32_t index,
			       const struct instruction *is)
{
	struct cell result = { .writer = FLOW_NONE, .pass = state->pass };
	struct symbolic address = address_of(state, &is->memory);

	step->stride = state->pass ? address.constant - step->address.constant : 0;
	step->regular = address.unknown == step->address.unknown;
	step->address = address;
	step->input_count = 0;
	step->forwarding_fails = false;
	if (state->steps && !step->opaque)
		find_inputs(step, state, is);
	if (step->opaque || instruction_is_call(is)) {
		result.value = fresh_unknown(state, !state->inside);
	} else {
		result.value = result_of(state, is, address);
		result.writer = index;
	}
	if (is->stores) {
		*memory_at(state, address) = result;
		state->stores[state->store_count++ % RECENT_STORES] =
			(struct recent_store){ address, result.writer, is->memory.size,
					       state->pass };
	}
	for (register_set left = dataflow_clobbered(is); left; left &= left - 1) {
		int number = __builtin_ctzll(left);

		state->registers[number] = result;
		if (number != is->destination)
			state->registers[number].value =
				unknown_of(hash_pair(fold(result.value), number), !state->inside);
	}
	state->registers[REGISTER_SP].value.constant += is->stack_change;
	return result.value;
}

static void forget_memory(struct machine_state *state)
{
	vec_free(&state->memory);
	table_free(&state->by_address);
}

static void forget_registers(struct machine_state *state, register_set registers)
{
	for (; registers; registers &= registers - 1)
		state->registers[__builtin_ctzll(registers)] =
			(struct cell){ fresh_unknown(state, true), FLOW_NONE };
	state->registers[REGISTER_NONE] = (struct cell){ .writer = FLOW_NONE };
}

static register_set written_in(const struct flow *flow, uint32_t loop)
{
	register_set written = 0;

	vec_for_each(block, &flow->blocks) {
		if (flow_loop_within(flow, loop, block - flow->blocks.at) == FLOW_NONE)
			continue;
		for (uint32_t i = block->first; i < block->end; i++)
			written |= dataflow_clobbered(flow_at(flow, i));
	}
	return written;
}

// Runs one way that leads to the block. What holds only the first time round other loops is
// dropped.
void dataflow_entry(struct symbolic registers[GENERAL_REGISTERS], const struct flow *flow,
		    uint32_t block)
{
	uint32_t way[MAX_ENTRY_BLOCKS], count = 0, forgotten = FLOW_NONE;
	struct machine_state state = { 0 };

	forget_registers(&state, UINT64_MAX);
	for (; count < MAX_ENTRY_BLOCKS && flow->blocks.at[block].parent != FLOW_NONE; count++)
		way[count] = block = flow->blocks.at[block].parent;
	// A call leaves the stack 8 bytes off a multiple of 16.
	if (!block)
		state.registers[REGISTER_SP].value.constant = 8;
	while (count--) {
		const struct block *passed = &flow->blocks.at[way[count]];

		if (passed->loop != FLOW_NONE && passed->loop != forgotten) {
			forget_registers(&state, written_in(flow, forgotten = passed->loop));
			forget_memory(&state);
		}
		for (uint32_t i = passed->first; i < passed->end; i++)
			execute(&state, &(struct step){ i }, FLOW_NONE, flow_at(flow, i));
	}
	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		registers[i] = state.registers[i].value;
	forget_memory(&state);
}

// Strips steps that nothing feeds or that feed nothing, until only chains are left.
static void mark_cyclic(step_list *path)
{
	bool *feeds = allocate(path->count + 1, sizeof(*feeds));

	vec_for_each(step, path)
		step->cyclic = true;
	for (bool changed = true; changed;) {
		changed = false;
		memset(feeds, 0, path->count * sizeof(*feeds));
		vec_for_each(step, path) {
			bool fed = false;

			for (size_t i = 0; step->cyclic && i < step->input_count; i++) {
				const struct input_edge *input = &step->inputs[i];

				if (!dataflow_binds(step, input) || !path->at[input->step].cyclic)
					continue;
				fed = true;
				feeds[input->step] |= input->carried;
			}
			changed |= step->cyclic && !fed;
			step->cyclic = fed;
		}
		for (size_t i = path->count; i--;) {
			struct step *step = &path->at[i];

			changed |= step->cyclic && !feeds[i];
			step->cyclic &= feeds[i];
			for (size_t j = 0; step->cyclic && j < step->input_count; j++)
				feeds[step->inputs[j].step] |=
					dataflow_binds(step, &step->inputs[j]);
		}
	}
	free(feeds);
}

static void trace(step_list *path, const struct flow *flow, const struct symbolic *registers,
		  unsigned int passes)
{
	struct history *histories = allocate(path->count + 1, sizeof(*histories));
	struct machine_state state = { .steps = path->at, .inside = true };

	forget_registers(&state, UINT64_MAX);
	for (size_t i = 0; registers && i < GENERAL_REGISTERS; i++)
		state.registers[i].value = registers[i];
	for (; state.pass < passes; state.pass++) {
		for (uint32_t i = 0; i < path->count; i++) {
			const struct instruction *is = flow_at(flow, path->at[i].instruction);
			uint64_t value = fold(execute(&state, &path->at[i], i, is));
			struct history now = { value, value - histories[i].value };

			path->at[i].counts = is->effect != EFFECT_OTHER &&
					     is->effect != EFFECT_SCALE &&
					     now.change == histories[i].change;
			histories[i] = now;
		}
	}
	mark_cyclic(path);
	forget_memory(&state);
	free(histories);
}

void dataflow_trace_from(step_list *path, const struct flow *flow,
			 const struct symbolic registers[GENERAL_REGISTERS])
{
	trace(path, flow, registers, TRACED_PASSES);
}

void dataflow_trace(step_list *path, const struct flow *flow, bool repeats)
{
	struct symbolic registers[GENERAL_REGISTERS];

	if (!repeats || !path->count) {
		trace(path, flow, NULL, 1);
		return;
	}
	dataflow_entry(registers, flow, flow->instructions.at[path->at[0].instruction].block);
	dataflow_trace_from(path, flow, registers);
}
