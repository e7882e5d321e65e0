// SPDX-License-Identifier: MIT
#include "model/texture/test_bench.h"

#include "model/texture/image_address.h"
#include "util/alloc.h"

struct bench bench;

static bool translate(void *context UNUSED, uint64_t address, struct model_mapping *mapping)
{
	*mapping = (struct model_mapping){ BENCH_ADDRESS, BENCH_SIZE_B, bench.memory, true, true };
	return address - BENCH_ADDRESS < BENCH_SIZE_B;
}

enum model_fault_kind bench_catch(void (*call)(const void *argument), const void *argument)
{
	jmp_buf *outer = bench.worker->unwind, unwind;

	bench.worker->unwind = &unwind;
	if (!setjmp(unwind)) {
		call(argument);
		bench.fault.kind = MODEL_FAULT_NONE;
	}
	bench.worker->unwind = outer;
	bench.worker->model->stopped = false;
	return bench.fault.kind;
}

static void call_body(const void *body)
{
	(*(void (*const *)(void))body)();
}

void bench_run(void (*body)(void))
{
	struct model *model = model_create(1);

	bench = (struct bench){ .worker = model->workers,
				.job.memory.translate = translate,
				.memory = xcalloc(1, BENCH_SIZE_B) };
	model->fault = &bench.fault;
	bench.worker->job = &bench.job;
	if (bench_catch(call_body, &body))
		fail_msg("%s", model_fault_text(&bench.fault));
	model_destroy(model);
	free(bench.memory);
}

struct g13_texture bench_texture(struct g13_texture fields)
{
	fields.tiling = G13_TILING_GPU;
	fields.address = BENCH_ADDRESS;
	fields.swizzle_g = G13_SWIZZLE_G;
	fields.swizzle_b = G13_SWIZZLE_B;
	fields.swizzle_a = G13_SWIZZLE_A;
	fields.depth = MAX(fields.depth, 1);
	return fields;
}

const struct image *bench_image(struct g13_texture texture)
{
	struct g13_texture_packed packed = g13_texture_encode(texture);

	return image_from_descriptor(bench.worker, &packed, false);
}

void *bench_texel(const struct image *image, const struct texel_position *at)
{
	return mmu_map(bench.worker,
		       element_address(image, &image->levels[at->level], at->x, at->y, at->layer,
				       at->sample),
		       true, "image");
}

union texel bench_read(const struct image *image, struct texel_position at)
{
	struct lane_positions lanes = { { at.x }, { at.y }, { at.layer }, { at.sample } };
	union lane_texels out;

	image_read(bench.worker, image, at.level, &lanes, 1, &out);
	return (union texel){ .u = { out.u[0][0], out.u[1][0], out.u[2][0], out.u[3][0] } };
}
