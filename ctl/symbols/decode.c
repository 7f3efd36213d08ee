// SPDX-License-Identifier: GPL-2.0-only
// Classifies branches with Zydis.
#include "symbols/decode.h"

#include <Zydis/Zydis.h>

static bool decode(const uint8_t *code, size_t size, bool is_32_bit, ZydisDecodedInstruction *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, out));
}

static enum branch_kind kind_of(const ZydisDecodedInstruction *instruction)
{
	bool direct = instruction->raw.imm[0].is_relative;

	if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return BRANCH_FAR;
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return direct ? BRANCH_CALL : BRANCH_INDIRECT_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? BRANCH_JUMP : BRANCH_INDIRECT_JUMP;
	case ZYDIS_CATEGORY_COND_BR:
		return BRANCH_CONDITIONAL;
	default:
		return instruction->mnemonic == ZYDIS_MNEMONIC_RET ? BRANCH_RETURN : BRANCH_FAR;
	}
}

struct decoded_branch decode_branch(const uint8_t *code, size_t size, bool is_32_bit)
{
	ZydisDecodedInstruction first, second;
	const ZydisAccessedFlags *flags;

	if (!decode(code, size, is_32_bit, &first))
		return (struct decoded_branch){ BRANCH_UNKNOWN };
	flags = first.cpu_flags;
	if (kind_of(&first) == BRANCH_FAR && flags && flags->modified & ZYDIS_CPUFLAG_ZF &&
	    first.meta.category != ZYDIS_CATEGORY_SYSCALL &&
	    decode(code + first.length, size - first.length, is_32_bit, &second) &&
	    kind_of(&second) == BRANCH_CONDITIONAL)
		return (struct decoded_branch){ BRANCH_CONDITIONAL, first.length };
	return (struct decoded_branch){ kind_of(&first) };
}

uint64_t decode_jump_slot(const uint8_t *code, size_t size, uint64_t address)
{
	ZydisDecodedInstruction instruction;

	for (size_t at = 0; decode(code + at, size - at, false, &instruction);) {
		at += instruction.length;
		if (instruction.meta.category != ZYDIS_CATEGORY_UNCOND_BR)
			continue;
		if (kind_of(&instruction) != BRANCH_INDIRECT_JUMP)
			break;
		return address + at + instruction.raw.disp.value;
	}
	return 0;
}
