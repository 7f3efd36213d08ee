// SPDX-License-Identifier: GPL-2.0-only
// How to start the sandboxed process: run this program under this name, with no arguments.
#pragma once

extern char confined_name[];

// Its descriptors. It keeps only the first.
#define SANDBOX_SOCKET 0
#define SANDBOX_ARENA 1
