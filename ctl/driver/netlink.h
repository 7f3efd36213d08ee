// SPDX-License-Identifier: GPL-2.0-only
// Requests to the module's generic netlink family, with extended acks as errors.
#pragma once

#include <libmnl/libmnl.h>

#include "base/error.h"

struct netlink {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	char *request;
};

// Fails with errno ENOENT if the module is not loaded, and EPROTO if it is of another release.
int netlink_open(struct netlink *link, struct error *error);
void netlink_close(struct netlink *link);
// Starts a request, with room for the largest that the ABI allows.
struct nlmsghdr *netlink_begin(struct netlink *link, uint8_t command);
// Sends it and passes each attribute of the reply to `read`, which may be NULL. Sets errno too.
int netlink_send(struct netlink *link, mnl_attr_cb_t read, void *data, struct error *error);
