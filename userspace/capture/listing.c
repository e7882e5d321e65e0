// SPDX-License-Identifier: MIT
#include "capture/listing.h"

#include "shared/vagx_chip.h"

static bool is_filtered(const struct listing *listing)
{
	return listing->first_submit || listing->only_failed;
}

void listing_begin(struct listing *listing, const struct capture_reader *reader)
{
	struct printer *printer = listing->printer;
	uint32_t flags = reader->header.flags;
	const struct line line = { .name = flags & CAPTURE_CORE_DUMP ? "core_dump" : "capture" };

	if (listing->only_ioctls)
		return;
	printer->begin(printer, &line);
	print_number(printer, "version", VALUE_UINT, reader->header.version);
	if (flags & CAPTURE_MESA_NOCOMPRESS)
		print_number(printer, "mesa_compression_off", VALUE_TRUE, true);
	printer->end(printer, &line);
}

static void list_device(struct printer *printer, const struct capture_device *device)
{
	const struct line line = { .name = "device" };

	printer->begin(printer, &line);
	print_word(printer, "kind", capture_backend_name(device->backend));
	uapi_print_fields(printer, &uapi_params, &device->params);
	if (!vagx_chip_find(&device->params))
		print_word(printer, "streams", "guessed");
	printer->end(printer, &line);
}

static void list_mappings(struct printer *printer, const struct memory_vm *vm)
{
	const struct line line = { .depth = 1, .name = "mapping" };

	address_map_foreach(m, &vm->space.map) {
		const struct drm_asahi_gem_bind_op op = { m->flags, 0, m->offset_B,
							  m->end - m->start, m->start };

		printer->begin(printer, &line);
		uapi_print_fields(printer, &uapi_bind_op, &op);
		print_number(printer, "buffer", VALUE_UINT,
			     ((struct memory_buffer *)m->buffer)->key.id);
		printer->end(printer, &line);
	}
}

static void list_submit(struct listing *listing, const struct capture_reader *reader,
			const struct capture_event *event)
{
	static const char *const outcomes[] = { [CAPTURE_FINISHED] = "finished",
						[CAPTURE_REFUSED] = "refused",
						[CAPTURE_UNFINISHED] = "unfinished",
						[CAPTURE_OVERLAPPED] = "overlapped" };
	const struct submit *submit = event->submit;
	const struct capture_result *result = &submit->result;
	struct decode_request request = submit_for_decoder(submit);
	struct printer *printer = listing->printer;
	const struct line line = { .name = "submit" };

	request.chip = reader->has_device ? &reader->device.params : NULL;
	printer->begin(printer, &line);
	print_number(printer, "number", VALUE_UINT, submit->number);
	print_number(printer, "process", VALUE_UINT, event->process);
	print_number(printer, "usc_exec_base", VALUE_HEX, submit->usc_exec_base);
	print_word(printer, "outcome",
		   result->error && result->outcome != CAPTURE_REFUSED ? "failed" :
									 outcomes[result->outcome]);
	if (result->error)
		print_word(printer, "error", errno_name(result->error));
	if (!(reader->header.flags & CAPTURE_CORE_DUMP))
		print_number(printer, "pages_written", VALUE_UINT, reader->memory.changes.count);
	printer->end(printer, &line);

	if (listing->with_mappings)
		list_mappings(printer, submit->vm);
	request.no_disassembly = listing->no_disassembly;
	request.max_lines = listing->max_lines;
	listing->problems += decode_submit(printer, &request);
}

static bool is_selected(const struct listing *listing, const struct submit *submit)
{
	bool failed = submit->result.error || submit->result.outcome == CAPTURE_UNFINISHED;

	return (failed || !listing->only_failed) &&
	       (!listing->first_submit || (submit->number >= listing->first_submit &&
					   submit->number <= listing->last_submit));
}

static void ignore_line(struct printer *printer UNUSED, const struct line *line UNUSED)
{
}

static void ignore_part(struct printer *printer UNUSED, enum line_part part UNUSED)
{
}

static void ignore_value(struct printer *printer UNUSED, const char *key UNUSED,
			 struct value value UNUSED)
{
}

static void ignore_open(struct printer *printer UNUSED, const char *key UNUSED,
			const char *tag UNUSED, bool is_list UNUSED)
{
}

static void ignore_close(struct printer *printer UNUSED, bool is_list UNUSED)
{
}

void listing_add(struct listing *listing, const struct capture_reader *reader,
		 const struct capture_event *event)
{
	/* Ioctls that are left out still name their handles. */
	struct printer silent = { ignore_line, ignore_part,  ignore_value,
				  ignore_open, ignore_close, ignore_line };
	bool is_wanted =
		event->submit ? is_selected(listing, event->submit) : !is_filtered(listing);
	bool decodes = event->submit && !listing->only_ioctls;

	if (event->call)
		uapi_print_call(is_wanted ? listing->printer : &silent, &listing->handles,
				event->call,
				UAPI_PRINT_STABLE | (decodes ? UAPI_PRINT_NO_COMMANDS : 0));

	if (decodes && is_wanted)
		list_submit(listing, reader, event);
	else if (event->type == CAPTURE_DEVICE && is_wanted && !listing->only_ioctls)
		list_device(listing->printer, &reader->device);
	else if (event->type == CAPTURE_NOTE || (event->type == CAPTURE_PROCESS && is_wanted))
		capture_print_text(listing->printer, event->type, event->process, event->text,
				   listing->only_ioctls);
	else if (event->type == CAPTURE_EXIT)
		uapi_handles_forget(&listing->handles, event->process, UAPI_ALL_FILES);
}

void listing_free(struct listing *listing)
{
	uapi_handles_free(&listing->handles);
}
