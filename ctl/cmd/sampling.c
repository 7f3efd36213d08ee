// SPDX-License-Identifier: GPL-2.0-only
// Chooses events, periods and filters for a purpose, where the user has not.
#include "cmd/sampling.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "cmd/recipes.h"
#include "cmd/view.h"
#include "driver/listeners.h"
#include "pmu/timer.h"

#define BRANCH_PRIVILEGES (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL)
// Thousandths of a CPU. Whoever names a rate, or asks for dearer samples, gets the module's limit.
// It leaves 0.3 of the promised 1% to the module's ticks and to the tool, which copies each sample.
#define DEFAULT_BUDGET 7
// What the tightest loop yields; real programs take far fewer branches.
#define MOST_BRANCH_SAMPLES_A_SECOND 8000

static int option_any_branch(void *field, const char *text, struct error *error)
{
	*(uint32_t *)field |= PERF_SAMPLE_BRANCH_ANY;
	return 0;
}

static int option_branch_filter(void *field, const char *text, struct error *error)
{
	static const struct {
		const char *name;
		uint32_t bits;
	} filters[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "u", PERF_SAMPLE_BRANCH_USER },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	};
	uint32_t *branches = field;

	while (*(text += strspn(text, ", \t\r\n"))) {
		size_t length = strcspn(text, ", \t\r\n"), i = 0;

		while (i < ARRAY_SIZE(filters) && (strlen(filters[i].name) != length ||
						   strncasecmp(text, filters[i].name, length) != 0))
			i++;
		if (i == ARRAY_SIZE(filters))
			return fail(
				error,
				"'%.*s' is not one of any, any_call, any_ret, call, ind_call, ind_jmp, cond, u and k",
				(int)length, text);
		*branches |= filters[i].bits;
		text += length;
	}
	if (!(*branches & ~BRANCH_PRIVILEGES))
		*branches |= PERF_SAMPLE_BRANCH_ANY;
	return 0;
}

static int option_ring(void *field, const char *text, struct error *error)
{
	uint32_t *size = field;
	uint64_t bytes;

	if (parse_count(text, &bytes, error))
		return -1;
	if (bytes > PMUSCOPE_MAX_RING)
		return fail(error, "a ring holds at most %dM", PMUSCOPE_MAX_RING >> 20);
	for (*size = PMUSCOPE_MIN_RING; *size < bytes;)
		*size *= 2;
	return 0;
}

static int option_budget(void *field, const char *text, struct error *error)
{
	char *end;
	double thousandths = 10 * strtod(text, &end);

	if (end[strspn(end, "% \t\r\n")] ||
	    !(thousandths >= 1 && thousandths <= PMUSCOPE_MAX_BUDGET))
		return fail(error, "'%s' is not a percentage from 0.1 to %d", text,
			    PMUSCOPE_MAX_BUDGET / 10);
	*(uint32_t *)field = (uint32_t)thousandths;
	return 0;
}

int option_purpose(void *field, const char *text, struct error *error)
{
	static const struct option_word commands[] = {
		{ "report", 1U << SAMPLING_TIME },    { "branches", 1U << SAMPLING_BRANCHES },
		{ "annotate", 1U << SAMPLING_CODE },  { "mem", 1U << SAMPLING_MEMORY },
		{ "ops", 1U << SAMPLING_ARITHMETIC }, { 0 },
	};
	unsigned int bits = 0;

	if (option_words(&bits, text, commands, error))
		return -1;
	*(enum sampling_purpose *)field = __builtin_ctz(bits);
	return bits & (bits - 1) ? fail(error, "name one command") : 0;
}

#define SAMPLING(field) offsetof(struct sampling_options, field)

const struct option_spec sampling_option_specs[] = {
	{ 'e', "event", "EVENTS", "sample these; see 'pmuscope list'", option_strings,
	  SAMPLING(events) },
	{ 'c', "count", "N", "take a sample every N events", option_count, SAMPLING(period) },
	{ 'F', "freq", "N", "take about N samples a second on a busy CPU", option_count,
	  SAMPLING(frequency) },
	{ 'b', "branch-any", NULL, "add the last taken branches to each sample", option_any_branch,
	  SAMPLING(branches) },
	{ 'j', "branch-filter", "KINDS", "the same for some kinds, such as ind_call,ind_jmp,u",
	  option_branch_filter, SAMPLING(branches) },
	{ 0, "no-precise", NULL, "sample by plain overflow, not PEBS or IBS", option_flag,
	  SAMPLING(imprecise) },
	{ 0, "ring", "BYTES", "room for samples on each CPU, such as 8M", option_ring,
	  SAMPLING(ring_bytes) },
	{ 0, "budget", "PERCENT", "throttle when interrupts take this much of a CPU", option_budget,
	  SAMPLING(budget) },
	{ 0 },
};

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++) {
		if (number % divisor == 0)
			return false;
	}
	return true;
}

