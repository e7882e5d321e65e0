/* SPDX-License-Identifier: MIT */
/* piglit's profiles: the XML lists of cases that its build leaves in tests/. */
#pragma once

#include "cli/conform/conform.h"

#define SURFACELESS "surfaceless_egl"

struct piglit_test {
	char *name;
	word_list words; /* the program, then its arguments */
	word_list variables;
	bool is_gl, uses_fbo;
	bool is_script; /* the words are a shader_runner and one file */
	bool needs_other_platform;
};

struct piglit {
	const char *folder, *platform;
	char *source;
	VEC(struct piglit_test) tests;
};

bool profile_read(struct piglit *piglit, const char *name, struct error *error);

/* As Mesa's CI spells it, so that it fits in a row. Free the result. */
char *piglit_name(const char *name);
