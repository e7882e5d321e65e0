/* SPDX-License-Identifier: MIT */
/*
 * Records the built-in kernels: set-up, tessellation, and what follows a GS. They go in the batch's
 * compute command, for which the render command waits. That wait and the barrier after each launch
 * are all that stand between a kernel's stores and the VDM's fetch of them, as in Mesa 24.2.
 */
#include "pipeline/context.h"
#include "shaders/draw_size.h"

#include "pipeline/draw_kernels.h"
#include "pipeline/geometry_kernels.h"
#include "pipeline/scan_kernels.h"
#include "pipeline/tessellator_kernels.h"

_Static_assert(SCAN_THREADS == KERNEL_WORKGROUP_THREADS, "all kernels share a workgroup size");
_Static_assert(DRAW_READ_AHEAD_B >= CMD_READ_AHEAD_B, "slots are padded as any VDM stream is");

/* SIMD groups: in a workgroup of the tessellator, and to keep one core busy. */
#define MAX_TESS_GROUPS 8
#define INDIRECT_TESS_GROUPS 4
#define BUSY_GROUPS 32

static const struct {
	const struct compiled_kernel *draw, *count, *emit;
} tessellators[] = {
	[TESS_ISOLINES] = { &tess_draw_isolines_kernel, &tess_count_isolines_kernel,
			    &tess_emit_isolines_kernel },
	[TESS_TRIANGLES] = { &tess_draw_triangles_kernel, &tess_count_triangles_kernel,
			     &tess_emit_triangles_kernel },
	[TESS_QUADS] = { &tess_draw_quads_kernel, &tess_count_quads_kernel,
			 &tess_emit_quads_kernel },
};

static void launch_groups(struct pipe_context *context, const struct cmd_usc *usc,
			  const struct launch_grid *grid, unsigned simd_groups)
{
	struct cmd_grid sizes = {
		.threads = { simd_groups * KERNEL_WORKGROUP_THREADS, 1, 1 },
		.workgroup = { simd_groups * KERNEL_WORKGROUP_THREADS, 1, 1 },
	};

	if (grid && grid->workgroups)
		sizes.threads[0] *= grid->workgroups[0];
	else if (grid)
		sizes.indirect = grid->indirect;
	if (sizes.threads[0])
		cmd_cdm_launch(&context->batch.cdm, usc, &sizes);
}

void launch_usc(struct pipe_context *context, const struct cmd_usc *usc,
		const struct launch_grid *grid)
{
	launch_groups(context, usc, grid, 1);
}

static uint64_t kernel_code(struct pipe_context *context, const struct compiled_kernel *kernel)
{
	vec_foreach(loaded, &context->kernels) {
		if (loaded->kernel == kernel)
			return loaded->code;
	}

	uint64_t code = cmd_code_upload(&context->code, kernel->code, kernel->size_B);

	return vec_push(&context->kernels, (struct loaded_kernel){ kernel, code })->code;
}

static struct cmd_usc kernel_usc(struct pipe_context *context, const struct compiled_kernel *kernel,
				 uint64_t params)
{
	size_t constants_B = kernel->constant_halves * sizeof(*kernel->constants);
	struct cmd_ptr uniforms = cmd_pool_alloc(&context->data, sizeof(params) + constants_B);
	struct cmd_shader shader = {
		.kind = CMD_SHADER_COMPUTE,
		.code = kernel_code(context, kernel),
		.register_halves = kernel->register_halves,
		.local_size_B = kernel->local_size_B,
		.uniforms[0].va = uniforms.va,
		.uniforms[0].size_halves = sizeof(params) / 2 + kernel->constant_halves,
	};

	memcpy(uniforms.map, &params, sizeof(params));
	memcpy((uint8_t *)uniforms.map + sizeof(params), kernel->constants, constants_B);

	return cmd_usc_build(&context->usc, &shader);
}

void launch_kernel(struct pipe_context *context, const struct compiled_kernel *kernel,
		   uint64_t params, const struct launch_grid *grid)
{
	struct cmd_usc usc = kernel_usc(context, kernel, params);

	launch_usc(context, &usc, grid);
}

/* A small draw would leave most of the GPU idle, so its workgroups get more SIMD groups. */
static void launch_tessellator(struct pipe_context *context, const struct compiled_kernel *kernel,
			       uint64_t params, const struct launch_grid *grid)
{
	struct cmd_usc usc = kernel_usc(context, kernel, params);
	unsigned simd_groups = grid->workgroups ? MAX_TESS_GROUPS : INDIRECT_TESS_GROUPS;
	unsigned busy = BUSY_GROUPS * vagx_count_cores(&context->vm.device->params);

	while (grid->workgroups && simd_groups > 1 && grid->workgroups[0] > busy / simd_groups)
		simd_groups /= 2;
	launch_groups(context, &usc, grid, simd_groups);
}

/*
 * A pass that blends or writes memory must not run twice. So if the heap has overflowed, a kernel
 * overwrites the start of its stream with a Terminate, which is put back before the repeat.
 */
void launch_skip_pass_if_full(struct pipe_context *context)
{
	struct cmd_ptr vdm = context->batch.vdm.start;
	struct skip_params params = { context->gpu_heap->va, vdm.va };

	batch_save(&context->batch, vdm.map, G13_VDM_TERMINATE_SIZE_B);
	launch_kernel(context, &skip_pass_if_full_kernel,
		      cmd_pool_upload(&context->data, &params, sizeof(params)), NULL);
}

