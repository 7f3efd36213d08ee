// SPDX-License-Identifier: GPL-2.0-only
// The steps are laid out in the order in which they run, each stretch at its own offset in a cache
// line, since the front end cares. No branch of the binary survives. In its place is one of the
// same kind that leads to the next step whichever way it goes, and goes the way that the original
// did. One of them, the governor, counts the passes instead, and is the only way out.
#include "probe/layout.h"

#include "probe/harness.h"
#include "probe/rewrite.h"

#define LINE 64
#define NEAR_JUMP_BYTES 5
#define NEAR_CONDITIONAL_BYTES 6
#define SHORT_REACH 128
#define FLAGS REGISTER_BIT(REGISTER_FLAGS)
#define TIMES(field) MEM(TIMES_ADDRESS + offsetof(struct times, field), sizeof(uint32_t))

// An empty function ends the harness's page. The targets of indirect branches follow, read-only
// too.
#define EMPTY_FUNCTION (CODE_ADDRESS + HARNESS_BYTES - LINE)
#define TARGETS_BYTES 4096
#define LOOP_OFFSET (HARNESS_BYTES + TARGETS_BYTES)

struct writer {
	struct rewriter rewriter;
	struct layout *layout;
	const struct probe_step *steps;
	uint32_t count;
	uint32_t first;	   // step in memory; the one before it closes the loop
	uint32_t governor; // a conditional jump, or NO_STEP if one must be added
	uint32_t replaced; // its comparison, if the count can take the place of that; or NO_STEP
	ZydisEncoderOperand counter;
	uint64_t entry; // of the first step
	size_t targets;
};

// An index that may have run past the last step, once.
static uint32_t wrapped(const struct writer *writer, uint32_t index)
{
	return index < writer->count ? index : index - writer->count;
}

// The step that sets the jump's flags, if it does nothing else that matters; or NO_STEP.
static uint32_t idle_comparison(const struct writer *writer, uint32_t jump)
{
	const struct probe_step *steps = writer->steps;
	const struct instruction *is;
	uint32_t at = jump;

	do {
		if (!at || steps[--at].is->reads & FLAGS || steps[at + 1].refresh)
			return NO_STEP;
		is = steps[at].is;
	} while (!(is->writes & FLAGS));
	if (is->loads || is->branch || steps[at].taken)
		return NO_STEP;
	if (is->is_compare)
		return at;
	// Or it is a count of its own.
	if (!is->has_immediate || (is->effect != EFFECT_ADD && is->effect != EFFECT_SUBTRACT))
		return NO_STEP;
	for (uint32_t i = 0; i < writer->count; i++) {
		if (steps[i].is != is && instruction_inputs(steps[i].is) & is->writes & ~FLAGS)
			return NO_STEP;
	}
	return at;
}

static void choose_governor(struct writer *writer)
{
	writer->governor = writer->replaced = NO_STEP;
	for (uint32_t i = writer->count; i-- && writer->replaced == NO_STEP;) {
		if (writer->steps[i].is->branch != BRANCH_CONDITIONAL)
			continue;
		writer->replaced = idle_comparison(writer, i);
		if (writer->governor == NO_STEP || writer->replaced != NO_STEP)
			writer->governor = i;
	}
}

static bool can_close(const struct probe_step *step)
{
	return step->taken && step->is->branch && !instruction_is_call(step->is);
}

static void choose_counter(struct writer *writer)
{
	register_set used = 0;

	for (uint32_t i = 0; i < writer->count; i++) {
		const struct instruction *is = writer->steps[i].is;

		used |= writer->steps[i].refresh;
		if (is->stack_change || instruction_is_call(is))
			used |= REGISTER_BIT(REGISTER_SP);
		if (i != writer->replaced && !is->branch)
			used |= instruction_inputs(is) | is->writes;
		if (is->branch && is->loads)
			used |= instruction_inputs(is);
	}
	writer->counter = __builtin_ctzll(~used) < GENERAL_REGISTERS
				  ? REG(form_register(ZYDIS_REGISTER_EAX, __builtin_ctzll(~used)))
				  : TIMES(passes);
}

static void write_count(struct writer *writer, size_t length)
{
	ZydisEncoderRequest request = { ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = ZYDIS_MNEMONIC_DEC,
					.operand_count = 1, .operands = { writer->counter } };

	emit_as_long(&writer->rewriter.out, &request, length);
}

// The first address from `from` on that lies in its line as the step did.
static uint64_t place_of(const struct writer *writer, uint64_t from, uint32_t step)
{
	return from + (writer->steps[wrapped(writer, step)].is->address - from) % LINE;
}

