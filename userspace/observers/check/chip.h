/* SPDX-License-Identifier: MIT */
/* What the chip needs of a command, though the model could do without. All need `job->chip`. */
#pragma once

#include "model/core/program.h"

/*
 * Its atomics suit the number of clusters, and the helper program's stacks are large enough.
 * `work` gives the stage; a tile's programs have none.
 */
void check_chip_program(struct worker *worker, const struct program *program,
			const struct model_work *work);

/* At a CDM stream's Terminate. `first_jump` is the Link that left its first piece, or 0. */
void check_chip_stream_end(struct worker *worker, uint64_t first_jump);
