// SPDX-License-Identifier: MIT
/* Captures the points of an indirect draw that has no indices. */
#include "../../mesa_bugs/gl_context.h"

int main(void)
{
	const char *source = "#version 330\nout int id; void main() { id = 10 * gl_VertexID; }";
	const char *varying = "id";
	const GLuint draw[] = { 3, 1, 4, 0 }; /* vertices, instances, and the first of each */
	GLint ids[3] = { 0 };
	GLuint buffers[2];

	open_context();
	bind_framebuffer(GL_RGBA8, 1, 0);

	GLuint program = glCreateProgram(), shader = glCreateShader(GL_VERTEX_SHADER);

	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
	glTransformFeedbackVaryings(program, 1, &varying, GL_INTERLEAVED_ATTRIBS);
	glLinkProgram(program);
	glUseProgram(program);

	glGenBuffers(2, buffers);
	glBindBuffer(GL_DRAW_INDIRECT_BUFFER, buffers[0]);
	glBufferData(GL_DRAW_INDIRECT_BUFFER, sizeof(draw), draw, GL_STATIC_DRAW);
	glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffers[1]);
	glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, sizeof(ids), ids, GL_STATIC_READ);

	glEnable(GL_RASTERIZER_DISCARD);
	glBeginTransformFeedback(GL_POINTS);
	glDrawArraysIndirect(GL_POINTS, NULL);
	glEndTransformFeedback();
	glGetBufferSubData(GL_TRANSFORM_FEEDBACK_BUFFER, 0, sizeof(ids), ids);
	return expect("the sum of the outputs", ids[0] + ids[1] + ids[2], 150);
}