static void skip_to(struct emitter *out, uint64_t address)
{
	if (address > emit_address(out))
		emit_nops(out, address - emit_address(out));
}

// The operand through which an indirect branch reaches the target.
static ZydisEncoderOperand stored_target(struct writer *writer, uint64_t target)
{
	struct emitter *out = &writer->rewriter.out;
	size_t at = HARNESS_BYTES + writer->targets;

	out->failed |= writer->targets == TARGETS_BYTES;
	if (!out->failed) {
		memcpy(out->code + at, &target, sizeof(target));
		writer->targets += sizeof(target);
	}
	return MEM(CODE_ADDRESS + at, sizeof(target));
}

static void write_jump(struct writer *writer, ZydisMnemonic mnemonic, uint32_t index, bool closes)
{
	const struct instruction *is = writer->steps[index].is;
	struct emitter *out = &writer->rewriter.out;
	uint64_t here = emit_address(out);
	bool is_short = is->length == BRANCH_SHORT_BYTES && is->branch != BRANCH_INDIRECT_JUMP &&
			(!closes || here + BRANCH_SHORT_BYTES - writer->layout->top <= SHORT_REACH);
	uint64_t end = here + (is_short			   ? BRANCH_SHORT_BYTES
			       : is->branch == BRANCH_JUMP ? NEAR_JUMP_BYTES
							   : NEAR_CONDITIONAL_BYTES);
	uint64_t target = closes ? writer->layout->top : place_of(writer, end, index + 1);

	if (is->branch == BRANCH_INDIRECT_JUMP)
		EMIT(out, JMP, stored_target(writer, target));
	else
		emit_branch(out, mnemonic, target, is_short);
	skip_to(out, target);
}

static void write_branch(struct writer *writer, uint32_t index, bool governs, bool closes)
{
	const struct probe_step *step = &writer->steps[index];
	bool taken = closes || (step->taken && !writer->rewriter.probe->unrolled);
	bool is_short = step->is->length == BRANCH_SHORT_BYTES;
	struct emitter *out = &writer->rewriter.out;

	if (governs && writer->replaced == NO_STEP)
		write_count(writer, 0);
	if (step->is->branch != BRANCH_CONDITIONAL && writer->rewriter.probe->unrolled && !closes)
		emit_nops(out, step->is->length);
	else if (step->is->branch == BRANCH_CALL)
		emit_branch(out, ZYDIS_MNEMONIC_CALL, EMPTY_FUNCTION, false);
	else if (step->is->branch == BRANCH_INDIRECT_CALL)
		EMIT(out, CALL, stored_target(writer, EMPTY_FUNCTION));
	else if (governs && closes)
		write_jump(writer, ZYDIS_MNEMONIC_JNZ, index, true);
	else if (governs)
		emit_branch(out, ZYDIS_MNEMONIC_JZ, harness_address(harness_return), false);
	else if (step->is->branch != BRANCH_CONDITIONAL)
		write_jump(writer, ZYDIS_MNEMONIC_JMP, index, closes);
	else if (taken)
		write_jump(writer, ZYDIS_MNEMONIC_JNO, index, closes);
	else
		emit_branch(out, ZYDIS_MNEMONIC_JO,
			    emit_address(out) +
				    (is_short ? BRANCH_SHORT_BYTES : NEAR_CONDITIONAL_BYTES),
			    is_short);
}

static enum flag_use flags_before(const struct writer *writer, uint32_t index)
{
	enum flag_use use = FLAGS_UNUSED;

	for (uint32_t i = 0; i < writer->count; i++) {
		const struct instruction *is = writer->steps[wrapped(writer, index + i)].is;

		if (is->branch == BRANCH_CONDITIONAL)
			return FLAGS_FOR_JUMP;
		if (is->reads & FLAGS)
			use = FLAGS_FOR_DATA;
		if (is->writes & FLAGS)
			break;
	}
	return use;
}

