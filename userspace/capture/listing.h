/* SPDX-License-Identifier: MIT */
/* What `agxkit decode` prints of each event of a capture. */
#pragma once

#include "capture/reader.h"

struct listing {
	struct printer *printer;
	uint64_t first_submit, last_submit; /* both 0 for all, with the ioctls between them */
	bool only_failed, only_ioctls, no_disassembly, with_mappings;
	unsigned max_lines; /* of a submit, or 0 for the decoder's limit */

	uint64_t problems;
	struct uapi_handles handles;
};

void listing_begin(struct listing *listing, const struct capture_reader *reader);
void listing_add(struct listing *listing, const struct capture_reader *reader,
		 const struct capture_event *event);
void listing_free(struct listing *listing);
