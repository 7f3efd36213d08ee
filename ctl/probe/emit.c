// SPDX-License-Identifier: GPL-2.0-only
// A thin layer over Zydis's encoder.
#include "probe/emit.h"

// DS, which 64-bit code ignores. Some decoders slow down past a few prefixes.
#define IDLE_PREFIX 0x3e
#define MAX_IDLE_PREFIXES 3

static bool has_room(struct emitter *emitter, size_t bytes)
{
	emitter->failed |= emitter->at + bytes > CODE_BYTES;
	return !emitter->failed;
}

void emit(struct emitter *emitter, ZydisEncoderRequest *request)
{
	ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;

	if (!has_room(emitter, length))
		return;
	if (ZYAN_SUCCESS(ZydisEncoderEncodeInstructionAbsolute(request, emitter->code + emitter->at,
							       &length, emit_address(emitter))))
		emitter->at += length;
	else
		emitter->failed = true;
}

void emit_as_long(struct emitter *emitter, ZydisEncoderRequest *request, size_t length)
{
	ZydisEncoderRequest again = *request;
	size_t start = emitter->at, missing;

	emit(emitter, request);
	missing = start + length - emitter->at;
	if (emitter->failed || !missing || missing > MAX_IDLE_PREFIXES)
		return;
	memset(emitter->code + start, IDLE_PREFIX, missing);
	emitter->at = start + missing;
	emit(emitter, &again);
}

void emit_plain(struct emitter *emitter, ZydisMnemonic mnemonic,
		const ZydisEncoderOperand *operands, size_t count)
{
	ZydisEncoderRequest request = { .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
					.mnemonic = mnemonic,
					.operand_count = count };

	for (size_t i = 0; i < count; i++)
		request.operands[i] = operands[i];
	emit(emitter, &request);
}

void emit_branch(struct emitter *emitter, ZydisMnemonic mnemonic, uint64_t target, bool is_short)
{
	emit(emitter,
	     &(ZydisEncoderRequest){
		     .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
		     .mnemonic = mnemonic,
		     .branch_type = is_short ? ZYDIS_BRANCH_TYPE_SHORT : ZYDIS_BRANCH_TYPE_NEAR,
		     .branch_width = is_short ? ZYDIS_BRANCH_WIDTH_8 : ZYDIS_BRANCH_WIDTH_32,
		     .operand_count = 1,
		     .operands = { IMM(target) },
	     });
}

void emit_nops(struct emitter *emitter, size_t bytes)
{
	if (!has_room(emitter, bytes))
		return;
	ZydisEncoderNopFill(emitter->code + emitter->at, bytes);
	emitter->at += bytes;
}
