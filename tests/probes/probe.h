// SPDX-License-Identifier: GPL-2.0-only
// What the probes share: a capture that can be made by hand, one attribute at a time.
#pragma once

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/module.h"
#include "driver/request.h"

#define BOTH_MODES (PMUSCOPE_COUNT_USER | PMUSCOPE_COUNT_KERNEL)
// The same code on Intel and AMD.
#define EVENT_INSTRUCTIONS 0xc0

struct probe {
	struct netlink link;
	struct error error;
	int device;
	struct pmu_hardware hardware;
	struct plan_counter counters[PMUSCOPE_MAX_COUNTERS + 1];
	struct plan plan;
	struct session_scope scope;
};

static inline void probe_reopen_device(struct probe *probe)
{
	if (probe->device > 0)
		close(probe->device);
	probe->device = open(PMUSCOPE_DEVICE, O_RDWR | O_CLOEXEC);
	if (probe->device < 0)
		err(1, PMUSCOPE_DEVICE);
}

// Back to a valid capture, which samples instructions on CPU 0.
static inline void probe_reset(struct probe *probe)
{
	probe->counters[0] = (struct plan_counter){ .sets = 1,
						    .flags = BOTH_MODES,
						    .config = EVENT_INSTRUCTIONS,
						    .period = 100003,
						    .id = 1 };
	probe->plan = (struct plan){ .core_count = 1 };
	probe->plan.cores[0] =
		(struct plan_core){ probe->hardware.cores[0].kind, { probe->counters, 1 } };
	probe->scope = (struct session_scope){ .tick_us = 10000, .ring_bytes = PMUSCOPE_MIN_RING };
	cpuset_add(&probe->scope.cpus, 0);
}

static inline void probe_init(struct probe *probe)
{
	struct module_info info;

	*probe = (struct probe){ 0 };
	if (module_query(&info, &probe->error) || netlink_open(&probe->link, &probe->error))
		errx(1, "%s", probe->error.text);
	probe->hardware = info.hardware;
	probe_reopen_device(probe);
	probe_reset(probe);
}

static inline struct nlmsghdr *probe_request(struct probe *probe)
{
	struct nlmsghdr *request = netlink_begin(&probe->link, PMUSCOPE_CMD_OPEN);

	request_put_capture(request, &probe->plan, &probe->scope, probe->device);
	return request;
}

// These three return 0 or the errno.
static inline int probe_send(struct probe *probe)
{
	return netlink_send(&probe->link, NULL, NULL, &probe->error) ? errno : 0;
}

static inline int probe_open(struct probe *probe)
{
	probe_request(probe);
	return probe_send(probe);
}

static inline int probe_command(struct probe *probe, uint8_t command)
{
	netlink_begin(&probe->link, command);
	return probe_send(probe);
}

static inline struct pmuscope_page *probe_map(const struct probe *probe, int device, int cpu)
{
	return mmap(NULL, PMUSCOPE_MAP_SIZE(probe->scope.ring_bytes), PROT_READ | PROT_WRITE,
		    MAP_SHARED, device, (off_t)PMUSCOPE_MAP_OFFSET(cpu));
}

static inline void probe_unmap(const struct probe *probe, struct pmuscope_page *page)
{
	munmap(page, PMUSCOPE_MAP_SIZE(probe->scope.ring_bytes));
}

// Opens and starts the capture, and maps CPU 0.
static inline struct pmuscope_page *probe_start(struct probe *probe)
{
	struct pmuscope_page *page;

	probe_reopen_device(probe);
	if (probe_open(probe) || probe_command(probe, PMUSCOPE_CMD_START))
		errx(1, "%s", probe->error.text);
	page = probe_map(probe, probe->device, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

static inline void spin(uint64_t iterations)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations));
}