// A frequency would weigh branches by the time that they take, and so favour the mispredicted.
// The period is fixed instead, by this machine's speed, and prime to stay out of step with loops.
uint64_t sampling_fixed_period(unsigned int divisor)
{
	enum {
		BRANCHES = 20000,
		TRIES = 4
	};
	uint64_t best_ns = UINT64_MAX, period;

	for (int try = 0; try < TRIES; try++) {
		uint64_t start = clock_ns();

		for (int i = 0; i < BRANCHES; i++)
			__asm__ volatile("");
		best_ns = MIN(best_ns, clock_ns() - start + 1);
	}
	period = MAX(BRANCHES * NS_PER_SECOND / best_ns / MOST_BRANCH_SAMPLES_A_SECOND / divisor,
		     5000);
	while (!is_prime(period))
		period++;
	return period;
}

static struct sampler_request usual_sampler(enum sampling_purpose purpose)
{
	if (purpose == SAMPLING_BRANCHES)
		return (struct sampler_request){ .name = "taken-branches",
						 .period = sampling_fixed_period(1) };
	return (struct sampler_request){ .name = "cycles" };
}

uint32_t sampling_fields(enum sampling_purpose purpose)
{
	return purpose == SAMPLING_MEMORY || purpose == SAMPLING_CODE ? PMUSCOPE_FIELD_MEMORY : 0;
}

uint32_t sampling_privilege(void)
{
	char *lockdown = file_first_line("/sys/kernel/security/lockdown");
	bool hidden = lockdown && strstr(lockdown, "[confidentiality]");

	free(lockdown);
	return hidden ? PMUSCOPE_COUNT_USER : 0;
}

static int list_events(name_list *names, const struct sampling_options *options,
		       const char *otherwise, struct error *error)
{
	if (options->period && options->frequency)
		return fail(error, "-c and -F both say how often to sample; choose one");
	vec_for_each(text, &options->events) {
		if (event_list_split(names, *text, error))
			return -1;
	}
	return names->count ? 0 : event_list_split(names, otherwise, error);
}

int sampling_plan_timer(struct plan *plan, struct request request, const char *lack,
			struct error *error)
{
	bool confined = listeners_privilege() == PMUSCOPE_COUNT_USER;
	struct sampler_request sampler = request.samplers[0];

	if (lack) {
		sampler.name = TIMER_EVENT;
		request.samplers = &sampler;
	}
	if (confined)
		request.privilege = PMUSCOPE_COUNT_USER;
	if (timer_plan(plan, &request, error))
		return -1;
	if (lack)
		vec_push(
			&plan->notes,
			format_string(
				"a timer shows where the time goes, but every hardware metric is unavailable: %s",
				lack));
	if (confined)
		vec_push(&plan->notes,
			 copy_string("time in the kernel is left out; use sudo to see it"));
	return 0;
}

// `error` holds why there is no PMU to use.
static int plan_without_pmu(struct plan *plan, enum sampling_purpose purpose,
			    const struct sampling_options *options, struct request request,
			    struct error *error)
{
	struct error lack = *error;

	if (purpose != SAMPLING_TIME && purpose != SAMPLING_CODE)
		return -1;
	if (options->events.count || options->period || options->branches || options->addresses)
		return fail(error, "%s. Without -e, -c, -b, -j and -d, a timer takes the samples",
			    lack.text);
	request.fields &= ~PMUSCOPE_FIELD_MEMORY;
	return sampling_plan_timer(plan, request, lack.text, error);
}

static bool has_all_branches(uint32_t filter)
{
	return (filter & ~BRANCH_PRIVILEGES) == PERF_SAMPLE_BRANCH_ANY;
}

static int plan_request(struct plan *plan, enum sampling_purpose purpose,
			const struct sampling_options *options, struct request request,
			struct sampler_request usual, struct error *error)
{
	struct sampler_request rate = { NULL, options->period, options->frequency };
	struct pmu_hardware hardware;

