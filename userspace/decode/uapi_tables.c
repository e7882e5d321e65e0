// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <linux/dma-buf.h>

#include "decode/uapi.h"
#include "genxml/g13.h"
#include "util/sync_deadline.h"

/* clang-format off */
#define NAMES(...) (const struct uapi_name[]){ __VA_ARGS__, { 0 } }
#define NAME(prefix, name) { #name, prefix##name }

/* T is the struct that is being described. */
#define FIELD(t, member, kind_, ...) \
	{ #member, offsetof(t, member), sizeof(((t *)0)->member), .kind = UAPI_##kind_, __VA_ARGS__ }
#define DESCRIBE(...) { \
	sizeof(T), sizeof((struct uapi_field[]){ __VA_ARGS__ }) / sizeof(struct uapi_field), \
	(const struct uapi_field[]){ __VA_ARGS__ } }
#define NUMBERS(t, kind_, ...) (&(const struct uapi_struct){ sizeof(t), 1, \
	(const struct uapi_field[]){ { "", 0, sizeof(t), .kind = UAPI_##kind_, __VA_ARGS__ } } })

#define F(member, ...) FIELD(T, member, __VA_ARGS__)
#define HANDLE(member, object_, ...) F(member, HANDLE, .object = UAPI_##object_, __VA_ARGS__)
#define FLAGS(member, ...) F(member, FLAGS, .names = NAMES(__VA_ARGS__))
#define ENUM(member, ...) F(member, ENUM, .names = NAMES(__VA_ARGS__))
#define REGISTER(member, layout_) F(member, HEX, .layout = &g13_##layout_##_layout)
#define OUT .role = UAPI_OUT
#define REMARK .role = UAPI_REMARK
#define PAD F(pad, HEX)

/* The commands of a submit. */

const struct uapi_name uapi_command_types[] = {
	NAME(DRM_ASAHI_CMD_, RENDER), NAME(DRM_ASAHI_CMD_, COMPUTE),
	NAME(DRM_ASAHI_, SET_VERTEX_ATTACHMENTS), NAME(DRM_ASAHI_, SET_FRAGMENT_ATTACHMENTS),
	NAME(DRM_ASAHI_, SET_COMPUTE_ATTACHMENTS), { 0 },
};

#define T struct drm_asahi_cmd_header
const struct uapi_struct uapi_command_header = DESCRIBE(
	ENUM(vdm_barrier, NAME(DRM_ASAHI_BARRIER_, NONE)),
	ENUM(cdm_barrier, NAME(DRM_ASAHI_BARRIER_, NONE)));
#undef T

#define T struct drm_asahi_attachment
const struct uapi_struct uapi_attachment = DESCRIBE(
	F(pointer, ADDRESS), F(size, HEX), PAD, F(flags, HEX));
#undef T

#define HELPER(m) F(m.binary, ADDRESS), F(m.cfg, HEX), F(m.data, ADDRESS)
#define STAMPS(m) HANDLE(m.start.handle, STAMPS), F(m.start.offset, HEX), \
	HANDLE(m.end.handle, STAMPS), F(m.end.offset, HEX)
#define ZLS(m) F(m.base, ADDRESS), F(m.comp_base, ADDRESS), REGISTER(m.stride, zls_stride), \
	REGISTER(m.comp_stride, zls_metadata_stride)
#define PROGRAM(m) F(m.usc, ADDRESS), F(m.rsrc_spec, HEX)

#define T struct drm_asahi_cmd_render
static const struct uapi_struct render = DESCRIBE(
	FLAGS(flags, NAME(DRM_ASAHI_RENDER_, VERTEX_SCRATCH),
	      NAME(DRM_ASAHI_RENDER_, PROCESS_EMPTY_TILES),
	      NAME(DRM_ASAHI_RENDER_, NO_VERTEX_CLUSTERING), NAME(DRM_ASAHI_RENDER_, DBIAS_IS_INT)),
	F(vdm_ctrl_stream_base, ADDRESS), F(width_px, UINT), F(height_px, UINT), F(layers, UINT),
	F(utile_width_px, UINT), F(utile_height_px, UINT), F(samples, UINT), F(sample_size_B, UINT),
	HELPER(vertex_helper), HELPER(fragment_helper),
	F(isp_scissor_base, ADDRESS), F(isp_dbias_base, ADDRESS), F(isp_oclqry_base, ADDRESS),
	REGISTER(isp_zls_pixels, zls_pixels), ZLS(depth), ZLS(stencil),
	REGISTER(zls_ctrl, zls_control), F(ppp_multisamplectl, HEX),
	REGISTER(ppp_ctrl, render_control), F(sampler_heap, ADDRESS), F(sampler_count, UINT),
	F(isp_merge_upper_x, HEX), F(isp_merge_upper_y, HEX),
	PROGRAM(bg), PROGRAM(eot), PROGRAM(partial_bg), PROGRAM(partial_eot),
	F(isp_bgobjdepth, HEX), REGISTER(isp_bgobjvals, background_values),
	STAMPS(ts_vtx), STAMPS(ts_frag));
#undef T

#define T struct drm_asahi_cmd_compute
static const struct uapi_struct compute = DESCRIBE(
	F(flags, HEX), F(cdm_ctrl_stream_base, ADDRESS), F(cdm_ctrl_stream_end, ADDRESS),
	F(sampler_heap, ADDRESS), F(sampler_count, UINT), HELPER(helper), STAMPS(ts));
#undef T

const struct uapi_struct *uapi_command_type(unsigned cmd_type)
{
	return cmd_type == DRM_ASAHI_CMD_RENDER ? &render :
	       cmd_type == DRM_ASAHI_CMD_COMPUTE ? &compute : NULL;
}

/* asahi's own ioctls. */

#define T struct drm_asahi_params_global
const struct uapi_struct uapi_params = DESCRIBE(
	FLAGS(features, NAME(DRM_ASAHI_FEATURE_, SOFT_FAULTS)),
	F(gpu_generation, UINT), F(gpu_variant, HEX), F(gpu_revision, HEX), F(chip_id, HEX),
	F(num_dies, UINT), F(num_clusters_total, UINT), F(num_cores_per_cluster, UINT),
	F(max_frequency_khz, UINT),
	F(core_masks[0], HEX), F(core_masks[1], HEX), F(core_masks[2], HEX), F(core_masks[3], HEX),
	F(core_masks[4], HEX), F(core_masks[5], HEX), F(core_masks[6], HEX), F(core_masks[7], HEX),
	F(vm_start, HEX), F(vm_end, HEX), F(vm_kernel_min_size, HEX),
	F(max_commands_per_submission, UINT), F(max_attachments, UINT),
	F(command_timestamp_frequency_hz, UINT));
#undef T

#define T struct drm_asahi_get_params
static const struct uapi_struct get_params = DESCRIBE(
	F(param_group, UINT), PAD, F(pointer, STRUCT, REMARK, .item = &uapi_params, .count = "size"),
	F(size, UINT));
#undef T

#define T struct drm_asahi_get_time
static const struct uapi_struct get_time = DESCRIBE(
	F(flags, HEX), F(gpu_timestamp, UINT, .role = UAPI_VOLATILE));
#undef T

#define T struct drm_asahi_vm_create
static const struct uapi_struct vm_create = DESCRIBE(
	F(kernel_start, HEX), F(kernel_end, HEX), HANDLE(vm_id, VM, OUT), PAD);
#undef T

#define T struct drm_asahi_vm_destroy
static const struct uapi_struct vm_destroy = DESCRIBE(HANDLE(vm_id, VM), PAD);
#undef T

#define T struct drm_asahi_gem_bind_op
const struct uapi_struct uapi_bind_op = DESCRIBE(
	FLAGS(flags, NAME(DRM_ASAHI_BIND_, UNBIND), NAME(DRM_ASAHI_BIND_, READ),
	      NAME(DRM_ASAHI_BIND_, WRITE), NAME(DRM_ASAHI_BIND_, SINGLE_PAGE)),
	HANDLE(handle, BO), F(offset, HEX), F(range, HEX), F(addr, ADDRESS));
#undef T

#define T struct drm_asahi_vm_bind
static const struct uapi_struct vm_bind = DESCRIBE(
	HANDLE(vm_id, VM), F(num_binds, UINT), F(stride, UINT), PAD,
	F(userptr, LIST, .item = &uapi_bind_op, .count = "num_binds", .stride = "stride"));
#undef T

#define T struct drm_asahi_gem_create
static const struct uapi_struct gem_create = DESCRIBE(
	F(size, HEX), FLAGS(flags, NAME(DRM_ASAHI_GEM_, WRITEBACK), NAME(DRM_ASAHI_GEM_, VM_PRIVATE)),
	HANDLE(vm_id, VM), HANDLE(handle, BO, OUT), PAD);
#undef T

#define T struct drm_asahi_gem_mmap_offset
static const struct uapi_struct gem_mmap_offset = DESCRIBE(
	HANDLE(handle, BO), F(flags, HEX), F(offset, HEX, .role = UAPI_VOLATILE));
#undef T

/* object_handle is an input of UNBIND, and the output of BIND. */
#define T struct drm_asahi_gem_bind_object
static const struct uapi_struct gem_bind_object = DESCRIBE(
	ENUM(op, NAME(DRM_ASAHI_BIND_OBJECT_OP_, BIND), NAME(DRM_ASAHI_BIND_OBJECT_OP_, UNBIND)),
	FLAGS(flags, NAME(DRM_ASAHI_BIND_OBJECT_, USAGE_TIMESTAMPS)), HANDLE(handle, BO),
	HANDLE(vm_id, VM), F(offset, HEX), F(range, HEX), HANDLE(object_handle, STAMPS),
	HANDLE(object_handle, STAMPS, OUT), PAD);
#undef T

#define T struct drm_asahi_queue_create
static const struct uapi_struct queue_create = DESCRIBE(
	F(flags, HEX), HANDLE(vm_id, VM),
	ENUM(priority, NAME(DRM_ASAHI_PRIORITY_, LOW), NAME(DRM_ASAHI_PRIORITY_, MEDIUM),
	     NAME(DRM_ASAHI_PRIORITY_, HIGH), NAME(DRM_ASAHI_PRIORITY_, REALTIME)),
	HANDLE(queue_id, QUEUE, OUT), F(usc_exec_base, HEX));
#undef T

#define T struct drm_asahi_queue_destroy
static const struct uapi_struct queue_destroy = DESCRIBE(HANDLE(queue_id, QUEUE), PAD);
#undef T

#define T struct drm_asahi_sync
static const struct uapi_struct sync_item = DESCRIBE(
	ENUM(sync_type, NAME(DRM_ASAHI_SYNC_, SYNCOBJ), NAME(DRM_ASAHI_SYNC_, TIMELINE_SYNCOBJ)),
	HANDLE(handle, SYNC), F(timeline_value, UINT));
#undef T

#define T struct drm_asahi_submit
static const struct uapi_struct submit = DESCRIBE(
	HANDLE(queue_id, QUEUE), F(flags, HEX), F(in_sync_count, UINT), F(out_sync_count, UINT),
	F(syncs, LIST, .item = &sync_item, .count = "out_sync_count", .more = "in_sync_count"),
	F(cmdbuf_size, UINT), PAD, F(cmdbuf, COMMANDS, .count = "cmdbuf_size"));
#undef T

/* The DRM core's. */

#define T struct drm_version
static const struct uapi_struct version = DESCRIBE(
	F(version_major, INT, REMARK), F(version_minor, INT, REMARK),
	F(version_patchlevel, INT, REMARK),
	F(name_len, UINT), F(name, TEXT, REMARK, .count = "name_len"),
	F(date_len, UINT), F(date, TEXT, REMARK, .count = "date_len"),
	F(desc_len, UINT), F(desc, TEXT, REMARK, .count = "desc_len"));
#undef T

#define T struct drm_get_cap
static const struct uapi_struct get_cap = DESCRIBE(
	ENUM(capability, NAME(DRM_CAP_, PRIME), NAME(DRM_CAP_, TIMESTAMP_MONOTONIC),
	     NAME(DRM_CAP_, SYNCOBJ), NAME(DRM_CAP_, SYNCOBJ_TIMELINE), NAME(DRM_CAP_, DUMB_BUFFER)),
	F(value, HEX, OUT));
#undef T

#define T struct drm_set_client_name
static const struct uapi_struct set_client_name = DESCRIBE(
	F(name_len, UINT), F(name, TEXT, .count = "name_len"));
#undef T

#define T struct drm_gem_close
static const struct uapi_struct gem_close = DESCRIBE(HANDLE(handle, BO), PAD);
#undef T

#define T struct drm_prime_handle
static const struct uapi_struct prime_export = DESCRIBE(
	HANDLE(handle, BO), FLAGS(flags, NAME(DRM_, CLOEXEC), NAME(DRM_, RDWR)), HANDLE(fd, FD, OUT));
static const struct uapi_struct prime_import = DESCRIBE(
	HANDLE(fd, FD), F(flags, HEX), HANDLE(handle, BO, OUT));
#undef T

#define T struct drm_syncobj_create
static const struct uapi_struct syncobj_create = DESCRIBE(
	FLAGS(flags, NAME(DRM_SYNCOBJ_CREATE_, SIGNALED)), HANDLE(handle, SYNC, OUT));
#undef T

#define T struct drm_syncobj_destroy
static const struct uapi_struct syncobj_destroy = DESCRIBE(HANDLE(handle, SYNC), PAD);
#undef T

/* An import's handle is an input with IMPORT_SYNC_FILE, and otherwise the output. */
#define T struct drm_syncobj_handle
static const struct uapi_struct syncobj_export = DESCRIBE(
	HANDLE(handle, SYNC),
	FLAGS(flags, NAME(DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_, EXPORT_SYNC_FILE),
	      NAME(DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_, TIMELINE)),
	HANDLE(fd, FD, OUT), PAD, F(point, UINT));
static const struct uapi_struct syncobj_import = DESCRIBE(
	HANDLE(fd, FD),
	FLAGS(flags, NAME(DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_, IMPORT_SYNC_FILE),
	      NAME(DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_, TIMELINE)),
	HANDLE(handle, SYNC), HANDLE(handle, SYNC, OUT), PAD, F(point, UINT));
#undef T

#define SYNCS F(handles, LIST, .item = NUMBERS(__u32, HANDLE, .object = UAPI_SYNC), \
		.count = "count_handles"), F(count_handles, UINT)
#define POINTS(...) F(points, LIST, .item = NUMBERS(__u64, UINT), .count = "count_handles", \
		      __VA_ARGS__)
