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

static void find_strays_in(const struct memory_buffer *buffer, bool is_lazy, stray_list *strays)
{
	bool *touched = touched_pages(mirror_page(buffer, 0), buffer->size_B, is_lazy);

	for (uint32_t i = 0; i < buffer->size_B / CAPTURE_PAGE_SIZE; i++) {
		const uint8_t *recorded = memory_page(buffer, i, true);

		if ((touched[i] || recorded != memory_zeros) &&
		    memcmp(recorded, mirror_page(buffer, i), CAPTURE_PAGE_SIZE) != 0)
			vec_push(strays, (struct stray_page){ buffer, i });
	}
	free(touched);
}

static int compare_pointers(const void *a, const void *b)
{
	return COMPARE((uintptr_t)a, (uintptr_t)b);
}

static stray_list find_strays(const struct replay *replay, const struct submit *submit)
{
	mapping_list mappings = space_list(&submit->vm->space);
	stray_list strays = { 0 };
	void *seen = NULL;

	vec_foreach(each, &mappings) {
		const struct memory_buffer *buffer = (const struct memory_buffer *)(*each)->buffer;

		if (!((*each)->flags & DRM_ASAHI_BIND_WRITE) ||
		    tfind(buffer, &seen, compare_pointers))
			continue;
		tsearch(buffer, &seen, compare_pointers);
		find_strays_in(buffer, replay->backend == CAPTURE_MODEL, &strays);
	}
	tree_forget(&seen);
	vec_free(&mappings);
	return strays;
}

static uint64_t address_of(const struct submit *submit, const struct memory_buffer *buffer,
			   uint64_t offset_B)
{
	const struct mapping *m;

	LIST_FOREACH(m, &buffer->mapped.mappings, link) {
		uint64_t size_B = m->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? CAPTURE_PAGE_SIZE :
									  m->end - m->start;

		if (m->space == &submit->vm->space && m->flags & DRM_ASAHI_BIND_WRITE &&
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

/* Gives whether an attachment differs. */
static bool compare_attachments(struct replay *replay, const struct capture_reader *reader,
				const struct submit *submit, bool has_strays)
{
	bool has_hardware =
		replay->backend == CAPTURE_HARDWARE || reader->device.backend == CAPTURE_HARDWARE;
	attachment_list attachments = attachments_find(submit);
	struct replay_difference *difference = &replay->difference;
	struct error error;

	vec_foreach(attachment, &attachments) {
		struct attachment_difference found = { 0 };

		if (has_strays && has_hardware && attachment_is_compressed(attachment))
			remark(replay, submit,
			       "%s is not compared: it is compressed; record with --mesa-compression off",
			       attachment->name);
		else if (has_strays &&
			 !attachment_compare(attachment, mirror_recorded(submit->vm),
					     mirror_replayed(submit->vm),
					     replay->compared_bytes ? 0 : replay->tolerance, &found,
					     &error))
			remark(replay, submit, "%s is not compared: %s", attachment->name,
			       error.text);
		else
			replay->attachments++;

		if (found.pixels) {
			describe(difference,
				 "%s: %" PRIu64
				 " pixel%s by up to %.4g, from (%u, %u) in layer %u\n  ",
				 attachment->name, found.pixels, found.pixels == 1 ? "" : "s",
				 found.largest, found.x, found.y, found.layer);
			difference->picture = found.picture;
			break;
		}
		free(found.picture.pixels);
	}
	vec_free(&attachments);
	return difference->picture.pixels;
}

static const char *status_name(unsigned status)
{
	return status ? errno_name(status) : "no error";
}

static void compare(struct replay *replay, const struct capture_reader *reader,
		    const struct submit *submit, int status, const stray_list *strays)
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
		return;
	}

	replay->compared++;
	if ((unsigned)status != submit->result.error) {
		difference->submit = submit->number;
		describe(difference, "its fence has %s", status_name(status));
		describe(difference, ", and had %s in the recording",
			 status_name(submit->result.error));
	} else if (status) {
		return; /* a job that fails stops at no particular place */
	} else if (compare_attachments(replay, reader, submit, strays->count) ||
		   (strays->count && replay->compared_bytes)) {
		difference->submit = submit->number;
		describe_strays(difference, submit, strays);
	} else if (strays->count && !replay->other_differences++) {
		struct replay_difference other = { 0 };

		describe_strays(&other, submit, strays);
		remark(replay, submit,
		       "the first whose bytes differ, though no attachment is past the tolerance: %s",
		       other.text);
		free(other.picture.pixels);
	}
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

	stray_list strays = find_strays(replay, submit);
	bool ok = !replay->show || show_attachments(replay, submit, error);

	if (replay->comparison && !replay->difference.submit)
		compare(replay, reader, submit, status, &strays);
	vec_foreach(stray, &strays)
		restore(stray->buffer, stray->index);
	vec_free(&strays);
	return ok;
}