	for (size_t i = 0; i < request.sampler_count; i++) {
		if (!timer_is_named(request.samplers[i].name))
			continue;
		if (purpose == SAMPLING_CODE && !options->addresses)
			request.fields &= ~PMUSCOPE_FIELD_MEMORY;
		return sampling_plan_timer(plan, request, NULL, error);
	}
	if (capture_hardware(&hardware, error)) {
		request.samplers = &usual;
		return plan_without_pmu(plan, purpose, options, request, error);
	}
	if (options->events.count)
		return plan_build(plan, &hardware, &request, error);
	// Plain -b adds what `branches` needs. Without records, IBS stands in for cycles as well.
	if (purpose == SAMPLING_TIME && has_all_branches(options->branches) && !options->period &&
	    !options->frequency) {
		request.sampler_count = !!hardware.cores->branch_depth;
		return recipes_plan(plan, SAMPLING_BRANCHES, &hardware, request, rate, error);
	}
	if (purpose == SAMPLING_TIME ||
	    (purpose == SAMPLING_BRANCHES && !has_all_branches(request.branches)))
		return plan_build(plan, &hardware, &request, error);
	request.sampler_count = 0;
	return recipes_plan(plan, purpose, &hardware, request, rate, error);
}

static int build_plan(struct plan *plan, enum sampling_purpose purpose,
		      const struct sampling_options *options, bool per_process, struct error *error)
{
	struct sampler_request usual = usual_sampler(purpose);
	struct request request = {
		.metrics = options->metrics,
		.per_process = per_process,
		.imprecise = options->imprecise,
		.privilege = sampling_privilege(),
		.fields = (options->callchains ? PMUSCOPE_FIELD_CALLCHAIN : 0) |
			  (options->addresses ? PMUSCOPE_FIELD_MEMORY : 0) |
			  sampling_fields(purpose),
		.branches = options->branches
				    ?: purpose == SAMPLING_BRANCHES ? PERF_SAMPLE_BRANCH_ANY
								    : 0,
	};
	VEC(struct sampler_request) samplers = { 0 };
	name_list names = { 0 };
	int result;

	// Whoever asks about a program's branches or loads means its own, unless they say
	// otherwise.
	if (purpose != SAMPLING_TIME && per_process &&
	    !(options->branches & PERF_SAMPLE_BRANCH_KERNEL))
		request.privilege = PMUSCOPE_COUNT_USER;
	if (options->period || options->frequency)
		usual = (struct sampler_request){ usual.name, options->period, options->frequency };
	result = list_events(&names, options, usual.name, error);
	vec_for_each(name, &names)
		vec_push(&samplers,
			 (struct sampler_request){ *name, usual.period, usual.frequency });
	request.samplers = samplers.at;
	request.sampler_count = samplers.count;
	result = result ?: plan_request(plan, purpose, options, request, usual, error);
	vec_free(&samplers);
	event_list_free(&names);
	return result;
}

static void announce(const struct plan *plan)
{
	vec_for_each(sampler, &plan->samplers) {
		fprintf(stderr, "pmuscope: sampling %s by %s, %s %s%s%s\n", sampler->name,
			sampler->method, sampler->attr.freq ? "about" : "once in",
			text_count(sampler->attr.sample_period).text,
			sampler->attr.freq ? " times a second" : "",
			plan->branches && !sampler->bare ? ", with branch records" : "");
	}
	vec_for_each(note, &plan->notes)
		fprintf(stderr, "pmuscope: %s\n", *note);
}

struct capture *sampling_start(enum sampling_purpose purpose,
			       const struct sampling_options *options,
			       const struct target_options *target, char **command,
			       struct plan *plan, struct error *error)
{
	struct target_options sized = *target;
	struct capture *capture;

	if (build_plan(plan, purpose, options, capture_follows_processes(target, command), error))
		return NULL;
	sized.scope.ring_bytes = options->ring_bytes;
	sized.scope.budget = options->budget;
	if (!options->budget && !options->period && !options->frequency && !plan->branches &&
	    purpose == SAMPLING_TIME)
		sized.scope.budget = DEFAULT_BUDGET;
	announce(plan);
	capture = capture_start(plan, &sized, command, error);
	if (!capture)
		plan_free(plan);
	else if (!(command && *command) && !target->duration_ns)
		fputs("pmuscope: press Ctrl-C to stop\n", stderr);
	return capture;
}
