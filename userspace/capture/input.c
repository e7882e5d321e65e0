// SPDX-License-Identifier: MIT
#include "capture/input.h"

#include <errno.h>
#include <zstd.h>

#include "util/alloc.h"

#define CHUNK_B 65536

struct input {
	FILE *file;
	ZSTD_DCtx *zstd; /* NULL if the file is plain */
	const char *damage;
	uint64_t read_B, position_B;
	ZSTD_inBuffer in;
	uint8_t chunk[CHUNK_B];
};

static bool refill(struct input *input)
{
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
	if (refill(input) && !memcmp(input->chunk, &magic, sizeof(magic)) &&
	    !(input->zstd = ZSTD_createDCtx()))
		abort();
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

	if (!ZSTD_isError(result) && out->pos == before_B) {
		part.size = MIN(input->in.size, part.pos + MAX(result, 1));
		result = ZSTD_decompressStream(input->zstd, out, &part);
	}
	input->in.pos = part.pos;
	if (ZSTD_isError(result))
		input->damage = ZSTD_getErrorName(result);
}

bool input_read(struct input *input, void *to, size_t size_B)
{
	ZSTD_outBuffer out = { to, size_B, 0 };
	ZSTD_inBuffer *in = &input->in;

	while (out.pos < size_B && !input->damage) {
		if (input->zstd) {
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
