// SPDX-License-Identifier: MIT
/* The commands that check pixels. */
#include <math.h>
#include <stdio.h>

#include "script/runner.h"

#define DEPTH_TOLERANCE 0.01f

enum probe_flags {
	PROBE_ALPHA = 1 << 0,
	PROBE_RECT = 1 << 1,
	PROBE_RELATIVE = 1 << 2,
	PROBE_ALL = 1 << 3,
};

struct area {
	unsigned start[2], size[2];
};

/* The arguments are X and Y, and the size if it is a rectangle. Fractions of pixels are dropped. */
static bool read_area(const struct runner *runner, const struct call *call, struct area *area,
		      struct error *error)
{
	const struct pipe_image *image = &runner->read.target->colour;

	for (unsigned axis = 0; axis < 2; axis++) {
		float side = axis ? image->height_px : image->width_px, start = 0, size = side;
		float scale = call->variant & PROBE_RELATIVE ? side : 1;

		if (!(call->variant & PROBE_ALL)) {
			start = truncf(call->values[axis].f * scale);
			size = call->variant & PROBE_RECT ?
				       truncf(call->values[2 + axis].f * scale) :
				       1;
		}
		if (call->variant & PROBE_RELATIVE && !(call->variant & PROBE_RECT) &&
		    start >= side)
			start = side - 1;
		if (size < 1)
			return error_set(error, ERROR_INPUT, "the probe covers no pixel");
		if (!(start >= 0 && start + size <= side))
			return error_set(error, ERROR_INPUT,
					 "the probe is outside the %u by %u pixels",
					 image->width_px, image->height_px);
		area->start[axis] = start;
		area->size[axis] = size;
	}
	return true;
}

static bool read_pixels(struct runner *runner, struct error *error)
{
	const struct pipe_target *target = runner->read.target;

	if (runner->pixels)
		return true;
	runner->pixels = xcalloc((size_t)target->colour.width_px * target->colour.height_px, 4);
	return pipe_read_colour(runner->context, target, runner->read.layer, runner->pixels, error);
}

/* piglit compares one pixel as floats, but areas as bytes with the tolerance rounded up. */
static bool channel_matches(uint8_t observed, float expected, float tolerance, bool as_bytes)
{
	if (as_bytes)
		return fabsf(observed - truncf(expected * UINT8_MAX)) <=
		       ceilf(tolerance * UINT8_MAX);
	return fabsf(observed / (float)UINT8_MAX - expected) <= tolerance;
}

static bool can_fail(const struct runner *runner, const union script_value *expected,
		     unsigned channels, bool as_bytes)
{
	for (unsigned c = 0; c < channels; c++) {
		if (!channel_matches(0, expected[c].f, runner->tolerance[c], as_bytes) ||
		    !channel_matches(UINT8_MAX, expected[c].f, runner->tolerance[c], as_bytes))
			return true;
	}
	return false;
}

static bool report_pixel(struct runner *runner, const struct call *call, unsigned x, unsigned y,
			 const union script_value *expected, const uint8_t *observed,
			 unsigned channels)
{
	char wanted[128] = "", seen[128] = "";

	for (unsigned c = 0; c < channels; c++) {
		snprintf(wanted + strlen(wanted), sizeof(wanted) - strlen(wanted), " %.3g",
			 expected[c].f);
		snprintf(seen + strlen(seen), sizeof(seen) - strlen(seen), " %.3g",
			 observed[c] / (float)UINT8_MAX);
	}
	return runner_fail(runner, call, "pixel (%u, %u): expected%s, observed%s", x, y, wanted,
			   seen);
}