#define WAIT_FLAGS FLAGS(flags, NAME(DRM_SYNCOBJ_WAIT_FLAGS_, WAIT_ALL), \
	NAME(DRM_SYNCOBJ_WAIT_FLAGS_, WAIT_FOR_SUBMIT), NAME(DRM_SYNCOBJ_WAIT_FLAGS_, WAIT_AVAILABLE), \
	NAME(DRM_SYNCOBJ_WAIT_FLAGS_, WAIT_DEADLINE))
#define WAIT F(timeout_nsec, DEADLINE), WAIT_FLAGS, F(first_signaled, UINT, REMARK), PAD, \
	F(deadline_nsec, DEADLINE)

#define T struct drm_syncobj_wait
static const struct uapi_struct syncobj_wait = DESCRIBE(SYNCS, WAIT);
#undef T

#define T struct drm_syncobj_timeline_wait
static const struct uapi_struct syncobj_timeline_wait = DESCRIBE(SYNCS, POINTS(), WAIT);
#undef T

#define T struct drm_syncobj_array
static const struct uapi_struct syncobj_array = DESCRIBE(SYNCS, PAD);
#undef T

#define T struct drm_syncobj_timeline_array
static const struct uapi_struct syncobj_timeline_signal = DESCRIBE(SYNCS, POINTS(), F(flags, HEX));
static const struct uapi_struct syncobj_query = DESCRIBE(
	SYNCS, POINTS(OUT), FLAGS(flags, NAME(DRM_SYNCOBJ_QUERY_FLAGS_, LAST_SUBMITTED)));
