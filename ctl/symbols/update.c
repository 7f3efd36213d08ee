// SPDX-License-Identifier: GPL-2.0-only
// Reads on from an instruction to the next jump, following its result through copies.
#include "symbols/update.h"

#include <Zydis/Zydis.h>

#define FLAGS REGISTER_BIT(REGISTER_FLAGS)
#define MAX_FOLLOWED 8

enum fate {
	FATE_DROPPED,
	FATE_TESTED, // against 0 or 1
	FATE_USED,
};

static bool tests_for_last(const struct instruction *is)
{
	return (is->mnemonic == ZYDIS_MNEMONIC_TEST && !is->has_immediate) ||
	       ((is->is_compare || is->effect == EFFECT_ADD || is->effect == EFFECT_SUBTRACT) &&
		is->has_immediate && is->immediate >= -1 && is->immediate <= 1);
}

// Compilers drop a result that nothing needs, so one in a register that outlives the block is used.
static enum fate follow(register_set result, const uint8_t *code, size_t size, bool is_32_bit)
{
	struct instruction is;

	for (int i = 0; result && i < MAX_FOLLOWED; i++, code += is.length, size -= is.length) {
		if (!instruction_decode(&is, code, size, 0, is_32_bit))
			break;
		if (is.reads & result & FLAGS)
			return FATE_TESTED;
		if (is.reads & result && is.effect == EFFECT_COPY && !is.stores)
			result |= is.writes;
		else if (is.reads & result && tests_for_last(&is))
			result = FLAGS;
		else if ((is.reads | REGISTER_BIT(is.memory.base) | REGISTER_BIT(is.memory.index)) &
			 result)
			return FATE_USED;
		else if (is.branch)
			break;
		else
			result &= ~is.writes;
	}
	return result & ~FLAGS ? FATE_USED : FATE_DROPPED;
}

enum update update_decode(struct instruction *is, const uint8_t *code, size_t size, bool is_32_bit)
{
	enum fate fate;

	if (!instruction_decode(is, code, size, 0, is_32_bit))
		return UPDATE_UNKNOWN;
	if (!is->stores || !is->loads)
		return is->stores ? UPDATE_STORE : is->loads ? UPDATE_READ : UPDATE_UNKNOWN;
	fate = follow(is->writes, code + is->length, size - is->length, is_32_bit);
	switch (is->mnemonic) {
	case ZYDIS_MNEMONIC_CMPXCHG:
	case ZYDIS_MNEMONIC_CMPXCHG8B:
	case ZYDIS_MNEMONIC_CMPXCHG16B:
		return UPDATE_REPLACE;
	case ZYDIS_MNEMONIC_XADD:
		return fate == FATE_TESTED ? UPDATE_COUNTDOWN
		       : fate == FATE_USED ? UPDATE_TAKE
					   : UPDATE_RAISE;
	// An exchange is also how a store is ordered.
	case ZYDIS_MNEMONIC_XCHG:
	case ZYDIS_MNEMONIC_BTS:
		if (fate == FATE_TESTED)
			return is->memory.size < 8 ? UPDATE_SEIZE : UPDATE_REPLACE;
		return UPDATE_STORE;
	default:
		break;
	}
	if (is->effect != EFFECT_ADD && is->effect != EFFECT_SUBTRACT)
		return UPDATE_OTHER;
	if (fate != FATE_DROPPED)
		return UPDATE_COUNTDOWN;
	return (is->effect == EFFECT_SUBTRACT) != (is->has_immediate && is->immediate < 0)
		       ? UPDATE_LOWER
		       : UPDATE_RAISE;
}
