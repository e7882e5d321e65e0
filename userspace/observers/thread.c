// SPDX-License-Identifier: MIT
#include "observers/thread.h"

#include <ctype.h>

#include "model/raster/fragment.h"

static const struct {
	const char *name;
	unsigned least, most; /* of its numbers */
} stages[] = {
	[MODEL_STAGE_COMPUTE] = { "compute", 1, 3 },     [MODEL_STAGE_VERTEX] = { "vertex", 1, 2 },
	[MODEL_STAGE_FRAGMENT] = { "fragment", 2, 3 },   [MODEL_STAGE_TILE] = { "tile", 2, 3 },
	[MODEL_STAGE_PRESHADER] = { "preshader", 0, 0 }, [MODEL_STAGE_HELPER] = { "helper", 0, 0 },
};

const char *thread_stage_name(enum model_stage stage)
{
	return stages[stage].name;
}

bool thread_parse(const char *text, struct model_thread *thread)
{
	unsigned stage = 0, count = 0;

	while (strncmp(text, stages[stage].name, strlen(stages[stage].name)) != 0) {
		if (++stage == ARRAY_SIZE(stages))
			return false;
	}
	*thread = (struct model_thread){ .stage = stage };

	char *end = (char *)text + strlen(stages[stage].name);

	while (count < stages[stage].most && *end == (count ? ',' : ':') &&
	       isdigit((unsigned char)end[1])) {
		unsigned long long id = strtoull(end + 1, &end, 10);

		if (id > UINT32_MAX)
			return false;
		thread->id[count++] = id;
	}
	return !*end && count >= stages[stage].least;
}

const char *thread_format(struct model_thread thread, char text[THREAD_TEXT_B])
{
	int length = sprintf(text, "%s", stages[thread.stage].name);

	for (unsigned i = 0; i < stages[thread.stage].most; i++)
		length += sprintf(text + length, "%c%u", i ? ',' : ':', thread.id[i]);
	return text;
}

uint32_t thread_helper_lanes(const struct wave *wave)
{
	return wave->quads ? wave->present & lanes_where(i, !wave->quads->coverage[i]) : 0;
}

int thread_find_lane(const struct wave *wave, struct model_thread thread, uint32_t lanes)
{
	foreach_bit(lane, wave_thread(wave, 0).stage == thread.stage ? wave->present & lanes : 0) {
		if (thread_is_same(wave_thread(wave, lane), thread))
			return lane;
	}
	return NO_LANE;
}