// Only the last copy of an unrolled loop counts, and closes it.
static void write_pass(struct writer *writer, bool last)
{
	struct emitter *out = &writer->rewriter.out;

	for (uint32_t i = 0; i < writer->count && !out->failed; i++) {
		uint32_t index = wrapped(writer, writer->first + i);
		const struct probe_step *step = &writer->steps[index];
		bool ends = i + 1 == writer->count;
		bool closes = last && ends && writer->governor != NO_STEP && can_close(step);

		if (!index && !writer->entry)
			writer->entry = emit_address(out);
		for (uint32_t j = 0; !index && j < writer->rewriter.probe->padding; j++)
			emit_nops(out, 1);
		if (step->refresh)
			rewrite_refresh(&writer->rewriter, step->refresh,
					flags_before(writer, index) != FLAGS_UNUSED);
		if (last && index == writer->replaced)
			write_count(writer, step->is->length);
		else if (index == writer->replaced && !step->is->is_compare)
			EMIT(out, TEST, REG(ZYDIS_REGISTER_ESP), REG(ZYDIS_REGISTER_ESP));
		else if (step->is->branch)
			write_branch(writer, index, last && index == writer->governor, closes);
		else
			rewrite_step(&writer->rewriter, step,
				     step->dropped || step->is->is_compare
					     ? flags_before(writer, index + 1)
					     : FLAGS_UNUSED);
		vec_push(&writer->layout->steps, (struct placed){ emit_address(out), index });
	}
}

static void write_entry(struct writer *writer)
{
	const uint64_t *registers = writer->rewriter.probe->registers;
	struct emitter *out = &writer->rewriter.out;

	writer->layout->entry = emit_address(out);
	emit_plain(out, ZYDIS_MNEMONIC_LFENCE, NULL, 0);
	emit_plain(out, ZYDIS_MNEMONIC_RDTSC, NULL, 0);
	EMIT(out, MOV, TIMES(start), REG(ZYDIS_REGISTER_EAX));
	EMIT(out, MOV, REG(ZYDIS_REGISTER_RAX), IMM(registers[REGISTER_AX]));
	EMIT(out, MOV, REG(ZYDIS_REGISTER_RDX), IMM(registers[REGISTER_DX]));
	if (writer->counter.type == ZYDIS_OPERAND_TYPE_REGISTER)
		EMIT(out, MOV, writer->counter, TIMES(passes));
	emit_plain(out, ZYDIS_MNEMONIC_LFENCE, NULL, 0);
	emit_branch(out, ZYDIS_MNEMONIC_JMP, writer->entry, false);
}

static void write_loop(struct writer *writer)
{
	const struct probe_step *closer =
		&writer->steps[wrapped(writer, writer->first + writer->count - 1)];
	struct emitter *out = &writer->rewriter.out;

	out->at = EMPTY_FUNCTION - CODE_ADDRESS;
	emit_plain(out, ZYDIS_MNEMONIC_RET, NULL, 0);
	writer->layout->top = place_of(writer, CODE_ADDRESS + LOOP_OFFSET, writer->first);
	out->at = writer->layout->top - CODE_ADDRESS;
	for (uint32_t i = 1; i < writer->rewriter.probe->unrolled; i++)
		write_pass(writer, false);
	write_pass(writer, true);
	if (writer->governor == NO_STEP) {
		write_count(writer, 0);
		emit_branch(out, ZYDIS_MNEMONIC_JNZ, writer->layout->top, false);
	} else if (closer != &writer->steps[writer->governor] || !can_close(closer)) {
		// In case the last branch should not be taken after all.
		emit_branch(out, ZYDIS_MNEMONIC_JMP, writer->layout->top, false);
	}
	emit_branch(out, ZYDIS_MNEMONIC_JMP, harness_address(harness_return), false);
	write_entry(writer);
}

bool layout_write(struct layout *layout, uint8_t *code, const struct probe *probe)
{
	struct writer writer = { { { code }, probe }, layout, probe->steps.at, probe->steps.count };

	layout->steps.count = 0;
	if (!writer.count || writer.count > MAX_PROBE_STEPS)
		return false;
	vec_for_each(step, &probe->steps)
		writer.rewriter.has_vex |= step->is->is_vex;
	choose_governor(&writer);
	choose_counter(&writer);
	for (uint32_t i = 0; writer.governor != NO_STEP && i < writer.count; i++) {
		if (can_close(&writer.steps[i]))
			writer.first = wrapped(&writer, i + 1);
	}
	if (writer.governor != NO_STEP && can_close(&writer.steps[writer.governor]))
		writer.first = (writer.governor + 1) % writer.count;
	write_loop(&writer);
	layout->vectors = writer.rewriter.vectors;
	return !writer.rewriter.out.failed;
}

uint32_t layout_step_at(const struct layout *layout, uint64_t address)
{
	size_t index = vec_search(&layout->steps, placed, placed->end > address);

	return index < layout->steps.count && address >= layout->top ? layout->steps.at[index].step
								     : NO_STEP;
}
