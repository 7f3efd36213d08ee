// SPDX-License-Identifier: GPL-2.0-only
// Asks libpfm4 for encodings only. It knows neither which counters they may use nor every model.
#include "pmu/libpfm.h"

#include <ctype.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <string.h>

// libpfm4's name for this kind of core, with the library ready; or NULL.
static const char *open_pmu(const struct core_pmu *pmu)
{
	static const char variable[] = "LIBPFM_ENCODE_INACTIVE";
	static int ready;

	if (!pmu->cpu->part->libpfm || pmu->design->bit != pmu->cpu->part->design)
		return NULL;
	if (!ready) {
		// Its own detection misses CPUs whose events it has. No child inherits the setting.
		setenv(variable, "1", 1);
		ready = pfm_initialize() == PFM_SUCCESS ? 1 : -1;
		unsetenv(variable);
	}
	return ready > 0 ? pmu->cpu->part->libpfm : NULL;
}

static bool is_trusted(const struct core_pmu *pmu, const struct event *event)
{
	const struct part *part = pmu->cpu->part;

	// It gives code 0, that of the fixed counters, to events that have another.
	if ((pmu->design->bit & ANY_INTEL) && !(event->config & 0xff))
		return false;
	// Golden Cove clients borrow the table of a server, whose memory answers differently.
	return part->server || part->design != GLC ||
	       event_register(pmu->design, event->config) != EXTRA_OFFCORE;
}

bool libpfm_find(const struct core_pmu *pmu, const char *name, struct event *event)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t encoding = { .size = sizeof(encoding),
					  .codes = codes,
					  .count = ARRAY_SIZE(codes) };
	const char *prefix = open_pmu(pmu);
	char full[2 * EVENT_TEXT_SIZE];

	if (!prefix)
		return false;
	snprintf(full, sizeof(full), "%s::%s", prefix, name);
	if (pfm_get_os_event_encoding(full, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding))
		return false;
	*event = (struct event){ CORE_UNIT, codes[0], encoding.count > 1 ? codes[1] : 0 };
	return is_trusted(pmu, event);
}

static void visit_name(event_visitor *visit, void *context, const char *event, const char *umask,
		       const char *help)
{
	char name[EVENT_TEXT_SIZE];

	snprintf(name, sizeof(name), "%s%s%s", event, *umask ? "." : "", umask);
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	visit(context, name, help);
}

static void visit_event(int index, event_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_umasks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event))
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t umask = { .size = sizeof(umask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &umask) ||
		    umask.type != PFM_ATTR_UMASK)
			continue;
		visit_name(visit, context, event.name, umask.name, umask.desc);
		has_umasks = true;
	}
	if (!has_umasks)
		visit_name(visit, context, event.name, "", event.desc);
}

void libpfm_visit(const struct core_pmu *pmu, event_visitor *visit, void *context)
{
	const char *prefix = open_pmu(pmu);

	for (pfm_pmu_t number = PFM_PMU_NONE; prefix && number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(number, &info) || strcmp(info.name, prefix) != 0)
			continue;
		for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index))
			visit_event(index, visit, context);
	}
}
