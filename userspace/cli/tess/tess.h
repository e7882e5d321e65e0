/* SPDX-License-Identifier: MIT */
/* The parts of `agxkit tess`. */
#pragma once

#include "pipeline/pipeline.h"

struct tess_mode {
	enum tess_domain domain;
	enum tess_spacing spacing;
	enum tess_output output;
};

/* With a NULL output, isolines give lines and the others cw. */
bool tess_mode_read(struct tess_mode *mode, const char *domain, const char *spacing,
		    const char *output, struct error *error);

/* One patch as its TES would see it. Indices count from 0. */
struct tess_mesh {
	VEC(struct tess_point) points;
	VEC(uint32_t) indices;
};

/* Follows the words that the tessellator wrote, trusting none of them. */
bool tess_mesh_read(struct tess_mesh *mesh, const struct pipe_tessellation *written,
		    struct tess_mode mode, uint32_t patch, uint32_t patch_count,
		    struct error *error);
void tess_mesh_free(struct tess_mesh *mesh);

bool tess_mesh_save_svg(const struct tess_mesh *mesh, struct tess_mode mode, const char *path,
			struct error *error);

/* Prints the table, or nothing if it fails. */
bool tess_batch(struct pipe_context *context, const char *path, bool json, struct error *error);
