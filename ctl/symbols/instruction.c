// SPDX-License-Identifier: GPL-2.0-only
// Decodes and prints instructions with Zydis.
#include "symbols/instruction.h"

#include <Zydis/Zydis.h>
#include <sys/param.h>

#include "base/alloc.h"

// All but rbx, rsp, rbp and r12 to r15.
#define CALL_CLOBBERS (((UINT64_C(1) << REGISTERS) - 1) & ~UINT64_C(0xf038))

struct decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_fully(struct decoded *out, const uint8_t *code, size_t size, bool is_32_bit)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &out->is, out->operands));
}

static uint8_t number_of(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return whole - ZYDIS_REGISTER_RAX;
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return REGISTER_VECTOR + whole - ZYDIS_REGISTER_ZMM0;
	if (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7)
		return REGISTER_MASK + name - ZYDIS_REGISTER_K0;
	if ((name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_ST7) ||
	    (name >= ZYDIS_REGISTER_MM0 && name <= ZYDIS_REGISTER_MM7))
		return REGISTER_X87;
	return REGISTER_NONE;
}

// A write to part of a register waits for the rest, which is how false dependencies come about.
static bool merges(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);

	if (class == ZYDIS_REGCLASS_XMM)
		return decoded->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
		       operand->size < 128 && decoded->is.meta.category != ZYDIS_CATEGORY_DATAXFER;
	return class == ZYDIS_REGCLASS_GPR8 || class == ZYDIS_REGCLASS_GPR16;
}

static void take_register(struct instruction *out, const struct decoded *decoded, size_t position)
{
	const ZydisDecodedOperand *operand = &decoded->operands[position];
	uint8_t number = number_of(operand->reg.value);
	bool visible = position < decoded->is.operand_count_visible;
	bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (number == REGISTER_SP && !visible)
		return;
	if (written)
		out->writes |= REGISTER_BIT(number);
	if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || merges(decoded, operand))
		out->reads |= REGISTER_BIT(number);
	if (!visible || operand->reg.value == ZYDIS_REGISTER_K0)
		return;
	*(position ? &out->source : &out->destination) = number;
	out->width = MAX(out->width,
			 ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
	out->merges |= operand->actions == ZYDIS_OPERAND_ACTION_WRITE && merges(decoded, operand);
}

static void take_memory(struct instruction *out, const ZydisDecodedOperand *operand)
{
	struct memory_operand *memory = &out->memory;

	*memory = (struct memory_operand){
		.displacement = operand->mem.disp.value,
		.base = number_of(operand->mem.base),
		.index = number_of(operand->mem.index),
		.scale = operand->mem.scale,
		.size = operand->size < 512 ? operand->size / 8 : 64,
		.thread_local = operand->mem.segment == ZYDIS_REGISTER_FS ||
				operand->mem.segment == ZYDIS_REGISTER_GS,
	};
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		memory->displacement += out->address + out->length;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
		out->reads |= REGISTER_BIT(memory->base) | REGISTER_BIT(memory->index);
		return;
	}
	out->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	out->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static void take_operands(struct instruction *out, const struct decoded *decoded)
{
	const ZydisAccessedFlags *flags = decoded->is.cpu_flags;

	for (size_t i = 0; i < decoded->is.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			take_register(out, decoded, i);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			if (i < decoded->is.operand_count_visible)
				take_memory(out, operand);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			out->immediate = operand->imm.value.s;
			out->has_immediate = true;
			if (operand->imm.is_relative)
				out->target = out->address + out->length + operand->imm.value.u;
		}
	}
	if (flags && flags->tested & ~ZYDIS_CPUFLAG_DF)
		out->reads |= REGISTER_BIT(REGISTER_FLAGS);
	if (flags && flags->modified | flags->set_0 | flags->set_1 | flags->undefined)
		out->writes |= REGISTER_BIT(REGISTER_FLAGS);
}

