/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/*
 * How a walk came to a block: the addresses of the last link outside a call, the open call, and the
 * last link inside it. Each is 0 if there is none.
 */
struct stream_path {
	uint64_t outer_link, call, inner_link;
};
