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

bool picture_save(const struct picture *picture, bool bottom_up, const char *path,
		  struct error *error)
{
	png_image image = { .version = PNG_IMAGE_VERSION,
			    .width = picture->width,
			    .height = picture->height,
			    .format = PNG_FORMAT_RGBA };
	png_int_32 stride = (bottom_up ? -1 : 1) * (png_int_32)PNG_IMAGE_ROW_STRIDE(image);
	png_alloc_size_t size_B = PNG_IMAGE_PNG_SIZE_MAX(image);
	void *png = xcalloc(size_B, 1);
	bool ok = png_image_write_to_memory(&image, png, &size_B, false, picture->pixels, stride,
					    NULL) ?
			  (picture->is_private ? file_replace_private :
						 file_replace)(path, png, size_B, error) :
			  error_set(error, ERROR_FAILED, "%s: %s", path, image.message);

	free(png);
	return ok;
}