#undef T

#define T struct drm_syncobj_transfer
static const struct uapi_struct syncobj_transfer = DESCRIBE(
	HANDLE(src_handle, SYNC), F(src_point, UINT), HANDLE(dst_handle, SYNC), F(dst_point, UINT),
	WAIT_FLAGS, PAD);
#undef T

#define T struct drm_syncobj_eventfd
static const struct uapi_struct syncobj_eventfd = DESCRIBE(
	HANDLE(handle, SYNC), WAIT_FLAGS, F(point, UINT), HANDLE(fd, FD), PAD);
#undef T

/* Those of sync files and dma-bufs. */

#define T struct sync_merge_data
static const struct uapi_struct sync_merge = DESCRIBE(
	HANDLE(fd2, FD), HANDLE(fence, FD, OUT), F(flags, HEX), PAD);
#undef T

#define T struct sync_file_info
static const struct uapi_struct sync_info = DESCRIBE(F(status, INT, OUT), F(flags, HEX), PAD);
#undef T

#define T struct sync_set_deadline
static const struct uapi_struct sync_deadline = DESCRIBE(F(deadline_ns, DEADLINE), PAD);
#undef T

struct dma_buf_name { __u64 name; };
#define T struct dma_buf_name
static const struct uapi_struct dma_buf_name = DESCRIBE(
	F(name, TEXT, .item = NUMBERS(char[DMA_BUF_NAME_LEN], UINT)));
