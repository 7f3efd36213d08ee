// SPDX-License-Identifier: GPL-2.0-only
// Runs the path backwards, and hands each result's roles to whatever it was made from.
#include "analysis/roles.h"

#include <Zydis/Mnemonic.h>

#define INHERITED (ROLE_ADDRESS | ROLE_DIVISOR | ROLE_DIVIDEND)
// A value may go round the loop before it is used.
#define PASSES 3

static void give(struct roles *roles, register_set registers, unsigned int role)
{
	for (; registers; registers &= registers - 1) {
		roles->registers[__builtin_ctzll(registers)] |= role;
		roles->ever[__builtin_ctzll(registers)] |= role;
	}
}

static unsigned int take(struct roles *roles, register_set registers)
{
	unsigned int role = 0;

	for (; registers; registers &= registers - 1) {
		role |= roles->registers[__builtin_ctzll(registers)];
		roles->registers[__builtin_ctzll(registers)] = 0;
	}
	return role;
}

static bool masks_lanes(const struct instruction *is)
{
	return is->arithmetic.work == WORK_GATHER ||
	       strstr(ZydisMnemonicGetString(is->mnemonic), "maskmov");
}

// Returns the roles of what the instruction loads.
static unsigned int undo(struct roles *roles, const struct instruction *is, unsigned int stored)
{
	unsigned int role = stored | take(roles, is->writes);

	if (is->arithmetic.operation == OPERATION_INT_DIV) {
		give(roles, REGISTER_BIT(REGISTER_AX), ROLE_DIVIDEND);
		role = (role & ROLE_ADDRESS) | ROLE_DIVISOR;
		give(roles, REGISTER_BIT(is->destination), role);
	} else {
		if (is->arithmetic.work != WORK_NONE)
			role &= INHERITED;
		// What is merely compared may as well be any number.
		give(roles, is->reads & ~REGISTER_BIT(REGISTER_FLAGS), role);
	}
	if ((is->mnemonic == ZYDIS_MNEMONIC_AND && role & ROLE_ADDRESS) ||
	    (instruction_has_vectors(is) && (is->loads || is->stores) && masks_lanes(is))) {
		give(roles, is->reads, ROLE_MASK);
		role |= is->mnemonic == ZYDIS_MNEMONIC_AND ? ROLE_MASK : 0;
	}
	if (is->loads || is->stores)
		give(roles, instruction_address_inputs(is), ROLE_ADDRESS | ROLE_INDEX);
	return role;
}

void roles_find(struct roles *roles, const struct flow *flow, const step_list *path)
{
	uint8_t *stored = allocate(path->count + 1, 1);

	*roles = (struct roles){ .loaded = allocate(path->count + 1, 1) };
	for (size_t left = PASSES * path->count; left--;) {
		size_t index = left % path->count;
		const struct step *step = &path->at[index];
		const struct instruction *is = flow_at(flow, step->instruction);

		if (step->opaque || instruction_is_call(is)) {
			take(roles, dataflow_clobbered(is));
			continue;
		}
		roles->loaded[index] |= undo(roles, is, stored[index]);
		for (size_t i = 0; i < step->input_count; i++) {
			if (step->inputs[i].route == ROUTE_MEMORY)
				stored[step->inputs[i].step] |= roles->loaded[index];
		}
	}
	free(stored);
}
