// SPDX-License-Identifier: GPL-2.0-only
// What each key does. One table drives the keys, the key bar and the help.
#pragma once

#include "tui/screen.h"
#include "tui/term.h"

enum tui_request keys_handle(struct tui *tui, struct input input);
void keys_draw_bar(struct tui *tui, struct pen pen);
void keys_draw_help(struct tui *tui, struct area *area);