#undef T

#define ACCESS FLAGS(flags, NAME(DMA_BUF_SYNC_, READ), NAME(DMA_BUF_SYNC_, WRITE), \
		     NAME(DMA_BUF_SYNC_, END))

#define T struct dma_buf_sync
static const struct uapi_struct dma_buf_sync = DESCRIBE(ACCESS);
#undef T

#define T struct dma_buf_export_sync_file
static const struct uapi_struct dma_buf_export = DESCRIBE(ACCESS, HANDLE(fd, FD, OUT));
static const struct uapi_struct dma_buf_import = DESCRIBE(ACCESS, HANDLE(fd, FD));
#undef T

#define ASAHI(name, args_, ...) { #name, DRM_IOCTL_ASAHI_##name, .args = &args_, __VA_ARGS__ }
#define CORE(name, args_, ...) { #name, DRM_IOCTL_##name, .args = &args_, __VA_ARGS__ }
#define BLOCKS .may_block = true

const struct uapi_ioctl uapi_ioctls[] = {
	ASAHI(GET_PARAMS, get_params),
	ASAHI(GET_TIME, get_time),
	ASAHI(VM_CREATE, vm_create),
	ASAHI(VM_DESTROY, vm_destroy),
	ASAHI(VM_BIND, vm_bind),
	ASAHI(GEM_CREATE, gem_create),
	ASAHI(GEM_MMAP_OFFSET, gem_mmap_offset),
	ASAHI(GEM_BIND_OBJECT, gem_bind_object),
	ASAHI(QUEUE_CREATE, queue_create),
	ASAHI(QUEUE_DESTROY, queue_destroy),
	ASAHI(SUBMIT, submit),
	CORE(VERSION, version),
	CORE(GET_CAP, get_cap),
	CORE(SET_CLIENT_NAME, set_client_name),
	CORE(GEM_CLOSE, gem_close),
	CORE(PRIME_HANDLE_TO_FD, prime_export),
	CORE(PRIME_FD_TO_HANDLE, prime_import),
	CORE(SYNCOBJ_CREATE, syncobj_create),
	CORE(SYNCOBJ_DESTROY, syncobj_destroy),
	CORE(SYNCOBJ_HANDLE_TO_FD, syncobj_export),
	CORE(SYNCOBJ_FD_TO_HANDLE, syncobj_import),
	CORE(SYNCOBJ_WAIT, syncobj_wait, BLOCKS),
	CORE(SYNCOBJ_RESET, syncobj_array),
	CORE(SYNCOBJ_SIGNAL, syncobj_array),
	CORE(SYNCOBJ_TIMELINE_WAIT, syncobj_timeline_wait, BLOCKS),
	CORE(SYNCOBJ_QUERY, syncobj_query),
	CORE(SYNCOBJ_TRANSFER, syncobj_transfer, BLOCKS),
	CORE(SYNCOBJ_TIMELINE_SIGNAL, syncobj_timeline_signal),
	CORE(SYNCOBJ_EVENTFD, syncobj_eventfd),
	{ "SYNC_MERGE", SYNC_IOC_MERGE, .args = &sync_merge },
	{ "SYNC_FILE_INFO", SYNC_IOC_FILE_INFO, .args = &sync_info },
	{ "SYNC_SET_DEADLINE", SYNC_IOC_SET_DEADLINE, .args = &sync_deadline },
	{ "DMA_BUF_SET_NAME", DMA_BUF_SET_NAME_B, .args = &dma_buf_name, .is_direct = true },
	{ "DMA_BUF_SYNC", DMA_BUF_IOCTL_SYNC, .args = &dma_buf_sync, BLOCKS },
	{ "DMA_BUF_EXPORT_SYNC_FILE", DMA_BUF_IOCTL_EXPORT_SYNC_FILE, .args = &dma_buf_export },
	{ "DMA_BUF_IMPORT_SYNC_FILE", DMA_BUF_IOCTL_IMPORT_SYNC_FILE, .args = &dma_buf_import },
	{ 0 },
};
/* clang-format on */
