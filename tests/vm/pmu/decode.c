// SPDX-License-Identifier: GPL-2.0-only
/* Turns instructions into the cost model's terms: registers, memory, latency and micro-ops. */
#include "block.h"

#include <Zydis/Zydis.h>
#include <string.h>

#define MNEMONIC(name) ZYDIS_MNEMONIC_##name

struct instruction {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static u8 register_number(ZydisRegister reg)
{
	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
		reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
		return REG_GENERAL + ZydisRegisterGetId(reg);
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
		return REG_VECTOR + ZydisRegisterGetId(reg);
	case ZYDIS_REGCLASS_FLAGS:
		return REG_FLAGS;
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
		return REG_X87;
	default:
		return REG_UNUSED;
	}
}

static void add_register(u8 *list, size_t room, u8 reg)
{
	u8 *place = memchr(list, REG_UNUSED, room);

	if (place)
		*place = reg;
}

static void add_register_operand(struct op *op, const struct instruction *insn,
				 const ZydisDecodedOperand *operand)
{
	u8 reg = register_number(operand->reg.value);
	bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
	bool reads = operand->actions &
		     (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);

	/* The front end keeps track of pushes and pops. */
	if (hidden && operand->reg.value == ZYDIS_REGISTER_RSP)
		return;
	if (reg == REG_FLAGS)
		reads = insn->info.cpu_flags->tested & ~ZYDIS_CPUFLAG_DF;
	if (reads)
		add_register(op->sources, sizeof(op->sources), reg);
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		add_register(op->results, sizeof(op->results), reg);
}

static void add_memory_operand(struct op *op, const ZydisDecodedOperand *operand)
{
	bool computes = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
	u8 *list = computes ? op->sources : op->address_sources;

	add_register(list, 2, register_number(operand->mem.base));
	add_register(list, 2, register_number(operand->mem.index));
	if (computes)
		return;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		op->flags |= OP_LOAD;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		op->flags |= OP_STORE;
	op->access_bytes = smaller(operand->size / 8, 64);
}

