// SPDX-License-Identifier: MIT
#include "capture/replay.h"

#include <inttypes.h>
#include <stdarg.h>

#include "capture/touched.h"

/* The real driver's scheduler gives up after 100 s. The model has a timeout of its own. */
#define HARDWARE_WAIT_MS 120000
#define SHOWN_B 16

/* A page that the device has otherwise than the recording. */
struct stray_page {
	const struct memory_buffer *buffer;
	uint32_t index;
};
typedef VEC(struct stray_page) stray_list;

static void remark(const struct replay *replay, const struct submit *submit, const char *format,
		   ...) PRINTF_LIKE(3, 4);

static void remark(const struct replay *replay, const struct submit *submit, const char *format,
		   ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (replay->remark)
		replay->remark(replay->context, submit, text);
}

static void describe(struct replay_difference *difference, const char *format, ...)
	PRINTF_LIKE(2, 3);

static void describe(struct replay_difference *difference, const char *format, ...)
{
	size_t used = strlen(difference->text);
	va_list args;

	va_start(args, format);
	vsnprintf(difference->text + used, sizeof(difference->text) - used, format, args);
	va_end(args);
}

static void copy_stamps(const struct submit *submit)
{
	vec_foreach(stamp, &submit->stamps) {
		for (uint64_t at = stamp->offset_B;
		     at - stamp->offset_B < sizeof(uint64_t) && at < stamp->buffer->size_B; at++) {
			uint32_t index = at / CAPTURE_PAGE_SIZE;

			mirror_page(stamp->buffer, index)[at % CAPTURE_PAGE_SIZE] =
				memory_page(stamp->buffer, index, true)[at % CAPTURE_PAGE_SIZE];
		}
	}
}

static bool is_stray(const struct memory_buffer *buffer, uint32_t index)
{
	return memcmp(memory_page(buffer, index, true), mirror_page(buffer, index),
		      CAPTURE_PAGE_SIZE) != 0;
}

struct search {
	bool is_lazy;
	stray_list strays;
};

static void search_pages(void *context, const struct memory_buffer *buffer, uint32_t first,
			 uint32_t count)
{
	struct search *search = context;
	bool *touched = touched_pages(mirror_page(buffer, first), count, search->is_lazy);

	for (uint32_t i = first; i < first + count; i++) {
		if ((touched[i - first] || memory_page(buffer, i, true) != memory_zeros) &&
		    is_stray(buffer, i))
			vec_push(&search->strays, (struct stray_page){ buffer, i });
	}
	free(touched);
}

static int compare_strays(const void *a, const void *b)
{
	const struct stray_page *x = a, *y = b;

	return COMPARE(x->buffer->key.id, y->buffer->key.id) ?: COMPARE(x->index, y->index);
}

/* A page can differ only if the job wrote it on the device or in the recording. */
static stray_list find_strays(const struct replay *replay, const struct capture_reader *reader,
			      const struct submit *submit)
{
	struct search search = { .is_lazy = replay->backend == CAPTURE_MODEL };
	stray_list *strays = &search.strays;
	size_t kept = 0;

	mirror_visit_written(submit->vm, search_pages, &search);
	vec_foreach(change, &reader->memory.changes)
		search_pages(&search, change->buffer, change->index, 1);
	if (strays->count)
		qsort(strays->items, strays->count, sizeof(*strays->items), compare_strays);
	vec_foreach(stray, strays) {
		if (!kept || compare_strays(stray, &strays->items[kept - 1]))
			strays->items[kept++] = *stray;
	}
	strays->count = kept;
	return *strays;
}

static uint64_t address_of(const struct submit *submit, const struct memory_buffer *buffer,
			   uint64_t offset_B)
{
	const struct mapping *m;

	LIST_FOREACH(m, &buffer->mapped.mappings, link) {
		uint64_t size_B = m->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? CAPTURE_PAGE_SIZE :
									  m->end - m->start;

		if (m->map == &submit->vm->space.map && m->flags & DRM_ASAHI_BIND_WRITE &&
		    offset_B - m->offset_B < size_B)
			return m->start + offset_B - m->offset_B;
	}
	return 0;
}

static void describe_bytes(struct replay_difference *difference, const char *label,
			   const uint8_t *page, size_t at)
{
	describe(difference, "\n  %-8s", label);
	for (size_t i = at; i < MIN(at + SHOWN_B, CAPTURE_PAGE_SIZE); i++)
		describe(difference, " %02x", page[i]);
}

