// SPDX-License-Identifier: GPL-2.0-only
// What every JSON output needs on top of Jansson.
#pragma once

#include <jansson.h>
#include <stdio.h>

// A string with U+FFFD for each byte that is not UTF-8; null for NULL.
json_t *json_text(const char *text);
// A real; null for NaN and the infinities.
json_t *json_number_or_null(double number);
// Prints one line of pure ASCII, and releases the value.
void json_print(FILE *out, json_t *value);
