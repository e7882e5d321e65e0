// SPDX-License-Identifier: MIT
/* The input chooses a program, which must do the same when it is interpreted and when compiled. */
#include "fuzz.h"
#include "model/jit/test_pair.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	static struct pair *pair;

	pair = pair ?: pair_create();
	if (!pair_agrees(pair, data, size_B))
		abort();
	return 0;
}