static void describe_strays(struct replay_difference *difference, const struct submit *submit,
			    const stray_list *strays)
{
	const struct stray_page *first = strays->items;
	const uint8_t *recorded = memory_page(first->buffer, first->index, true);
	const uint8_t *replayed = mirror_page(first->buffer, first->index);
	uint64_t count = 0;
	size_t at = 0;

	vec_foreach(stray, strays) {
		const uint8_t *a = memory_page(stray->buffer, stray->index, true);
		const uint8_t *b = mirror_page(stray->buffer, stray->index);

		for (size_t i = 0; i < CAPTURE_PAGE_SIZE; i++)
			count += a[i] != b[i];
	}
	while (at < CAPTURE_PAGE_SIZE - 1 && recorded[at] == replayed[at])
		at++;

	uint64_t offset_B = (uint64_t)first->index * CAPTURE_PAGE_SIZE + at;

	difference->address = address_of(submit, first->buffer, offset_B);
	describe(difference,
		 "%" PRIu64 " byte%s in %zu page%s, from address %#" PRIx64
		 " (buffer %u, offset %#" PRIx64 ")",
		 count, count == 1 ? "" : "s", strays->count, strays->count == 1 ? "" : "s",
		 difference->address, first->buffer->key.id, offset_B);
	describe_bytes(difference, "before", memory_page(first->buffer, first->index, false), at);
	describe_bytes(difference, "recorded", recorded, at);
	describe_bytes(difference, "replayed", replayed, at);
	if (!difference->picture.pixels)
		difference->picture = picture_of_pages(recorded, replayed);
}

/* Gives whether it could be compared. If it differs, the replay has a difference's picture. */
static bool compare_attachment(struct replay *replay, const struct capture_reader *reader,
			       const struct submit *submit, const struct attachment *attachment)
{
	struct attachment_difference found = { 0 };
	struct error error;
	bool has_hardware =
		replay->backend == CAPTURE_HARDWARE || reader->device.backend == CAPTURE_HARDWARE;
	bool ok = has_hardware && attachment_is_compressed(attachment) ?
			  error_set(&error, ERROR_UNSUPPORTED,
				    "it is compressed; record with --mesa-compression off") :
			  attachment_compare(attachment, mirror_recorded(submit->vm),
					     mirror_replayed(submit->vm),
					     replay->compared_bytes ? 0 : replay->tolerance, &found,
					     &error);

	if (!ok)
		remark(replay, submit, "%s cannot be compared as a picture: %s", attachment->name,
		       error.text);
	if (!found.pixels) {
		free(found.picture.pixels);
		return ok;
	}
	describe(&replay->difference,
		 "%s: %" PRIu64 " pixel%s by up to %.4g, from (%u, %u) in layer %u\n  ",
		 attachment->name, found.pixels, found.pixels == 1 ? "" : "s", found.largest,
		 found.x, found.y, found.layer);
	replay->difference.picture = found.picture;
	return ok;
}

/* Leaves only the strays that differ outside the attachments. */
static void drop_attachment_pages(const struct submit *submit, const attachment_list *attachments,
				  stray_list *strays)
{
	size_t kept = 0;

	vec_foreach(attachment, attachments)
		attachment_visit_bytes(attachment, submit->vm, mirror_restore);
	vec_foreach(stray, strays) {
		if (is_stray(stray->buffer, stray->index))
			strays->items[kept++] = *stray;
	}
	strays->count = kept;
}

