/* SPDX-License-Identifier: MIT */
/* The bytes of a capture, whether or not it is compressed. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

struct input;

struct input *input_create(FILE *file);
void input_destroy(struct input *input);

/* False at the end of the file, or with input_damage() set. */
bool input_read(struct input *input, void *to, size_t size_B);
const char *input_damage(const struct input *input);

/* Checks that the file ends here, and its checksums. False if it is cut short or damaged. */
bool input_end(struct input *input);

/* In the file, and in the uncompressed capture. */
uint64_t input_consumed_B(const struct input *input);
uint64_t input_position_B(const struct input *input);
