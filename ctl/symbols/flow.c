// SPDX-License-Identifier: GPL-2.0-only
// Decodes a function and cuts it into basic blocks.
#include "symbols/flow.h"

void flow_decode(struct flow *flow, uint8_t *code, size_t size)
{
	flow->code = code;
	flow->size = size;
	for (size_t at = 0; at < size;) {
		struct instruction *is =
			&vec_grow_to(&flow->instructions, flow->instructions.count)->is;

		instruction_decode(is, code + at, size - at, flow->address + at, flow->is_32_bit);
		flow->has_indirect_jump |= is->branch == BRANCH_INDIRECT_JUMP;
		at += is->length;
	}
}

static const char *why_unreadable(const struct image *image)
{
	if (image->problem)
		return image->problem;
	if (image->object.kind == OBJECT_JIT)
		return "generated code is not kept";
	return object_in_kernel(&image->object)
		       ? "the kernel's code comes from /proc/kcore, which needs root and the recorded kernel"
		       : "no symbol covers this code";
}

const char *flow_open(struct flow *flow, struct symbols *symbols, uint32_t function)
{
	struct function range = symbols->functions.at[function];
	struct image *image = symbols_image(symbols, range.object);
	size_t size = range.end - range.start;
	uint8_t *code;

	*flow = (struct flow){ range.object, range.start, image_address(image, range.start),
			       gelf_getclass(image->binary.elf) == ELFCLASS32 };
	if (size > MAX_FUNCTION_BYTES)
		return image->binary.elf ? "the function is larger than 1 MB"
					 : why_unreadable(image);
	code = allocate(size + 1, 1);
	size = image_code(image, range.start, code, size);
	if (!size) {
		free(code);
		return why_unreadable(image);
	}
	flow_decode(flow, code, size);
	return NULL;
}

void flow_free(struct flow *flow)
{
	free(flow->code);
	vec_free(&flow->instructions);
	vec_free(&flow->blocks);
	vec_free(&flow->loops);
	vec_free(&flow->edges);
	vec_free(&flow->order);
	flow->code = NULL;
}

uint32_t flow_find(const struct flow *flow, uint64_t offset)
{
	uint64_t distance = offset - flow->start;
	size_t index = vec_search(&flow->instructions, instruction,
				  instruction->is.address - flow->address >= distance);

	return index < flow->instructions.count &&
			       flow_at(flow, index)->address - flow->address == distance
		       ? index
		       : FLOW_NONE;
}

void flow_find_blocks(struct flow *flow)
{
	bool ended = true, padding = false;

	vec_for_each(instruction, &flow->instructions) {
		uint32_t target = flow_target(flow, &instruction->is);

		if (target != FLOW_NONE)
			flow->instructions.at[target].starts_block = true;
	}
	for (uint32_t i = 0; i < flow->instructions.count; i++) {
		struct flow_instruction *instruction = &flow->instructions.at[i];
		const struct instruction *is = &instruction->is;

		instruction->starts_block |= ended || (padding && !is->is_nop);
		if (instruction->starts_block)
			vec_push(&flow->blocks, (struct block){ i, i, FLOW_NONE, FLOW_NONE });
		instruction->block = flow->blocks.count - 1;
		flow->blocks.at[instruction->block].end++;
		padding = is->is_end || (padding && is->is_nop);
		ended = is->is_end || is->branch == BRANCH_CONDITIONAL;
	}
}
