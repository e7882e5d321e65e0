/* SPDX-License-Identifier: MIT */
/*
 * Tessellates four patches into a disc, and checks every pixel that is not on its rim.
 *
 *   agxkit sim -- build/examples/disc/disc
 */
#include <agxkit.h>
#include <stdio.h>
#include <stdlib.h>

/* Arrays of SPIR-V, from glslangValidator -G --vn. */
#include "disc.frag.h"
#include "disc.tesc.h"
#include "disc.tese.h"
#include "disc.vert.h"

#define SIZE_PX 128

static const float radius = 0.8f, segments = 16;
static uint8_t pixels[SIZE_PX][SIZE_PX][4];

static void check(bool ok)
{
	if (!ok) {
		fprintf(stderr, "disc: %s\n", agxkit_error());
		exit(1);
	}
}

static void draw_disc(struct agxkit_device *device)
{
	static const float directions[][2] = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } };
	static const uint32_t quarters[] = { 0, 1, 1, 2, 2, 3, 3, 0 };
	const struct agxkit_spirv modules[] = {
		{ disc_vert, sizeof(disc_vert) },
		{ disc_tesc, sizeof(disc_tesc) },
		{ disc_tese, sizeof(disc_tese) },
		{ disc_frag, sizeof(disc_frag) },
	};
	struct agxkit_program *program = agxkit_program_create(device, modules, 4);
	struct agxkit_target *target = agxkit_target_create(device, SIZE_PX, SIZE_PX);
	struct agxkit_buffer *vertices =
		agxkit_buffer_create(device, directions, sizeof(directions));
	struct agxkit_draw draw = {
		.topology = AGXKIT_PATCHES,
		.patch_vertices = 2,
		.count = 8,
		.instances = 1,
		.indices = agxkit_buffer_create(device, quarters, sizeof(quarters)),
	};

	check(program && target && vertices && draw.indices);
	check(agxkit_program_set_attribute(program, 0, vertices, 2, 0, sizeof(directions[0])));
	check(agxkit_program_set_uniform(program, "segments", &segments, sizeof(segments)));
	check(agxkit_program_set_uniform(program, "radius", &radius, sizeof(radius)));
	check(agxkit_target_clear(target, (float[]){ 0, 0, 0, 1 }));
	check(agxkit_draw(target, program, &draw));
	check(agxkit_target_read(target, &pixels[0][0][0]));
}

static bool pixel_is_right(int column, int row)
{
	float x = ((float)column + 0.5f) / SIZE_PX * 2 - 1,
	      y = ((float)row + 0.5f) / SIZE_PX * 2 - 1;
	float distance_squared = (x * x + y * y) / (radius * radius);
	const float inside[] = { x / 2 + 0.5f, y / 2 + 0.5f, 1, 1 }, outside[] = { 0, 0, 0, 1 };

	if (distance_squared > 0.98f && distance_squared < 1.02f)
		return true;
	for (int c = 0; c < 4; c++) {
		float expected = distance_squared < 1 ? inside[c] : outside[c];

		if (abs(pixels[row][column][c] - (int)(expected * 255 + 0.5f)) > 1)
			return false;
	}
	return true;
}

int main(void)
{
	struct agxkit_device *device = agxkit_open(NULL);
	int wrong = 0;

	check(device);
	draw_disc(device);
	agxkit_close(device);

	for (int i = 0; i < SIZE_PX * SIZE_PX; i++)
		wrong += !pixel_is_right(i % SIZE_PX, i / SIZE_PX);
	printf("%d of %d pixels are wrong\n", wrong, SIZE_PX * SIZE_PX);
	return wrong != 0;
}
