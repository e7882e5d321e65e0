// SPDX-License-Identifier: MIT
/*
 * What `make model-mutants` records on Mesa's GL driver. Each scene makes the values of some fields
 * matter, and checks nothing. They are small, since each is replayed for many changes.
 */
#include <string.h>

#include "../mesa_bugs/gl_context.h"
#include "gl_shaders.h"

#define SIDE 40

static unsigned char noise[1 << 18];

/* Each stage has its own `main`, after the text that they share. */
static GLuint use_program(const char *shared, const char *first, const char *fragment)
{
	GLuint program = glCreateProgram();
	const GLenum stages[] = { fragment ? GL_VERTEX_SHADER : GL_COMPUTE_SHADER,
				  GL_FRAGMENT_SHADER };
	char log[4096];
	GLint linked;

	for (int i = 0; i < (fragment ? 2 : 1); i++) {
		const char *texts[] = { preamble, shared, i ? fragment : first };
		GLuint shader = glCreateShader(stages[i]);

		glShaderSource(shader, 3, texts, NULL);
		glCompileShader(shader);
		glGetShaderInfoLog(shader, sizeof(log), NULL, log);
		fputs(log, stderr);
		glAttachShader(program, shader);
	}
	glLinkProgram(program);
	glGetProgramiv(program, GL_LINK_STATUS, &linked);
	glGetProgramInfoLog(program, sizeof(log), NULL, log);
	fputs(log, stderr);
	if (!linked)
		exit(2);
	glUseProgram(program);
	return program;
}

static GLuint make_buffer(GLenum target, size_t size_B, const void *data)
{
	GLuint buffer;

	glGenBuffers(1, &buffer);
	glBindBuffer(target, buffer);
	glBufferData(target, size_B, data, GL_STATIC_DRAW);
	return buffer;
}

/* With three levels, unless it is multisampled. */
static GLuint make_texture(GLenum target, GLenum format, int side, int depth)
{
	GLuint texture;

	glCreateTextures(target, 1, &texture);
	if (target == GL_TEXTURE_2D_MULTISAMPLE)
		glTextureStorage2DMultisample(texture, 4, format, side, side, GL_TRUE);
	else if (target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP)
		glTextureStorage2D(texture, 3, format, side, side);
	else
		glTextureStorage3D(texture, 3, format, side, side, depth);
	return texture;
}

static GLuint make_filled(GLuint unit, GLenum target, GLenum format, int side, int depth)
{
	GLuint texture = make_texture(target, format, side, depth);
	GLenum channels = format == GL_DEPTH_COMPONENT16 ? GL_DEPTH_COMPONENT : GL_RGBA;

	for (int level = 0; level < 3; level++) {
		int size = side >> level;

		if (target == GL_TEXTURE_2D)
			glTextureSubImage2D(texture, level, 0, 0, size, size, channels,
					    GL_UNSIGNED_BYTE, noise + level);
		else
			glTextureSubImage3D(texture, level, 0, 0, 0, size, size,
					    target == GL_TEXTURE_3D ? depth >> level : depth,
					    channels, GL_UNSIGNED_BYTE, noise + level);
	}
	glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
	glBindTextureUnit(unit, texture);
	return texture;
}

/* Gives the colour texture. */
static GLuint begin_frame(GLenum target, GLenum depth_format, int side)
{
	GLuint framebuffer, colour = make_texture(target, GL_RGBA8, side, 2);
	GLuint depth = make_texture(target, depth_format, side, 2);

	glGenFramebuffers(1, &framebuffer);
	glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
	glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, colour, 0);
	glFramebufferTexture(GL_FRAMEBUFFER,
			     depth_format == GL_DEPTH_COMPONENT16 ? GL_DEPTH_ATTACHMENT :
								    GL_DEPTH_STENCIL_ATTACHMENT,
			     depth, 0);
	glViewport(0, 0, side, side);
	glClearColor(0.2, 0.4, 0.6, 0.8);
	glClearDepth(0.6);
	glClearStencil(0x35);
	glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
	return colour;
}

/* Of both faces and many depths and colours, and some beyond the planes that clip. */
static void scatter(GLenum mode, int count)
{
	static const unsigned char *next = noise;

	glBegin(mode);
	for (int i = 0; i < count; i++, next += 4) {
		glColor4ubv(next);
		glVertex3f(next[0] / 100.0 - 1.3, next[1] / 100.0 - 1.3, next[2] / 100.0 - 1.3);
	}
	glEnd();
}

/* The second render loads what the first has stored. */
static void test_depth_and_stencil(GLenum format, int side)
{
	begin_frame(GL_TEXTURE_2D, format, side);
	glPushAttrib(GL_ALL_ATTRIB_BITS);
	glEnable(GL_DEPTH_TEST);
	glEnable(GL_STENCIL_TEST);
	glEnable(GL_POLYGON_OFFSET_FILL);
	glStencilFuncSeparate(GL_FRONT, GL_NOTEQUAL, 0x32, 0x03);
	glStencilOpSeparate(GL_FRONT, GL_INVERT, GL_INCR, GL_DECR);
	glStencilFuncSeparate(GL_BACK, GL_LESS, 0x11, 0x3f);
	glStencilOpSeparate(GL_BACK, GL_ZERO, GL_REPLACE, GL_INCR_WRAP);
	for (int render = 0; render < 2; render++) {
		glPolygonOffsetClampEXT(2, 100, 0.25);
		scatter(GL_TRIANGLES, 12);
		glPolygonOffsetClampEXT(-1, -300, 0);
		glEnable(GL_DEPTH_CLAMP);
		glDepthRange(0.2, 0.7);
		scatter(GL_TRIANGLES, 12);
		glFinish();
	}
	glPopAttrib();
}

static void draw_other_primitives(void)
{
	GLuint queries[2];

	glGenQueries(2, queries);
	glPushAttrib(GL_ALL_ATTRIB_BITS);
	glBeginQuery(GL_SAMPLES_PASSED, queries[0]);
	glLineWidth(3);
	scatter(GL_LINES, 6);
	glPointSize(5);
	scatter(GL_POINTS, 4);
	glEndQuery(GL_SAMPLES_PASSED);
	glBeginQuery(GL_SAMPLES_PASSED, queries[1]);
	glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
	scatter(GL_TRIANGLES, 9);
	glEndQuery(GL_SAMPLES_PASSED);
	glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
	glEnable(GL_SCISSOR_TEST);
	glScissor(3, 5, 20, 22);
	glEnable(GL_BLEND);
	glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
	glShadeModel(GL_FLAT);
	scatter(GL_TRIANGLES, 9);
	glFinish();
	glPopAttrib();
}

static void draw_indirectly(void)
{
	use_program("", varied_vertex, varied_fragment);
	glPushAttrib(GL_ALL_ATTRIB_BITS);
	glViewportIndexedf(1, 4, 4, 20, 30);
	glEnable(GL_CLIP_DISTANCE0);
	glEnable(GL_DEPTH_TEST);
	glEnable(GL_STENCIL_TEST);
	glStencilOp(GL_REPLACE, GL_REPLACE, GL_REPLACE);
	glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
	make_buffer(GL_ELEMENT_ARRAY_BUFFER, 16, (GLushort[]){ 0, 1, 2, 3, 0xffff, 4, 5, 6 });
	make_buffer(GL_DRAW_INDIRECT_BUFFER, 20, (GLuint[]){ 8, 2, 0, 1, 0 });
	for (int render = 0; render < 2; render++) {
		glDrawElementsIndirect(GL_TRIANGLE_STRIP, GL_UNSIGNED_SHORT, NULL);
		glFinish();
	}
	glPopAttrib();
	glUseProgram(0);
}

