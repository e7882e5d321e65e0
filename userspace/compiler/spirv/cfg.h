/* SPDX-License-Identifier: MIT */
#pragma once

#include "compiler/spirv/reader.h"

/* What a phi takes from one predecessor. */
struct spv_phi_input {
	struct spv_instr phi;
	unsigned operand;
	struct spv_block *to;
	struct spv_phi_input *next;
};

struct spv_block {
	size_t first_word; /* after the label */
	size_t phis_end;   /* llvm-spirv can put other instructions among the phis */
	struct spv_instr terminator;

	struct spv_block **successors, **predecessors;
	unsigned successor_count, predecessor_count, visited;
	struct spv_phi_input **phi_inputs;     /* a list for each successor */
	struct spv_phi_input *sent, *received; /* while those are sorted out */
	unsigned order;                        /* reverse postorder, from 1; 0 if unreachable */
	struct spv_block *dominator,
		*jump;             /* its parent in the dominator tree, and one further up */
	unsigned depth, dominated; /* the blocks above it in that tree, and below */
	unsigned run;              /* of those above it, the ones in whose branch it lies */
	struct spv_block *loop;    /* the header of the innermost loop that it is in */
	struct spv_block *outer;   /* for a header, that of the next loop out */

	/*
	 * A follower is reached by breaking out of a BLOCK: it is where paths meet, or where a loop
	 * ends. Each is listed, in order, under the block whose code that BLOCK surrounds: [0] if
	 * inside that block's own loop, [1] if after it.
	 */
	bool is_follower;
	struct spv_block *followers[2], *next_follower, *previous_follower;
	struct ir_instr *arrive, *repeat; /* the BLOCKs that forward and backward edges leave */
};

/*
 * Reads the blocks from `position` to the end of the function, and plans how they nest. Merge
 * instructions are ignored, since kernels have none. Returns the entry block.
 */
struct spv_block *spv_plan_function(struct spv_reader *r, size_t position);
