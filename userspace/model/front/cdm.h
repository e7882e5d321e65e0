/* SPDX-License-Identifier: MIT */
#pragma once

#include "model/worker.h"

/* Executes the job's compute command. */
void cdm_run(struct worker *worker);
