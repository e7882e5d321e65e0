/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* An OpenCL kernel that was compiled with the project. It uses no scratch memory. */
struct compiled_kernel {
	const char *name;
	const uint8_t *code;
	size_t size_B;
	unsigned register_halves;
	unsigned arguments_size_B; /* in uniform registers from u0, laid out as a C struct */

	/* For the uniform registers that follow, from the next multiple of 8 bytes. Usually none.
	 */
	const uint16_t *constants;
	unsigned constant_halves;

	unsigned local_size_B;
	unsigned workgroup_size[3]; /* from reqd_work_group_size, or zeros */
};
