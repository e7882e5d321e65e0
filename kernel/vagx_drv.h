/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Locks nest in this order: a client's, then either a VM's or the engine's.
 * Fences signal under the engine's lock, so nothing is allocated under it.
 */
#ifndef VAGX_DRV_H
#define VAGX_DRV_H

#include <linux/miscdevice.h>

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/drm_gpuvm.h>
#include <drm/drm_print.h>
#include <drm/gpu_scheduler.h>

#include "shared/vagx_chip.h"
#include "shared/vagx_order.h"
#include "shared/vagx_serve.h"

/* Stands where the firmware would: it holds the jobs whose in-fences have signalled. */
struct vagx_engine {
	/* Guards the rest, the queues' progress, and the state of the jobs listed. */
	struct mutex lock;
	struct list_head jobs;
	struct vagx_step *running;
	const struct vagx_vm *running_vm; /* only compared, and without the lock */
	u64 last_serial;
	wait_queue_head_t wake_daemon;
	struct delayed_work watchdog;
	bool overdue; /* the watchdog has asked the daemon to stop */
	bool answered; /* the daemon is done, and the core is being dumped */
	u64 stalled_ns; /* when we gave up on the daemon; 0 once it has shown life */
	atomic_t epoch; /* needs no lock */

	bool has_daemon, unplugged, held;
	bool soft_faults, reorder;
	u32 chip; /* in vagx_chips */
	u64 random;
	struct vagx_serve_control *control;
};

struct vagx_device {
	struct drm_device drm;
	struct drm_gpu_scheduler sched;
	struct vagx_engine engine;
	struct miscdevice serve;

	/* Countdowns, set through debugfs. */
	atomic_t inject_fault, inject_timeout, inject_alloc;
};

#define to_vagx(device) container_of(device, struct vagx_device, drm)

/* An open file. Its jobs keep it alive. */
struct vagx_client {
	struct kref refcount;
	struct vagx_device *vdev;
	u64 id;
	char program[TASK_COMM_LEN];

	/* Guards the three tables, and keeps submits in order. */
	struct mutex lock;
	struct xarray vms, stamp_objects, queues;

	/* Under the engine's lock. */
	bool closed;
	u64 busy_ns[VAGX_RINGS];
};

struct vagx_bo {
	struct drm_gem_shmem_object shmem;
	u64 serial;
	bool private;
};

#define to_vagx_bo(object) container_of(object, struct vagx_bo, shmem.base)

struct vagx_stamp_object {
	struct kref refcount;
	struct drm_gem_object *object;
	struct iosys_map map;
	u64 offset, size;
};

struct vagx_vm {
	struct drm_gpuvm gpuvm;
	struct mutex lock; /* guards the mappings */
	struct vagx_range kernel;
};

struct vagx_mapping {
	struct drm_gpuva va;
	u32 flags;
};

#define to_vagx_mapping(gpuva) container_of(gpuva, struct vagx_mapping, va)

struct vagx_queue {
	struct kref refcount;
	struct drm_sched_entity entity;
	struct vagx_client *client;
	struct vagx_vm *vm;
	u64 usc_exec_base;
	u32 id;
	struct vagx_progress queued, completed;
};

/* One command of a job, on its way through the engine. */
struct vagx_step {
	struct vagx_job *job;
	const struct vagx_command *command;
	struct vagx_progress after;
	u64 serial, start_ns;
	bool done;
};

struct vagx_job {
	struct drm_sched_job base;
	struct vagx_queue *queue;
	struct dma_fence *fence; /* the engine's; clients get the scheduler's */
	struct pid *submitter; /* the daemon reads its waivers */
	struct vagx_command *commands;
	struct list_head link;
	struct work_struct free_work;
	u64 submit_ns;
	struct vagx_progress end, held_until; /* see vagx_order_hold() */
	int error;
	bool abandoned; /* the commands that are left are not to run */
	u32 count, unfinished;
	struct vagx_step steps[] __counted_by(count);
};

/* vagx_drv.c */
extern struct workqueue_struct *vagx_free_queue;

void vagx_client_put(struct vagx_client *client);
int vagx_add_id(struct vagx_client *client, struct xarray *table, void *object, u32 *id);

