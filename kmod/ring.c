// SPDX-License-Identifier: GPL-2.0-only
/* Allocates and maps rings. */
#include "ring.h"

#include <asm/tsc.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#define CONTROL_PAGES (PMUSCOPE_PAGE_SIZE / PAGE_SIZE)
#define RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static_assert(sizeof(struct pmuscope_page) <= PMUSCOPE_PAGE_SIZE);

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(container_of(work, struct pmuscope_ring, wake)->readers);
}

static unsigned long distinct_pages(const struct pmuscope_ring *ring)
{
	return CONTROL_PAGES + ring->size / PAGE_SIZE;
}

struct pmuscope_ring *pmuscope_ring_create(int cpu, u32 size, wait_queue_head_t *readers)
{
	unsigned long count = PMUSCOPE_MAP_SIZE(size) / PAGE_SIZE;
	struct pmuscope_ring *ring;

	ring = kvzalloc_node(struct_size(ring, pages, count), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	if (!ring)
		return NULL;
	ring->size = size;
	ring->page_count = count;
	ring->wake_at = size / 4;
	ring->readers = readers;
	init_irq_work(&ring->wake, wake_readers);
	for (unsigned long i = 0; i < count; i++) {
		if (i < distinct_pages(ring))
			ring->pages[i] = alloc_pages_node(cpu_to_node(cpu), RING_GFP, 0);
		else
			ring->pages[i] = ring->pages[i - size / PAGE_SIZE];
		if (!ring->pages[i])
			goto fail;
		cond_resched();
	}
	ring->page = vmap(ring->pages, count, VM_MAP, PAGE_KERNEL);
	if (!ring->page)
		goto fail;
	ring->data = (void *)ring->page + PMUSCOPE_PAGE_SIZE;
	ring->page->tsc_khz = tsc_khz;
	ring->page->counts.state = PMUSCOPE_STATE_STOPPED;
	return ring;

fail:
	pmuscope_ring_destroy(ring);
	return NULL;
}

void pmuscope_ring_destroy(struct pmuscope_ring *ring)
{
	if (!ring)
		return;
	irq_work_sync(&ring->wake);
	vunmap(ring->page);
	for (unsigned long i = 0; i < distinct_pages(ring) && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	kvfree(ring);
}

int pmuscope_ring_map(struct pmuscope_ring *ring, struct vm_area_struct *vma)
{
	unsigned long count = ring->page_count;

	if (vma_pages(vma) != count || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_insert_pages(vma, vma->vm_start, ring->pages, &count);
}

void pmuscope_ring_note_arrival(struct pmuscope_ring *ring)
{
	WRITE_ONCE(ring->page->arrivals, ring->page->arrivals + 1);
	wake_up_interruptible(ring->readers);
}

bool pmuscope_ring_readable(const struct pmuscope_ring *ring)
{
	if (ring->size && READ_ONCE(ring->page->arrivals) != READ_ONCE(ring->page->arrivals_seen))
		return true;
	return ring->size && READ_ONCE(ring->head) - READ_ONCE(ring->page->tail) >= ring->size / 4;
}
