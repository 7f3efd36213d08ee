// SPDX-License-Identifier: GPL-2.0-only
// Picks the hardware behind each sampler: PEBS or IBS wherever they serve, or a plain counter.
#include <string.h>
#include <sys/param.h>

#include "pmu/catalog.h"
#include "pmu/layout.h"

enum {
	// Loads that hit L1 or L2 are the many that matter least. perf has the same threshold.
	DEFAULT_LOAD_LATENCY = 30,
	MIN_LOAD_LATENCY = 3,
	IBS_MIN_PERIOD = 4096,
	IBS_MAX_PERIOD = 0x7ffffe0,
	IBS_PERIOD_STEP = 16,
	BROADWELL_PERIOD_STEP = 64,
};

#define INTEL_CYCLES EVENT(0x3c, 0x00)
#define INSTRUCTIONS EVENT(0xc0, 0x00)
#define AMD_CYCLES EVENT(0x76, 0x00)
#define AMD_OPS EVENT(0xc1, 0x00)

// One sampler on one kind of core.
struct choice {
	const struct request *request;
	const struct sampler_request *asked;
	const struct event_spec *spec;
	struct plan *plan;
	struct schedule *schedule;
	bool gives_branches; // IBS stands in for the branch records that the CPU lacks
	const struct event_spec *ibs_owner; // the first sampler that cannot do without IBS, or NULL
	struct event event;
	struct demand demand; // without slots if another sampler serves this one too
};

static bool is_named(const struct event_spec *spec, const char *name)
{
	return !strcmp(spec->name, name);
}

static bool is_memory(const struct event_spec *spec)
{
	return is_named(spec, "mem-loads") || is_named(spec, "mem-stores");
}

// On AMD.
static bool needs_ibs(const struct event_spec *spec)
{
	return spec->precise || spec->ibs || is_memory(spec);
}

static void add_note(struct plan *plan, const char *text)
{
	vec_for_each(note, &plan->notes) {
		if (!strcmp(*note, text))
			return;
	}
	vec_push(&plan->notes, copy_string(text));
}

static bool has_demand(const struct schedule *schedule, uint32_t slots, uint32_t flags)
{
	for (size_t i = 0; i < schedule->demand_count; i++) {
		const struct demand *demand = &schedule->demands[i];

		if ((demand->slots & slots) && (demand->counter.flags & flags))
			return true;
	}
	return false;
}

// Returns as event_resolve() does.
static int resolve(struct choice *choice, struct error *error)
{
	const struct core_pmu *pmu = choice->schedule->pmu;
	struct event_spec spec = *choice->spec;
	int status;

	if (is_memory(&spec) && pmu->design->load_sampler) {
		spec.config = is_named(&spec, "mem-loads") ? pmu->design->load_sampler
							   : pmu->design->store_sampler;
		spec.config_mask = UINT64_MAX;
	} else if (is_named(&spec, "taken-branches") && (pmu->design->bit & (TNT | OTHER_INTEL))) {
		stpcpy(spec.name, "branches");
		add_note(choice->plan, "this CPU cannot trigger on taken branches alone, so all "
				       "branches do");
	}
	status = event_resolve(pmu, &spec, &choice->event, error);
	if (status)
		return status;
	if (choice->event.unit != CORE_UNIT)
		return fail(error, "uncore events can be counted but not sampled");
	if (event_slots(pmu, choice->event.config) & (METRIC_SLOTS | FIXED_SLOT(3)))
		return fail(error, "it can be counted but not sampled; sample topdown.slots_p");
	if (event_register(pmu->design, choice->event.config) != EXTRA_LATENCY)
		return 0;
	if (!choice->event.extra)
		choice->event.extra = DEFAULT_LOAD_LATENCY;
	if (choice->event.extra < MIN_LOAD_LATENCY || choice->event.extra > UINT16_MAX)
		return fail(error, "ldlat must be from %d to %d", MIN_LOAD_LATENCY, UINT16_MAX);
	return 0;
}

static bool wants_precision(const struct choice *choice)
{
	return choice->spec->precise || !choice->request->imprecise;
}

