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

static void put_label(struct trace *trace, const struct sample *sample, uint64_t address)
{
	struct symbols *symbols = trace->symbols;
	uint32_t location = profile_locate(symbols->profile, sample, address);
	char **label = vec_grow_to(&trace->labels, location);

	if (!*label) {
		const char *name = symbols_name_at(symbols, location);
		char *text = strcmp(name, UNKNOWN_FUNCTION)
				     ? format_string("%s+%#" PRIx64, name,
						     symbols_offset(symbols, location))
				     : symbols_place(symbols, location);

		*label = trace->json ? quoted(text) : text_safe(text);
		free(text);
	}
	fputs_unlocked(*label, trace->out);
}

// printf would take most of the time.
static void put_cycles(FILE *out, unsigned int cycles, int width, const char *unknown)
{
	char text[8] = "       ", *at = text + sizeof(text) - 1;

	if (!cycles) {
		fputs_unlocked(unknown, out);
		return;
	}
	for (; cycles; cycles /= 10)
		*--at = (char)('0' + cycles % 10);
	fputs_unlocked(width ? text + sizeof(text) - 1 - width : at, out);
}

static void put_text(struct trace *trace, const struct sample *sample,
		     const struct perf_branch_entry *entry)
{
	put_cycles(trace->out, entry->cycles, 7, "      -");
	fputs_unlocked(entry->mispred	  ? "  MISS  "
		       : entry->predicted ? "        "
					  : "  ?     ",
		       trace->out);
	put_label(trace, sample, entry->from);
	fputs_unlocked(" -> ", trace->out);
	put_label(trace, sample, entry->to);
	putc_unlocked('\n', trace->out);
}

static void put_json(struct trace *trace, const struct sample *sample,
		     const struct perf_branch_entry *entry)
{
	fputs_unlocked("{\"from\": ", trace->out);
	put_label(trace, sample, entry->from);
	fputs_unlocked(", \"to\": ", trace->out);
	put_label(trace, sample, entry->to);
	fputs_unlocked(", \"mispredicted\": ", trace->out);
	fputs_unlocked(entry->mispred ? "true" : entry->predicted ? "false" : "null", trace->out);
	fputs_unlocked(", \"cycles\": ", trace->out);
	put_cycles(trace->out, entry->cycles, 0, "null");
	putc_unlocked('}', trace->out);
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
			fputs_unlocked(", ", trace->out);
		(trace->json ? put_json : put_text)(trace, sample, entry);
		first = false;
	}
	fputs(trace->json ? "]}\n" : "\n", trace->out);
}

void trace_free(struct trace *trace)
{
	vec_for_each(label, &trace->labels)
		free(*label);
	vec_free(&trace->labels);
}
