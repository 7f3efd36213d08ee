// SPDX-License-Identifier: GPL-2.0-only
/* The module loads even without a usable PMU, so that it can tell the tool why. */
#include <linux/module.h>

#include "capture.h"
#include "claim.h"
#include "device.h"
#include "follow.h"
#include "netlink.h"
#include "nmi.h"
#include "pmu.h"
#include "uncore.h"

static const struct part {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ pmuscope_pmu_init },
	{ pmuscope_uncore_init },
	{ pmuscope_claim_init, pmuscope_claim_exit },
	{ pmuscope_follow_init, pmuscope_follow_exit },
	{ pmuscope_nmi_init, pmuscope_nmi_exit },
	{ pmuscope_capture_init, pmuscope_capture_exit },
	{ pmuscope_device_init, pmuscope_device_exit },
	{ pmuscope_netlink_init, pmuscope_netlink_exit },
};

static void undo(int count)
{
	while (count--) {
		if (parts[count].exit)
			parts[count].exit();
	}
}

static int __init pmuscope_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(parts); i++) {
		int error = parts[i].init();

		if (error) {
			undo(i);
			return error;
		}
	}
	return 0;
}

/* A capture holds the device open, so there is none by now. */
static void __exit pmuscope_exit(void)
{
	undo(ARRAY_SIZE(parts));
}

module_init(pmuscope_init);
module_exit(pmuscope_exit);

MODULE_DESCRIPTION("Counts and samples with Intel and AMD performance monitoring units");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMUSCOPE_RELEASE);
