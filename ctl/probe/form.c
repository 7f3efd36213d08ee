// SPDX-License-Identifier: GPL-2.0-only
// The allow-list. An instruction passes if it is of a kind that only calculates or moves data, and
// all its operands, hidden ones too, are ordinary registers, constants or one stated address.
#include "probe/form.h"

#define CATEGORY(name) [ZYDIS_CATEGORY_##name] = true

static const bool allowed_categories[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
	CATEGORY(ADOX_ADCX),	 CATEGORY(AES),		CATEGORY(AVX),
	CATEGORY(AVX2),		 CATEGORY(AVX2GATHER),	CATEGORY(AVX512),
	CATEGORY(AVX512_BITALG), CATEGORY(AVX512_VBMI), CATEGORY(AVX512_VP2INTERSECT),
	CATEGORY(BINARY),	 CATEGORY(BITBYTE),	CATEGORY(BLEND),
	CATEGORY(BMI1),		 CATEGORY(BMI2),	CATEGORY(BROADCAST),
	CATEGORY(CMOV),		 CATEGORY(COMPRESS),	CATEGORY(CONFLICT),
	CATEGORY(CONVERT),	 CATEGORY(DATAXFER),	CATEGORY(EXPAND),
	CATEGORY(FP16),		 CATEGORY(GATHER),	CATEGORY(GFNI),
	CATEGORY(IFMA),		 CATEGORY(KMASK),	CATEGORY(LOGICAL),
	CATEGORY(LOGICAL_FP),	 CATEGORY(LZCNT),	CATEGORY(NOP),
	CATEGORY(PCLMULQDQ),	 CATEGORY(POP),		CATEGORY(PREFETCH),
	CATEGORY(PUSH),		 CATEGORY(ROTATE),	CATEGORY(SCATTER),
	CATEGORY(SEMAPHORE),	 CATEGORY(SETCC),	CATEGORY(SHA),
	CATEGORY(SHIFT),	 CATEGORY(SSE),		CATEGORY(STTNI),
	CATEGORY(VAES),		 CATEGORY(VBMI2),	CATEGORY(VEX),
	CATEGORY(VFMA),		 CATEGORY(VPCLMULQDQ),	CATEGORY(WIDENOP),
};

static bool is_allowed_kind(const ZydisDecodedInstruction *is)
{
	switch (is->mnemonic) {
	// Zydis files these with others that must not run.
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return true;
	// And these, which reach the state of the FPU, with arithmetic.
	case ZYDIS_MNEMONIC_FXRSTOR:
	case ZYDIS_MNEMONIC_FXRSTOR64:
	case ZYDIS_MNEMONIC_FXSAVE:
	case ZYDIS_MNEMONIC_FXSAVE64:
	case ZYDIS_MNEMONIC_LDMXCSR:
	case ZYDIS_MNEMONIC_VLDMXCSR:
	// These would set the trap flag and its like.
	case ZYDIS_MNEMONIC_POPF:
	case ZYDIS_MNEMONIC_POPFQ:
		return false;
	default:
		return allowed_categories[is->meta.category] &&
		       !(is->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
		       is->encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX;
	}
}

static void need_vectors(struct form *form, enum vector_level level)
{
	form->vectors = level > form->vectors ? level : form->vectors;
}

static bool take_register(struct form *form, ZydisRegister name)
{
	switch (ZydisRegisterGetClass(name)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
	case ZYDIS_REGCLASS_FLAGS:
		return true;
	case ZYDIS_REGCLASS_XMM:
		need_vectors(form, ZydisRegisterGetId(name) < 16 ? VECTORS_SSE : VECTORS_AVX512);
		return true;
	case ZYDIS_REGCLASS_YMM:
		need_vectors(form, ZydisRegisterGetId(name) < 16 ? VECTORS_AVX : VECTORS_AVX512);
		return true;
	case ZYDIS_REGCLASS_ZMM:
	case ZYDIS_REGCLASS_MASK:
		need_vectors(form, VECTORS_AVX512);
		return true;
	default:
		return false;
	}
}

static bool take_operand(struct form *form, const ZydisDecodedInstruction *is,
			 const ZydisDecodedOperand *operand)
{
	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		return take_register(form, operand->reg.value);
	case ZYDIS_OPERAND_TYPE_MEMORY:
		return operand->id < is->operand_count_visible ||
		       is->meta.category == ZYDIS_CATEGORY_PUSH ||
		       is->meta.category == ZYDIS_CATEGORY_POP;
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		return !operand->imm.is_relative;
	default:
		return false;
	}
}

bool form_read(struct form *form, const uint8_t *code, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisEncoderRequest *request = &form->request;
	ZydisDecodedInstruction is;
	ZydisDecoder decoder;

	form->memory = NULL;
	form->vectors = VECTORS_NONE;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &is, operands)) ||
	    !is_allowed_kind(&is))
		return false;
	for (size_t i = 0; i < is.operand_count; i++) {
		if (!take_operand(form, &is, &operands[i]))
			return false;
	}
	if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &is, operands, is.operand_count_visible, request)))
		return false;
	// Without its segment, thread-local storage is memory like any other.
	request->prefixes &= ZYDIS_ATTRIB_HAS_LOCK;
	for (size_t i = 0; i < request->operand_count; i++) {
		if (request->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			form->memory = &request->operands[i];
	}
	return true;
}

bool form_allowed(const struct instruction *is, const uint8_t *code)
{
	struct form form;

	return is->branch ? is->branch != BRANCH_RETURN
			  : is->is_nop || is->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
				    form_read(&form, code, is->length);
}

ZydisRegister form_register(ZydisRegister model, unsigned int number)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(model);

	if (number >= REGISTER_MASK)
		number -= REGISTER_MASK;
	else if (number >= REGISTER_VECTOR)
		number -= REGISTER_VECTOR;
	// Zydis has ah to bh between bl and spl.
	else if (class == ZYDIS_REGCLASS_GPR8 && number >= 4)
		number += 4;
	return ZydisRegisterEncode(class, number);
}
