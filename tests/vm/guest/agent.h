// SPDX-License-Identifier: GPL-2.0-only
/* The part of init that runs commands for the host. */
#pragma once

/* Serves requests from this virtio port until the host closes it. */
void agent_serve(int port);
