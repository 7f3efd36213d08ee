// SPDX-License-Identifier: GPL-2.0-only
// Puts findings into words, leaving out what the evidence does not carry.
#include "report/summary.h"

#include <math.h>

#include "analysis/trigger.h"
#include "base/text.h"
#include "report/page.h"

#define FEW_SAMPLES 100
#define DOMINANT_SHARE 0.15
#define NOTABLE_SHARE 0.20
#define NOTABLE_MISPREDICTS 0.05
#define NAME_COLUMNS 80

static void put_name(FILE *out, const char *name)
{
	char *fitted = text_fit(name, NAME_COLUMNS);

	fputs(fitted, out);
	free(fitted);
}

static void say_where(FILE *out, const struct findings *findings, const char *unit)
{
	if (!findings->function) {
		fprintf(out, "Code without symbols in %s takes %s of %s.", findings->object,
			figure_percent(findings->function_share).text, unit);
	} else if (findings->function_share < DOMINANT_SHARE) {
		fprintf(out, "No function dominates: the ten hottest take %s of %s, led by ",
			figure_percent(findings->top_ten_share).text, unit);
		put_name(out, findings->function);
		fprintf(out, " with %s. %s holds %s.",
			figure_percent(findings->function_share).text, findings->hottest_object,
			figure_percent(findings->object_share).text);
	} else {
		put_name(out, findings->function);
		fprintf(out, " in %s takes %s of %s", findings->object,
			figure_percent(findings->function_share).text, unit);
		if (findings->line && findings->line_share >= NOTABLE_SHARE)
			fprintf(out, ", %s of that at %s",
				figure_percent(findings->line_share).text, findings->line);
		if (findings->inlined && findings->line_share >= NOTABLE_SHARE) {
			fputs(" in the inlined ", out);
			put_name(out, findings->inlined);
		}
		fputc('.', out);
	}
}

// Returns whether it named a cause.
static bool say_why(FILE *out, const struct findings *findings, const struct source *source)
{
	long start = ftell(out);

	if (!isnan(findings->ipc))
		fprintf(out, " It runs %.2f instructions a cycle, so %s.", findings->ipc,
			findings->ipc < 1   ? "it mostly waits"
			: findings->ipc < 2 ? "it both waits and works"
					    : "it is limited by how much it does");
	if (findings->activity_share >= NOTABLE_SHARE)
		fprintf(out, " %s goes to %s: %s.", figure_percent(findings->activity_share).text,
			findings->activity->name, findings->activity->cure);
	if (findings->mispredicted_share >= NOTABLE_MISPREDICTS)
		fprintf(out,
			" %s of the recorded branches were mispredicted; 'pmuscope branches' shows which.",
			figure_percent(findings->mispredicted_share).text);
	vec_for_each(other, &findings->others) {
		if (other->share < NOTABLE_SHARE)
			continue;
		fprintf(out, " %s of %s are in ", figure_percent(other->share).text,
			source->events.at[other->event].name);
		put_name(out, other->function);
		fputc('.', out);
	}
	return ftell(out) > start;
}

// Returns whether there was a verdict.
static bool say_bottleneck(FILE *out, const struct metrics *metrics)
{
	const struct verdict *verdict = &metrics->verdict;
	const struct value *share, *ipc = &metrics->value[METRIC_IPC];

	if (verdict->bottleneck < BOTTLENECK_RETIRING)
		return false;
	share = &metrics->value[bottleneck_metric(verdict->bottleneck)];
	fprintf(out, " Bottleneck of the whole run: %s (", verdict->words);
	if (verdict->estimated || share->unavailable)
		fputs("estimated", out);
	else
		fprintf(out, "%s %s", metric_info[bottleneck_metric(verdict->bottleneck)].label,
			figure_percent(share->number).text);
	if (!ipc->unavailable)
		fprintf(out, ", IPC %.2f", ipc->number);
	fprintf(out, "). %s", verdict->detail);
	return true;
}

char *summary_text(const struct findings *findings, const struct metrics *metrics,
		   const struct source *source)
{
	const struct source_event *event = &source->events.at[findings->event];
	bool timed = trigger_is_time(trigger_of(event, &source->origin));
	bool explained;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return copy_string("");
	say_where(out, findings, timed ? "the CPU time" : event->name);
	if (findings->kernel_share >= NOTABLE_SHARE)
		fprintf(out, " %s is in the kernel.", figure_percent(findings->kernel_share).text);
	if (findings->samples < FEW_SAMPLES)
		fputs(" So few samples make every share rough; record for longer.", out);
	explained = findings->samples < FEW_SAMPLES || say_why(out, findings, source);
	if (metrics)
		explained |= say_bottleneck(out, metrics);
	if (!explained && timed && !metrics)
		fputs(" These samples show where, not why; given a PMU, 'pmuscope report -- COMMAND' and 'pmuscope top' name the bottleneck.",
		      out);
	fclose(out);
	return text;
}
