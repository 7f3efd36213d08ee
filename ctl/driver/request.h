// SPDX-License-Identifier: GPL-2.0-only
// A plan and a scope as the attributes of PMUSCOPE_CMD_OPEN.
#pragma once

#include "driver/netlink.h"
#include "driver/session.h"

// The scope's ring size and tick must have been chosen.
void request_put_capture(struct nlmsghdr *request, const struct plan *plan,
			 const struct session_scope *scope, int device);
