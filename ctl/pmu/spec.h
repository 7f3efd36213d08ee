// SPDX-License-Identifier: GPL-2.0-only
// An event as it was typed, before any CPU gives it a meaning.
#pragma once

#include "pmu/plan.h"

#define EVENT_TEXT_SIZE 256
// Beside the pmuscope_units.
#define CORE_UNIT PMUSCOPE_UNITS

struct event_spec {
	char text[EVENT_TEXT_SIZE];  // without surrounding spaces
	char name[EVENT_TEXT_SIZE];  // in lower case with dots; empty for a raw event
	char label[EVENT_TEXT_SIZE]; // what to call it in results
	uint32_t unit;
	char core_letter; // 'P' or 'E' if only such cores are meant
	bool ibs;
	uint64_t config, config_mask; // the selector's bits that were spelled out
	uint64_t extra;
	uint64_t period, frequency;
	uint32_t privilege; // PMUSCOPE_COUNT_USER and _KERNEL, or 0
	bool precise;
};

int event_spec_parse(struct event_spec *spec, const char *text, struct error *error);
