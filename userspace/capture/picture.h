/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/error.h"

/* 8-bit RGBA. */
struct picture {
	unsigned width, height;
	uint8_t (*pixels)[4];
	bool is_private; /* it shows a capture's memory, so its file is for the user alone */
};

/* A private one. Free its pixels. */
struct picture picture_create(unsigned width, unsigned height);

/* Both make a PNG. The first gives its bytes, which the caller frees, or NULL. A hurried one is
 * larger. */
void *picture_encode(const struct picture *picture, bool bottom_up, bool is_hurried, size_t *size_B,
		     struct error *error);
bool picture_save(const struct picture *picture, bool bottom_up, const char *path,
		  struct error *error);