// What IBS could sample in the event's place: 0 for cycles, PMUSCOPE_IBS_COUNT_OPS, or -1.
static int64_t ibs_config(const struct choice *choice)
{
	if (choice->spec->ibs)
		return (int64_t)(choice->spec->config & PMUSCOPE_IBS_COUNT_OPS);
	if (choice->gives_branches || is_memory(choice->spec) || choice->event.config == AMD_OPS)
		return PMUSCOPE_IBS_COUNT_OPS;
	return choice->event.config == AMD_CYCLES ? 0 : -1;
}

static const char *ibs_obstacle(const struct choice *choice, uint64_t period)
{
	const struct pmu_core *core = choice->schedule->pmu->core;

	if (!(core->slots & IBS_SLOT))
		return "this CPU offers no IBS";
	if (ibs_config(choice) < 0)
		return "AMD's IBS samples only cycles and ops precisely";
	if (choice->request->branches && !choice->gives_branches && !choice->asked->bare)
		return "IBS and branch records cannot be combined";
	if (choice->ibs_owner ? choice->ibs_owner != choice->spec
			      : has_demand(choice->schedule, IBS_SLOT, UINT32_MAX))
		return "IBS serves one event at a time";
	if (period && (period < IBS_MIN_PERIOD || period > IBS_MAX_PERIOD))
		return "IBS takes periods from 4,096 to 134,000,000";
	return NULL;
}

static int choose_ibs(struct choice *choice, uint64_t period, struct error *error)
{
	const struct event_spec *spec = choice->spec, *owner = choice->ibs_owner;
	const char *obstacle = ibs_obstacle(choice, period);

	// One stream of ops holds loads and stores alike.
	if (owner && owner != spec && is_memory(owner) && is_memory(spec)) {
		choice->demand = (struct demand){ .counter.flags = choice->demand.counter.flags };
		return 0;
	}
	if (needs_ibs(spec) || choice->gives_branches) {
		if (obstacle)
			return fail(error, "%s", obstacle);
	} else if (obstacle || choice->request->imprecise) {
		return 0;
	}
	choice->demand.counter.config = ibs_config(choice);
	choice->demand.slots = IBS_SLOT;
	return 0;
}

// The event that PEBS samples with the least bias in this one's place.
static uint64_t precise_form(const struct design *design, uint64_t config)
{
	if (config == INSTRUCTIONS && (design->bit & ICL_ON))
		return EVENT(0x00, 0x01);
	if (!(design->bit & HSW_TO_SKL))
		return config;
	switch (config) {
	case INTEL_CYCLES: // every cycle retires fewer than 16 instructions
		return EVENT(0xc0, 0x01) | INVERT | CMASK(16);
	case INSTRUCTIONS:
		return EVENT(0xc0, 0x01);
	case EVENT(0xc4, 0x00):
	case EVENT(0xc5, 0x00):
		return config | EVENT(0, 0x04);
	default:
		return config;
	}
}

// Before Ice Lake, a precise sampler with branch records keeps the bare ones from filling a buffer
// between interrupts, and on Haswell from being precise at all.
static bool hinders_bare_samplers(const struct choice *choice)
{
	uint32_t bit = choice->schedule->pmu->design->bit;
	bool any = false;

	for (size_t i = 0; i < choice->request->sampler_count; i++)
		any |= choice->request->samplers[i].bare;
	return any && !choice->asked->bare &&
	       (bit & (HSW | BDW) ||
		(bit & HSW_TO_SKL && is_named(choice->spec, "taken-branches")));
}

// Whether precision would cost a counter, or a turn, that something else needs more.
static bool pebs_is_costly(const struct choice *choice)
{
	const struct core_pmu *pmu = choice->schedule->pmu;
	uint64_t config = precise_form(pmu->design, choice->event.config);

	if (hinders_bare_samplers(choice))
		return true;
	if ((pmu->design->bit & (HSW | BDW)) &&
	    has_demand(choice->schedule, UINT32_MAX, PMUSCOPE_COUNT_PRECISE))
		return true;
	if (!(pmu->design->bit & HSW_TO_SKL) || CODE_AND_UMASK(config) != EVENT(0xc0, 0x01))
		return false;
	// Cycles and instructions both want counter 1, where their plain forms have fixed counters.
	for (size_t i = 0; i < choice->schedule->demand_count; i++) {
		if (choice->schedule->demands[i].slots == event_slots(pmu, config))
			return true;
	}
	return (choice->request->metrics || choice->request->sampler_count > 4) &&
	       __builtin_popcount(pmu->core->slots & GENERAL_SLOTS) <= 4;
}

