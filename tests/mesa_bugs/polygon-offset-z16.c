// SPDX-License-Identifier: MIT
/*
 * A polygon offset of one unit should move a 16-bit depth by a step or two.
 * Stock Mesa: the depth, in 256ths, is 255
 */
#include "gl_context.h"

int main(void)
{
	GLuint buffer;
	GLushort depth;

	open_context();
	bind_framebuffer(GL_RGBA8, 1, 0);
	glCreateRenderbuffers(1, &buffer);
	glNamedRenderbufferStorage(buffer, GL_DEPTH_COMPONENT16, 1, 1);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, buffer);

	glEnable(GL_DEPTH_TEST);
	glDepthFunc(GL_ALWAYS);
	glEnable(GL_POLYGON_OFFSET_FILL);
	glPolygonOffset(0, 1);
	glRectf(-1, -1, 1, 1);
	glReadPixels(0, 0, 1, 1, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, &depth);
	return expect("the depth, in 256ths,", depth / 256, 128);
}
