// SPDX-License-Identifier: MIT
/* Linked only while the tree has no model: every job faults. */
#include "model/model.h"

struct model *model_create(unsigned threads UNUSED)
{
	return NULL;
}

void model_destroy(struct model *model UNUSED)
{
}

bool model_run(struct model *model UNUSED, const struct model_job *job UNUSED,
	       struct model_fault *fault)
{
	*fault = (struct model_fault){ .kind = MODEL_FAULT_UNIMPLEMENTED, .text = "no model" };
	return false;
}
