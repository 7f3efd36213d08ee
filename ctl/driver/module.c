// SPDX-License-Identifier: GPL-2.0-only
// Asks the module what it can use.
#include "driver/module.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "driver/netlink.h"

static void copy_payload(void *to, size_t room, const struct nlattr *attribute)
{
	memcpy(to, mnl_attr_get_payload(attribute), MIN(room, mnl_attr_get_payload_len(attribute)));
}

static int read_core(const struct nlattr *attribute, void *data)
{
	struct pmu_core *core = data;
	uint32_t *numbers[PMUSCOPE_CORE_END] = {
		[PMUSCOPE_CORE_KIND] = &core->kind,
		[PMUSCOPE_CORE_SLOTS] = &core->slots,
		[PMUSCOPE_CORE_PRECISE] = &core->precise_slots,
		[PMUSCOPE_CORE_FEATURES] = &core->features,
		[PMUSCOPE_CORE_BRANCH_DEPTH] = &core->branch_depth,
	};
	uint16_t type = mnl_attr_get_type(attribute);

	if (type == PMUSCOPE_CORE_CPUS)
		copy_payload(&core->cpus, sizeof(core->cpus), attribute);
	else if (type < PMUSCOPE_CORE_END && numbers[type])
		*numbers[type] = mnl_attr_get_u32(attribute);
	return MNL_CB_OK;
}

static int read_info(const struct nlattr *attribute, void *data)
{
	struct module_info *info = data;
	struct pmu_hardware *hardware = &info->hardware;

	switch (mnl_attr_get_type(attribute)) {
	case PMUSCOPE_INFO_RELEASE:
		copy_payload(info->release, sizeof(info->release) - 1, attribute);
		break;
	case PMUSCOPE_INFO_UNUSABLE:
		copy_payload(info->unusable, sizeof(info->unusable) - 1, attribute);
		break;
	case PMUSCOPE_INFO_OWNER:
		info->busy = true;
		info->owner = (pid_t)mnl_attr_get_u32(attribute);
		break;
	case PMUSCOPE_INFO_TSC_KHZ:
		hardware->tsc_khz = mnl_attr_get_u32(attribute);
		break;
	case PMUSCOPE_INFO_UNCORE:
		copy_payload(hardware->uncore, sizeof(hardware->uncore), attribute);
		break;
	case PMUSCOPE_INFO_CORE:
		if (hardware->core_count < PMUSCOPE_MAX_CORES)
			return mnl_attr_parse_nested(attribute, read_core,
						     &hardware->cores[hardware->core_count++]);
		break;
	default:
		break;
	}
	return MNL_CB_OK;
}

int module_query(struct module_info *info, struct error *error)
{
	struct netlink link;
	int result;

	*info = (struct module_info){ 0 };
	if (netlink_open(&link, error))
		return -1;
	netlink_begin(&link, PMUSCOPE_CMD_INFO);
	result = netlink_send(&link, read_info, info, error);
	netlink_close(&link);
	return result;
}
