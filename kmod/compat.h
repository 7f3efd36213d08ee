/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives older kernels the interfaces of the newest. Kbuild probes for them and includes this. */
#ifndef PMUSCOPE_COMPAT_H
#define PMUSCOPE_COMPAT_H

#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/cgroup.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>

#if __has_include(<asm/cpuid/api.h>) /* 6.15 */
#include <asm/cpuid/api.h>
#endif

#ifndef CONFIG_CGROUPS
#define cgroup_get_from_fd(fd) ERR_PTR(-EBADF)
#define cgroup_put(cgroup) ((void)(cgroup))
#endif

#ifndef HAVE_VM_FLAGS_SET /* 6.3 */
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifndef HAVE_HRTIMER_SETUP /* 6.13 */
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif
