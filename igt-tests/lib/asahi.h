/* SPDX-License-Identifier: MIT */
/* What the tests share. A helper that cannot do its work fails the subtest. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "cmd/pool.h"
#include "igt.h"
#include "util/waive.h"

#define ASAHI_PAGE_B ((uint64_t)GPU_PAGE_B)
#define ASAHI_PAGE_WORDS (GPU_PAGE_B / sizeof(uint32_t))
#define ASAHI_READ_WRITE (DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE)
#define ASAHI_UNKNOWN_ID 0x7eadbeefu
#define ASAHI_UNKNOWN_FLAG (1u << 31)
#define ASAHI_BAD_POINTER 8

enum asahi_backend {
	ASAHI_HARDWARE,
	ASAHI_VAGX,
	ASAHI_SHIM,
};

/* A VM and a queue in an open file, and memory for streams and shaders. */
struct asahi {
	int fd;
	enum asahi_backend backend;
	struct gpu_device device;
	struct gpu_vm vm;
	struct gpu_queue queue;
	struct cmd_pool data, usc;
	uint64_t next_va;
};

/* Opens the first asahi render node, or skips. */
struct asahi *asahi_open(void);

/* A second VM in the same file. */
struct asahi *asahi_open_vm(const struct asahi *gpu);

/* Destroys nothing by ioctl: that is left to the closing of the file. */
void asahi_close(struct asahi *gpu);

/* We know no stream for an unknown GPU, so there this skips. Each submit calls it. */
void asahi_require_streams(const struct asahi *gpu);

/*
 * A fault on a Mac can kill the desktop's work, so there this skips unless AGXKIT_DANGEROUS=1. It
 * also has igt_runner ignore the driver's reports, until the end of the subtest that calls it.
 */
void asahi_require_faults(const struct asahi *gpu);

static inline bool asahi_has_soft_faults(const struct asahi *gpu)
{
	return gpu->device.params.features & DRM_ASAHI_FEATURE_SOFT_FAULTS;
}

