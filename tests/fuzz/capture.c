// SPDX-License-Identifier: MIT
/*
 * Takes the input as a capture: lists it, then replays and verifies it. It runs under `agxkit sim`.
 * A page's record may leave out its last zeros, so that changes fall on bytes that matter.
 */
#include "capture/json_printer.h"
#include "capture/listing.h"
#include "capture/replay.h"
#include "fuzz.h"

#define MAX_SUBMITS 3
#define MAX_LINES 2000
#define MAX_FILE_B (4 << 20)

static FILE *fill_pages(const uint8_t *data, size_t size_B)
{
	const size_t page_record_B = sizeof(struct capture_page) + CAPTURE_PAGE_SIZE;
	FILE *file = fmemopen(NULL, MAX_FILE_B, "w+");
	size_t at = MIN(size_B, sizeof(struct capture_header));
	struct capture_record record;

	fwrite(data, 1, at, file);
	while (size_B - at >= sizeof(record) &&
	       !memcmp(data, CAPTURE_MAGIC, strlen(CAPTURE_MAGIC))) {
		memcpy(&record, data + at, sizeof(record));
		at += sizeof(record);

		size_t given_B = MIN(record.size, size_B - at);
		bool is_short = record.type == CAPTURE_PAGE &&
				given_B > sizeof(struct capture_page) && given_B < page_record_B;

		record.size = is_short ? page_record_B : record.size;
		fwrite(&record, sizeof(record), 1, file);
		fwrite(data + at, 1, given_B, file);
		fwrite(memory_zeros, 1, is_short ? page_record_B - given_B : 0, file);
		at += given_B;
	}
	fwrite(data + at, 1, size_B - at, file);
	rewind(file);
	return file;
}

static bool draw(void *context UNUSED, const struct submit *submit,
		 const struct attachment *attachment, struct error *error)
{
	struct picture picture;

	fuzz_require_reason(
		attachment_draw(attachment, mirror_replayed(submit->vm), &picture, error), error);
	free(picture.pixels);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	static struct gpu_device device;
	static FILE *nowhere;
	struct error error = { 0 };

	if (!nowhere) {
		fuzz_require(getenv("AGXKIT_SIM_SESSION") &&
			     gpu_device_open(&device, NULL, &error));
		nowhere = fopen("/dev/null", "we");
	}

	struct text_printer text = text_printer(nowhere);
	struct json_printer json = json_printer(nowhere);
	struct listing listing = { .printer = size_B % 2 ? &json.printer : &text.printer,
				   .only_ioctls = size_B % 5 == 0,
				   .with_mappings = true,
				   .max_lines = MAX_LINES };
	struct replay replay = { .backend = CAPTURE_MODEL,
				 .comparison = REPLAY_COMPARE_BY_DEVICE,
				 .tolerance = REPLAY_DEFAULT_TOLERANCE,
				 .show = size_B % 3 ? NULL : draw };
	struct memory_mirror mirror = mirror_on(&device);
	struct capture_event event = { 0 };
	struct capture_reader reader;
	FILE *file = fill_pages(data, size_B);
	bool ok = capture_open(&reader, file, "input", &mirror, &error);

	while (ok && event.type != CAPTURE_END && reader.submit.number < MAX_SUBMITS &&
	       (ok = capture_next(&reader, &event, &error))) {
		listing_add(&listing, &reader, &event);
		ok = !event.submit || replay_submit(&replay, &reader, event.submit, &error);
	}
	fuzz_require_reason(ok, &error);
	capture_close(&reader);
	listing_free(&listing);
	free(replay.difference.picture.pixels);
	fclose(file);
	return 0;
}
