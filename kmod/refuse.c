// SPDX-License-Identifier: GPL-2.0-only
/* An ack is sent after its handler returns, so messages go round a few lasting buffers. */
#include "refuse.h"

#define MESSAGES 32

int pmuscope_refuse(struct netlink_ext_ack *ack, int error, const char *format, ...)
{
	static char messages[MESSAGES][192];
	static atomic_t next;
	va_list arguments;
	char *message;

	if (!ack)
		return -error;
	message = messages[(unsigned int)atomic_inc_return(&next) % MESSAGES];
	va_start(arguments, format);
	/* The last byte stays zero, so a reader that races with reuse still finds an end. */
	vsnprintf(message, sizeof(messages[0]) - 1, format, arguments);
	va_end(arguments);
	ack->_msg = message;
	return -error;
}
