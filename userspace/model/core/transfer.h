/* SPDX-License-Identifier: MIT */
/* Moves a format-converting access's elements between registers and host memory. */
#pragma once

#include "model/core/exec.h"
#include "model/format/texel.h"

struct transfer {
	unsigned element_B;
	unsigned element_mask; /* a packed format has one element for all channels */
	unsigned size_B;       /* up to the end of the last element */
	lane_bits elements[4];
};

void transfer_init(struct transfer *transfer, const struct insn *insn);

/* The masked channels are in consecutive registers, from the first source or the destination. */
void transfer_from_registers(struct transfer *transfer, struct wave *wave, const struct insn *insn);
void transfer_to_registers(struct transfer *transfer, struct wave *wave, const struct insn *insn);

/* Makes the lanes that a load does not reach read as zero. */
INLINE void transfer_clear(struct transfer *transfer)
{
	foreach_bit(c, transfer->element_mask)
		foreach_lane(i)
			transfer->elements[c][i] = 0;
}

/* Moves the elements in `mask`, for each of `lanes` at its offset. A load needs them cleared. */
void transfer_move(struct transfer *transfer, uint8_t *memory, const lane_bits offsets_B,
		   uint32_t lanes, unsigned mask, bool store);

/* The four-channel image format with the same bits. */
struct texel_format transfer_texel_format(enum isa_format format);
