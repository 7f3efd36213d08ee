// SPDX-License-Identifier: GPL-2.0-only
// Adds tabs up.
#include "analysis/tab.h"

static void add_wait(struct wait *wait, struct wait part, double share)
{
	wait->likely += share * part.likely;
	wait->most += share * part.most;
	wait->cured += share * part.cured;
}

void tab_add(struct tab *tab, const struct tab *part, double share)
{
	tab->cycles += share * part->cycles;
	tab->work += share * part->work;
	tab->callee_loops += share * part->callee_loops;
	tab->branch_misses += share * part->branch_misses;
	tab->mispredicts += share * part->mispredicts;
	tab->quick_mispredicts += share * part->quick_mispredicts;
	tab->timed_mispredicts += share * part->timed_mispredicts;
	add_wait(&tab->loads, part->loads, share);
	add_wait(&tab->stores, part->stores, share);
	add_wait(&tab->streams, part->streams, share);
	for (enum cause cause = 0; cause < CAUSES; cause++) {
		struct culprit culprit = part->culprits[cause];

		culprit.cycles *= share;
		if (culprit.cycles > tab->culprits[cause].cycles)
			tab->culprits[cause] = culprit;
	}
}

void tab_blame(struct tab *tab, enum cause cause, double cycles,
	       const struct annotation *annotation, uint32_t instruction,
	       const struct stride *stride)
{
	const struct annotated_load *load = annotation_load(annotation, instruction);

	if (cycles > tab->culprits[cause].cycles)
		tab->culprits[cause] =
			(struct culprit){ cycles,
					  annotation->function,
					  annotation_location(annotation, instruction),
					  flow_at(&annotation->flow, instruction)->branch,
					  stride ? *stride : (struct stride){ WALK_SCATTERED },
					  load && (load->chases || load->pays_for_chase) };
}
