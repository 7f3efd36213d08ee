// SPDX-License-Identifier: GPL-2.0-only
// Talks generic netlink through libmnl.
#include "driver/netlink.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <pmuscope/netlink.h>
#include <string.h>

#include "base/alloc.h"

enum {
	REQUEST_BYTES = 1 << 18,
	REPLY_BYTES = 1 << 13
};

struct exchange {
	mnl_attr_cb_t read;
	void *data;
	struct error *error;
	int cause;
};

struct nlmsghdr *netlink_begin(struct netlink *link, uint8_t command)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(link->request);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = link->family;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	request->nlmsg_seq = ++link->sequence;
	header->cmd = command;
	header->version = PMUSCOPE_ABI;
	return request;
}

static int on_reply(const struct nlmsghdr *reply, void *data)
{
	struct exchange *exchange = data;

	return exchange->read ? mnl_attr_parse(reply, GENL_HDRLEN, exchange->read, exchange->data)
			      : MNL_CB_OK;
}

static int on_ack(const struct nlmsghdr *ack, void *data)
{
	const struct nlmsgerr *result = mnl_nlmsg_get_payload(ack);
	struct exchange *exchange = data;
	const struct nlattr *attribute;

	exchange->cause = -result->error;
	if (!exchange->cause)
		return MNL_CB_STOP;
	error_set(exchange->error, "the module refused: %s", strerror(exchange->cause));
	mnl_attr_for_each(attribute, ack, sizeof(*result)) {
		if (mnl_attr_get_type(attribute) == NLMSGERR_ATTR_MSG)
			error_set(exchange->error, "%s", mnl_attr_get_str(attribute));
	}
	return MNL_CB_STOP;
}

int netlink_send(struct netlink *link, mnl_attr_cb_t read, void *data, struct error *error)
{
	static mnl_cb_t controls[] = { [NLMSG_ERROR] = on_ack };
	const struct nlmsghdr *request = (const struct nlmsghdr *)link->request;
	struct exchange exchange = { read, data, error };
	uint64_t reply[REPLY_BYTES / sizeof(uint64_t)];
	ssize_t result = mnl_socket_sendto(link->socket, request, request->nlmsg_len);

	while (result > 0) {
		result = mnl_socket_recvfrom(link->socket, reply, sizeof(reply));
		if (result > 0)
			result = mnl_cb_run2(reply, result, link->sequence, 0, on_reply, &exchange,
					     controls, ARRAY_SIZE(controls));
	}
	if (result < 0)
		return fail(error, "cannot talk to the module: %m");
	errno = exchange.cause;
	return exchange.cause ? -1 : 0;
}

static int read_family(const struct nlattr *attribute, void *data)
{
	uint32_t *fields = data;

	if (mnl_attr_get_type(attribute) == CTRL_ATTR_FAMILY_ID)
		fields[0] = mnl_attr_get_u16(attribute);
	if (mnl_attr_get_type(attribute) == CTRL_ATTR_VERSION)
		fields[1] = mnl_attr_get_u32(attribute);
	return MNL_CB_OK;
}

static int find_family(struct netlink *link, struct error *error)
{
	uint32_t id_and_version[2] = { 0 };

	link->family = GENL_ID_CTRL;
	mnl_attr_put_strz(netlink_begin(link, CTRL_CMD_GETFAMILY), CTRL_ATTR_FAMILY_NAME,
			  PMUSCOPE_FAMILY);
	if (netlink_send(link, read_family, id_and_version, error))
		return errno == ENOENT ? fail(error, "the pmuscope module is not loaded") : -1;
	link->family = id_and_version[0];
	if (id_and_version[1] == PMUSCOPE_ABI)
		return 0;
	errno = EPROTO;
	return fail(
		error,
		"the loaded module speaks ABI %u and this tool ABI %d; reload it with 'sudo modprobe -r pmuscope && sudo modprobe pmuscope'",
		id_and_version[1], PMUSCOPE_ABI);
}

int netlink_open(struct netlink *link, struct error *error)
{
	int on = 1, cause;

	// A command that inherited the socket would keep the capture alive after us.
	*link = (struct netlink){ .socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC),
				  .request = reallocate(NULL, REQUEST_BYTES, 1) };
	if (!link->socket || mnl_socket_bind(link->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(link->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(link->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		error_set(error, "cannot open a netlink socket: %m");
	else if (!find_family(link, error))
		return 0;
	cause = errno;
	netlink_close(link);
	errno = cause;
	return -1;
}

void netlink_close(struct netlink *link)
{
	if (link->socket)
		mnl_socket_close(link->socket);
	free(link->request);
	*link = (struct netlink){ 0 };
}
