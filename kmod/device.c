// SPDX-License-Identifier: GPL-2.0-only
/*
 * Anyone may open the device, since a fresh file holds nothing: only a privileged netlink request
 * gives it rings. Mappings keep the file, and the file keeps the rings and the module.
 */
#include "device.h"

#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "ring.h"

struct reader {
	wait_queue_head_t wait;
	struct pmuscope_ring **rings; /* by CPU; set once, with release ordering */
};

static void free_rings(struct pmuscope_ring **rings)
{
	for (int cpu = 0; rings && cpu < nr_cpu_ids; cpu++)
		pmuscope_ring_destroy(rings[cpu]);
	kvfree(rings);
}

int pmuscope_device_fill(struct file *file, const struct pmuscope_config *config)
{
	struct pmuscope_ring **rings = kvcalloc(nr_cpu_ids, sizeof(*rings), GFP_KERNEL_ACCOUNT);
	struct reader *reader = file->private_data;
	int cpu;

	if (!rings)
		return -ENOMEM;
	for_each_cpu(cpu, config->cpus) {
		rings[cpu] = pmuscope_ring_create(cpu, config->ring_size, &reader->wait);
		if (!rings[cpu]) {
			free_rings(rings);
			return -ENOMEM;
		}
	}
	smp_store_release(&reader->rings, rings);
	return 0;
}

struct pmuscope_ring *pmuscope_device_ring(struct file *file, unsigned long cpu)
{
	struct reader *reader = file->private_data;
	struct pmuscope_ring **rings = smp_load_acquire(&reader->rings);

	return rings && cpu < nr_cpu_ids ? rings[cpu] : NULL;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;
	init_waitqueue_head(&reader->wait);
	file->private_data = reader;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	free_rings(reader->rings);
	kfree(reader);
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	const unsigned long step = PMUSCOPE_MAP_OFFSET(1) / PAGE_SIZE;
	struct pmuscope_ring *ring = pmuscope_device_ring(file, vma->vm_pgoff / step);

	return ring && vma->vm_pgoff % step == 0 ? pmuscope_ring_map(ring, vma) : -ENXIO;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct reader *reader = file->private_data;

	poll_wait(file, &reader->wait, table);
	for (int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct pmuscope_ring *ring = pmuscope_device_ring(file, cpu);

		if (ring && pmuscope_ring_readable(ring))
			return EPOLLIN | EPOLLRDNORM;
	}
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.poll = device_poll,
};

struct file *pmuscope_device_get(int fd)
{
	struct file *file = fget(fd);

	if (!file || (file->f_op == &operations && !((struct reader *)file->private_data)->rings))
		return file;
	fput(file);
	return NULL;
}

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = PMUSCOPE_FAMILY,
	.fops = &operations,
	.mode = 0666,
};

int pmuscope_device_init(void)
{
	return misc_register(&device);
}

void pmuscope_device_exit(void)
{
	misc_deregister(&device);
}