// Such as xor eax, eax.
static bool ignores_its_input(const struct instruction *out, const struct decoded *decoded)
{
	const char *name = ZydisMnemonicGetString(decoded->is.mnemonic);

	return (strstr(name, "xor") || strstr(name, "psub") || strstr(name, "pcmpeq") ||
		strstr(name, "kxnor") || decoded->is.mnemonic == ZYDIS_MNEMONIC_SUB) &&
	       out->source != REGISTER_NONE && !out->loads && !out->has_immediate &&
	       (out->reads & ~REGISTER_BIT(REGISTER_MASK)) == REGISTER_BIT(out->source);
}

static void set_effect(struct instruction *out, enum effect effect, int64_t immediate)
{
	out->effect = effect;
	out->immediate = immediate;
	out->has_immediate = true;
}

static void find_effect(struct instruction *out, const struct decoded *decoded)
{
	switch (decoded->is.mnemonic) {
	case ZYDIS_MNEMONIC_CDQE:
		out->destination = out->source = REGISTER_AX;
		/* fall through */
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
		out->effect = decoded->is.operand_width >= 32 ? EFFECT_COPY : EFFECT_OTHER;
		break;
	case ZYDIS_MNEMONIC_ADD:
		out->effect = EFFECT_ADD;
		break;
	case ZYDIS_MNEMONIC_SUB:
		out->effect = EFFECT_SUBTRACT;
		break;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		set_effect(out, EFFECT_ADD, decoded->is.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
		break;
	case ZYDIS_MNEMONIC_SHL:
		if (out->has_immediate && !out->loads) {
			set_effect(out, EFFECT_SCALE, UINT64_C(1) << (out->immediate & 63));
			out->source = out->destination;
		}
		break;
	case ZYDIS_MNEMONIC_IMUL:
		out->effect = out->has_immediate ? EFFECT_SCALE : EFFECT_OTHER;
		break;
	case ZYDIS_MNEMONIC_LEA:
		out->effect = EFFECT_ADDRESS;
		break;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
		out->stack_change = decoded->is.stack_width / 8 *
				    (decoded->is.mnemonic == ZYDIS_MNEMONIC_POP ? 1 : -1);
		break;
	default:
		break;
	}
	if (ignores_its_input(out, decoded)) {
		out->reads = 0;
		out->source = REGISTER_NONE;
		set_effect(out, EFFECT_COPY, 0);
	}
}

// Making room on the stack, naming a variable and clearing a register are nobody's arithmetic.
static bool only_looks_like_adding(const struct instruction *out)
{
	const struct memory_operand *memory = &out->memory;
	int terms = (memory->base != REGISTER_NONE) + (memory->index != REGISTER_NONE) +
		    !!memory->displacement;

	return out->destination == REGISTER_SP || out->effect == EFFECT_COPY ||
	       (out->effect == EFFECT_ADDRESS && (terms < 2 || memory->base == REGISTER_SP));
}

// Moves differ by where their data goes, and divisions by their size.
static enum work refine_work(const struct instruction *out, const ZydisDecodedInstruction *is)
{
	enum work work = out->arithmetic.work;

	if (out->locked)
		return WORK_LOCKED;
	if (work == WORK_DIVIDE_32 && is->operand_width == 64)
		return WORK_DIVIDE_64;
	if (out->is_nop || out->stack_change ||
	    (out->effect == EFFECT_COPY && !out->reads && !out->immediate))
		return WORK_NONE;
	if (is->meta.category != ZYDIS_CATEGORY_DATAXFER &&
	    is->meta.category != ZYDIS_CATEGORY_BROADCAST)
		return work;
	if (out->loads || out->stores)
		return work == WORK_SHUFFLE ? work : WORK_NONE;
	if (out->has_immediate)
		return work;
	if (register_is_vector(out->destination) != register_is_vector(out->source))
		return WORK_TRANSFER;
	if (is->meta.category == ZYDIS_CATEGORY_BROADCAST)
		return WORK_PERMUTE;
	return work == WORK_SHUFFLE || out->destination == out->source ? work : WORK_NONE;
}

static void find_cost(struct instruction *out, const struct decoded *decoded)
{
	const ZydisDecodedInstruction *is = &decoded->is;
	unsigned int bits = 0;

	if (out->destination >= REGISTER_VECTOR && out->destination != REGISTER_NONE)
		bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64,
					     decoded->operands[0].reg.value);
	out->arithmetic = arithmetic_of(is->mnemonic, bits);
	if (out->arithmetic.operation == OPERATION_INT_ADD && only_looks_like_adding(out))
		out->arithmetic.operation = OPERATION_NONE;
	out->locked = is->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
		      (is->mnemonic == ZYDIS_MNEMONIC_XCHG && out->stores);
	out->arithmetic.work = refine_work(out, is);
	out->is_vex = is->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	switch (is->meta.category) {
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_LOGICAL_FP:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		// Multiplications and divisions that write two registers take two or more.
		out->is_complex = (out->loads && out->stores) ||
				  __builtin_popcountll(out->writes & 0xffff) > 1;
		break;
	default:
		out->is_complex = out->arithmetic.operation == OPERATION_NONE ||
				  out->arithmetic.width == WIDTH_X87 ||
				  out->arithmetic.work == WORK_HORIZONTAL || out->locked;
	}
}

