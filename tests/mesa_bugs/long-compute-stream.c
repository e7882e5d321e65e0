// SPDX-License-Identifier: MIT
/*
 * Each draw with a geometry shader adds dispatches to the batch's compute stream, until that needs
 * a second buffer. Stock Mesa: broken rule stream-end
 */
#include "gl_context.h"

#define DRAWS 7500

static const char geometry[] = "#version 150\n"
			       "layout(points) in;\n"
			       "layout(points, max_vertices = 2) out;\n"
			       "void main()\n"
			       "{\n"
			       "	for (int i = 0; i <= gl_PrimitiveIDIn; i++) {\n"
			       "		gl_Position = gl_in[0].gl_Position;\n"
			       "		EmitVertex();\n"
			       "	}\n"
			       "}\n";

static void attach(GLuint program, GLenum stage, const char *source)
{
	GLuint shader = glCreateShader(stage);

	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

int main(void)
{
	GLubyte red = 0;

	open_context();
	bind_framebuffer(GL_RGBA8, 1, 0);

	GLuint program = glCreateProgram();

	attach(program, GL_VERTEX_SHADER, "void main() { gl_Position = vec4(0, 0, 0, 1); }");
	attach(program, GL_GEOMETRY_SHADER, geometry);
	attach(program, GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(1); }");
	glLinkProgram(program);
	glUseProgram(program);
	for (int i = 0; i < DRAWS; i++)
		glDrawArrays(GL_POINTS, 0, 1);
	glReadPixels(0, 0, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &red);
	return expect("the point's red", red, 255);
}