static int choose_pebs(struct choice *choice, struct error *error)
{
	const struct core_pmu *pmu = choice->schedule->pmu;
	uint64_t config = precise_form(pmu->design, choice->event.config);
	uint32_t slots = event_precise_slots(pmu, config);
	bool needed = choice->spec->precise || is_memory(choice->spec) ||
		      event_needs_pebs(pmu->design, config);
	struct data_sources sources =
		data_sources_find(pmu->design, pmu->cpu->part->server, config);
	struct plan_counter *counter = &choice->demand.counter;

	// PEBS takes no threshold, edge or AnyThread, but for the stand-in for cycles.
	if (choice->event.config > 0xffff)
		slots = 0;
	if (needed && !slots)
		return fail(error, "%s",
			    pmu->core->precise_slots && !pmu->cpu->limited
				    ? "this CPU cannot sample it precisely"
				    : "it needs PEBS, which this machine does not offer");
	if (!slots || (!needed && (!wants_precision(choice) || pebs_is_costly(choice))))
		return 0;
	counter->config = config;
	counter->flags |= PMUSCOPE_COUNT_PRECISE;
	if (choice->request->fields & PMUSCOPE_FIELD_MEMORY) {
		counter->sources = sources.at;
		counter->source_count = sources.count;
	}
	choice->demand.slots = slots;
	choice->demand.preferred = pmu->design->least_biased;
	return 0;
}

// Where steering starts. Too long a period would miss a short run, and too short a one soon grows.
static uint64_t first_period(const struct choice *choice, uint64_t frequency)
{
	uint64_t cycles = choice->plan->layout->hardware.tsc_khz * UINT64_C(1000) / frequency;
	uint64_t config = choice->event.config;

	if (choice->demand.slots == IBS_SLOT)
		return MIN(MAX(cycles, IBS_MIN_PERIOD), IBS_MAX_PERIOD);
	if (is_named(choice->spec, "taken-branches") || is_named(choice->spec, "branches"))
		cycles /= 16;
	else if (config != INTEL_CYCLES && config != AMD_CYCLES && config != INSTRUCTIONS)
		cycles /= 256;
	return MIN(MAX(cycles, PMUSCOPE_MIN_PERIOD), PMUSCOPE_MAX_PERIOD);
}

static void set_rate(struct choice *choice, const struct sampler_request *rate)
{
	struct plan_counter *counter = &choice->demand.counter;

	counter->frequency = rate->frequency;
	counter->period = rate->period ? rate->period : first_period(choice, rate->frequency);
	if (choice->demand.slots == IBS_SLOT)
		counter->period -= counter->period % IBS_PERIOD_STEP;
	// Erratum BDM55.
	if (choice->schedule->pmu->design->bit == BDW &&
	    CODE_AND_UMASK(counter->config) == EVENT(0xc0, 0x01))
		counter->period -= counter->period % BROADWELL_PERIOD_STEP;
}

// Returns as event_resolve() does.
static int choose(struct choice *choice, const struct sampler_request *rate, struct error *error)
{
	const struct core_pmu *pmu = choice->schedule->pmu;
	uint32_t privilege = request_privilege(choice->request, choice->spec->privilege);
	int status = choice->spec->ibs ? 0 : resolve(choice, error);

	if (status)
		return status;
	choice->demand = counting_demand(choice->schedule, &choice->event, privilege);
	if ((pmu->design->bit & ANY_AMD) || choice->spec->ibs)
		status = choose_ibs(choice, rate->period, error);
	else
		status = choose_pebs(choice, error);
	if (status)
		return status;
	if (event_corrupts_sibling(pmu, choice->event.config))
		add_note(choice->plan, "with SMT, Haswell counts this event partly on the sibling "
				       "thread (erratum HSD29), so sample rates are inexact");
	if (choice->asked->bare && choice->request->branches)
		choice->demand.counter.flags |= PMUSCOPE_COUNT_BARE;
	set_rate(choice, rate);
	return 0;
}

