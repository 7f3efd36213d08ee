// SPDX-License-Identifier: GPL-2.0-only
// Finds who invoked sudo.
#include "cmd/user.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/parse.h"

const struct passwd *user_behind_sudo(void)
{
	const char *text = getenv("SUDO_UID");
	struct error ignored;
	uint64_t uid;

	if (geteuid() || !text || parse_count(text, &uid, &ignored) || !uid || uid > UINT32_MAX)
		return NULL;
	return getpwuid((uid_t)uid);
}
