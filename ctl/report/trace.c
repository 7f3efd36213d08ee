// SPDX-License-Identifier: GPL-2.0-only
// Prints branch records, naming each location once.
#include "report/trace.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

static char *quoted(const char *text)
{
	json_t *value = json_text(text);
	char *result = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	json_decref(value);
	return result ? result : copy_string("null");
}

// A sample's lines go out together: a call to stdio for each field would take most of the time.
static inline void put(struct trace *trace, const char *text, size_t length)
{
	vec_reserve(&trace->pending, trace->pending.count + length + 1);
	memcpy(trace->pending.at + trace->pending.count, text, length);
	trace->pending.count += length;
}

static inline void put_string(struct trace *trace, const char *text)
{
	put(trace, text, strlen(text));
}

static char *make_label(const struct trace *trace, uint32_t location)
{
	const char *name = symbols_name_at(trace->symbols, location);
	char *text = strcmp(name, UNKNOWN_FUNCTION)
			     ? format_string("%s+%#" PRIx64, name,
					     symbols_offset(trace->symbols, location))
			     : symbols_place(trace->symbols, location);
	char *label = trace->json ? quoted(text) : text_safe(text);

	free(text);
	return label;
}

static void put_label(struct trace *trace, const struct sample *sample, uint64_t address)
{
	uint32_t location = profile_locate(trace->symbols->profile, sample, address);
	struct trace_label *label = vec_grow_to(&trace->labels, location);

	if (!label->text) {
		label->text = make_label(trace, location);
		label->length = strlen(label->text);
	}
	put(trace, label->text, label->length);
}

// Right-aligned in `width` columns, or with 0 in as many as it needs.
static inline void put_cycles(struct trace *trace, unsigned int cycles, int width,
			      const char *unknown)
{
	char text[8] = "       ", *end = text + sizeof(text) - 1, *at = end;

	if (!cycles) {
		put_string(trace, unknown);
		return;
	}
	for (; cycles; cycles /= 10)
		*--at = (char)('0' + cycles % 10);
	at = width ? end - width : at;
	put(trace, at, end - at);
}

static void put_text(struct trace *trace, const struct sample *sample,
		     const struct perf_branch_entry *entry)
{
	put_cycles(trace, entry->cycles, 7, "      -");
	put(trace, entry->mispred ? "  MISS  " : entry->predicted ? "        " : "  ?     ", 8);
	put_label(trace, sample, entry->from);
	put_string(trace, " -> ");
	put_label(trace, sample, entry->to);
	put_string(trace, "\n");
}

static void put_json(struct trace *trace, const struct sample *sample,
		     const struct perf_branch_entry *entry)
{
	put_string(trace, "{\"from\": ");
	put_label(trace, sample, entry->from);
	put_string(trace, ", \"to\": ");
	put_label(trace, sample, entry->to);
	put_string(trace, ", \"mispredicted\": ");
	put_string(trace, entry->mispred ? "true" : entry->predicted ? "false" : "null");
	put_string(trace, ", \"cycles\": ");
	put_cycles(trace, entry->cycles, 0, "null");
	put_string(trace, "}");
}

static void put_heading(const struct trace *trace, const struct sample *sample)
{
	char *name = trace->json ? quoted(sample->task->name) : text_safe(sample->task->name);
	uint64_t seconds = sample->time / NS_PER_SECOND, rest = sample->time % NS_PER_SECOND;

	if (trace->json)
		fprintf(trace->out,
			"{\"time\": %" PRIu64 ".%09" PRIu64
			", \"command\": %s, \"pid\": %d, \"tid\": %d, \"branches\": [",
			seconds, rest, name, sample->pid, sample->tid);
	else
		fprintf(trace->out, " cycles        %s %d/%d at %" PRIu64 ".%09" PRIu64 " s\n",
			name, sample->pid, sample->tid, seconds, rest);
	free(name);
}

void trace_sample(struct trace *trace, const struct sample *sample)
{
	bool first = true;

	put_heading(trace, sample);
	for (size_t i = sample->branch_count; i--;) {
		const struct perf_branch_entry *entry = &sample->branches[i];

		if (!entry->from && !entry->to)
			continue;
		if (trace->json && !first)
			put_string(trace, ", ");
		(trace->json ? put_json : put_text)(trace, sample, entry);
		first = false;
	}
	put_string(trace, trace->json ? "]}\n" : "\n");
	fwrite(trace->pending.at, 1, trace->pending.count, trace->out);
	trace->pending.count = 0;
}

void trace_free(struct trace *trace)
{
	vec_for_each(label, &trace->labels)
		free(label->text);
	vec_free(&trace->labels);
	vec_free(&trace->pending);
}
