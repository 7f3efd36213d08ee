// SPDX-License-Identifier: GPL-2.0-only
// Follows an address register back along one path through the function, until a variable, a
// field or a function's result gives it a type.
#include "symbols/access.h"

#include <inttypes.h>
#include <stdio.h>

// Instructions that one question may look at.
#define MAX_STEPS 400

struct question {
	struct data_names *names;
	int steps;
};

static struct globals *globals_of(struct data_names *names, uint32_t object)
{
	struct globals *globals = vec_grow_to(&names->globals, object);

	globals->image = symbols_image(names->symbols, object);
	return globals;
}

static bool follow(struct question *question, uint32_t index, uint8_t number,
		   struct reference *out);

static bool find_global(struct question *question, uint32_t index, uint64_t address,
			struct reference *out)
{
	const struct flow *flow = &question->names->flow;

	return globals_find(globals_of(question->names, flow->object), address,
			    flow_at(flow, index)->address, out);
}

// What the instruction's memory operand refers to.
static bool find_operand(struct question *question, uint32_t index, struct reference *out)
{
	const struct instruction *is = flow_at(&question->names->flow, index);
	const struct memory_operand *memory = &is->memory;

	if (memory->thread_local)
		return false;
	if (memory->base == REGISTER_NONE) {
		if (!find_global(question, index, memory->displacement, out))
			return false;
	} else if (!locals_slot(&question->names->locals, is->address, memory->base,
				memory->displacement, out)) {
		if (!follow(question, index, memory->base, out) &&
		    (memory->scale != 1 || !follow(question, index, memory->index, out)))
			return false;
		out->offset += (uint64_t)memory->displacement;
	}
	out->indexed |= memory->index != REGISTER_NONE;
	return true;
}

// Where the pointer came from that was put in the stack slot which an instruction loads.
static bool follow_slot(struct question *question, uint32_t index, struct reference *out)
{
	const struct flow *flow = &question->names->flow;
	struct memory_operand slot = flow_at(flow, index)->memory;

	if ((slot.base != REGISTER_SP && slot.base != REGISTER_BP) || slot.index != REGISTER_NONE)
		return false;
	while (question->steps++ < MAX_STEPS && (index = flow_before(flow, index)) != FLOW_NONE) {
		const struct instruction *is = flow_at(flow, index);

		if (is->stack_change || is->writes & REGISTER_BIT(slot.base))
			break;
		if (is->stores && is->memory.base == slot.base && is->memory.index == slot.index &&
		    is->memory.displacement == slot.displacement)
			return is->effect == EFFECT_COPY &&
			       follow(question, index, is->source, out);
	}
	return false;
}

// Where the register or the memory that an instruction takes its value from points.
static bool follow_source(struct question *question, uint32_t index, struct reference *out)
{
	const struct instruction *is = flow_at(&question->names->flow, index);
	struct reference holder;

	if (!is->loads)
		return follow(question, index, is->source, out);
	if (!find_operand(question, index, &holder) || !holder.type.addr ||
	    !reference_narrow(&holder) || holder.offset ||
	    !reference_through(out, &holder.type, holder.name))
		return follow_slot(question, index, out);
	// The `this` of a library's inlined function says less than what the caller passed.
	if (*out->name == '_' && follow_slot(question, index, &holder))
		*out = holder;
	return true;
}

static bool follow_result(struct data_names *names, uint64_t callee, struct reference *out)
{
	struct lines *lines = image_lines(symbols_image(names->symbols, names->flow.object));
	Dwarf_Die unit, function, type;
	char name[MAX_DATA_NAME];

	if (!lines || !lines_function(lines, callee, &unit, &function) ||
	    !type_of(&function, &type))
		return false;
	snprintf(name, sizeof(name), "%s()", dwarf_diename(&function) ?: "?");
	return reference_through(out, &type, name);
}

