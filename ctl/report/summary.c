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
#define NOTABLE_BOUND 0.15 // for a share that is known to be too low
#define FOREIGN_SHARE 0.5
#define NOTABLE_MISPREDICTS 0.05
#define NAME_COLUMNS 80
#define NAMED_ACTIVITIES 2

static const struct {
	const char *name, *cure;
	bool has_callees; // that take a good part of its time
} activity_words[ACTIVITIES] = {
	[ACTIVITY_IDLE] = { "waiting idle",
			    "the CPUs had nothing to run, so look at I/O and locks" },
	[ACTIVITY_FAULTS] = { "taking page faults", "reuse memory, or use huge pages", true },
	[ACTIVITY_FILE_FAULTS] = { "taking page faults on mapped files",
				   "keep them mapped, or start fewer processes", true },
	[ACTIVITY_UNMAPPING] = { "giving memory back to the kernel", "keep it and reuse it", true },
	[ACTIVITY_KERNEL_LOCKS] = { "spinning on the kernel's own locks",
				    "the callers show which" },
	[ACTIVITY_LOCKS] = { "taking and releasing locks", "lock once around more work" },
	[ACTIVITY_CONTENTION] = { "contending for locks",
				  "lock less often, or split the data under several locks", true },
	[ACTIVITY_HANDOVER] = { "putting threads to sleep and waking them",
				"hand work over in larger batches", true },
	[ACTIVITY_ALLOCATION] = { "allocating and freeing memory",
				  "allocate less often, or from a pool" },
	[ACTIVITY_COPYING] = { "copying and clearing memory", "work in place, or pass pointers" },
	[ACTIVITY_LINKING] = { "linking at start-up", "start fewer processes, or link statically" },
};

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

static enum activity largest_activity(const struct activities *activities)
{
	enum activity largest = ACTIVITY_NONE + 1;

	for (enum activity next = largest; next < ACTIVITIES; next++)
		largest = activities->shares[next] > activities->shares[largest] ? next : largest;
	return largest;
}

static bool is_foreign(const struct findings *findings)
{
	const struct activities *activities = &findings->activities;

	return findings->samples >= FEW_SAMPLES && !findings->filtered &&
	       (findings->kernel_share >= FOREIGN_SHARE ||
		activities->shares[largest_activity(activities)] >= FOREIGN_SHARE);
}

static void say_activities(FILE *out, struct activities activities)
{
	for (int named = 0; named < NAMED_ACTIVITIES; named++) {
		enum activity largest = largest_activity(&activities);
		bool bound = activity_words[largest].has_callees && !activities.whole;

		if (activities.shares[largest] < (bound ? NOTABLE_BOUND : NOTABLE_SHARE))
			return;
		fprintf(out, " %s%s goes to %s%s: %s.", bound ? "At least " : "",
			figure_percent(activities.shares[largest]).text,
			activity_words[largest].name,
			largest == ACTIVITY_LOCKS && activities.one_locker ? ", all in one thread"
									   : "",
			activity_words[largest].cure);
		activities.shares[largest] = 0;
	}
}

// Returns whether it named a cause.
static bool say_why(FILE *out, const struct findings *findings, const struct source *source)
{
	long start = ftell(out);

	// No IPC shows that nothing could be gained, since cores are from 4 to 8 wide.
	if (!isnan(findings->ipc))
		fprintf(out, " It runs %.2f instructions a cycle%s.", findings->ipc,
			findings->ipc < 1 ? ", so the core mostly waits" : "");
	say_activities(out, findings->activities);
	if (findings->mispredicted_share >= NOTABLE_MISPREDICTS)
		fprintf(out,
			" Its records hold only taken branches%s, and %s of those were mispredicted; 'pmuscope branches' shows which.",
			findings->some_branches ? " of some kinds" : "",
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

// Where much of the run is overhead or the kernel's, top-down describes code that the user did not
// write: its advice is not theirs to follow, and what retires is no useful work.
static void say_bottleneck(FILE *out, const struct metrics *metrics, bool foreign)
{
	const struct verdict *verdict = &metrics->verdict;
	const struct value *share, *ipc = &metrics->value[METRIC_IPC];

	if (verdict->bottleneck < BOTTLENECK_RETIRING || verdict->waits ||
	    (foreign && verdict->bottleneck == BOTTLENECK_RETIRING))
		return;
	share = &metrics->value[bottleneck_metric(verdict->bottleneck)];
	fprintf(out, " Bottleneck of the whole run: %s (", verdict->words);
	if (verdict->estimated || share->unavailable)
		fputs("estimated", out);
	else
		fprintf(out, "%s %s", metric_info[bottleneck_metric(verdict->bottleneck)].label,
			figure_percent(share->number).text);
	if (!ipc->unavailable)
		fprintf(out, ", IPC %.2f", ipc->number);
	fprintf(out, ").%s%s", foreign ? "" : " ", foreign ? "" : verdict->detail);
}

static void say_waits(FILE *out, const struct summary *summary)
{
	const char *joint = " Its samples show waits for ";

	fputs(summary->metrics.verdict.detail, out);
	for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
		if (summary->sampled_waits & 1U << kind) {
			fprintf(out, "%s%s", joint, wait_kind_name(kind));
			joint = ", and for ";
		}
	}
	fputs(summary->sampled_waits ? ". " : " ", out);
}

static char *name_unit(const struct findings *findings, const struct source_event *event,
		       bool timed)
{
	if (!timed || findings->rivalled)
		return format_string("%s%s", findings->filtered ? "the selected " : "",
				     event->name);
	return format_string("the %sCPU time%s", findings->filtered ? "selected " : "",
			     event->attr.exclude_kernel ? " in user mode"
			     : event->attr.exclude_user ? " in the kernel"
							: "");
}

static void say_findings(FILE *out, const struct summary *summary)
{
	const struct findings *findings = summary->findings;
	const struct source_event *event = &summary->source->events.at[findings->event];
	bool timed = trigger_is_time(trigger_of(event, &summary->source->origin));
	char *unit = name_unit(findings, event, timed);
	bool explained;

	say_where(out, findings, unit);
	free(unit);
	if (findings->kernel_share >= NOTABLE_SHARE && !event->attr.exclude_user)
		fprintf(out, " %s is in the kernel.", figure_percent(findings->kernel_share).text);
	if (findings->samples < FEW_SAMPLES)
		fputs(" So few samples make every share rough; record for longer.", out);
	explained = findings->samples < FEW_SAMPLES || say_why(out, findings, summary->source);
	if (summary->measured)
		say_bottleneck(out, &summary->metrics, is_foreign(findings));
	else if (!explained && timed && !summary->metrics.verdict.waits)
		fputs(" These samples show where, not why; given a PMU, 'pmuscope report -- COMMAND' and 'pmuscope top' name the bottleneck.",
		      out);
}

char *summary_text(const struct summary *summary)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return copy_string("");
	if (summary->metrics.verdict.waits)
		say_waits(out, summary);
	if (summary->findings)
		say_findings(out, summary);
	else
		fputs(summary->absence, out);
	fclose(out);
	return text;
}
