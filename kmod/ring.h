/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's shared page and ring. One context writes at a time; cpu.h says which. */
#ifndef PMUSCOPE_KMOD_RING_H
#define PMUSCOPE_KMOD_RING_H

#include <asm/local.h>
#include <linux/irq_work.h>
#include <linux/wait.h>
#include <pmuscope/ring.h>

/* The reader can write all of `page` and `data`, so nothing that matters is read back from them. */
struct pmuscope_ring {
	struct pmuscope_page *page;
	void *data;
	u64 head;
	u64 limit; /* the head may go this far, by the tail last seen */
	u64 wake_at;
	u64 unreported; /* lost samples that no record tells of yet */
	u32 size;
	struct irq_work wake;
	wait_queue_head_t *readers;
	unsigned long page_count;
	struct page *pages[]; /* as mapped: the data pages appear twice */
};

struct pmuscope_ring *pmuscope_ring_create(int cpu, u32 size, wait_queue_head_t *readers);
void pmuscope_ring_destroy(struct pmuscope_ring *ring);
int pmuscope_ring_map(struct pmuscope_ring *ring, struct vm_area_struct *vma);
void pmuscope_ring_note_arrival(struct pmuscope_ring *ring);
bool pmuscope_ring_readable(const struct pmuscope_ring *ring);

/* One instruction, so that an NMI cannot tear it. */
#define pmuscope_ring_tally(ring, field, amount) \
	local_add(amount, (local_t *)&(ring)->page->tally.field)

/* Contiguous room for up to `size` bytes, or NULL. */
static __always_inline u64 *pmuscope_ring_reserve(struct pmuscope_ring *ring, u32 size)
{
	if (unlikely(ring->head + size > ring->limit)) {
		/* Pairs with the reader's release: it has finished with what lies before. */
		ring->limit = min(smp_load_acquire(&ring->page->tail), ring->head) + ring->size;
		if (ring->head + size > ring->limit)
			return NULL;
	}
	return ring->data + (ring->head & (ring->size - 1));
}

static __always_inline void pmuscope_ring_commit(struct pmuscope_ring *ring, u64 *record, u64 *end,
						 u32 type, u16 misc)
{
	u64 size = (end - record) * sizeof(u64);

	*record = type | (u64)misc << 32 | size << 48;
	ring->head += size;
	/* Pairs with the reader's acquire: the record is whole before it shows. */
	smp_store_release(&ring->page->head, ring->head);
	if (unlikely(ring->head >= ring->wake_at)) {
		ring->wake_at = ring->head + ring->size / 4;
		irq_work_queue(&ring->wake);
	}
}

#endif
