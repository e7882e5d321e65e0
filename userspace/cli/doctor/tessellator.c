// SPDX-License-Identifier: MIT
/* The tessellator's kernels, which share work between lanes, against one lane of it on the CPU. */
#include <math.h>

#include "cli/common/context.h"
#include "cli/doctor/doctor.h"
#include "cli/tess/tess.h"

#define GROUP_PATCHES 32
#define PATCHES (3 * GROUP_PATCHES)

/* A SIMD group takes another course for patches that are alike, small ones, and large ones. */
static void choose_levels(struct tess_levels levels[PATCHES])
{
	static const float edges[] = { 64, 0, NAN, 63.5f, INFINITY, 1, -1, 1e-40f };
	unsigned short seed[3] = { 1 };

	for (unsigned i = 0; i < PATCHES; i++) {
		unsigned group = i / GROUP_PATCHES, lane = i % GROUP_PATCHES;
		float level[6], range = group == 2 ? 14 : 3;

		for (unsigned n = 0; n < ARRAY_SIZE(level); n++)
			level[n] = group ? 0.5f + range * (float)erand48(seed) : 5.25f;
		if (group == 2 && lane < ARRAY_SIZE(edges))
			level[0] = level[4] = edges[lane];
		memcpy(levels[i].outer, level, sizeof(levels[i].outer));
		memcpy(levels[i].inner, level + 4, sizeof(levels[i].inner));
	}
}

#define SAME_ITEMS(a, b)                                                                           \
	((a).count == (b).count &&                                                                 \
	 (!(a).count || !memcmp((a).items, (b).items, (a).count * sizeof(*(a).items))))

static bool tessellate(struct pipe_context *context, struct tess_mode mode,
		       struct pipe_tessellation *written, struct error *error)
{
	struct tess_levels levels[PATCHES];

	choose_levels(levels);
	return pipe_tessellate(context, mode.domain, mode.spacing, mode.output, levels, PATCHES,
			       written, error);
}

/* Gives the first patch that differs, and how, or PATCHES. */
static unsigned compare(const struct pipe_tessellation *plain, const struct pipe_tessellation *fast,
			struct tess_mode mode, struct error *how)
{
	struct tess_mesh expected = { 0 }, seen = { 0 };
	unsigned patch = 0;

	while (patch < PATCHES && tess_mesh_read(&expected, plain, mode, patch, PATCHES, how) &&
	       tess_mesh_read(&seen, fast, mode, patch, PATCHES, how) &&
	       (SAME_ITEMS(expected.points, seen.points) ||
		error_set(how, ERROR_FAILED, "other points")) &&
	       (SAME_ITEMS(expected.indices, seen.indices) ||
		error_set(how, ERROR_FAILED, "other indices")))
		patch++;
	tess_mesh_free(&expected);
	tess_mesh_free(&seen);
	return patch;
}

static bool check_mode(struct doctor_run *run, struct pipe_context **contexts, const char *domain,
		       const char *spacing, const char *output, struct error *error)
{
	struct pipe_tessellation plain, fast;
	struct tess_mode mode;

	if (!tess_mode_read(&mode, domain, spacing, output, error) ||
	    !tessellate(contexts[PIPE_TESS_CPU], mode, &plain, error))
		return false;

	for (unsigned path = PIPE_TESS_VDM; path < PIPE_TESS_CPU; path++) {
		if (!tessellate(contexts[path], mode, &fast, error))
			return error_prefix(error, "%s, %s: ", cli_tess_paths[path], domain);

		unsigned patch = compare(&plain, &fast, mode, error);

		if (patch < PATCHES)
			printf("--tess-path %s, %s, %s, patch %u: %s\n", cli_tess_paths[path],
			       domain, spacing, patch, error->text);
		run->wrong |= patch < PATCHES;
	}
	return true;
}

bool doctor_check_tessellator(struct doctor_run *run, struct error *error)
{
	static const char *const modes[][3] = {
		{ "isolines", "equal", "lines" },
		{ "isolines", "fractional_odd", "points" },
		{ "isolines", "fractional_even", "lines" },
		{ "triangles", "equal", "cw" },
		{ "triangles", "fractional_odd", "ccw" },
		{ "triangles", "fractional_even", "points" },
		{ "quads", "equal", "points" },
		{ "quads", "fractional_odd", "cw" },
		{ "quads", "fractional_even", "ccw" },
	};
	struct pipe_context *contexts[PIPE_TESS_CPU + 1] = { 0 };
	bool ok = true;

	for (unsigned path = PIPE_TESS_VDM; ok && path <= PIPE_TESS_CPU; path++)
		ok = (contexts[path] = doctor_context_create(run, path, error)) != NULL;
	for (size_t i = 0; ok && !run->wrong && i < ARRAY_SIZE(modes); i++)
		ok = check_mode(run, contexts, modes[i][0], modes[i][1], modes[i][2], error);
	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++) {
		if (contexts[i])
			pipe_context_destroy(contexts[i]);
	}
	return ok;
}