/* Gives 0 or the errno. */
#define asahi_ioctl(gpu, name, argument)                                                           \
	(drmIoctl((gpu)->fd, DRM_IOCTL_##name, argument) ? errno : 0)
#define asahi_do(gpu, name, argument) igt_assert_eq(asahi_ioctl(gpu, name, argument), 0)

/*
 * Sets one field of a copy of `valid`, and expects attempt(&copy) to give `error`. Then expects
 * `valid` itself to be accepted, which proves that the field was the cause.
 */
#define asahi_assert_refused(attempt, valid, field, value, error)                                  \
	({                                                                                         \
		__auto_type accepted = (valid);                                                    \
		__auto_type broken = accepted;                                                     \
		broken.field = (value);                                                            \
		igt_assert_eq(attempt(&broken), error);                                            \
		igt_assert_eq(attempt(&accepted), 0);                                              \
	})

/* For a rule of the UAPI header that the real driver does not enforce. */
#define asahi_assert_either(call, by_header, by_driver)                                            \
	(sim_waive("uapi-reliance"), asahi_check_either(call, by_header, by_driver), sim_waive(""))
void asahi_check_either(int error, int by_header, int by_driver);

uint64_t asahi_time_ns(const struct asahi *gpu);
uint32_t asahi_queue_create(const struct asahi *gpu);
void asahi_queue_destroy(const struct asahi *gpu, uint32_t queue);

/* Memory */

struct asahi_bo {
	uint32_t handle;
	uint64_t size_B;
	uint32_t *words;
	uint64_t va; /* 0 if it was not bound */
};

uint32_t asahi_gem_create(const struct asahi *gpu, uint64_t size_B, uint32_t flags);
uint64_t asahi_mmap_offset(const struct asahi *gpu, uint32_t handle);
uint32_t *asahi_mmap(const struct asahi *gpu, uint32_t handle, uint64_t size_B);
int asahi_export(const struct asahi *gpu, uint32_t handle);
uint32_t asahi_import(const struct asahi *gpu, int dma_buf);
void asahi_gem_close(const struct asahi *gpu, uint32_t handle);

/* Unused addresses, with an unbound page on each side. Every VM gives the same sequence. */
uint64_t asahi_reserve(struct asahi *gpu, uint64_t pages);

/* Mapped and not bound. Word 0 of page N holds tag + N. */
struct asahi_bo asahi_bo_tagged(const struct asahi *gpu, unsigned pages, uint32_t tag);

/* Zeroed, mapped and bound. */
struct asahi_bo asahi_bo_bound(struct asahi *gpu, unsigned pages);

/* A zeroed word with an address that also suits a render target. */
struct asahi_cell {
	volatile uint32_t *word;
	uint64_t va;
};

struct asahi_cell asahi_cell(struct asahi *gpu, uint32_t value);

int asahi_try_bind(const struct asahi *gpu, const struct drm_asahi_gem_bind_op *ops,
		   unsigned count);
void asahi_bind(const struct asahi *gpu, uint32_t handle, unsigned first_page, uint64_t pages,
		uint64_t va, uint32_t flags);
void asahi_unbind(const struct asahi *gpu, uint64_t va, uint64_t pages);

/* Each runs a shader and waits for it. */
uint32_t asahi_gpu_read(struct asahi *gpu, uint64_t va);
void asahi_gpu_write(struct asahi *gpu, uint64_t va, uint32_t value);

/* Where the device has soft faults this is safe, and the word must not have been 0 when bound. */
void asahi_assert_unmapped(struct asahi *gpu, uint64_t va);

/* Syncs */

/* Longer than any device takes to give up on a hung job. */
#define ASAHI_WAIT_S 120

uint32_t asahi_syncobj(const struct asahi *gpu, uint32_t flags);

/* Waits, and gives 0 or the errno of a job that failed. A binary syncobj has only point 0. */
int asahi_sync_status(const struct asahi *gpu, uint32_t syncobj, uint64_t point);
bool asahi_sync_is_busy(const struct asahi *gpu, uint32_t syncobj, uint64_t point);

/* Gives a syncobj of `to` that holds the same fence. */
uint32_t asahi_sync_share(const struct asahi *from, uint32_t syncobj, const struct asahi *to);

/* Gives a sync file of the fences of both syncobjs. */
int asahi_sync_merge(const struct asahi *gpu, uint32_t first, uint32_t second);

/* Jobs */

#define ASAHI_NO_BARRIER DRM_ASAHI_BARRIER_NONE
#define ASAHI_MAX_SYNCS 64

enum asahi_engine {
	ASAHI_RENDER = DRM_ASAHI_CMD_RENDER,
	ASAHI_COMPUTE = DRM_ASAHI_CMD_COMPUTE,
};

/* The payload of either kind of work. */
struct asahi_command {
	struct drm_asahi_cmd_header header;
	union {
		struct drm_asahi_cmd_render render;
		struct drm_asahi_cmd_compute compute;
	};
};

/* One SUBMIT. Every submission sets `done`, a syncobj, besides `outs`. */
struct asahi_job {
	struct asahi *gpu;
	uint32_t queue, done;
	uint8_t bytes[32768];
	uint32_t size_B;
	struct drm_asahi_sync ins[ASAHI_MAX_SYNCS], outs[ASAHI_MAX_SYNCS];
	uint32_t in_count, out_count;
};

/* An empty job for the default queue. */
struct asahi_job asahi_job(struct asahi *gpu);
void asahi_job_append(struct asahi_job *job, const void *bytes, size_t size_B);
void asahi_job_add(struct asahi_job *job, struct asahi_command command);
void asahi_job_add_after(struct asahi_job *job, struct asahi_command command, uint16_t vdm_barrier,
			 uint16_t cdm_barrier);
void asahi_job_wait_for(struct asahi_job *job, uint32_t syncobj, uint64_t point);
void asahi_job_signal(struct asahi_job *job, uint32_t syncobj, uint64_t point);

/* Gives the ioctl's errno. */
int asahi_job_try(struct asahi_job *job);
void asahi_job_submit(struct asahi_job *job);

/* Waits for a submitted job, and gives its fence's errno. */
int asahi_job_status(struct asahi_job *job);
void asahi_job_wait(struct asahi_job *job);
void asahi_job_run(struct asahi_job *job);

/* Submits one command on `queue`, and gives the syncobj that it signals. */
uint32_t asahi_submit(struct asahi *gpu, uint32_t queue, struct asahi_command command);
int asahi_run_status(struct asahi *gpu, struct asahi_command command);
void asahi_run(struct asahi *gpu, struct asahi_command command);

/* Gives the errno of the ioctl. If that succeeds, so must the job. */
int asahi_try_run(struct asahi *gpu, struct asahi_command command);

/* Runs a compute and a render command on the default queue, and checks their results. */
void asahi_assert_works(struct asahi *gpu);

/* Small commands. Their barriers are NONE. */

/* A render command moves the word as a one-pixel clear, so both addresses must be cells. */
struct asahi_command asahi_copy(struct asahi *gpu, enum asahi_engine engine, uint64_t to,
				uint64_t from);
struct asahi_command asahi_store(struct asahi *gpu, enum asahi_engine engine, uint64_t to,
				 uint32_t value);

/* Adds one to a word, atomically. */
struct asahi_command asahi_increment(struct asahi *gpu, uint64_t counter);

/*
 * Runs until the cell is not 0, or for a few seconds. On the model nothing else runs meanwhile. A
 * real GPU may never see the CPU's write, so no test may depend on the job's ending early.
 */
struct asahi_command asahi_spin(struct asahi *gpu, struct asahi_cell release);
uint32_t asahi_spin_limit(const struct asahi *gpu); /* in trips of its loop */

/* Has a control stream at an unbound address, which faults even with soft faults. */
struct asahi_command asahi_fault(struct asahi *gpu, enum asahi_engine engine);
