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
