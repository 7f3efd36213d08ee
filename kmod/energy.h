/* SPDX-License-Identifier: GPL-2.0-only */
/* RAPL energy counters of the calling CPU's package. They only ever get read. */
#ifndef PMUSCOPE_ENERGY_H
#define PMUSCOPE_ENERGY_H

#include <linux/types.h>

void pmuscope_energy_init(void);
/* A bit for each pmuscope_energy that this machine has. */
u8 pmuscope_energy_domains(void);
/* Begin returns the state that take updates. Take returns microjoules; call it every second. */
u64 pmuscope_energy_begin(u32 domain);
u64 pmuscope_energy_take(u32 domain, u64 *state);

#endif