static void bind_textures(GLuint multisampled)
{
	for (GLuint unit = 0; unit < 11; unit++) {
		GLuint texture = make_filled(unit, GL_TEXTURE_2D,
					     unit == 4 ? GL_SRGB8_ALPHA8 : GL_RGBA8, 8, 1);

		if (unit == 2)
			glTextureParameterf(texture, GL_TEXTURE_MAX_ANISOTROPY_EXT, 4);
		if (unit == 5) {
			glTextureParameteri(texture, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
			glTextureParameterfv(texture, GL_TEXTURE_BORDER_COLOR,
					     (float[]){ 0.1, 0.3, 0.5, 0.7 });
		}
	}
	make_filled(11, GL_TEXTURE_3D, GL_RGBA8, 8, 8);
	make_filled(12, GL_TEXTURE_2D_ARRAY, GL_RGBA8, 72, 2);
	make_filled(13, GL_TEXTURE_CUBE_MAP, GL_RGBA8, 4, 6);
	glTextureParameteri(make_filled(14, GL_TEXTURE_2D, GL_DEPTH_COMPONENT16, 8, 1),
			    GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
	glBindTextureUnit(15, multisampled);
	glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
	glFinish();
}

static void run_each_stage(const char *shared)
{
	begin_frame(GL_TEXTURE_2D, GL_DEPTH_COMPONENT16, SIDE);
	glViewport(0, 0, 8, 8);
	use_program(shared, work_vertex, work_fragment);
	glRectf(-1, -1, 1, 1);
	glFinish();
	use_program(shared, work_kernel, NULL);
	glDispatchCompute(1, 1, 1);
	glFinish();
}

static void compute(void)
{
	glBindImageTexture(0, make_texture(GL_TEXTURE_2D_ARRAY, GL_RGBA8, 72, 2), 1, GL_TRUE, 0,
			   GL_READ_WRITE, GL_RGBA8);
	use_program("", arithmetic_kernel, NULL);
	make_buffer(GL_DISPATCH_INDIRECT_BUFFER, 12, (GLuint[]){ 1, 1, 1 });
	glDispatchComputeIndirect(0);
	glFinish();
	glUseProgram(0);

	/* Each level's dispatch reads what the last one wrote. */
	glGenerateTextureMipmap(make_filled(0, GL_TEXTURE_2D, GL_RGBA8, 64, 1));
	glFinish();
}

/* The stream outgrows its first buffer. */
static void draw_many(void)
{
	begin_frame(GL_TEXTURE_2D, GL_DEPTH_COMPONENT16, SIDE);
	make_buffer(GL_ARRAY_BUFFER, 8, (float[]){ 0, 0 });
	glVertexPointer(2, GL_FLOAT, 0, NULL);
	glEnableClientState(GL_VERTEX_ARRAY);
	for (int i = 0; i < 33000; i++)
		glDrawArrays(GL_POINTS, 0, 1);
	glFinish();
}

int main(void)
{
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = random();

	open_context();
	glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0,
			 make_buffer(GL_SHADER_STORAGE_BUFFER, 8192, noise));

	/* With its flag `spill`, Mesa gives a stack even to a preshader of this size. */
	if (!strcmp(getenv("AGX_MESA_DEBUG") ?: "", "spill")) {
		run_each_stage(uniform_work);
		return glGetError() != GL_NO_ERROR;
	}

	test_depth_and_stencil(GL_DEPTH32F_STENCIL8, SIDE);
	test_depth_and_stencil(GL_DEPTH_COMPONENT16, SIDE);
	begin_frame(GL_TEXTURE_2D_ARRAY, GL_DEPTH32F_STENCIL8, SIDE);
	draw_indirectly();

	GLuint multisampled = begin_frame(GL_TEXTURE_2D_MULTISAMPLE, GL_DEPTH32F_STENCIL8, SIDE);

	draw_other_primitives();
	draw_indirectly();
	bind_textures(multisampled);
	run_each_stage(texture_work);
	compute();
	test_depth_and_stencil(GL_DEPTH32F_STENCIL8, 264); /* where the two tilings differ */
	draw_many();
	return glGetError() != GL_NO_ERROR;
}
