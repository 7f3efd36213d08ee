// SPDX-License-Identifier: GPL-2.0-only
// Writes instructions one after another.
#pragma once

#include "probe/form.h"

struct emitter {
	uint8_t *code; // CODE_BYTES of it, which will run at CODE_ADDRESS
	size_t at;
	bool failed; // something could not be encoded, or did not fit
};

#define REG(name) ((ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = (name) })
#define IMM(value) ((ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = (value) })
#define MEM(address, bytes)                \
	((ZydisEncoderOperand){            \
		ZYDIS_OPERAND_TYPE_MEMORY, \
		.mem = { ZYDIS_REGISTER_RIP, .displacement = (address), .size = (bytes) } })
#define EMIT(emitter, name, ...)                                                           \
	emit_plain(emitter, ZYDIS_MNEMONIC_##name, (ZydisEncoderOperand[]){ __VA_ARGS__ }, \
		   sizeof((ZydisEncoderOperand[]){ __VA_ARGS__ }) / sizeof(ZydisEncoderOperand))

static inline uint64_t emit_address(const struct emitter *emitter)
{
	return CODE_ADDRESS + emitter->at;
}

// Targets, and displacements from rip, are given as addresses.
void emit(struct emitter *emitter, ZydisEncoderRequest *request);
// The same, made up to `length` with prefixes that mean nothing, if a few will do.
void emit_as_long(struct emitter *emitter, ZydisEncoderRequest *request, size_t length);
void emit_plain(struct emitter *emitter, ZydisMnemonic mnemonic,
		const ZydisEncoderOperand *operands, size_t count);
// Of BRANCH_SHORT_BYTES, or else as long as its mnemonic's near form is.
void emit_branch(struct emitter *emitter, ZydisMnemonic mnemonic, uint64_t target, bool is_short);
// As few nops as will fill the bytes.
void emit_nops(struct emitter *emitter, size_t bytes);

#define BRANCH_SHORT_BYTES 2
