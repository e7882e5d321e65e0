// SPDX-License-Identifier: MIT
#include "cli/doctor/timer.h"

#include "pipeline/bare.h"
#include "util/clock.h"

struct stamps {
	uint64_t start, end;
};

static struct drm_asahi_timestamps take_span(struct doctor_timer *timer, enum timed_stage stage)
{
	volatile struct stamps *stamps = timer->stamps->map;
	uint32_t offset_B = timer->count * sizeof(*stamps);

	if (timer->count == TIMER_SPANS)
		return (struct drm_asahi_timestamps){ 0 };
	stamps[timer->count] = (struct stamps){ 0 };
	timer->spans[timer->count++].stage = stage;
	return (struct drm_asahi_timestamps){
		{ timer->object, offset_B },
		{ timer->object, offset_B + offsetof(struct stamps, end) },
	};
}

static void add_timestamps(void *timer, struct drm_asahi_cmd_compute *compute,
			   struct drm_asahi_cmd_render *render)
{
	if (compute) {
		compute->ts = take_span(timer, TIMED_COMPUTE);
	} else {
		render->ts_vtx = take_span(timer, TIMED_VERTEX);
		render->ts_frag = take_span(timer, TIMED_FRAGMENT);
	}
}

static void read_spans(struct doctor_timer *timer, struct doctor_run *run)
{
	double tick_ns =
		(double)NS_PER_S / (double)run->device.params.command_timestamp_frequency_hz;

	for (unsigned i = 0; i < timer->count; i++) {
		struct stamps stamps = ((volatile struct stamps *)timer->stamps->map)[i];

		timer->spans[i].ns = (double)(stamps.end - stamps.start) * tick_ns;
		if (!stamps.start || stamps.end < stamps.start) {
			puts("The timestamps were not written.");
			run->wrong = true;
			timer->count = 0;
		}
	}
}

bool doctor_timer_run(struct doctor_timer *timer, struct doctor_run *run, enum pipe_tess_path path,
		      const char *script, struct error *error)
{
	struct pipe_context *context = doctor_context_create(run, path, error);

	if (!context)
		return false;
	timer->count = 0;
	pipe_bare_amend_commands(context, add_timestamps, timer);

	bool ok = doctor_run_text(run, context, script, error);

	if (ok)
		read_spans(timer, run);
	pipe_context_destroy(context);
	return ok;
}

static bool bind_stamps(struct doctor_timer *timer, struct doctor_run *run, struct error *error)
{
	struct drm_asahi_gem_bind_object bind = {
		.op = DRM_ASAHI_BIND_OBJECT_OP_BIND,
		.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
		.handle = timer->stamps->handle,
		.range = GPU_PAGE_B,
	};
	bool ok = gpu_ioctl(&run->device, ASAHI_GEM_BIND_OBJECT, &bind, error);

	timer->object = bind.object_handle;
	return ok;
}

bool doctor_with_timer(struct doctor_run *run,
		       bool (*steps)(struct doctor_run *run, struct doctor_timer *timer,
				     struct error *error),
		       struct error *error)
{
	struct doctor_timer timer;

	if (!gpu_vm_create(&timer.vm, &run->device, error))
		return false;
	timer.stamps = gpu_buffer_create(&timer.vm, GPU_PAGE_B, GPU_BUFFER_SHAREABLE, error);

	bool ok = timer.stamps && bind_stamps(&timer, run, error) && steps(run, &timer, error);

	if (timer.stamps)
		gpu_buffer_destroy(timer.stamps);
	gpu_vm_destroy(&timer.vm);
	return ok;
}
