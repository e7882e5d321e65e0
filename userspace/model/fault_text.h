/* SPDX-License-Identifier: MIT */
/* Says where a worker is: instruction, lane, nearest mapping, stream word, path and submit. */
#pragma once

#include "genxml/layout.h"
#include "model/worker.h"

/* Fills in the fault's place and text. `has_address` says whether its address is set. */
void fault_describe(const struct worker *worker, struct model_fault *fault, const char *kind,
		    const char *cause, bool has_address);

/* g13_print() without the newline. The stream must be seekable, and get more text. */
void fault_print_layout(FILE *out, const struct g13_layout *layout, const void *packed);
