// SPDX-License-Identifier: MIT
/* Times each tessellation path with the timestamps that the firmware writes around a command. */
#include <math.h>

#include "cli/common/context.h"
#include "cli/doctor/doctor.h"
#include "pipeline/bare.h"

/* A GPU that was idle is slow at first, so the fastest draw counts. */
#define DRAWS 4

enum stage {
	STAGE_COMPUTE,
	STAGE_VERTEX,
	STAGE_FRAGMENT,
	STAGE_COUNT,
};

struct span {
	uint64_t start, end;
};

/* Each draw is some compute commands and then a render command. */
struct timer {
	uint32_t object;
	volatile struct span *spans;
	struct {
		unsigned draw;
		enum stage stage;
	} owners[GPU_PAGE_B / sizeof(struct span)];
	unsigned used, draws;
};

static struct drm_asahi_timestamps take_span(struct timer *timer, enum stage stage)
{
	uint32_t offset_B = timer->used * sizeof(struct span);

	if (timer->used == ARRAY_SIZE(timer->owners))
		return (struct drm_asahi_timestamps){ 0 };
	timer->spans[timer->used] = (struct span){ 0 };
	timer->owners[timer->used].draw = timer->draws;
	timer->owners[timer->used++].stage = stage;
	return (struct drm_asahi_timestamps){
		{ timer->object, offset_B },
		{ timer->object, offset_B + offsetof(struct span, end) },
	};
}

static void add_timestamps(void *timer, struct drm_asahi_cmd_compute *compute,
			   struct drm_asahi_cmd_render *render)
{
	if (compute) {
		compute->ts = take_span(timer, STAGE_COMPUTE);
	} else {
		render->ts_vtx = take_span(timer, STAGE_VERTEX);
		render->ts_frag = take_span(timer, STAGE_FRAGMENT);
		((struct timer *)timer)->draws++;
	}
}

static void print_fastest(struct doctor_run *run, const struct timer *timer)
{
	double tick_us = 1e6 / (double)run->device.params.command_timestamp_frequency_hz;
	double best_us[STAGE_COUNT + 1] = { [STAGE_COUNT] = INFINITY };

	for (unsigned draw = 0, i = 0; draw < timer->draws; draw++) {
		double us[STAGE_COUNT + 1] = { 0 };

		for (; i < timer->used && timer->owners[i].draw == draw; i++) {
			struct span span = timer->spans[i];

			if (!span.start || span.end < span.start) {
				puts(" the timestamps were not written");
				run->wrong = true;
				return;
			}
			us[timer->owners[i].stage] += (double)(span.end - span.start) * tick_us;
			us[STAGE_COUNT] += (double)(span.end - span.start) * tick_us;
		}
		if (us[STAGE_COUNT] < best_us[STAGE_COUNT])
			memcpy(best_us, us, sizeof(us));
	}
	for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
		printf(" %11.1f", best_us[stage]);
	putchar('\n');
}

static bool time_draws(struct doctor_run *run, struct timer *timer, enum pipe_tess_path path,
		       unsigned patches, unsigned level, struct error *error)
{
	struct pipe_context *context = doctor_context_create(run, path, error);

	if (!context)
		return false;

	char *text = xasprintf("%suniform float level %u\n", run->step->script, level);

	for (unsigned i = 0; i < DRAWS; i++) {
		char *longer = xasprintf("%sclear\ndraw arrays GL_PATCHES 0 %u\n#agxkit flush\n",
					 text, patches);

		free(text);
		text = longer;
	}
	timer->used = timer->draws = 0;
	pipe_bare_amend_commands(context, add_timestamps, timer);

	bool ok = doctor_run_text(run, context, text, error);

	if (ok) {
		printf("%7u %5u %-10s", patches, level, cli_tess_paths[path]);
		print_fastest(run, timer);
	}
	free(text);
	pipe_context_destroy(context);
	return ok;
}

static bool time_workloads(struct doctor_run *run, const struct gpu_buffer *stamps,
			   struct error *error)
{
	static const struct {
		unsigned patches, level;
	} workloads[] = { { 4096, 1 }, { 256, 12 }, { 16, 64 } };
	struct drm_asahi_gem_bind_object bind = {
		.op = DRM_ASAHI_BIND_OBJECT_OP_BIND,
		.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
		.handle = stamps->handle,
		.range = GPU_PAGE_B,
	};
	bool ok = gpu_ioctl(&run->device, ASAHI_GEM_BIND_OBJECT, &bind, error);
	struct timer timer = { .object = bind.object_handle, .spans = stamps->map };

	puts("patches level path        compute us   vertex us fragment us");
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		for (unsigned path = PIPE_TESS_VDM; ok && path <= PIPE_TESS_CPU; path++)
			ok = time_draws(run, &timer, path, workloads[i].patches, workloads[i].level,
					error);
	}
	return ok;
}

bool doctor_time_tessellation(struct doctor_run *run, struct error *error)
{
	struct gpu_vm vm;

	if (!gpu_vm_create(&vm, &run->device, error))
		return false;

	struct gpu_buffer *stamps = gpu_buffer_create(&vm, GPU_PAGE_B, GPU_BUFFER_SHAREABLE, error);
	bool ok = stamps && time_workloads(run, stamps, error);

	if (stamps)
		gpu_buffer_destroy(stamps);
	gpu_vm_destroy(&vm);
	return ok;
}