/* Whether it is like xor %eax,%eax, whose result does not wait for its input. */
static bool zeroes_register(const struct instruction *insn)
{
	unsigned int count = insn->info.operand_count_visible;
	const ZydisDecodedOperand *last_two;

	if (count < 2 || (insn->info.mnemonic != MNEMONIC(SUB) &&
			  !strstr(ZydisMnemonicGetString(insn->info.mnemonic), "xor")))
		return false;
	last_two = &insn->operands[count - 2];
	return last_two[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last_two[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last_two[0].reg.value == last_two[1].reg.value;
}

static void add_operands(struct op *op, const struct instruction *insn)
{
	ZydisInstructionCategory category = insn->info.meta.category;

	if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
	    category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1)
		return;
	for (unsigned int i = 0; i < insn->info.operand_count; i++) {
		if (insn->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			add_register_operand(op, insn, &insn->operands[i]);
		else if (insn->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			add_memory_operand(op, &insn->operands[i]);
	}
	if (zeroes_register(insn))
		memset(op->sources, REG_UNUSED, sizeof(op->sources));
}

/* SSE and AVX arithmetic is named by a stem, then s or p (scalar, packed), then s or d. */
static bool classify_fp(struct op *op, const struct instruction *insn)
{
	static const struct {
		const char *stem;
		u8 kind, delay;
	} stems[] = {
		{ "add", FP_ADD, DELAY_FP_ADD },       { "hadd", FP_ADD, DELAY_FP_HORIZONTAL },
		{ "sub", FP_SUBTRACT, DELAY_FP_ADD },  { "min", FP_ADD, DELAY_FP_ADD },
		{ "max", FP_ADD, DELAY_FP_ADD },       { "mul", FP_MULTIPLY, DELAY_FP_MULTIPLY },
		{ "fm", FP_FMA, DELAY_FMA },	       { "fnm", FP_FMA, DELAY_FMA },
		{ "div", FP_DIVIDE, DELAY_FP_DIVIDE }, { "sqrt", FP_ROOT, DELAY_FP_ROOT },
	};
	const char *name = ZydisMnemonicGetString(insn->info.mnemonic);
	size_t length = strlen(name);
	const char *stem = name + (name[0] == 'v');

	if (length < 5 || !strchr("sp", name[length - 2]) || !strchr("sd", name[length - 1]))
		return false;
	for (size_t i = 0; i < COUNT_OF(stems); i++) {
		if (strncmp(stem, stems[i].stem, strlen(stems[i].stem)) != 0)
			continue;
		op->flags |= OP_FP | (stems[i].kind >= FP_DIVIDE ? OP_DIVIDE : 0);
		op->fp_kind = stems[i].kind;
		op->delay = stems[i].delay;
		op->fp_shape = name[length - 1] == 's';
		if (name[length - 2] == 'p')
			op->fp_shape += insn->operands[0].size == 256 ? 4 : 2;
		return true;
	}
	return false;
}

static bool multiplies_lanes(const struct instruction *insn)
{
	const char *name = ZydisMnemonicGetString(insn->info.mnemonic);

	return strstr(name, "pmul") || strstr(name, "pmadd");
}

static void cost_by_category(struct op *op, const struct instruction *insn)
{
	switch (insn->info.meta.category) {
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
		op->delay = DELAY_MOVE;
		break;
	case ZYDIS_CATEGORY_CONVERT:
	case ZYDIS_CATEGORY_X87_ALU:
		op->delay = insn->info.meta.isa_ext == ZYDIS_ISA_EXT_BASE ? DELAY_SIMPLE
									  : DELAY_CONVERT;
		break;
	case ZYDIS_CATEGORY_SYSTEM:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
	case ZYDIS_CATEGORY_XSAVE:
	case ZYDIS_CATEGORY_XSAVEOPT:
	case ZYDIS_CATEGORY_IO:
		op->uops = 100;
		break;
	default:
		break;
	}
}

static void set_cost(struct op *op, const struct instruction *insn)
{
	switch (insn->info.mnemonic) {
	case MNEMONIC(MUL):
	case MNEMONIC(IMUL):
	case MNEMONIC(MULX):
		op->delay = DELAY_MULTIPLY;
		break;
	case MNEMONIC(POPCNT):
	case MNEMONIC(LZCNT):
	case MNEMONIC(TZCNT):
		op->delay = DELAY_BIT_COUNT;
		break;
	case MNEMONIC(BSF):
	case MNEMONIC(BSR):
	case MNEMONIC(CRC32):
		op->delay = DELAY_CRC;
		break;
	case MNEMONIC(PMULLD):
	case MNEMONIC(VPMULLD):
		op->delay = DELAY_WIDE_LANE_MULTIPLY;
		break;
	case MNEMONIC(DIV):
	case MNEMONIC(IDIV):
		op->flags |= OP_DIVIDE;
		op->delay = DELAY_DIVIDE;
		op->uops = 10;
		break;
	case MNEMONIC(CPUID):
	case MNEMONIC(IRETQ):
	case MNEMONIC(PAUSE):
		op->uops = 200;
		break;
	default:
		if (multiplies_lanes(insn))
			op->delay = DELAY_LANE_MULTIPLY;
		else if (!classify_fp(op, insn))
			cost_by_category(op, insn);
	}
}

static enum branch_kind branch_kind(const struct instruction *insn)
{
	bool direct = insn->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (insn->info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    insn->info.mnemonic == MNEMONIC(IRETQ))
		return BRANCH_FAR;
	switch (insn->info.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return BRANCH_CONDITIONAL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? BRANCH_JUMP : BRANCH_INDIRECT_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return direct ? BRANCH_CALL : BRANCH_INDIRECT_CALL;
	case ZYDIS_CATEGORY_RET:
		return BRANCH_RETURN;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
		return BRANCH_FAR;
	default:
		return BRANCH_NONE;
	}
}

static bool fuses_with_branch(const struct op *op, ZydisMnemonic mnemonic)
{
	return !op->flags && (mnemonic == MNEMONIC(CMP) || mnemonic == MNEMONIC(TEST) ||
			      mnemonic == MNEMONIC(ADD) || mnemonic == MNEMONIC(SUB) ||
			      mnemonic == MNEMONIC(AND) || mnemonic == MNEMONIC(INC) ||
			      mnemonic == MNEMONIC(DEC));
}

static void describe(struct op *op, const struct instruction *insn)
{
	const ZydisInstructionAttributes repeats =
		ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;

	add_operands(op, insn);
	if ((op->flags & OP_LOAD) && (op->flags & OP_STORE))
		op->uops = 2;
	set_cost(op, insn);
	if (insn->info.attributes & repeats)
		op->flags |= OP_REPEATED;
	if ((insn->info.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	    (insn->info.mnemonic == MNEMONIC(XCHG) && (op->flags & OP_LOAD))) {
		op->flags |= OP_LOCKED;
		op->uops = 8;
		op->delay = DELAY_LOCKED;
	}
	if (op->uops > 1)
		op->flags |= OP_HEAVY;
}

void block_decode(struct block *block)
{
	const u8 *code = (const u8 *)&block->ops[block->count];
	struct instruction insn;
	ZydisDecoder decoder;
	bool fusible = false;

	if (block->long_mode)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	for (struct op *op = block->ops; op < block->ops + block->count; op++) {
		op->uops = 1;
		op->delay = DELAY_SIMPLE;
		if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + op->offset, op->length,
							&insn.info, insn.operands))) {
			describe(op, &insn);
			block->branch = branch_kind(&insn);
			block->displacement = (int32_t)insn.info.raw.imm[0].value.s;
			if (block->branch == BRANCH_CONDITIONAL && fusible) {
				op->flags |= OP_FUSED;
				op[-1].uops = 0;
			}
			fusible = fuses_with_branch(op, insn.info.mnemonic);
		}
		for (size_t i = 0; i < sizeof(op->results); i++)
			add_register(op->results, sizeof(op->results), REG_DISCARD);
	}
	block->decoded = true;
}