static bool follow_sum(struct question *question, uint32_t index, struct reference *out)
{
	const struct instruction *is = flow_at(&question->names->flow, index);
	uint64_t step =
		is->effect == EFFECT_ADD ? (uint64_t)is->immediate : -(uint64_t)is->immediate;

	if (!follow(question, index, is->destination, out) &&
	    (is->effect != EFFECT_ADD || !follow_source(question, index, out)))
		return false;
	out->offset += step;
	out->stepped = true;
	out->indexed |= !is->has_immediate;
	return true;
}

static bool follow_definition(struct question *question, uint32_t index, uint8_t number,
			      struct reference *out)
{
	const struct instruction *is = flow_at(&question->names->flow, index);
	bool found;

	if (is->branch == BRANCH_CALL)
		return number == REGISTER_AX && follow_result(question->names, is->target, out);
	if (is->destination != number)
		return false;
	if (is->effect == EFFECT_ADD || is->effect == EFFECT_SUBTRACT)
		return follow_sum(question, index, out);
	if (is->effect == EFFECT_COPY && !is->has_immediate)
		return follow_source(question, index, out);
	// A small constant is no address, even where a position-independent binary has a variable.
	found = is->effect == EFFECT_ADDRESS
			? find_operand(question, index, out)
			: is->effect == EFFECT_COPY && is->immediate >= 0x400000 &&
				  find_global(question, index, is->immediate, out);
	// A loop may advance the register on a path that was not followed.
	out->stepped = true;
	return found;
}

// Where a register points just before an instruction.
static bool follow(struct question *question, uint32_t index, uint8_t number, struct reference *out)
{
	const struct flow *flow = &question->names->flow;

	while (number < REGISTER_VECTOR && question->steps++ < MAX_STEPS) {
		if (locals_pointer(&question->names->locals, flow_at(flow, index)->address, number,
				   out))
			return true;
		index = flow_before(flow, index);
		if (index == FLOW_NONE)
			break;
		if (flow_at(flow, index)->writes & REGISTER_BIT(number))
			return follow_definition(question, index, number, out);
	}
	return false;
}

static void leave_function(struct data_names *names)
{
	flow_free(&names->flow);
	locals_free(&names->locals);
}

static void enter_function(struct data_names *names, uint32_t function)
{
	if (names->function == function + 1)
		return;
	leave_function(names);
	names->function = function + 1;
	if (flow_open(&names->flow, names->symbols, function))
		return;
	flow_find_blocks(&names->flow);
	flow_find_loops(&names->flow);
	locals_open(&names->locals, symbols_image(names->symbols, names->flow.object),
		    names->flow.address);
}

static char *name_of(struct reference *reference)
{
	if (reference->type.addr)
		return reference_narrow(reference) ? copy_string(reference->name) : NULL;
	if (reference->indexed || reference->stepped || !reference->offset)
		return copy_string(reference->name);
	return format_string("%s+%" PRId64, reference->name, reference->offset);
}

char *data_name_of_access(struct data_names *names, uint32_t location)
{
	struct question question = { names };
	struct reference reference;
	const struct instruction *is;
	uint32_t index;

	enter_function(names, symbols_function(names->symbols, location));
	index = flow_find(&names->flow, names->symbols->profile->locations.at[location].offset);
	if (index == FLOW_NONE || names->flow.is_32_bit)
		return NULL;
	is = flow_at(&names->flow, index);
	if (!(is->loads || is->stores) || !find_operand(&question, index, &reference))
		return NULL;
	return name_of(&reference);
}

char *data_name_at(struct data_names *names, uint32_t object, uint64_t offset, uint32_t user)
{
	struct globals *globals = globals_of(names, object);
	struct location code = names->symbols->profile->locations.at[user];
	uint64_t hint = code.object == object ? image_address(globals->image, code.offset) : 0;
	struct reference reference;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(globals->image->binary.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    globals_find(globals, offset - segment.p_offset + segment.p_vaddr, hint,
				 &reference))
			return name_of(&reference);
	}
	return NULL;
}

void data_names_free(struct data_names *names)
{
	leave_function(names);
	vec_for_each(globals, &names->globals)
		globals_free(globals);
	vec_free(&names->globals);
}
