// SPDX-License-Identifier: GPL-2.0-only
// Works off a feed's samples in slices, with a look at the keyboard after each.
#include "cmd/top_backlog.h"

#include <poll.h>
#include <unistd.h>

int backlog_work_off(struct backlog *backlog, struct live *live, struct error *error)
{
	for (;;) {
		int more = backlog->drain ? live_drain_some(live, error) : 0;

		if (more < 0)
			return -1;
		backlog->drain = more;
		if (!more && backlog->settle)
			backlog->settle = live_settle_some(live);
		if (!backlog->drain && !backlog->settle)
			return 0;
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0))
			return 1;
	}
}
