// SPDX-License-Identifier: GPL-2.0-only
// An instruction keeps its registers and, where it can, its length. Only its address changes.
#include "probe/rewrite.h"

#include <sys/param.h>

#define CACHE_LINE_MASK 63
#define LONGEST_NOP 9
// No quotient overflows with at least this divisor, once the dividend's upper half is zero.
#define SAFE_DIVISOR 3

static void refresh_vector(struct rewriter *rewriter, unsigned int number)
{
	ZydisEncoderOperand name = REG(form_register(ZYDIS_REGISTER_XMM0, number));
	struct emitter *out = &rewriter->out;

	if (number >= REGISTER_VECTOR + 16)
		EMIT(out, VPXORD, name, REG(ZYDIS_REGISTER_K0), name, name);
	else if (rewriter->has_vex)
		EMIT(out, VXORPS, name, name, name);
	else
		EMIT(out, XORPS, name, name);
}

void rewrite_refresh(struct rewriter *rewriter, register_set registers, bool keep_flags)
{
	struct emitter *out = &rewriter->out;

	for (; registers; registers &= registers - 1) {
		unsigned int number = __builtin_ctzll(registers);

		if (number < GENERAL_REGISTERS) {
			ZydisEncoderOperand name = REG(form_register(ZYDIS_REGISTER_EAX, number));

			// Clearing a register takes no execution unit, which a move does.
			if (keep_flags || rewriter->probe->refreshed[number])
				EMIT(out, MOV, name,
				     IMM((int32_t)rewriter->probe->refreshed[number]));
			else
				EMIT(out, XOR, name, name);
		} else if (number < REGISTER_MASK) {
			refresh_vector(rewriter, number);
		} else if (number < REGISTER_FLAGS) {
			EMIT(out, KXNORW, REG(form_register(ZYDIS_REGISTER_K0, number)),
			     REG(ZYDIS_REGISTER_K0), REG(ZYDIS_REGISTER_K0));
		} else {
			EMIT(out, TEST, REG(ZYDIS_REGISTER_ESP), REG(ZYDIS_REGISTER_ESP));
		}
	}
}

static void place_operand(struct rewriter *rewriter, const struct probe_step *step,
			  ZydisEncoderOperand *operand)
{
	const struct instruction *is = step->is;
	int64_t displacement = is->memory.displacement + (uint64_t)step->shift;
	bool gathers = register_is_vector(is->memory.index);
	uint32_t pinned = step->pinned;

	// A locked access that crossed a line would hold up the whole machine.
	if (is->locked)
		pinned = (pinned ?: SCRATCH_ADDRESS) & ~CACHE_LINE_MASK;
	// Prefetches cannot fault, so nothing else would keep them to the scratch memory.
	if (!is->loads && !is->stores && is->effect != EFFECT_ADDRESS)
		pinned = SCRATCH_ADDRESS;
	if (pinned && gathers) {
		refresh_vector(rewriter, is->memory.index);
		operand->mem.base = ZYDIS_REGISTER_NONE;
		operand->mem.displacement = pinned;
	} else if (pinned) {
		*operand = MEM(pinned, operand->mem.size);
	} else {
		// The kernel's addresses are out of reach from here, but need no base.
		if (operand->mem.base == ZYDIS_REGISTER_RIP && displacement < 0)
			operand->mem.base = ZYDIS_REGISTER_NONE;
		operand->mem.displacement = displacement;
	}
}

// Our jumps go by the overflow flag, which a test always clears; and any jump fuses with a test.
// Memory can as well be compared with zero.
static void prevent_overflow(ZydisEncoderRequest *request)
{
	ZydisEncoderOperand first = request->operands[0], second = request->operands[1];

	if (first.type == ZYDIS_OPERAND_TYPE_MEMORY &&
	    second.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		request->operands[1].imm.s = 0;
		return;
	}
	request->mnemonic = ZYDIS_MNEMONIC_TEST;
	request->operands[0] = second.type == ZYDIS_OPERAND_TYPE_MEMORY ? second : first;
	request->operands[1] = second.type == ZYDIS_OPERAND_TYPE_REGISTER ? second : first;
}

// What it would have overwritten is still overwritten, or a new chain could form.
static void drop(struct rewriter *rewriter, const struct instruction *is, bool keep_flags)
{
	register_set overwritten = is->writes & ~is->reads & REGISTER_BIT(is->destination);
	size_t start = rewriter->out.at;
	bool updates = is->loads && is->stores;

	rewrite_refresh(rewriter, overwritten, keep_flags);
	if (rewriter->out.at > start)
		return;
	// An update of memory takes two slots.
	emit_nops(&rewriter->out, updates);
	emit_nops(&rewriter->out, MIN(is->length - updates, LONGEST_NOP));
}

void rewrite_step(struct rewriter *rewriter, const struct probe_step *step, enum flag_use flags)
{
	const struct instruction *is = step->is;
	struct emitter *out = &rewriter->out;
	struct form form;

	if (is->is_nop || is->mnemonic == ZYDIS_MNEMONIC_ENDBR64) {
		emit_nops(out, is->length);
		return;
	}
	if (!form_read(&form, step->code, is->length)) {
		out->failed = true;
		return;
	}
	if (form.vectors > rewriter->vectors)
		rewriter->vectors = form.vectors;
	if (step->dropped) {
		drop(rewriter, is, flags != FLAGS_UNUSED);
		return;
	}
	if (form.memory)
		place_operand(rewriter, step, form.memory);
	if (step->guarded) {
		EMIT(out, OR, form.request.operands[0], IMM(SAFE_DIVISOR));
		EMIT(out, XOR, REG(ZYDIS_REGISTER_EDX), REG(ZYDIS_REGISTER_EDX));
	}
	if (flags == FLAGS_FOR_JUMP && is->mnemonic == ZYDIS_MNEMONIC_CMP)
		prevent_overflow(&form.request);
	emit_as_long(out, &form.request, is->length);
}
