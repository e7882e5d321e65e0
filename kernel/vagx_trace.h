/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM vagx

#if !defined(VAGX_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define VAGX_TRACE_H

#include <linux/tracepoint.h>

#include "vagx_drv.h"

TRACE_EVENT(vagx_bind,
	TP_PROTO(u64 client, u32 vm, const struct drm_asahi_gem_bind_op *op),
	TP_ARGS(client, vm, op),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, addr)
		__field(u64, range)
		__field(u32, vm)
		__field(u32, handle)
		__field(u32, flags)
	),
	TP_fast_assign(
		__entry->client = client;
		__entry->addr = op->addr;
		__entry->range = op->range;
		__entry->vm = vm;
		__entry->handle = op->handle;
		__entry->flags = op->flags;
	),
	TP_printk("client=%llu vm=%u addr=%#llx range=%#llx handle=%u flags=%#x",
		  __entry->client, __entry->vm, __entry->addr, __entry->range,
		  __entry->handle, __entry->flags)
);

DECLARE_EVENT_CLASS(vagx_job,
	TP_PROTO(const struct vagx_job *job),
	TP_ARGS(job),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, fence)
		__field(u32, queue)
		__field(u32, commands)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->client = job->queue->client->id;
		__entry->fence = job->fence->context;
		__entry->queue = job->queue->id;
		__entry->commands = job->count;
		__entry->error = job->error;
	),
	TP_printk("client=%llu queue=%u fence=%llu commands=%u error=%d",
		  __entry->client, __entry->queue, __entry->fence,
		  __entry->commands, __entry->error)
);

DEFINE_EVENT(vagx_job, vagx_submit, TP_PROTO(const struct vagx_job *job), TP_ARGS(job));
DEFINE_EVENT(vagx_job, vagx_job_done, TP_PROTO(const struct vagx_job *job), TP_ARGS(job));

DECLARE_EVENT_CLASS(vagx_step,
	TP_PROTO(const struct vagx_step *step),
	TP_ARGS(step),
	TP_STRUCT__entry(
		__field(u64, fence)
		__field(u32, index)
		__field(bool, render)
	),
	TP_fast_assign(
		__entry->fence = step->job->fence->context;
		__entry->index = step - step->job->steps;
		__entry->render = step->command->ring == VAGX_RING_RENDER;
	),
	TP_printk("fence=%llu index=%u %s", __entry->fence, __entry->index,
		  __entry->render ? "render" : "compute")
);

DEFINE_EVENT(vagx_step, vagx_command_start, TP_PROTO(const struct vagx_step *step), TP_ARGS(step));
DEFINE_EVENT(vagx_step, vagx_command_done, TP_PROTO(const struct vagx_step *step), TP_ARGS(step));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE vagx_trace
#include <trace/define_trace.h>
