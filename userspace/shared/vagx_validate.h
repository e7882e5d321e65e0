/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The asahi UAPI's argument checks, with the real driver's order and errnos.
 * Both vagx and the userspace shim compile this, so it looks nothing up and
 * allocates nothing: callers pass in what they found.
 */
#ifndef VAGX_VALIDATE_H
#define VAGX_VALIDATE_H

#ifdef __KERNEL__
#include <linux/errno.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#endif

#include <drm/asahi_drm.h>

#define VAGX_DRM_NAME		"asahi"
#define VAGX_DRM_DESC		"Apple AGX Graphics"

#define VAGX_PAGE_SIZE		0x4000ULL
#define VAGX_VM_START		VAGX_PAGE_SIZE
#define VAGX_VM_END		((1ULL << 39) - 2 * VAGX_PAGE_SIZE)
#define VAGX_KERNEL_MIN_SIZE	(512ULL << 20)
#define VAGX_TIMESTAMP_WINDOW	(64ULL << 20)
#define VAGX_MAX_COMMANDS	64
#define VAGX_MAX_ATTACHMENTS	16

/* Ours, where the real driver would run out of memory or mmap offsets. */
#define VAGX_MAX_BO_SIZE	(1ULL << 39)
#define VAGX_MAX_ARRAY_SIZE	(64ULL << 20)

struct vagx_range {
	__u64 start, end;
};

/* A queue's two subqueues. Each runs its commands in order. */
enum vagx_ring {
	VAGX_RING_RENDER,
	VAGX_RING_COMPUTE,
	VAGX_RINGS,
};

/* A compute command has only the outer two. */
enum vagx_stamp {
	VAGX_STAMP_START,
	VAGX_STAMP_VERTEX_END,
	VAGX_STAMP_FRAGMENT_START,
	VAGX_STAMP_END,
	VAGX_STAMPS,
};

union vagx_payload {
	struct drm_asahi_cmd_render render;
	struct drm_asahi_cmd_compute compute;
};

struct vagx_command {
	enum vagx_ring ring;
	__u16 barrier[VAGX_RINGS];
	union vagx_payload payload;
	struct {
		void *object; /* NULL for none */
		__u32 offset;
	} stamps[VAGX_STAMPS];
};

/* Finds a timestamp object and its size, or gives NULL. */
typedef void *vagx_find_object_fn(void *context, __u32 handle, __u64 *size);

/* The host's: the client relies on something that the header forbids. */
void vagx_note_reliance(const char *what);

int vagx_check_get_params(const struct drm_asahi_get_params *args);
int vagx_check_get_time(const struct drm_asahi_get_time *args);
int vagx_check_vm_create(const struct drm_asahi_vm_create *args,
			 struct vagx_range *kernel);
int vagx_check_vm_destroy(const struct drm_asahi_vm_destroy *args, bool found);
int vagx_check_gem_create(const struct drm_asahi_gem_create *args,
			  bool vm_found, __u64 *size);
int vagx_check_mmap_offset(const struct drm_asahi_gem_mmap_offset *args,
			   bool found);
int vagx_check_queue_create(const struct drm_asahi_queue_create *args,
			    bool vm_found);
int vagx_check_queue_destroy(const struct drm_asahi_queue_destroy *args,
			     bool found);

/* Gives the size of the array of ops. */
int vagx_check_vm_bind(const struct drm_asahi_vm_bind *args, __u64 *size);
void vagx_read_bind_op(const struct drm_asahi_vm_bind *args, const void *ops,
		       __u32 index, struct drm_asahi_gem_bind_op *op);

/* @bo_size is 0 for an unknown handle, and @kernel NULL for an unknown VM. */
int vagx_check_bind_op(const struct drm_asahi_gem_bind_op *op, __u64 bo_size,
		       const struct vagx_range *kernel);
int vagx_check_bind_object(const struct drm_asahi_gem_bind_object *args,
			   __u64 bo_size, bool bo_private);

int vagx_check_submit(const struct drm_asahi_submit *args, bool queue_found);
int vagx_check_sync(const struct drm_asahi_sync *sync);

/* Gives the number of render and compute commands, or a negative errno. */
int vagx_count_commands(const void *buffer, __u32 size);

/* Fills as many zeroed @commands as vagx_count_commands() gave. */
int vagx_parse_commands(const void *buffer, __u32 size,
			struct vagx_command *commands,
			vagx_find_object_fn *find_object, void *context);

#endif
