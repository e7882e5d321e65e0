/* SPDX-License-Identifier: MIT */
/* Each ioctl's fields and flags, as tables: for the recorder, the printer, scripts and replay. */
#pragma once

#include <drm/asahi_drm.h>

#include "decode/printer.h"
#include "genxml/layout.h"

/* The most that is recorded or built behind one pointer. */
#define UAPI_MAX_ARRAY_B (4u << 20)
#define UAPI_MAX_ARRAYS 3

enum uapi_object {
	UAPI_FILE,
	UAPI_FD,
	UAPI_VM,
	UAPI_BO,
	UAPI_QUEUE,
	UAPI_STAMPS,
	UAPI_SYNC,
	UAPI_OBJECTS,
};

enum uapi_kind {
	UAPI_UINT,
	UAPI_INT,
	UAPI_HEX,
	UAPI_ADDRESS, /* on the GPU */
	UAPI_FLAGS,
	UAPI_ENUM,
	UAPI_HANDLE,
	UAPI_DEADLINE, /* on CLOCK_MONOTONIC */

	/* Pointers. */
	UAPI_LIST,     /* `count` items */
	UAPI_STRUCT,   /* `count` bytes of one item */
	UAPI_TEXT,     /* `count` bytes; with no count, a string that is padded to `item` */
	UAPI_COMMANDS, /* `count` bytes */
};

enum uapi_role {
	UAPI_IN,
	UAPI_OUT,
	UAPI_REMARK,   /* an output that depends on the device */
	UAPI_VOLATILE, /* an output that differs between runs */
};

/* Lists of these end with a NULL name. */
struct uapi_name {
	const char *name;
	uint64_t value;
};

struct uapi_field {
	const char *name; /* "" for the item of a list of numbers */
	unsigned offset_B, size_B;
	enum uapi_kind kind;
	enum uapi_role role;
	const struct uapi_name *names;
	enum uapi_object object;
	const struct g13_layout *layout; /* if it is a hardware register's value */

	/* Of a pointer. The last three name other fields; `more` is added to `count`. */
	const struct uapi_struct *item;
	const char *count, *more, *stride;
};

struct uapi_struct {
	unsigned size_B, field_count;
	const struct uapi_field *fields;
};

struct uapi_ioctl {
	const char *name;
	uint32_t request;
	const struct uapi_struct *args;
	bool may_block;
	bool is_direct; /* its one field is passed as the argument itself */
};

extern const struct uapi_ioctl uapi_ioctls[]; /* ends with a NULL name */
extern const struct uapi_name uapi_command_types[];
extern const struct uapi_struct uapi_command_header, uapi_attachment, uapi_bind_op, uapi_params;

/* As in the DRM core, the size and direction in a request do not matter. NULL if unknown. */
const struct uapi_ioctl *uapi_ioctl_find(uint32_t request);

/* Names match in either case. */
const struct uapi_field *uapi_field_find(const struct uapi_struct *type, const char *name);
const char *uapi_name_of(const struct uapi_name *names, uint64_t value);

uint64_t uapi_get(const struct uapi_field *field, const void *base);
void uapi_set(const struct uapi_field *field, void *base, uint64_t value);

static inline bool uapi_is_pointer(const struct uapi_field *field)
{
	return field->kind >= UAPI_LIST;
}

#define uapi_foreach(field, type)                                                                  \
	for (const struct uapi_field *field = (type)->fields;                                      \
	     field < (type)->fields + (type)->field_count; field++)

/* How many bytes the arguments say are behind a pointer. */
uint64_t uapi_array_size_B(const struct uapi_struct *type, const struct uapi_field *pointer,
			   const void *args);

/* One command of a submit. */
struct uapi_command {
	struct drm_asahi_cmd_header header;
	const uint8_t *bytes;           /* header.size of them */
	const struct uapi_struct *type; /* NULL unless it is render or compute work */
	union {
		struct drm_asahi_cmd_render render;
		struct drm_asahi_cmd_compute compute;
	} work; /* zero-extended */
};

/* Steps `*at_B` over a command. False at the end, or at one that runs past it. */
bool uapi_command_next(const void *commands, size_t size_B, size_t *at_B,
		       struct uapi_command *command);
const struct uapi_struct *uapi_command_type(unsigned cmd_type);

/* An ioctl that has returned. */
struct uapi_call {
	uint32_t process, file; /* file 0: it was made on `fd`, a sync file or dma-buf */
	int fd;
	uint32_t request;                   /* 0: the file was closed */
	const struct uapi_ioctl *described; /* NULL to look the request up */
	unsigned error;
	uint64_t time_ns;
	const void *before, *after; /* each of the size in `request` */
	struct uapi_array {
		unsigned pointer_offset_B;
		size_t size_B;
		const void *bytes;
	} arrays[UAPI_MAX_ARRAYS]; /* those that could be read */
	unsigned array_count;
};

/* What handles are called. All zeros is an empty one that names each new handle: bo1, bo2... */
struct uapi_handles {
	void *scopes;
	unsigned counts[UAPI_OBJECTS];
	bool manual; /* only uapi_handles_name() gives names */
};

void uapi_handles_name(struct uapi_handles *handles, const struct uapi_call *scope,
		       enum uapi_object object, uint32_t id, const char *name);
const char *uapi_handles_find(const struct uapi_handles *handles, const struct uapi_call *scope,
			      enum uapi_object object, uint32_t id);
const char *uapi_handles_invent(struct uapi_handles *handles, const struct uapi_call *scope,
				enum uapi_object object, uint32_t id);

#define UAPI_ALL_FILES UINT32_MAX
void uapi_handles_forget(struct uapi_handles *handles, uint32_t process, uint32_t file);
void uapi_handles_free(struct uapi_handles *handles);

enum uapi_print_flags {
	UAPI_PRINT_STABLE = 1 << 0,      /* leave out what differs between runs */
	UAPI_PRINT_NO_COMMANDS = 1 << 1, /* the caller decodes them */
};

/* Prints a line in the syntax of `agxkit ioctl`. */
void uapi_print_call(struct printer *printer, struct uapi_handles *handles,
		     const struct uapi_call *call, enum uapi_print_flags flags);

/* These add to the open line. */
void uapi_print_fields(struct printer *printer, const struct uapi_struct *type, const void *base);
void uapi_print_command(struct printer *printer, const struct uapi_command *command);
