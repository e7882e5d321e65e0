// SPDX-License-Identifier: MIT
/*
 * A blit may copy within one image, if the two rectangles do not overlap.
 * Stock Mesa: broken rule compressed-neighbour
 */
#include "gl_context.h"

int main(void)
{
	GLubyte red = 0;

	open_context();
	GLuint framebuffer = bind_framebuffer(GL_RGBA8, 128, 0);

	glClearColor(1, 0, 0, 1);
	glClear(GL_COLOR_BUFFER_BIT);
	glFinish();
	glEnable(GL_SCISSOR_TEST);
	glScissor(0, 0, 119, 128); /* which keeps the driver from blitting with a kernel */
	glBlitNamedFramebuffer(framebuffer, framebuffer, 0, 0, 40, 40, 40, 0, 120, 80,
			       GL_COLOR_BUFFER_BIT, GL_NEAREST);
	glReadPixels(60, 20, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &red);
	return expect("the copied red", red, 255);
}
