// SPDX-License-Identifier: MIT
#include "capture/input.h"

#include <errno.h>
#include <zstd.h>

#include <xxhash.h>

#include "shared/capture_format.h"
#include "util/alloc.h"

#define CHUNK_B 65536

struct input {
	FILE *file;
	ZSTD_DCtx *zstd; /* NULL if the file is plain */
	const char *damage;
	uint64_t read_B, position_B;
	ZSTD_inBuffer in;
	uint8_t chunk[CHUNK_B];

	bool is_between_frames;
	struct capture_seal seal;
	size_t seal_B; /* how much of it has been read */
	XXH64_state_t hash;
	size_t hashed_B; /* of the chunk */
};

static void hash_consumed(struct input *input)
{
	if (input->zstd)
		XXH64_update(&input->hash, input->chunk + input->hashed_B,
			     input->in.pos - input->hashed_B);
	input->hashed_B = input->in.pos;
}

static bool refill(struct input *input)
{
	hash_consumed(input);
	input->hashed_B = 0;
	input->in =
		(ZSTD_inBuffer){ input->chunk, fread(input->chunk, 1, CHUNK_B, input->file), 0 };
	input->read_B += input->in.size;
	if (ferror(input->file))
		input->damage = strerror(errno);
	return input->in.size;
}

struct input *input_create(FILE *file)
{
	struct input *input = xcalloc(1, sizeof(*input));
	const uint32_t magic = ZSTD_MAGICNUMBER;

	input->file = file;
	XXH64_reset(&input->hash, 0);
	if (refill(input) && !memcmp(input->chunk, &magic, sizeof(magic)) &&
	    !(input->zstd = ZSTD_createDCtx()))
		out_of_memory();
	return input;
}

void input_destroy(struct input *input)
{
	ZSTD_freeDCtx(input->zstd);
	free(input);
}

/* zstd forgets a call's output if it then meets damage. So it gets a block only when it has run
 * dry. */
static void decompress(struct input *input, ZSTD_outBuffer *out)
{
	ZSTD_inBuffer part = { input->in.src, input->in.pos, input->in.pos };
	size_t before_B = out->pos, result = ZSTD_decompressStream(input->zstd, out, &part);

	if (result && !ZSTD_isError(result) && out->pos == before_B) {
		part.size = MIN(input->in.size, part.pos + MAX(result, 1));
		result = ZSTD_decompressStream(input->zstd, out, &part);
	}
	input->in.pos = part.pos;
	input->is_between_frames = !result;
	if (ZSTD_isError(result))
		input->damage = ZSTD_getErrorName(result);
}

/* Between frames. Takes a byte of the seal, or finds that the next frame starts. */
static void leave_frame(struct input *input)
{
	struct capture_seal *seal = &input->seal;
	uint8_t byte = input->chunk[input->in.pos];

	if (input->seal_B % sizeof(*seal) == 0 && byte == (uint8_t)ZSTD_MAGICNUMBER) {
		input->is_between_frames = false;
		return;
	}
	if (input->seal_B == sizeof(*seal)) {
		input->damage = "there is more after its end";
		return;
	}

	const struct capture_seal wanted = { CAPTURE_SEAL_MAGIC, sizeof(seal->hash), 0 };

	if (input->seal_B < offsetof(struct capture_seal, hash) &&
	    byte != ((const uint8_t *)&wanted)[input->seal_B])
		input->damage = "what follows a frame is no frame";
	hash_consumed(input);
	((uint8_t *)seal)[input->seal_B++] = byte;
	input->hashed_B = ++input->in.pos;
}

bool input_read(struct input *input, void *to, size_t size_B)
{
	ZSTD_outBuffer out = { to, size_B, 0 };
	ZSTD_inBuffer *in = &input->in;

	while (out.pos < size_B && !input->damage) {
		if (input->is_between_frames) {
			if (in->pos < in->size)
				leave_frame(input);
		} else if (input->zstd) {
			decompress(input, &out);
		} else {
			size_t part_B = MIN(size_B - out.pos, in->size - in->pos);

			memcpy((uint8_t *)to + out.pos, input->chunk + in->pos, part_B);
			out.pos += part_B;
			in->pos += part_B;
		}
		if (out.pos < size_B && in->pos == in->size && !refill(input))
			break;
	}
	input->position_B += out.pos;
	return out.pos == size_B && !input->damage;
}

bool input_end(struct input *input)
{
	uint8_t byte;

	if (input_read(input, &byte, 1))
		input->damage = "there is more after its end";
	if (input->damage || (input->zstd && !input->is_between_frames))
		return false;
	if (input->seal_B &&
	    (input->seal_B < sizeof(input->seal) || input->seal.hash != XXH64_digest(&input->hash)))
		input->damage = "its bytes do not match their checksum";
	return !input->damage;
}

const char *input_damage(const struct input *input)
{
	return input->damage;
}

uint64_t input_consumed_B(const struct input *input)
{
	return input->read_B - (input->in.size - input->in.pos);
}

uint64_t input_position_B(const struct input *input)
{
	return input->position_B;
}
