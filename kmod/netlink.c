// SPDX-License-Identifier: GPL-2.0-only
/* Checks who is asking, and passes requests on. */
#include "netlink.h"

#include <asm/tsc.h>
#include <linux/cpu.h>
#include <linux/module.h>
#include <net/genetlink.h>

#include "capture.h"
#include "pmu.h"
#include "uncore.h"

static struct genl_family family;

/* This looks at both who opened the socket and who writes to it. */
static bool is_privileged(const struct sk_buff *request)
{
	return netlink_capable(request, CAP_PERFMON) || netlink_capable(request, CAP_SYS_ADMIN);
}

static int put_core(struct sk_buff *reply, const struct pmuscope_caps *caps)
{
	struct nlattr *nest = nla_nest_start(reply, PMUSCOPE_INFO_CORE);
	struct nlattr *mask =
		nest ? nla_reserve(reply, PMUSCOPE_CORE_CPUS, BITS_TO_BYTES(nr_cpu_ids)) : NULL;
	u32 features = caps->features;
	int cpu;

	if (!mask)
		return -EMSGSIZE;
	memset(nla_data(mask), 0, nla_len(mask));
	for_each_online_cpu(cpu) {
		if (per_cpu(pmuscope_pmu_caps.kind, cpu) != caps->kind)
			continue;
		((u8 *)nla_data(mask))[cpu / 8] |= BIT(cpu % 8);
		if (cpumask_weight(topology_sibling_cpumask(cpu)) > 1)
			features |= PMUSCOPE_FEATURE_SMT;
	}
	if (nla_put_u32(reply, PMUSCOPE_CORE_KIND, caps->kind) ||
	    nla_put_u32(reply, PMUSCOPE_CORE_SLOTS, caps->slots) ||
	    nla_put_u32(reply, PMUSCOPE_CORE_PRECISE, caps->precise) ||
	    nla_put_u32(reply, PMUSCOPE_CORE_FEATURES, features) ||
	    nla_put_u32(reply, PMUSCOPE_CORE_BRANCH_DEPTH, caps->branch_depth))
		return -EMSGSIZE;
	nla_nest_end(reply, nest);
	return 0;
}

static int put_hardware(struct sk_buff *reply)
{
	u8 uncore[PMUSCOPE_UNITS];
	int cpu, error = 0;

	if (!pmuscope_pmu)
		return nla_put_string(reply, PMUSCOPE_INFO_UNUSABLE, pmuscope_pmu_unusable);
	cpus_read_lock();
	for_each_online_cpu(cpu) {
		const struct pmuscope_caps *caps = per_cpu_ptr(&pmuscope_pmu_caps, cpu);

		if (caps == pmuscope_pmu_caps_of(caps->kind))
			error = error ?: put_core(reply, caps);
	}
	cpus_read_unlock();
	pmuscope_uncore_describe(uncore);
	return error ?: nla_put(reply, PMUSCOPE_INFO_UNCORE, sizeof(uncore), uncore);
}

static int do_info(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *reply =
		genlmsg_new(1024 + PMUSCOPE_MAX_CORES * BITS_TO_BYTES(nr_cpu_ids), GFP_KERNEL);
	pid_t holder = pmuscope_capture_holder();
	void *header;

	if (!reply)
		return pmuscope_refuse(info->extack, ENOMEM, "not enough memory for the reply");
	header = genlmsg_put_reply(reply, info, &family, 0, PMUSCOPE_CMD_INFO);
	if (!header || nla_put_string(reply, PMUSCOPE_INFO_RELEASE, PMUSCOPE_RELEASE) ||
	    nla_put_u32(reply, PMUSCOPE_INFO_TSC_KHZ, tsc_khz) || put_hardware(reply) ||
	    (holder >= 0 &&
	     nla_put_u32(reply, PMUSCOPE_INFO_OWNER, is_privileged(request) ? holder : 0))) {
		nlmsg_free(reply);
		return pmuscope_refuse(info->extack, EMSGSIZE,
				       "too many kinds of core to describe");
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int do_capture(struct sk_buff *request, struct genl_info *info)
{
	struct pmuscope_owner owner = { .net = genl_info_net(info), .port = info->snd_portid };

	if (!is_privileged(request))
		return pmuscope_refuse(
			info->extack, EPERM,
			"profiling needs CAP_PERFMON or CAP_SYS_ADMIN outside any user namespace; use sudo");
	switch (info->genlhdr->cmd) {
	case PMUSCOPE_CMD_OPEN:
		return pmuscope_capture_open(owner, genlmsg_data(info->genlhdr),
					     genlmsg_len(info->genlhdr), info->extack);
	case PMUSCOPE_CMD_START:
		return pmuscope_capture_start(owner, info->extack);
	default:
		return pmuscope_capture_close(owner, info->extack);
	}
}

static const struct nla_policy nothing[2] = { [1] = { .type = NLA_REJECT } };

#define COMMAND(number, handler, rules)                                \
	{                                                              \
		.cmd = (number), .doit = (handler), .policy = (rules), \
		.maxattr = ARRAY_SIZE(rules) - 1                       \
	}

static const struct genl_ops commands[] = {
	COMMAND(PMUSCOPE_CMD_INFO, do_info, nothing),
	COMMAND(PMUSCOPE_CMD_OPEN, do_capture, pmuscope_config_policy),
	COMMAND(PMUSCOPE_CMD_START, do_capture, nothing),
	COMMAND(PMUSCOPE_CMD_STOP, do_capture, nothing),
};

static struct genl_family family = {
	.name = PMUSCOPE_FAMILY,
	.version = PMUSCOPE_ABI,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = commands,
	.n_ops = ARRAY_SIZE(commands),
};

/* Runs in the closing process and may sleep, so all is restored before its parent reaps it. */
static int socket_closes(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC)
		pmuscope_capture_close((struct pmuscope_owner){ socket->net, socket->portid },
				       NULL);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_closes };

int pmuscope_netlink_init(void)
{
	int error = netlink_register_notifier(&socket_notifier);

	if (error)
		return error;
	error = genl_register_family(&family);
	if (error)
		netlink_unregister_notifier(&socket_notifier);
	return error;
}

void pmuscope_netlink_exit(void)
{
	genl_unregister_family(&family);
	netlink_unregister_notifier(&socket_notifier);
}
