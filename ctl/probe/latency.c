// SPDX-License-Identifier: GPL-2.0-only
// Times a row of copies of the instruction, with a source renamed so that each waits for the last.
#include "probe/latency.h"

#include <math.h>

#include "probe/form.h"

// Enough for the loop's own branch not to show.
#define COPIES 4

static bool is_vector(ZydisRegister name)
{
	return name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31;
}

static bool is_general(ZydisRegister name)
{
	return name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15;
}

// Only one source is renamed: with two alike, a subtraction or an xor would depend on neither.
static bool feed_back(struct form *form, const struct instruction *is)
{
	ZydisEncoderRequest *request = &form->request;
	bool (*fits)(ZydisRegister) = is->destination < GENERAL_REGISTERS ? is_general : is_vector;

	if (is->reads & REGISTER_BIT(is->destination) && !is->merges)
		return true;
	for (size_t i = 1; i < request->operand_count; i++) {
		ZydisEncoderOperand *operand = &request->operands[i];
		ZydisRegister *source = &operand->reg.value;

		if (is->effect == EFFECT_ADDRESS)
			source = operand->mem.index ? &operand->mem.index : &operand->mem.base;
		if (fits(*source)) {
			*source = form_register(*source, is->destination);
			return true;
		}
	}
	return false;
}

static double time_copies(struct stopwatch *stopwatch, const struct instruction *original,
			  const uint8_t *original_code, double expected)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	struct probe probe = { .max_passes = UINT32_MAX };
	ZyanUSize length = sizeof(code);
	struct instruction is;
	struct timing timing;
	struct form form;

	if (!form_read(&form, original_code, original->length) || !feed_back(&form, original) ||
	    !ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&form.request, code, &length)) ||
	    !instruction_decode(&is, code, length, 0, false))
		return NAN;
	memset(probe.vectors, PATTERN_NUMBERS, sizeof(probe.vectors));
	// Some cores take a shortcut for a shift by zero.
	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		probe.registers[i] = 2 * i + 1;
	vec_push(&probe.fills, (struct fill){ SCRATCH_ADDRESS, VECTOR_BYTES, PATTERN_NUMBERS });
	for (size_t i = 0; i < COPIES; i++)
		vec_push(
			&probe.steps,
			(struct probe_step){ &is, code, .pinned = is.loads ? SCRATCH_ADDRESS : 0 });
	timing = stopwatch_time(stopwatch, &probe, COPIES * expected, false);
	probe_free(&probe);
	return round(timing.cycles / COPIES);
}

double latency_of(struct latencies *known, struct stopwatch *stopwatch,
		  const struct instruction *is, const uint8_t *code, double expected)
{
	const struct memory_operand *memory = &is->memory;
	uint32_t shape = is->width << 8 | is->loads << 1 | is->has_immediate;
	double *cycles;

	if (is->destination >= REGISTER_MASK || !(is->writes & REGISTER_BIT(is->destination)) ||
	    is->stores || work_unit(is->arithmetic.work) == UNIT_DIVIDER ||
	    is->arithmetic.work == WORK_GATHER || is->arithmetic.work == WORK_TRANSFER)
		return NAN;
	if (is->effect == EFFECT_ADDRESS)
		shape |= (memory->scale > 1) << 2 | (memory->base == REGISTER_NONE) << 3 |
			 (memory->index == REGISTER_NONE) << 4 | !memory->displacement << 5;
	cycles = table_element(&known->index, &known->cycles, is->mnemonic, shape, -1.0);
	if (*cycles < 0)
		*cycles = time_copies(stopwatch, is, code, expected);
	return *cycles;
}

void latencies_free(struct latencies *known)
{
	vec_free(&known->cycles);
	table_free(&known->index);
}