static bool run_probe(struct runner *runner, const struct call *call, struct error *error)
{
	unsigned channels = call->variant & PROBE_ALPHA ? 4 : 3;
	const union script_value *expected = call->values + (call->variant & PROBE_ALL  ? 0 :
							     call->variant & PROBE_RECT ? 4 :
											  2);
	bool as_bytes = call->variant & (PROBE_ALL | PROBE_RECT);
	struct area area;

	if (!can_fail(runner, expected, channels, as_bytes))
		return error_set(error, ERROR_INPUT,
				 "this probe cannot fail: the tolerance takes every colour");
	if (!read_area(runner, call, &area, error) || !read_pixels(runner, error))
		return false;

	for (unsigned y = area.start[1]; y < area.start[1] + area.size[1]; y++) {
		const uint8_t *row =
			runner->pixels + (size_t)y * runner->read.target->colour.width_px * 4;

		for (unsigned x = area.start[0]; x < area.start[0] + area.size[0]; x++) {
			const uint8_t *pixel = row + 4 * x;

			if (x > area.start[0] && !memcmp(pixel, pixel - 4, 4))
				continue;
			for (unsigned c = 0; c < channels; c++) {
				if (!channel_matches(pixel[c], expected[c].f, runner->tolerance[c],
						     as_bytes))
					return report_pixel(runner, call, x, y, expected, pixel,
							    channels);
			}
		}
	}
	return true;
}

static bool run_probe_depth(struct runner *runner, const struct call *call, struct error *error)
{
	const struct pipe_image *image = &runner->read.target->colour;
	struct area area;

	if (!read_area(runner, call, &area, error))
		return false;

	float *depths = xcalloc((size_t)image->width_px * image->height_px, sizeof(*depths));
	bool ok = pipe_read_depth(runner->context, runner->read.target, runner->read.layer, depths,
				  error);
	float observed = depths[(size_t)area.start[1] * image->width_px + area.start[0]];

	free(depths);
	return ok && (fabsf(observed - call->values[2].f) < DEPTH_TOLERANCE ||
		      runner_fail(runner, call, "expected depth %s, observed %g", call->words[2],
				  observed));
}

/* Channels that are left out keep their tolerance. */
static bool run_tolerance(struct runner *runner, const struct call *call, struct error *error)
{
	if (call->count - 1 >= ARRAY_SIZE(runner->tolerance))
		return error_set(error, ERROR_INPUT, "expected: tolerance R G B A");
	for (size_t i = 0; i < call->count; i++) {
		if (!text_to_float(call->words[i], &runner->tolerance[i], error))
			return false;
		if (!isfinite(runner->tolerance[i]))
			return error_set(error, ERROR_INPUT, "a tolerance must be finite");
	}
	return true;
}

#define POINT " X:f Y:f"
#define RECT POINT " WIDTH:f HEIGHT:f"
#define RGBA " R:f G:f B:f A:f"

/* piglit's own scripts give some of these an alpha, which it ignores. */
#define RGB " R:f G:f B:f [IGNORED:f]"

const struct command_type probe_commands[] = {
	{ "probe rgb" POINT RGB, run_probe, 0 },
	{ "probe rgba" POINT RGBA, run_probe, PROBE_ALPHA },
	{ "probe all rgb" RGB, run_probe, PROBE_ALL },
	{ "probe all rgba" RGBA, run_probe, PROBE_ALL | PROBE_ALPHA },
	{ "probe rect rgb" RECT RGB, run_probe, PROBE_RECT },
	{ "probe rect rgba" RECT RGBA, run_probe, PROBE_RECT | PROBE_ALPHA },
	{ "relative probe rgb" POINT RGB, run_probe, PROBE_RELATIVE },
	{ "relative probe rgba" POINT RGBA, run_probe, PROBE_RELATIVE | PROBE_ALPHA },
	{ "relative probe rect rgb" RECT RGB, run_probe, PROBE_RELATIVE | PROBE_RECT },
	{ "relative probe rect rgba" RECT RGBA, run_probe,
	  PROBE_RELATIVE | PROBE_RECT | PROBE_ALPHA },
	{ "probe depth" POINT " DEPTH:f", run_probe_depth, 0 },
	{ "tolerance CHANNEL...", run_tolerance, 0 },
	{ 0 },
};