static struct plan_sampler describe(const struct choice *choice)
{
	const struct event_spec *spec = choice->spec;
	const struct plan_counter *counter = &choice->demand.counter;
	bool ibs = !(choice->demand.slots & ~IBS_SLOT),
	     pebs = counter->flags & PMUSCOPE_COUNT_PRECISE;
	bool ops = ibs && (counter->config || !choice->demand.slots);
	int number = spec->config_mask || ops ? -1 : event_perf_number(spec->name);
	struct plan_sampler sampler = {
		.name = copy_string(ops && choice->demand.slots && !spec->ibs &&
						    choice->event.config != AMD_OPS
					    ? "ibs_op"
					    : spec->label),
		.method = ibs	 ? "IBS"
			  : pebs ? "PEBS"
				 : "counter overflow",
		.bare = choice->asked->bare,
		.attr = { .type = number < 0 ? PERF_TYPE_RAW : PERF_TYPE_HARDWARE,
			  .config = number < 0 ? choice->event.config : (uint64_t)number,
			  .config1 = counter->extra,
			  .exclude_user = !(counter->flags & PMUSCOPE_COUNT_USER),
			  .exclude_kernel = !(counter->flags & PMUSCOPE_COUNT_KERNEL),
			  .precise_ip = ibs || pebs ? 2 : 0,
			  .freq = !!counter->frequency,
			  .sample_period =
				  counter->frequency ? counter->frequency : counter->period },
	};

	// Readers know ops by the raw event that perf hands to IBS, or by IBS's own bit.
	if (ibs && number < 0)
		sampler.attr.config = ops ? AMD_OPS | PMUSCOPE_IBS_COUNT_OPS : AMD_CYCLES;
	return sampler;
}

int samplers_settle_rate(struct sampler_request *rate, const struct event_spec *spec,
			 struct error *error)
{
	if (spec->period || spec->frequency)
		*rate = (struct sampler_request){ NULL, spec->period, spec->frequency };
	if (rate->period && rate->frequency)
		return fail(error, "it has both a period and a frequency; give one");
	if (rate->period &&
	    (rate->period < PMUSCOPE_MIN_PERIOD || rate->period > PMUSCOPE_MAX_PERIOD))
		return fail(error, "the period must be from %d to %d", PMUSCOPE_MIN_PERIOD,
			    PMUSCOPE_MAX_PERIOD);
	if (rate->frequency > PMUSCOPE_MAX_FREQUENCY)
		return fail(error, "the frequency must be at most %d", PMUSCOPE_MAX_FREQUENCY);
	if (!rate->period && !rate->frequency)
		rate->frequency = SAMPLER_DEFAULT_FREQUENCY;
	return 0;
}

static int add_sampler(struct choice choice, size_t index, demand_mask *added, struct error *error)
{
	struct plan *plan = choice.plan;
	struct sampler_request rate = choice.request->samplers[index];
	int status = samplers_settle_rate(&rate, choice.spec, error);

	for (size_t core = 0; status >= 0 && core < plan->core_count; core++) {
		choice.schedule = &plan->layout->cores[core].schedule;
		status = choose(&choice, &rate, error);
		if (status == EVENT_ABSENT && !choice.spec->core_letter)
			add_note(plan, "an event exists on only one kind of core, so the other "
				       "cores take no samples of it");
		if (status)
			continue;
		choice.demand.counter.id = plan_sample_id(index);
		if (choice.demand.slots)
			added[core] |= DEMAND_BIT(schedule_demand(choice.schedule, &choice.demand));
		if (plan->samplers.count == index)
			vec_push(&plan->samplers, describe(&choice));
	}
	if (status < 0)
		return fail(error, "event '%s': %s", choice.spec->text, error->text);
	if (plan->samplers.count == index)
		return catalog_refuse(plan->layout->pmus, plan->core_count, choice.spec, error);
	return 0;
}

