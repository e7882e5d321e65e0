/* SPDX-License-Identifier: MIT */
/* The libraries that make up a Mesa, which `agxkit sim` finds and the shim recognises. */
#pragma once

#include "util/macros.h"

/* Both are lists with colons. */
#define SIM_ENV_MESA "AGXKIT_SIM_MESA"       /* the libraries of the Mesa that --mesa names */
#define SIM_ENV_DRIVERS "AGXKIT_SIM_DRIVERS" /* folders that get a link to each driver loaded */

enum mesa_part {
	MESA_VULKAN,
	MESA_GL,
	MESA_OPENCL,
	MESA_EGL,
	MESA_GLX,
	MESA_GBM,
	MESA_NO_PART,
};

extern const struct mesa_library {
	const char *name;         /* as the user knows it */
	const char *file;         /* a pattern */
	const char *build_folder; /* where meson builds it */
	const char *subfolder;    /* of libdir, where it is installed */
	bool is_driver;           /* the rest only lead to one */
} mesa_libraries[MESA_NO_PART];

enum mesa_part mesa_part_of(const char *path);
