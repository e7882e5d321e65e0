/* SPDX-License-Identifier: MIT */
/* The stream processors: the CDM runs compute commands, and the VDM the geometry of renders. */
#pragma once

#include "model/memory/mmu.h"

/* A walk that makes each block the worker's site, and faults on what the model cannot follow. */
struct stream front_open(struct worker *worker, uint64_t address);

/* Takes the first record of the next block, as stream_next() does. False at the Terminate. */
bool front_next(struct stream *stream);

/* Executes the job's compute command. */
void cdm_run(struct worker *worker);