// Without branch records, finds the sampler that IBS replaces to get them. Yields NOWHERE if none
// needs to be, and -2 on failure.
static int find_branch_source(const struct plan *plan, const struct request *request,
			      const struct event_spec *specs, struct error *error)
{
	const struct pmu_core *core = plan->layout->hardware.cores;

	if (!request->branches || core->branch_depth)
		return NOWHERE;
	if (!(core->slots & IBS_SLOT) || (request->branches & PERF_SAMPLE_BRANCH_CALL_STACK)) {
		error_set(error, "this %s machine offers no branch records",
			  plan->layout->cpu.name);
		return -2;
	}
	for (size_t i = 0; i < request->sampler_count; i++) {
		if (is_named(&specs[i], "taken-branches") || specs[i].ibs)
			return (int)i;
	}
	if (request->sampler_count && event_perf_number(specs->name) == PERF_COUNT_HW_CPU_CYCLES)
		return 0;
	error_set(error,
		  "%s has no branch records, and IBS, which stands in for them, cannot be "
		  "triggered by an event; name none",
		  plan->layout->cpu.name);
	return -2;
}

static uint32_t branch_filter(const struct plan *plan, uint32_t asked)
{
	const struct pmu_core *core = plan->layout->hardware.cores;
	bool user = false, kernel = false;

	if (!asked || (asked & PERF_SAMPLE_BRANCH_PLM_ALL))
		return asked;
	vec_for_each(sampler, &plan->samplers) {
		user |= !sampler->attr.exclude_user;
		kernel |= !sampler->attr.exclude_kernel;
	}
	// Records that do not freeze would hold only the way into the NMI handler.
	if (user && ((core->branch_depth && !(core->features & PMUSCOPE_FEATURE_BRANCH_KERNEL)) ||
		     (asked & PERF_SAMPLE_BRANCH_CALL_STACK)))
		kernel = false;
	return asked | (user ? PERF_SAMPLE_BRANCH_USER : 0) |
	       (kernel ? PERF_SAMPLE_BRANCH_KERNEL : 0);
}

int samplers_plan(struct plan *plan, const struct request *request, struct error *error)
{
	struct event_spec specs[REQUEST_MAX_SAMPLERS];
	demand_mask added[PMUSCOPE_MAX_CORES] = { 0 };
	const struct event_spec *ibs_owner = NULL;
	int branch_source;

	for (size_t i = 0; i < request->sampler_count; i++) {
		if (event_spec_parse(&specs[i], request->samplers[i].name, error))
			return -1;
		if (!ibs_owner && needs_ibs(&specs[i]))
			ibs_owner = &specs[i];
	}
	branch_source = find_branch_source(plan, request, specs, error);
	if (branch_source < NOWHERE)
		return -1;
	if (branch_source != NOWHERE)
		ibs_owner = &specs[branch_source];
	for (size_t i = 0; i < request->sampler_count; i++) {
		struct choice choice = { request,
					 &request->samplers[i],
					 &specs[i],
					 plan,
					 .gives_branches = (int)i == branch_source,
					 .ibs_owner = ibs_owner };

		if (add_sampler(choice, i, added, error))
			return -1;
	}
	for (size_t core = 0; core < plan->core_count; core++) {
		struct schedule *schedule = &plan->layout->cores[core].schedule;

		if (!schedule_samplers(schedule, added[core]))
			return fail(error, "this CPU has too few counters to sample that");
		if (schedule->lot_count > 1)
			add_note(plan, "the events do not fit the counters together, so each is "
				       "sampled only part of the time");
	}
	// Its branch records would leave out the branches that IBS saw fall through.
	if (request->branches && ibs_owner && plan->layout->hardware.cores->slots & IBS_SLOT)
		plan->fields |= PMUSCOPE_FIELD_OUTCOME;
	plan->branches = branch_filter(plan, request->branches);
	return 0;
}
