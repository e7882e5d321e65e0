/* SPDX-License-Identifier: MIT */
/* What the reproducers in C share. Build one with `cc NAME.c -lEGL -lGL`. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>

/* Makes a compatibility context current, with no window. Mesa gives it its highest version. */
static inline void open_context(void)
{
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);

	if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
	    !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
			    eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL)) ||
	    !glGetString(GL_RENDERER)) {
		fprintf(stderr, "no GL context: EGL error %#x\n", eglGetError());
		exit(2);
	}
}

/* Binds a new square framebuffer with one colour buffer, and sets the viewport to it. */
static inline GLuint bind_framebuffer(GLenum format, int size, int samples)
{
	GLuint framebuffer, colour;

	glCreateRenderbuffers(1, &colour);
	glNamedRenderbufferStorageMultisample(colour, samples, format, size, size);
	glGenFramebuffers(1, &framebuffer);
	glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour);
	glViewport(0, 0, size, size);
	return framebuffer;
}

/* Gives main()'s status, which is 0 if the value is right and GL saw no error. */
static inline int expect(const char *what, long found, long expected)
{
	GLenum error = glGetError();

	printf("%s is %ld, and should be %ld\n", what, found, expected);
	if (error)
		printf("GL error %#x\n", error);
	return error ? 2 : found != expected;
}
