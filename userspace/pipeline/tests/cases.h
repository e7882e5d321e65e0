/* SPDX-License-Identifier: MIT */
/* The draws that both test-geometry and the IGT binary asahi_geometry run. */
#pragma once

#include "pipeline/tests/scenes.h"

struct geometry_case {
	const char *name, *description;
	void (*run)(const struct geometry_case *test);
	enum pipe_tess_path path;
	bool indirect;
	unsigned count;
};

extern const struct geometry_case geometry_cases[];
extern const unsigned geometry_case_count;
