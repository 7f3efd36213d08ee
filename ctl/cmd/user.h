// SPDX-License-Identifier: GPL-2.0-only
// The user behind sudo, who should run the profiled command and own what we write.
#pragma once

#include <pwd.h>

// NULL unless we are root by way of sudo.
const struct passwd *user_behind_sudo(void);
