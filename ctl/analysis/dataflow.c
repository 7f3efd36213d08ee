// SPDX-License-Identifier: GPL-2.0-only
// Runs a path on symbolic values. Each unknown is a random-looking number, so sums and multiples
// of unknowns can be calculated like any other, and equal expressions come out equal. That is
// how two accesses are known to meet even when unoptimised code works each address out afresh.
#include "analysis/dataflow.h"

// What a register or a place in memory holds, and who put it there.
struct cell {
	struct symbolic value;
	uint32_t writer; // a step, or FLOW_NONE
	unsigned int pass;
};

struct machine_state {
	struct cell registers[REGISTER_NONE + 1];
	VEC(struct cell) memory;
	struct table by_address;
	unsigned int pass;
	uint64_t unknowns;
};

static struct symbolic fresh_unknown(struct machine_state *state)
{
	return (struct symbolic){ hash_pair(++state->unknowns, 0) };
}

static struct symbolic add_scaled(struct symbolic a, struct symbolic b, uint64_t factor)
{
	return (struct symbolic){ a.unknown + b.unknown * factor,
				  a.constant + b.constant * factor };
}

static uint64_t fold(struct symbolic value)
{
	return value.unknown + value.constant;
}

static struct symbolic address_of(const struct machine_state *state,
				  const struct memory_operand *memory)
{
	struct symbolic address = { memory->thread_local ? hash_pair(0, 1) : 0,
				    memory->displacement };

	address = add_scaled(address, state->registers[memory->base].value, 1);
	return add_scaled(address, state->registers[memory->index].value, memory->scale);
}

static struct cell *memory_at(struct machine_state *state, struct symbolic address)
{
	return table_element(&state->by_address, &state->memory, fold(address), 0,
			     (struct cell){ fresh_unknown(state), FLOW_NONE });
}

static void add_input(struct step *step, const struct machine_state *state, const struct cell *cell,
		      enum route route)
{
	if (cell->writer != FLOW_NONE && step->input_count < MAX_INPUTS)
		step->inputs[step->input_count++] =
			(struct input_edge){ cell->writer, route, cell->pass != state->pass };
}

static void find_inputs(struct step *step, struct machine_state *state,
			const struct instruction *is)
{
	if (is->loads) {
		add_input(step, state, &state->registers[is->memory.base], ROUTE_ADDRESS);
		add_input(step, state, &state->registers[is->memory.index], ROUTE_ADDRESS);
		add_input(step, state, memory_at(state, step->address), ROUTE_MEMORY);
	}
	for (register_set left = is->reads; left; left &= left - 1)
		add_input(step, state, &state->registers[__builtin_ctzll(left)], ROUTE_REGISTER);
}

// The same operation on the same values gives the same unknown.
static struct symbolic hash_result(const struct machine_state *state, const struct instruction *is,
				   struct symbolic loaded)
{
	uint64_t hash = hash_pair(fold(loaded) + is->immediate, is->mnemonic);

	for (register_set left = is->reads; left; left &= left - 1)
		hash = hash_pair(hash, fold(state->registers[__builtin_ctzll(left)].value));
	return (struct symbolic){ hash };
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
					      : fresh_unknown(state);
	}
}

static void execute(struct machine_state *state, struct step *step, uint32_t index,
		    const struct instruction *is)
{
	struct cell result = { .writer = FLOW_NONE, .pass = state->pass };

	step->address = address_of(state, &is->memory);
	step->input_count = 0;
	if (step->opaque || instruction_is_call(is)) {
		result.value = fresh_unknown(state);
	} else {
		find_inputs(step, state, is);
		result.value = result_of(state, is, step->address);
		result.writer = index;
	}
	if (is->stores)
		*memory_at(state, step->address) = result;
	for (register_set left = is->writes; left; left &= left - 1) {
		int number = __builtin_ctzll(left);

		state->registers[number] = result;
		if (number != is->destination)
			state->registers[number].value =
				(struct symbolic){ hash_pair(fold(result.value), number) };
	}
	state->registers[REGISTER_SP].value.constant += is->stack_change;
}

void dataflow_trace(step_list *path, const struct flow *flow, bool repeats)
{
	struct machine_state state = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(state.registers); i++)
		state.registers[i] = (struct cell){ fresh_unknown(&state), FLOW_NONE };
	state.registers[REGISTER_NONE].value = (struct symbolic){ 0 };
	for (; state.pass <= repeats; state.pass++) {
		vec_for_each(step, path)
			execute(&state, step, step - path->at, flow_at(flow, step->instruction));
	}
	vec_free(&state.memory);
	table_free(&state.by_address);
}
