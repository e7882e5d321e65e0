// SPDX-License-Identifier: MIT
/*
 * Preloaded into piglit's programs, which Debian builds without libpng. With -png they then write
 * their last frame to ./picture, as RGBA rows from the bottom up, after a line with the size and
 * the renderer's name.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define GL_RENDERER 0x1f01

__attribute__((visibility("default"))) void piglit_write_png(const char *name, unsigned format,
							     int width, int height,
							     const void *rgba, bool flip);

void piglit_write_png(const char *name, unsigned format, int width, int height, const void *rgba,
		      bool flip)
{
	const char *(**get_string)(unsigned) = dlsym(RTLD_DEFAULT, "piglit_dispatch_glGetString");
	FILE *out = fopen("picture", "w");

	(void)name, (void)format, (void)flip;
	if (!out || !get_string)
		abort();
	fprintf(out, "%d %d %s\n", width, height, (*get_string)(GL_RENDERER));
	fwrite(rgba, 4, (size_t)width * height, out);
	if (fclose(out) != 0)
		abort();
}
