/* SPDX-License-Identifier: MIT */
/*
 * The library that `agxkit trace` preloads. Each process describes its own VMs and buffers, so a
 * buffer that two files share is two buffers in the capture, and one's writes are the other's
 * input.
 */
#pragma once

#include <sys/stat.h>

#include "capture/watch.h"
#include "decode/uapi.h"
#include "sim/wire.h"
#include "util/tree.h"

/* The lock of hooks.c guards all of this. */
extern struct tracer {
	char socket_name[32], key[WIRE_KEY_B + 1];
	unsigned records; /* memory and submits too, and not only ioctls */
	unsigned syncs;   /* each submit reaches the disk before it reaches the device */
	unsigned wait_ms; /* for a job, before the program may go on */

	/* Counts connections. What was described on an earlier one is described again. */
	unsigned epoch;
	uint32_t last_id;
	bool has_left_a_job; /* then any buffer may change between submits */
	bool can_watch;      /* the model's buffers */
} tracer;

struct traced_file {
	uint32_t number;
	unsigned epoch;
	int fd; /* the one that was last used */
	enum capture_backend backend;
	void *objects; /* a tree of struct traced_object */
};

struct traced_buffer {
	struct space_buffer mapped;
	uint32_t id, handle, flags;
	unsigned epoch;
	uint64_t size_B;
	struct watch watch;
	const uint8_t *map;
	uint64_t *hashes; /* of each page as the capture has it; 0 for zeros */
	bool is_unreadable;
	bool has_other_writers; /* besides the jobs of this file */
};

struct traced_vm {
	struct space space;
	uint32_t id;
	unsigned epoch, references;
	uint64_t kernel_start, kernel_end;
};

struct traced_object {
	enum uapi_object kind;
	uint32_t handle;
	struct traced_buffer *buffer; /* UAPI_BO */
	struct traced_vm *vm;         /* UAPI_VM and UAPI_QUEUE */
	union {
		struct drm_asahi_queue_create queue;
		struct drm_asahi_gem_bind_object stamps;
	};
};

/* hooks.c. These go past the tracer, and give an errno or 0. */
int real_ioctl(int fd, uint32_t request, void *args);
int real_close(int fd);
int real_fstat(int fd, struct stat *info);

/* link.c. Once the recorder has gone, link_open() gives false and the rest do nothing. */
bool link_open(void);
void link_forget(void);
void *link_record(uint32_t type, size_t size_B); /* holds until the next link_ call */
void link_note(const char *format, ...) PRINTF_LIKE(1, 2);
void link_gap(const char *format, ...) PRINTF_LIKE(1, 2); /* a note of what the capture lacks */
void link_flush(void);
wire_answer link_ask(enum wire_type type);

#define link_send(type, ...)                                                                       \
	memcpy(link_record(type, sizeof(__VA_ARGS__)), &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* call.c */
struct traced_call {
	struct uapi_call call;
	void *user_args;
};

bool program_read(void *to, uint64_t from, size_t size_B);

/* False if the argument cannot be read. */
bool call_begin(struct traced_call *traced, int fd, uint32_t request, void *user_args);
void call_end(const struct traced_file *file, struct traced_call *traced, int error);
void call_send(const struct uapi_call *call);
void call_free(struct traced_call *traced);

/* consumed.c. The first cuts the call's arrays to what the driver took; `file` may be NULL. */
void call_trim(const struct traced_file *file, struct uapi_call *call,
	       const struct uapi_ioctl *known);
size_t commands_consumed_B(const struct traced_file *file, const void *commands, size_t size_B);

/* files.c */
bool files_know(int fd);                         /* needs no lock */
struct traced_file *files_find(int fd);          /* NULL unless it is an asahi node */
void files_close(unsigned first, unsigned last); /* before the program closes them */
void files_share(void);

/* objects.c */
struct traced_object *object_find(const struct traced_file *file, enum uapi_object kind,
				  uint32_t handle);
void objects_update(struct traced_file *file, const struct uapi_call *call);
void objects_share(struct traced_file *file);
void objects_free(struct traced_file *file);
void vm_describe(struct traced_vm *vm);
void buffer_describe(struct traced_buffer *buffer);

/* scan.c */
void vm_scan(const struct traced_file *file, struct traced_vm *vm, bool after_job);

/* submit.c. submit_record() makes the ioctl, and gives its errno. */
int submit_record(struct traced_file *file, struct traced_call *traced);
void submits_note_call(const struct uapi_call *call);
void submits_check_unfinished(void);
void submits_forget(void);
