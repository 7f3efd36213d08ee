// SPDX-License-Identifier: GPL-2.0-only
// Describes places in code as JSON.
#include "report/place.h"

#include <inttypes.h>

json_t *place_line_json(struct source_line line)
{
	char *text = source_line_text(line);
	json_t *value = json_text(text);

	free(text);
	return value;
}

void place_add_address(json_t *entry, struct symbols *symbols, uint32_t location)
{
	struct location at = symbols->profile->locations.at[location];
	const struct image *image = symbols_image(symbols, at.object);

	json_object_set_new(entry, "object", json_text(image->object.name));
	json_object_set_new(entry, "address",
			    json_sprintf("%#" PRIx64, image_address(image, at.offset)));
}
