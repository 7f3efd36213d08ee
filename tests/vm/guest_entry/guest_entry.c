// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for KVM, which the emulator cannot run on an Intel CPU. Reading its parameter passes
 * the tracepoint of a guest's entry, and gives PEBS_ENABLE from before and after.
 */
#include <asm/msr.h>
#include <linux/module.h>
#include <linux/tracepoint.h>

DECLARE_TRACE(kvm_entry, TP_PROTO(void *vcpu), TP_ARGS(vcpu));
DEFINE_TRACE(kvm_entry, TP_PROTO(void *vcpu), TP_ARGS(vcpu));

static int enter(char *text, const struct kernel_param *parameter)
{
	u64 before, after;

	local_irq_disable();
	before = native_read_msr(MSR_IA32_PEBS_ENABLE);
	trace_kvm_entry(NULL);
	after = native_read_msr(MSR_IA32_PEBS_ENABLE);
	local_irq_enable();
	return sprintf(text, "%llu %llu\n", before, after);
}

static const struct kernel_param_ops operations = { .get = enter };
module_param_cb(enter, &operations, NULL, 0444);

MODULE_DESCRIPTION("Pretends to enter a guest");
MODULE_LICENSE("GPL");
