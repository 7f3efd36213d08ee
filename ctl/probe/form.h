// SPDX-License-Identifier: GPL-2.0-only
// Instructions that may be timed, as requests to the encoder. No byte of a binary is ever copied.
#pragma once

#include <Zydis/Zydis.h>

#include "probe/arena.h"

struct form {
	ZydisEncoderRequest request;
	ZydisEncoderOperand *memory; // among the request's operands, or NULL
	enum vector_level vectors;
};

// False unless the instruction is on the allow-list, which holds no branch.
bool form_read(struct form *form, const uint8_t *code, size_t size);
// Whether form_read() would take it, or it is a branch that a harmless one can stand in for.
bool form_allowed(const struct instruction *is, const uint8_t *code);
// Register `number`, as instruction.h counts them, in the class of `model`.
ZydisRegister form_register(ZydisRegister model, unsigned int number);
