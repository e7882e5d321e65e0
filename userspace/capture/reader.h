/* SPDX-License-Identifier: MIT */
/* Reads a capture from start to end, holding only the memory that the program had at the time. */
#pragma once

#include "capture/input.h"
#include "capture/memory.h"

struct submit_stamp {
	const struct memory_buffer *buffer;
	uint64_t offset_B;
};

/* A submit and its result. Memory has both its versions until the next event. */
struct submit {
	uint64_t number; /* from 1 */
	struct memory_vm *vm;
	uint64_t usc_exec_base;
	VEC(uint8_t) commands;
	VEC(struct submit_stamp) stamps;
	struct capture_result result;
};

/* CAPTURE_END, NOTE, PROCESS, EXIT, DEVICE, IOCTL or SUBMIT. It holds until the next one. */
struct capture_event {
	enum capture_type type;
	uint32_t process;
	const char *text;
	const struct uapi_call *call; /* a submit has one too, unless it is from a core dump */
	const struct submit *submit;
};

struct capture_reader {
	const char *name;
	struct capture_header header;
	struct capture_device device; /* the last one described */
	bool has_device;
	bool is_cut_short; /* known at CAPTURE_END */
	bool has_gaps;     /* work or memory is missing from the events so far */
	struct memory memory;

	struct input *input;
	struct capture_record record;
	uint64_t records, record_at_B;
	VEC(uint8_t) payload, call_payload;
	struct uapi_call call;
	struct submit submit;
};

/* Close the reader even if this fails. `name` is for messages, and `mirror` may be NULL. */
bool capture_open(struct capture_reader *reader, FILE *file, const char *name,
		  const struct memory_mirror *mirror, struct error *error);
void capture_close(struct capture_reader *reader);

bool capture_next(struct capture_reader *reader, struct capture_event *event, struct error *error);

/*
 * Passes over records, until `record` is of the type or CAPTURE_END. No event can follow. One who
 * stops early must skip to the end, where the checksums are.
 */
bool capture_skip_to(struct capture_reader *reader, enum capture_type type, struct error *error);

/* The call points into the payload, and its arguments may be unaligned. */
bool capture_parse_call(const struct capture_record *record, const uint8_t *payload,
			struct uapi_call *call);

/* Prints CAPTURE_PROCESS or CAPTURE_NOTE. As a comment, it may stand in a script of ioctls. */
void capture_print_text(struct printer *printer, enum capture_type type, uint32_t process,
			const char *text, bool as_comment);

struct decode_request submit_for_decoder(const struct submit *submit);
const char *capture_backend_name(uint32_t backend);
