/* SPDX-License-Identifier: MIT */
/* Operands that texture reads and image writes have in the same places. */
#pragma once

#include "model/core/exec.h"
#include "model/texture/image.h"

/* `index` is a texture register's number or, if the instruction has a heap, a byte offset. */
const struct image *image_bind(struct wave *wave, const struct isa_instr *isa, uint32_t index,
			       bool is_pbe);

/* As integers. Whatever the dimension lacks is zero. */
void image_read_positions(struct wave *wave, const struct isa_instr *isa, lane_bits positions[3]);
void image_read_layers(struct wave *wave, const struct isa_instr *isa, lane_bits layer,
		       lane_bits sample);
