// SPDX-License-Identifier: MIT
/*
 * With GL_MULTISAMPLE off, a primitive that covers a pixel's centre covers all of its samples.
 * Stock Mesa: the resolved red is 191
 */
#include "gl_context.h"

int main(void)
{
	GLubyte red = 0;

	open_context();
	GLuint resolved = bind_framebuffer(GL_RGBA8, 1, 0);
	GLuint multisampled = bind_framebuffer(GL_RGBA8, 1, 4);

	glClear(GL_COLOR_BUFFER_BIT);
	glDisable(GL_MULTISAMPLE);
	glRectf(-1, -1, 0.5f, 1);
	glBlitNamedFramebuffer(multisampled, resolved, 0, 0, 1, 1, 0, 0, 1, 1, GL_COLOR_BUFFER_BIT,
			       GL_NEAREST);
	glBindFramebuffer(GL_FRAMEBUFFER, resolved);
	glReadPixels(0, 0, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &red);
	return expect("the resolved red", red, 255);
}
