// SPDX-License-Identifier: MIT
#include "observers/check/check.h"

/*
 * APIs leave a barrier undefined unless all of a workgroup reaches it; what the hardware does is
 * not known. A short branch has no jump, so a barrier may be passed with no lane active. That is
 * harmless.
 */
void check_barrier(struct check *check, uint32_t waiting, unsigned threads)
{
	struct worker *worker = check->worker;
	struct wave *first = NULL, *lagging = NULL;
	unsigned arrived = 0;

	foreach_bit(index, waiting) {
		struct wave *wave = worker->waves[index];

		if (!first && wave->active)
			first = wave;
		if (first && wave->resume == first->resume)
			arrived += __builtin_popcount(wave->active);
	}
	if (!first || arrived == threads)
		return;

	for (unsigned thread = 0; !lagging; thread++) {
		struct wave *wave = worker->waves[thread / LANES];

		worker->lane = thread % LANES;
		if (wave->resume != first->resume || !(wave->active & BIT(thread % LANES)))
			lagging = wave;
	}
	worker->wave = lagging;
	worker->insn = first->resume - 1;
	check_breach(check, RULE_DIVERGENT_BARRIER,
		     "only %u of the workgroup's %u threads reach it, and this lane does not",
		     arrived, threads);
	worker->wave = NULL;
	worker->insn = NULL;
	worker->lane = NO_LANE;
}