/* Gives false if an attachment was neither compared as a picture nor as bytes. */
static bool compare_memory(struct replay *replay, const struct capture_reader *reader,
			   const struct submit *submit, stray_list *strays)
{
	struct replay_difference *difference = &replay->difference, ignored = { 0 };
	attachment_list all = attachments_find(submit), compared = { 0 };
	bool only_attachments = replay->comparison == REPLAY_COMPARE_ATTACHMENTS;

	vec_foreach(attachment, &all) {
		if (!difference->picture.pixels &&
		    (!strays->count || compare_attachment(replay, reader, submit, attachment)))
			vec_push(&compared, *attachment);
	}
	replay->attachments += compared.count;

	bool differs = difference->picture.pixels;
	bool is_complete = differs || !only_attachments || compared.count == all.count;

	if (strays->count && !differs && !replay->compared_bytes) {
		drop_attachment_pages(submit, &compared, strays);
		if (strays->count && !only_attachments)
			describe(difference, "outside its attachments, ");
	}
	if (differs || (strays->count && !only_attachments)) {
		difference->submit = submit->number;
		describe_strays(difference, submit, strays);
	} else if (strays->count && !replay->ignored++) {
		describe_strays(&ignored, submit, strays);
		remark(replay, submit, "the first that differs outside its attachments: %s",
		       ignored.text);
		free(ignored.picture.pixels);
	}
	vec_free(&compared);
	vec_free(&all);
	return is_complete;
}

static const char *status_name(unsigned status)
{
	return status ? errno_name(status) : "no error";
}

/* Gives whether all that was asked for could be compared. */
static bool compare(struct replay *replay, const struct capture_reader *reader,
		    const struct submit *submit, int status, stray_list *strays)
{
	struct replay_difference *difference = &replay->difference;

	replay->compared_bytes =
		replay->comparison == REPLAY_COMPARE_BYTES ||
		(replay->comparison == REPLAY_COMPARE_BY_DEVICE &&
		 replay->backend == CAPTURE_MODEL && reader->device.backend == CAPTURE_MODEL);
	if (submit->result.outcome != CAPTURE_FINISHED) {
		remark(replay, submit, "not compared: %s",
		       submit->result.outcome == CAPTURE_UNFINISHED ?
			       "the recording does not have its end" :
			       "it was recorded beside another job");
		return false;
	}
	if ((unsigned)status != submit->result.error) {
		difference->submit = submit->number;
		describe(difference, "its fence has %s", status_name(status));
		describe(difference, ", and had %s in the recording",
			 status_name(submit->result.error));
		return true;
	}

	/* A job that fails stops at no particular place. */
	return status || compare_memory(replay, reader, submit, strays);
}

static bool show_attachments(const struct replay *replay, const struct submit *submit,
			     struct error *error)
{
	attachment_list attachments = attachments_find(submit);
	bool ok = true;

	vec_foreach(attachment, &attachments)
		ok = ok && replay->show(replay->context, submit, attachment, error);
	vec_free(&attachments);
	return ok;
}

static void restore(const struct memory_buffer *buffer, uint32_t index)
{
	memcpy(mirror_page(buffer, index), memory_page(buffer, index, true), CAPTURE_PAGE_SIZE);
}

void replay_skip(const struct capture_reader *reader)
{
	vec_foreach(change, &reader->memory.changes)
		restore(change->buffer, change->index);
}

bool replay_submit(struct replay *replay, const struct capture_reader *reader,
		   const struct submit *submit, struct error *error)
{
	bool on_hardware = replay->backend == CAPTURE_HARDWARE;
	int status = 0;

	if (submit->result.outcome == CAPTURE_REFUSED)
		return true;
	if (on_hardware && !replay->may_run_failures &&
	    (submit->result.error || submit->result.outcome == CAPTURE_UNFINISHED))
		return error_set(
			error, ERROR_UNSUPPORTED,
			"submit %" PRIu64
			" faulted or hung when it was recorded, and may take other programs' work with it: use --device model, or set AGXKIT_DANGEROUS=1",
			submit->number);
	if (!mirror_submit(submit, on_hardware ? HARDWARE_WAIT_MS : UINT32_MAX, &status, error))
		return error_prefix(error, "%s: submit %" PRIu64 ": ", reader->name,
				    submit->number);

	replay->submits++;
	replay->failures += status != 0;
	if (status)
		remark(replay, submit, "failed with %s%s", errno_name(status),
		       (unsigned)status == submit->result.error ? ", as it did in the recording" :
								  "");
	copy_stamps(submit);

	stray_list strays = find_strays(replay, reader, submit);
	bool ok = !replay->show || show_attachments(replay, submit, error);

	if (replay->comparison && !replay->difference.submit) {
		bool is_compared = compare(replay, reader, submit, status, &strays);

		replay->compared += is_compared;
		replay->not_compared += !is_compared;
	}
	vec_foreach(stray, &strays)
		restore(stray->buffer, stray->index);
	vec_free(&strays);
	return ok;
}