bool recording_begin(struct recording *recording, struct pipe_context *context,
		     const struct draw_params *template, bool uses_heap, struct error *error)
{
	struct cmd_ptr ptr = cmd_pool_alloc(&context->data, sizeof(*template));
	struct draw_params *params = ptr.map;

	*recording =
		(struct recording){ .context = context, .params = params, .params_va = ptr.va };
	*params = *template;
	if (!uses_heap)
		return true;
	if (!heap_prepare(context, error))
		return false;

	params->values.heap_base = context->heap.base_va;
	params->values.heap = params->tess.heap = params->tess_scan.heap = context->gpu_heap->va;
	params->tess.draw = params->tess_scan.draw = recording_va(recording, tess_draw);
	for (unsigned s = 0; s < DRAW_STREAMS; s++) {
		params->streams[s].draw = ptr.va;
		params->streams[s].number = s;
		params->streams[s].scan.heap = params->values.heap;
		params->streams[s].scan.draw = recording_va(recording, streams[s].indexed);
	}
	return true;
}

static void size_on_cpu(struct recording *recording)
{
	struct draw_params *params = recording->params;
	struct heap *heap = &recording->context->heap;

	if (recording->piece_primitives)
		size_primitives(params, heap, recording->piece_primitives, true);
	else
		size_draw(params, heap, rule_primitives(params->rule, params->values.count));
}

static void tessellate_on_cpu(struct recording *recording)
{
	struct heap *heap = &recording->context->heap;
	struct tess_params params = recording->params->tess;

	params.heap = (uintptr_t)heap;
	params.levels += heap->base - heap->base_va;
	params.slots += heap->base - heap->base_va;
	tess_draw_on_cpu(recording->domain, &params);
}

/* Repeats a step that the CPU runs, with a larger heap, until it fits. */
static bool run_on_cpu(struct recording *recording, void (*step)(struct recording *),
		       struct error *error)
{
	struct heap *heap = &recording->context->heap;
	uint32_t used = heap->used;

	for (step(recording); heap->overflowed; step(recording)) {
		heap->used = used;
		if (!heap_grow(recording->context, error))
			return false;
	}
	return true;
}

bool recording_set_up(struct recording *recording, struct error *error)
{
	struct pipe_context *context = recording->context;
	struct draw_params *params = recording->params;

	params->has_slots = recording->path != PIPE_TESS_PREFIX_SUM;
	recording->sized_on_gpu = params->indirect || params->restart;
	if (!recording->sized_on_gpu)
		return run_on_cpu(recording, size_on_cpu, error);

	if (params->patch_B && params->has_slots)
		params->link =
			cmd_pool_alloc(&context->data, G13_VDM_LINK_SIZE_B + CMD_READ_AHEAD_B).va;
	context->batch.gpu_uses_heap |= params->values.heap != 0;
	launch_kernel(context, &set_up_draw_kernel, recording->params_va, NULL);
	return true;
}

void recording_vertices(struct recording *recording, const struct cmd_usc *vertex)
{
	const struct launch_grid *grid = recording_grid(recording, vertex_grid);

	if (recording->params->vertex_B)
		launch_usc(recording->context, vertex, grid);
	if (recording->params->measures_B)
		launch_kernel(recording->context, &measure_polygons_kernel, recording->params_va,
			      grid);
}

bool recording_tessellate(struct recording *recording, struct error *error)
{
	struct pipe_context *context = recording->context;
	const struct launch_grid *grid = recording_grid(recording, tess_grid);
	uint64_t params = recording_va(recording, tess);

	if (recording->path == PIPE_TESS_CPU)
		return batch_run_compute(context, error) &&
		       run_on_cpu(recording, tessellate_on_cpu, error);

	context->batch.gpu_uses_heap = true;
	if (recording->path == PIPE_TESS_VDM) {
		launch_tessellator(context, tessellators[recording->domain].draw, params, grid);
	} else {
		launch_kernel(context, tessellators[recording->domain].count, params, grid);
		launch_kernel(context, &scan_counts_kernel, recording_va(recording, tess_scan),
			      NULL);
		launch_tessellator(context, tessellators[recording->domain].emit, params, grid);
	}
	return true;
}

void recording_geometry(struct recording *recording, const struct cmd_usc *geometry,
			bool follows_tessellation)
{
	struct pipe_context *context = recording->context;

	context->batch.gpu_uses_heap = true;
	if (follows_tessellation) {
		launch_kernel(context, &set_up_geometry_kernel, recording->params_va, NULL);
		recording->sized_on_gpu = true;
	}
	launch_usc(context, geometry, recording_grid(recording, gs_grid));

	for (unsigned s = 0; s < recording->params->gs_streams; s++) {
		uint64_t stream = recording_va(recording, streams[s]);
		struct launch_grid captured = { NULL,
						recording_va(recording, streams[s].capture_grid) };

		launch_kernel(context, &scan_counts_kernel,
			      recording_va(recording, streams[s].scan), NULL);
		launch_kernel(context, &list_primitives_kernel, stream,
			      recording_grid(recording, gs_emit_grid));
		if (recording->params->xfb_counters)
			launch_kernel(context, &set_up_xfb_kernel, stream, NULL);
		if (recording->params->streams[s].word_count)
			launch_kernel(context, &write_xfb_kernel, stream, &captured);
	}
}
