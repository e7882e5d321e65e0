// SPDX-License-Identifier: MIT
#include "capture/picture.h"

#include <png.h>

#include "util/alloc.h"
#include "util/file.h"

struct picture picture_create(unsigned width, unsigned height)
{
	return (struct picture){ width, height, xcalloc((size_t)width * height, sizeof(uint8_t[4])),
				 true };
}

void *picture_encode(const struct picture *picture, bool bottom_up, bool is_hurried, size_t *size_B,
		     struct error *error)
{
	png_image image = { .version = PNG_IMAGE_VERSION,
			    .width = picture->width,
			    .height = picture->height,
			    .format = PNG_FORMAT_RGBA,
			    .flags = is_hurried ? PNG_IMAGE_FLAG_FAST : 0 };
	png_int_32 stride = (bottom_up ? -1 : 1) * (png_int_32)PNG_IMAGE_ROW_STRIDE(image);
	void *png = xcalloc(*size_B = PNG_IMAGE_PNG_SIZE_MAX(image), 1);

	if (png_image_write_to_memory(&image, png, size_B, false, picture->pixels, stride, NULL))
		return png;
	free(png);
	error_set(error, ERROR_FAILED, "%s", image.message);
	return NULL;
}

bool picture_save(const struct picture *picture, bool bottom_up, const char *path,
		  struct error *error)
{
	size_t size_B;
	void *png = picture_encode(picture, bottom_up, false, &size_B, error);
	bool ok = png ? (picture->is_private ? file_replace_private : file_replace)(path, png,
										    size_B, error) :
			error_prefix(error, "%s: ", path);

	free(png);
	return ok;
}
