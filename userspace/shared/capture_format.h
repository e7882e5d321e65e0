/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The capture format, which `agxkit trace` and vagx's core dumps share.
 * docs/capture-format.md describes it.
 *
 * A capture is a capture_header and then records, either plain or as a zstd
 * stream. All is little-endian, and there is no padding between records.
 * Readers skip records of unknown types, so a new type needs no new version.
 */
#ifndef CAPTURE_FORMAT_H
#define CAPTURE_FORMAT_H

#include <drm/asahi_drm.h>

#define CAPTURE_MAGIC		"AGXKCAP\n"
#define CAPTURE_VERSION		1

#define CAPTURE_PAGE_SIZE	0x4000U
#define CAPTURE_SLOTS		2048U
#define CAPTURE_MAX_RECORD_SIZE	(16U << 20)

enum capture_header_flags {
	/* Memory is as it was after the job failed, not before it began. */
	CAPTURE_CORE_DUMP = 1 << 0,
	/* Mesa was told not to compress images. */
	CAPTURE_MESA_NOCOMPRESS = 1 << 1,
	/* If the model ran the jobs, it encoded the images that they compressed. */
	CAPTURE_MODEL_ENCODES = 1 << 2,
};

struct capture_header {
	char magic[8];
	__u32 version;
	__u32 flags;
};

/* Each type's payload is the struct of the same name, unless noted. */
enum capture_type {
	CAPTURE_END = 1,	/* empty; a capture without it was cut short */
	CAPTURE_NOTE = 2,	/* text, with no NUL */
	CAPTURE_PROCESS = 3,	/* the program's name, with no NUL */
	CAPTURE_EXIT = 4,	/* empty; frees the process's VMs and buffers */
	CAPTURE_DEVICE = 5,
	CAPTURE_IOCTL = 6,
	CAPTURE_VM = 7,
	CAPTURE_VM_FREE = 8,	/* a __u32 id */
	CAPTURE_BUFFER = 9,
	CAPTURE_BUFFER_FREE = 10, /* a __u32 id; unmaps it everywhere */
	CAPTURE_MAP = 11,
	CAPTURE_PAGE = 12,
	CAPTURE_SUBMIT = 13,
	CAPTURE_TIMESTAMP = 14,
	CAPTURE_RESULT = 15,
	CAPTURE_GAP = 16,	/* empty; the note before it says what is missing */
};

#define CAPTURE_SEAL_MAGIC	0x184d2a5aU

/*
 * A skippable zstd frame, before the frame that holds CAPTURE_END. zstd's own
 * checksum is of the content, so it lets some damage to the file pass.
 */
struct capture_seal {
	__u32 magic;
	__u32 size;	/* of @hash */
	__u64 hash;	/* XXH64, with seed 0, of all the file's other bytes */
};

struct capture_record {
	__u32 type;
	__u32 size;	/* of the payload that follows */
	__u32 process;	/* any number; ids mean something only within it */
};

enum capture_backend {
	CAPTURE_HARDWARE = 0,
	CAPTURE_VAGX = 1,
	CAPTURE_MODEL = 2,
};

struct capture_device {
	__u32 backend;
	__u32 pad;
	struct drm_asahi_params_global params;
};

/*
 * Only for printing: the other records say what an ioctl did. It is followed by
 * the argument before and after the call, each of the size in @request, and by
 * a capture_array for each pointer that could be read.
 */
struct capture_ioctl {
	__u32 file;	/* counts the process's open nodes from 1; else 0 */
	__s32 fd;
	__u32 request;	/* 0 when the file is closed */
	__u32 error;	/* an errno, or 0 */
	__u64 time_ns;	/* CLOCK_MONOTONIC at the call */
};

/* Followed by @size bytes. */
struct capture_array {
	__u32 pointer_offset;	/* in the argument */
	__u32 size;
};

struct capture_vm {
	__u32 id;
	__u32 pad;
	__u64 kernel_start;
	__u64 kernel_end;
};

/* A new buffer, full of zeros. */
struct capture_buffer {
	__u32 id;
	__u32 flags;	/* enum drm_asahi_gem_flags */
	__u64 size;	/* whole pages */
};

/* A bind or unbind that succeeded. @op.handle is a buffer's id. */
struct capture_map {
	__u32 vm;
	__u32 pad;
	struct drm_asahi_gem_bind_op op;
};

enum capture_page_source {
	CAPTURE_PAGE_ZEROS = 0,
	CAPTURE_PAGE_BYTES = 1,	/* a page of bytes follows */
	CAPTURE_PAGE_KEEP = 2,	/* the same, and they are kept in @slot */
	CAPTURE_PAGE_SLOT = 3,	/* the bytes last kept in @slot */
};

/* Between a submit and its result, the job wrote it. Elsewhere, others did. */
struct capture_page {
	__u32 buffer;
	__u32 index;
	__u32 source;
	__u32 slot;
};

/*
 * Followed by the bytes of drm_asahi_submit.cmdbuf. Until its result come only
 * its ioctl, its timestamps and pages.
 */
struct capture_submit {
	__u32 vm;
	__u32 priority;
	__u64 usc_exec_base;
};

/* Eight bytes to which the submit writes the time. */
struct capture_timestamp {
	__u32 buffer;
	__u32 pad;
	__u64 offset;
};

enum capture_outcome {
	CAPTURE_FINISHED = 0,	/* @error is the fence's */
	CAPTURE_REFUSED = 1,	/* @error is the ioctl's */
	CAPTURE_UNFINISHED = 2,	/* the recorder did not see the job end */
	CAPTURE_OVERLAPPED = 3,	/* finished, but so may an unfinished one have */
};

struct capture_result {
	__u32 outcome;
	__u32 error;	/* an errno, or 0 */
};

#endif
