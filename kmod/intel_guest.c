// SPDX-License-Identifier: GPL-2.0-only
/*
 * KVM disarms only perf's PEBS events as it enters a guest. Ours would write records to our
 * address in the guest's memory. KVM's tracepoint is the last word before entry, and following
 * it from module to module spares us a dependency on kvm.ko.
 */
#include "intel_guest.h"

#include <linux/module.h>

#include "intel_pebs.h"
#include "tracepoint.h"

#define TRACEPOINT "kvm_entry"

static bool watching;
static struct tracepoint *attached;
static int attach_error;

/* Interrupts are off. The arguments differ between releases, and none is needed. */
static void on_entry(void *data)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);

	if (cpu)
		pmuscope_pebs_withhold(cpu);
}

static int attach(struct tracepoint *tracepoint)
{
	/* Checked indirect calls would trap on a probe whose type is not exactly the tracepoint's.
	 */
	bool checked = IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI);

	attach_error =
		checked ? -EOPNOTSUPP : tracepoint_probe_register(tracepoint, on_entry, NULL);
	attached = attach_error ? NULL : tracepoint;
	return attach_error;
}

static void detach(void)
{
	if (attached)
		tracepoint_probe_unregister(attached, on_entry, NULL);
	attached = NULL;
}

static void withhold_for_good(void *data)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);

	if (cpu && cpu->plan->precise) {
		pmuscope_pebs_withhold(cpu);
		pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_GUEST);
	}
}

static int module_changes(struct notifier_block *block, unsigned long event, void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;

	for (u32 i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (strcmp(tracepoint->name, TRACEPOINT) != 0)
			continue;
		if (event == MODULE_STATE_GOING) {
			detach();
		} else if (event == MODULE_STATE_COMING && attach(tracepoint)) {
			WRITE_ONCE(pmuscope_pebs_forbidden, true);
			on_each_cpu(withhold_for_good, NULL, true);
		}
	}
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changes };

int pmuscope_guest_watch(const struct pmuscope_config *config, struct netlink_ext_ack *ack)
{
	struct tracepoint *built_in;
	int error;

	if (!config->precise)
		return 0;
	pmuscope_pebs_forbidden = false;
	attach_error = 0;
	/* This also reports the modules that are loaded already. */
	error = register_tracepoint_module_notifier(&module_notifier);
	watching = !error;
	built_in = pmuscope_tracepoint_find(TRACEPOINT);
	error = error ?: built_in ? attach(built_in) : attach_error;
	if (!error)
		return 0;
	pmuscope_guest_unwatch();
	return pmuscope_refuse(
		ack, -error,
		"cannot keep precise samples out of KVM's guests on this kernel; sample without them");
}

void pmuscope_guest_unwatch(void)
{
	if (watching)
		unregister_tracepoint_module_notifier(&module_notifier);
	watching = false;
	detach();
}
