// SPDX-License-Identifier: MIT
/* Compressing a picture often takes longer than drawing it, and gains nothing on one machine. */
#include <png.h>

#include "query/call.h"

#define MAX_UNCOMPRESSED_PIXELS BIT(23)

/* libpng's one-call writer always compresses. Only a lack of memory can stop this one. */
static void *store(const struct picture *picture, bool flip, size_t *size_B)
{
	char *bytes;
	FILE *out = open_memstream(&bytes, size_B);
	png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
	png_infop info = png_create_info_struct(png);

	if (!out || !info)
		out_of_memory();
	if (setjmp(png_jmpbuf(png)))
		out_of_memory();
	png_init_io(png, out);
	png_set_compression_level(png, 0);
	png_set_filter(png, 0, PNG_FILTER_NONE);
	png_set_IHDR(png, info, picture->width, picture->height, 8, PNG_COLOR_TYPE_RGBA,
		     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
	png_write_info(png, info);
	for (size_t y = 0; y < picture->height; y++)
		png_write_row(
			png,
			picture->pixels[(flip ? picture->height - 1 - y : y) * picture->width]);
	png_write_end(png, info);
	png_destroy_write_struct(&png, &info);
	if (fclose(out))
		out_of_memory();
	return bytes;
}

bool call_give_png(struct call *call, struct picture picture, bool flip)
{
	size_t pixels = (size_t)picture.width * picture.height;
	struct query_answer *answer = &call->bytes;

	if (!call_number(call, "compress", 1, 1) && pixels && pixels <= MAX_UNCOMPRESSED_PIXELS)
		answer->bytes = store(&picture, flip, &answer->size_B);
	else
		answer->bytes = picture_encode(&picture, flip, true, &answer->size_B, call->error);
	free(picture.pixels);
	return answer->bytes;
}
