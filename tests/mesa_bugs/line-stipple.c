// SPDX-License-Identifier: MIT
/*
 * A line whose stipple pattern is empty draws nothing.
 * Stock Mesa: the line's red is 255
 */
#include "gl_context.h"

int main(void)
{
	GLubyte red = 0;

	open_context();
	bind_framebuffer(GL_RGBA8, 3, 0);
	glClear(GL_COLOR_BUFFER_BIT);
	glLineStipple(1, 0);
	glEnable(GL_LINE_STIPPLE);
	glBegin(GL_LINES);
	glVertex2f(-1, 0);
	glVertex2f(1, 0);
	glEnd();
	glReadPixels(1, 1, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &red);
	return expect("the line's red", red, 0);
}