static void find_flow(struct instruction *out, const uint8_t *code, size_t size, bool is_32_bit)
{
	struct decoded_branch branch = decode_branch(code, size, is_32_bit);

	out->may_fuse = branch.skip;
	out->branch = branch.skip || branch.kind == BRANCH_FAR ? BRANCH_UNKNOWN : branch.kind;
	out->is_compare =
		out->mnemonic == ZYDIS_MNEMONIC_CMP || out->mnemonic == ZYDIS_MNEMONIC_TEST;
	out->is_end = out->branch == BRANCH_JUMP || out->branch == BRANCH_INDIRECT_JUMP ||
		      out->branch == BRANCH_RETURN || out->mnemonic == ZYDIS_MNEMONIC_UD2 ||
		      out->mnemonic == ZYDIS_MNEMONIC_INT3;
	if (out->branch)
		out->arithmetic.work = WORK_BRANCH;
	if (instruction_is_call(out))
		out->writes = CALL_CLOBBERS;
}

bool instruction_decode(struct instruction *out, const uint8_t *code, size_t size, uint64_t address,
			bool is_32_bit)
{
	struct decoded decoded;

	*out = (struct instruction){
		.address = address,
		.length = 1,
		.destination = REGISTER_NONE,
		.source = REGISTER_NONE,
		.memory = { .base = REGISTER_NONE, .index = REGISTER_NONE },
		.arithmetic = { OPERATION_NONE },
		.is_end = true,
	};
	if (!decode_fully(&decoded, code, size, is_32_bit))
		return false;
	out->length = decoded.is.length;
	out->mnemonic = decoded.is.mnemonic;
	out->is_nop = out->mnemonic == ZYDIS_MNEMONIC_NOP;
	if (!out->is_nop && decoded.is.meta.category != ZYDIS_CATEGORY_PREFETCH)
		take_operands(out, &decoded);
	find_effect(out, &decoded);
	find_cost(out, &decoded);
	find_flow(out, code, size, is_32_bit);
	return true;
}

char *instruction_text(const uint8_t *code, size_t size, uint64_t address, bool is_32_bit)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING
	};
	ZydisFormatter formatter;
	struct decoded decoded;
	char text[160];

	if (!decode_fully(&decoded, code, size, is_32_bit))
		return copy_string("(bad)");
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
				  ZYDIS_SIGNEDNESS_AUTO);
	for (size_t i = 0; i < ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.is, decoded.operands,
							  decoded.is.operand_count_visible, text,
							  sizeof(text), address, NULL)))
		return copy_string("(bad)");
	return copy_string(text);
}
