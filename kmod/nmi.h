/* SPDX-License-Identifier: GPL-2.0-only */
/* The NMI handlers, and which NMIs they may claim. */
#ifndef PMUSCOPE_NMI_H
#define PMUSCOPE_NMI_H

#include <asm/apic.h>

int pmuscope_nmi_init(void);
void pmuscope_nmi_exit(void);
/* This many NMIs are on their way to the calling CPU for overflows already dealt with. */
void pmuscope_nmi_expect(unsigned int count);

/* apic_write() goes through a static call that modules cannot link. */
static __always_inline void pmuscope_nmi_unmask(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

#endif