/* vagx_alloc.c */
enum vagx_kind {
	VAGX_BUFFERS,
	VAGX_VMS,
	VAGX_MAPPINGS,
	VAGX_STAMP_OBJECTS,
	VAGX_QUEUES,
	VAGX_JOBS,
	VAGX_KINDS,
};

bool vagx_countdown(atomic_t *countdown);
int vagx_inject_alloc(struct vagx_device *vdev);
void *vagx_copy_array(struct vagx_device *vdev, u64 user_pointer, size_t size);
void *vagx_alloc(struct vagx_device *vdev, enum vagx_kind kind, size_t size);
void vagx_free(enum vagx_kind kind, void *object);
void vagx_count(enum vagx_kind kind);
void vagx_forget(enum vagx_kind kind);
void vagx_wait_for_jobs(void);
void vagx_check_leaks(void);
void vagx_print_counts(struct drm_printer *p);

/* vagx_debug.c */
void vagx_debugfs_init(struct vagx_device *vdev);
void vagx_show_fdinfo(struct drm_printer *p, struct drm_file *file);

/* vagx_dump.c */
void vagx_coredump(struct vagx_queue *queue, const struct vagx_serve_command *command,
		   int error, const char *text);

/* vagx_gem.c */
struct drm_gem_object *vagx_gem_create_object(struct drm_device *drm, size_t size);
struct drm_gem_object *vagx_gem_create(struct drm_device *drm, size_t size);
struct drm_gem_object *vagx_gem_import(struct drm_device *drm, struct dma_buf *dma_buf);
void vagx_stamp_object_put(struct vagx_stamp_object *object);
int vagx_ioctl_gem_create(struct drm_device *drm, void *data, struct drm_file *file);
int vagx_ioctl_gem_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file);
int vagx_ioctl_gem_bind_object(struct drm_device *drm, void *data, struct drm_file *file);

/* vagx_vm.c */
void vagx_vm_close(struct vagx_vm *vm);
void vagx_vm_unmap_object(struct vagx_vm *vm, struct drm_gem_object *object);
struct drm_gem_object *vagx_vm_translate(struct vagx_vm *vm, struct vagx_serve_map *map);
void vagx_vm_print(struct vagx_vm *vm, struct drm_printer *p);
int vagx_ioctl_vm_create(struct drm_device *drm, void *data, struct drm_file *file);
int vagx_ioctl_vm_destroy(struct drm_device *drm, void *data, struct drm_file *file);
int vagx_ioctl_vm_bind(struct drm_device *drm, void *data, struct drm_file *file);

/* vagx_queue.c */
int vagx_sched_init(struct vagx_device *vdev);
void vagx_queue_put(struct vagx_queue *queue);
struct vagx_job *vagx_job_create(struct vagx_queue *queue, struct vagx_command *commands,
				 u32 count);
void vagx_job_free(struct vagx_job *job);
int vagx_ioctl_queue_create(struct drm_device *drm, void *data, struct drm_file *file);
int vagx_ioctl_queue_destroy(struct drm_device *drm, void *data, struct drm_file *file);

/* vagx_submit.c */
int vagx_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file);

/* vagx_engine.c */
int vagx_engine_init(struct vagx_device *vdev);
void vagx_engine_unplug(struct vagx_engine *engine);
bool vagx_engine_available(struct vagx_engine *engine);
void vagx_engine_add(struct vagx_engine *engine, struct vagx_job *job);
void vagx_engine_close_client(struct vagx_client *client);
void vagx_engine_invalidate(struct vagx_engine *engine, const struct vagx_vm *vm);
void vagx_engine_hold(struct vagx_engine *engine, bool held);
int vagx_engine_attach(struct vagx_engine *engine, const struct vagx_serve_attach *args);
void vagx_engine_detach(struct vagx_engine *engine);
int vagx_engine_start(struct vagx_engine *engine, struct vagx_serve_command *command);
struct vagx_queue *vagx_engine_running_queue(struct vagx_engine *engine);
void vagx_engine_note_answer(struct vagx_engine *engine);
void vagx_engine_finish(struct vagx_engine *engine, int error);

/* vagx_serve.c */
int vagx_serve_register(struct vagx_device *vdev);

#endif
