// SPDX-License-Identifier: GPL-2.0-only
// garble COUNT: sends the module that many seeded, damaged requests for a capture. Each must get
// an error with a message, or a capture that starts and stops. Prints how many got which.
#include "unit.h"

#include <inttypes.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <sys/param.h>

#include "probe.h"

// Taking the PMU costs thousands of times what a refusal does, so most requests name no device:
// they go through all of the parsing and then get EBADF.
#define ONE_IN_WITH_DEVICE 200
#define MOST_WITH_DEVICE 1000

static uint64_t seed = 1;
static int cgroup;

static uint64_t odd_number(void)
{
	switch (random_below(&seed, 4)) {
	case 0:
		return random_below(&seed, 34);
	case 1:
		return (UINT64_C(1) << random_below(&seed, 64)) - random_below(&seed, 2);
	case 2:
		return random_below(&seed, 1 << 16);
	default:
		return random_below(&seed, UINT64_MAX);
	}
}

static uint32_t some_slot(uint32_t slots)
{
	uint32_t slot;

	do
		slot = random_below(&seed, PMUSCOPE_SLOTS);
	while (!(slots >> slot & 1));
	return slot;
}

// Near enough to valid that damage reaches the deepest checks, and the hardware.
static void vary(struct probe *probe)
{
	static const uint64_t configs[] = { 0xc0,   0xc4, 0xc5, 0x01b7, 0x01cd,
					    0x01c6, 0x03, 0x76, 0x3c };
	static struct plan_uncore uncore;
	static pid_t init = 1;

	probe_reset(probe);
	probe->plan.cores[0].counters.count = 1 + random_below(&seed, 3);
	vec_for_each(counter, &probe->plan.cores[0].counters) {
		*counter = (struct plan_counter){ .slot = some_slot(probe->hardware.cores[0].slots),
						  .sets = 1 + 2 * random_below(&seed, 2) };
		counter->flags = 1 + random_below(&seed, random_below(&seed, 4) ? 3 : 15);
		counter->config = counter->slot < PMUSCOPE_SLOT_FIXED
					  ? configs[random_below(&seed, ARRAY_SIZE(configs))]
					  : 0;
		counter->extra = random_below(&seed, 8) ? 0 : odd_number();
		counter->period =
			random_below(&seed, 2) * (PMUSCOPE_MIN_PERIOD << random_below(&seed, 12));
		counter->frequency = counter->period && !random_below(&seed, 4) ? 1000 : 0;
	}
	probe->plan.fields = random_below(&seed, 4);
	probe->plan.branches = random_below(&seed, 4) ? 0
						      : 1 + random_below(&seed, 3) +
								(8U << random_below(&seed, 11));
	uncore = (struct plan_uncore){ random_below(&seed, PMUSCOPE_UNITS), odd_number() };
	probe->plan.uncore.at = &uncore;
	probe->plan.uncore.count = !random_below(&seed, 8);
	probe->scope.pids.at = &init;
	probe->scope.pids.count = !random_below(&seed, 8);
	probe->scope.cgroup = random_below(&seed, 16) ? 0 : cgroup;
}

static void damage(struct nlmsghdr *request)
{
	uint32_t *words = mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN);
	size_t count = (request->nlmsg_len - MNL_NLMSG_HDRLEN - GENL_HDRLEN) / 4;
	uint32_t *word = words + random_below(&seed, count);

	switch (random_below(&seed, 8)) {
	case 0:
		request->nlmsg_len -= random_below(&seed, 4 * count - 4);
		break;
	case 1:
		*word = words[random_below(&seed, count)];
		break;
	case 2:
	case 3:
		*word ^= 1U << random_below(&seed, 32);
		break;
	default:
		*word = (uint32_t)odd_number();
	}
}

static void use_capture(struct probe *probe)
{
	if (probe_command(probe, PMUSCOPE_CMD_START))
		errx(1, "an accepted capture did not start: %s", probe->error.text);
	spin(20000);
	if (probe_command(probe, PMUSCOPE_CMD_STOP))
		errx(1, "a capture did not stop: %s", probe->error.text);
	probe_reopen_device(probe);
}

int main(int argc, char **argv)
{
	uint64_t count = argc == 2 ? strtoull(argv[1], NULL, 10) : 0, accepted = 0, parsed = 0;
	static struct probe probe;

	probe_init(&probe);
	cgroup = open("/sys/fs/cgroup", O_RDONLY);
	for (uint64_t i = 0; i < count; i++) {
		bool with_device = i % MAX(ONE_IN_WITH_DEVICE, count / MOST_WITH_DEVICE) == 0;
		struct nlmsghdr *request;
		int cause;

		vary(&probe);
		request = netlink_begin(&probe.link, PMUSCOPE_CMD_OPEN);
		request_put_capture(request, &probe.plan, &probe.scope,
				    with_device ? probe.device : -1);
		if (!with_device || random_below(&seed, 2))
			damage(request);
		cause = probe_send(&probe);
		if (!cause)
			use_capture(&probe);
		else if (strstr(probe.error.text, "the module refused") ||
			 strstr(probe.error.text, "cannot talk"))
			errx(1, "request %" PRIu64 " got no message: %s", i, probe.error.text);
		accepted += !cause;
		parsed += cause == EBADF;
	}
	printf("{\"sent\": %" PRIu64 ", \"accepted\": %" PRIu64 ", \"parsed\": %" PRIu64 "}\n",
	       count, accepted, parsed);
	return 0;
}
