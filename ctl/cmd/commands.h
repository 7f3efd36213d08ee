// SPDX-License-Identifier: GPL-2.0-only
// Every subcommand, in the order of the help. Each is NAME_command, in cmd/NAME.c.
#pragma once

#include "cmd/options.h"

// clang-format off
#define COMMANDS(X) \
	X(top) \
	X(stat) \
	X(record) \
	X(report) \
	X(branches) \
	X(annotate) \
	X(mem) \
	X(ops) \
	X(diff) \
	X(export) \
	X(list) \
	X(doctor) \
	X(selftest)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)
