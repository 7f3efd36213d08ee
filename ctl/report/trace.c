// SPDX-License-Identifier: GPL-2.0-only
// Prints branch records, naming each location once. A call to stdio for each field would take most
// of the time, so the text is put together here: each put_*() returns the end of what it wrote.
#include "report/trace.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

#define WRITE_BYTES (64 << 10)
// Labels are copied in whole steps, which needs that much slack behind them and behind the copy.
#define STEP 32
// More than a line has besides its names, the slack included.
#define LINE_ROOM 192

#define put_literal(at, text) ((char *)mempcpy(at, text, sizeof(text) - 1))

static char *shown(const struct trace *trace, const char *text)
{
	json_t *value;
	char *quoted;

	if (!trace->json)
		return text_safe(text);
	value = json_text(text);
	quoted = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(value);
	return quoted ?: copy_string("null");
}

static struct trace_label make_label(struct trace *trace, uint32_t location)
{
	const char *name = symbols_name_at(trace->symbols, location);
	char *place = strcmp(name, UNKNOWN_FUNCTION)
			      ? format_string("%s+%#" PRIx64, name,
					      symbols_offset(trace->symbols, location))
			      : symbols_place(trace->symbols, location);
	char *text = shown(trace, place);
	struct trace_label label = { trace->texts.count, strlen(text) };

	vec_reserve(&trace->texts, label.start + label.length + STEP);
	memcpy(trace->texts.at + label.start, text, label.length);
	trace->texts.count += label.length;
	free(text);
	free(place);
	return label;
}

static inline struct trace_label label_of(struct trace *trace, const struct sample *sample,
					  uint64_t address)
{
	uint32_t location = profile_locate(trace->symbols->profile, sample, address);
	struct trace_label *label = vec_grow_to(&trace->labels, location);

	if (!label->length)
		*label = make_label(trace, location);
	return *label;
}

static inline char *begin_line(struct trace *trace, size_t names)
{
	vec_reserve(&trace->pending, trace->pending.count + names + LINE_ROOM);
	return trace->pending.at + trace->pending.count;
}

static inline void end_line(struct trace *trace, const char *at)
{
	trace->pending.count = at - trace->pending.at;
}

static inline char *put_label(char *at, const struct trace *trace, struct trace_label label)
{
	const char *text = trace->texts.at + label.start;

	for (size_t done = 0; done < label.length; done += STEP)
		memcpy(at + done, text + done, STEP);
	return at + label.length;
}

// Fills it out on the left to `width`.
static inline char *put_number(char *at, uint64_t number, int width, char filler)
{
	char backwards[20];
	int length = 0;

	do
		backwards[length++] = (char)('0' + number % 10);
	while (number /= 10);
	for (; width > length; width--)
		*at++ = filler;
	while (length)
		*at++ = backwards[--length];
	return at;
}

static char *put_id(char *at, int32_t id)
{
	return put_number(id < 0 ? put_literal(at, "-") : at, llabs(id), 0, 0);
}

static char *put_time(char *at, uint64_t ns)
{
	at = put_number(at, ns / NS_PER_SECOND, 0, 0);
	return put_number(put_literal(at, "."), ns % NS_PER_SECOND, 9, '0');
}

static inline char *put_text(char *at, const struct trace *trace,
			     const struct perf_branch_entry *entry, const struct trace_label *ends)
{
	at = entry->cycles ? put_number(at, entry->cycles, 7, ' ') : put_literal(at, "      -");
	at = mempcpy(at,
		     entry->mispred	? "  MISS  "
		     : entry->predicted ? "        "
					: "  ?     ",
		     8);
	at = put_literal(put_label(at, trace, ends[0]), " -> ");
	return put_literal(put_label(at, trace, ends[1]), "\n");
}

static inline char *put_json(char *at, const struct trace *trace,
			     const struct perf_branch_entry *entry, const struct trace_label *ends)
{
	at = put_label(put_literal(at, "{\"from\": "), trace, ends[0]);
	at = put_label(put_literal(at, ", \"to\": "), trace, ends[1]);
	at = put_literal(at, ", \"mispredicted\": ");
	at = stpcpy(at, entry->mispred ? "true" : entry->predicted ? "false" : "null");
	at = put_literal(at, ", \"cycles\": ");
	at = entry->cycles ? put_number(at, entry->cycles, 0, 0) : put_literal(at, "null");
	return put_literal(at, "}");
}

static void add_heading(struct trace *trace, const struct sample *sample)
{
	char *at;

	if (trace->command != sample->task->name) {
		free(trace->shown_command);
		trace->command = sample->task->name;
		trace->shown_command = shown(trace, trace->command);
	}
	at = begin_line(trace, strlen(trace->shown_command));
	if (trace->json) {
		at = put_time(put_literal(at, "{\"time\": "), sample->time);
		at = stpcpy(put_literal(at, ", \"command\": "), trace->shown_command);
		at = put_id(put_literal(at, ", \"pid\": "), sample->pid);
		at = put_id(put_literal(at, ", \"tid\": "), sample->tid);
		at = put_literal(at, ", \"branches\": [");
	} else {
		at = stpcpy(put_literal(at, " cycles        "), trace->shown_command);
		at = put_id(put_literal(at, " "), sample->pid);
		at = put_id(put_literal(at, "/"), sample->tid);
		at = put_literal(put_time(put_literal(at, " at "), sample->time), " s\n");
	}
	end_line(trace, at);
}

static void write_pending(struct trace *trace)
{
	if (trace->pending.count)
		fwrite(trace->pending.at, 1, trace->pending.count, trace->out);
	trace->pending.count = 0;
}

void trace_sample(struct trace *trace, const struct sample *sample)
{
	bool first = true;

	add_heading(trace, sample);
	for (size_t i = sample->branch_count; i--;) {
		const struct perf_branch_entry *entry = &sample->branches[i];
		struct trace_label ends[2];
		char *at;

		if (!entry->from && !entry->to)
			continue;
		ends[0] = label_of(trace, sample, entry->from);
		ends[1] = label_of(trace, sample, entry->to);
		at = begin_line(trace, ends[0].length + ends[1].length);
		if (trace->json)
			at = put_json(first ? at : put_literal(at, ", "), trace, entry, ends);
		else
			at = put_text(at, trace, entry, ends);
		end_line(trace, at);
		first = false;
	}
	end_line(trace, stpcpy(begin_line(trace, 0), trace->json ? "]}\n" : "\n"));
	// Samples of a running capture may be far apart.
	if (trace->pending.count >= WRITE_BYTES || trace->symbols->profile->source->live)
		write_pending(trace);
}

void trace_finish(struct trace *trace)
{
	write_pending(trace);
	vec_free(&trace->labels);
	vec_free(&trace->texts);
	free(trace->shown_command);
	vec_free(&trace->pending);
}
