// SPDX-License-Identifier: MIT
/* An image's plane as a PNG, as raw values or as a table. */
#include <math.h>

#include "query/image.h"

#define MAX_TEXELS 4096
#define MAX_RAW_PIXELS BIT(25)

/* In the order of the parameter's words. */
enum channels {
	CHANNELS_R,
	CHANNELS_A = 3,
	CHANNELS_RGB,
	CHANNELS_RGBA,
};

/* What is shown: a plane, or how far it is from that of the other capture. */
struct source {
	struct call *call;
	struct plane plane, other;
	bool is_difference;
	double least[4], most[4]; /* of the finite values, once they are measured */
};

static bool source_open(struct source *source, struct call *call)
{
	struct image_choice choice = call_image(call);
	const struct plane *plane = &source->plane, *other = &source->other;
	struct place place;

	*source = (struct source){ call, .is_difference = call_number(call, "difference", 0, 1) };
	if (source->is_difference && !call->other)
		call_refuse(call, "difference needs a second capture");
	if (!call_place(call, PLACE_ANY, &place) ||
	    !plane_open(call, place, choice, &source->plane))
		return false;
	if (!source->is_difference)
		return true;

	struct call second = call_other(call);

	return call_place(&second, PLACE_ANY, &place) &&
	       plane_open(&second, place, choice, &source->other) &&
	       ((plane->width == other->width && plane->height == other->height) ||
		error_set(call->error, ERROR_UNSUPPORTED, "the images are %ux%u and %ux%u",
			  plane->width, plane->height, other->width, other->height));
}

static void source_close(struct source *source)
{
	plane_close(&source->plane);
	plane_close(&source->other);
}

static bool source_read(struct source *source, unsigned y)
{
	struct error *error = source->call->error;

	if (!replayer_poll(source->call->replayer, error) ||
	    !plane_read(&source->plane, y, error) ||
	    (source->is_difference && !plane_read(&source->other, y, error)))
		return false;
	for (unsigned x = 0; source->is_difference && x < source->plane.width; x++) {
		for (unsigned c = 0; c < 4; c++)
			source->plane.row[x][c] =
				value_distance(source->plane.row[x][c], source->other.row[x][c]);
	}
	return true;
}

static bool source_measure(struct source *source)
{
	for (unsigned c = 0; c < 4; c++)
		source->least[c] = source->most[c] = NAN;
	for (unsigned y = 0; y < source->plane.height; y++) {
		if (!source_read(source, y))
			return false;
		for (unsigned i = 0; i < 4 * source->plane.width; i++) {
			double value = source->plane.row[i / 4][i % 4];

			if (!(value >= source->least[i % 4]) && isfinite(value))
				source->least[i % 4] = value;
			if (!(value <= source->most[i % 4]) && isfinite(value))
				source->most[i % 4] = value;
		}
	}
	return true;
}

/* How values become colours. */
struct palette {
	enum channels channels;
	double black, white;
	bool is_heat;
};

static bool find_palette(struct source *source, bool must_measure, struct palette *palette)
{
	struct call *call = source->call;
	const struct plane *plane = &source->plane;
	unsigned word = call_choice(call, "channels", "rgb|rgba|r|g|b|a");
	enum channels channels = word < 2 ? CHANNELS_RGB + word : word - 2;
	bool is_auto = !strcmp(call_text(call, "min") ?: "", "auto");
	bool fits_white = is_auto || plane->heat || source->is_difference;
	double least = NAN, most = NAN;

	if (plane->is_grey && channels >= CHANNELS_RGB)
		channels = CHANNELS_R;
	if ((must_measure || fits_white) && !source_measure(source))
		return false;
	for (unsigned c = 0; c < 4; c++) {
		if (channels >= CHANNELS_RGB ? c < CHANNELS_A : c == channels) {
			least = fmin(least, source->least[c]);
			most = fmax(most, source->most[c]);
		}
	}

	*palette = (struct palette){ channels, .is_heat = plane->heat };
	palette->black = !is_auto ? call_real(call, "min", 0) : isnan(least) ? 0 : least;
	palette->white = call_real(call, "max",
				   !fits_white           ? (plane->is_integer ? UINT8_MAX : 1) :
				   most > palette->black ? most :
							   palette->black + 1);
	return call_ok(call) &&
	       (palette->black != palette->white || call_refuse(call, "min and max must differ"));
}

/* From 0 to 1. A NaN is 0. */
static double shade(const struct palette *palette, double value)
{
	double fraction = (value - palette->black) / (palette->white - palette->black);

	return fraction > 0 ? MIN(fraction, 1) : 0;
}

static void paint(const struct palette *palette, const double value[4], uint8_t pixel[4])
{
	/* Each is lighter than the last, so that they keep their order without colour vision. */
	static const uint8_t ramp[][3] = {
		{ 0, 0, 0 }, { 60, 20, 130 }, { 190, 50, 90 }, { 245, 140, 20 }, { 255, 250, 180 }
	};
	const unsigned steps = ARRAY_SIZE(ramp) - 1;
	double along = palette->is_heat ? shade(palette, value[0]) * steps : 0;
	unsigned step = MIN((unsigned)along, steps - 1);

	for (unsigned c = 0; c < 4; c++) {
		unsigned from = palette->channels >= CHANNELS_RGB ? c : palette->channels;

		if (c == CHANNELS_A && palette->channels != CHANNELS_RGBA)
			pixel[c] = UINT8_MAX;
		else if (palette->is_heat)
			pixel[c] = ramp[step][c] +
				   (ramp[step + 1][c] - ramp[step][c]) * (along - step);
		else
			pixel[c] = lrint(shade(palette, value[from]) * UINT8_MAX);
	}
}

static bool has_room(struct source *source, uint64_t most)
{
	return (uint64_t)source->plane.width * source->plane.height <= most ||
	       error_set(source->call->error, ERROR_UNSUPPORTED,
			 "the image has more than %u pixels", (unsigned)most);
}

static bool give_png(struct source *source, bool flip)
{
	const struct plane *plane = &source->plane;
	struct palette palette;

	if (!has_room(source, ATTACHMENT_MAX_PIXELS) || !find_palette(source, false, &palette))
		return false;

	struct picture picture = picture_create(plane->width, plane->height);

	for (unsigned y = 0; y < plane->height; y++) {
		if (!source_read(source, y)) {
			free(picture.pixels);
			return false;
		}
		for (unsigned x = 0; x < plane->width; x++)
			paint(&palette, plane->row[x],
			      picture.pixels[(size_t)y * plane->width + x]);
	}
	return call_give_png(source->call, picture, flip);
}

static bool give_raw(struct source *source, bool flip)
{
	const struct plane *plane = &source->plane;
	size_t row_B = plane->width * sizeof(*plane->row);

	if (!has_room(source, MAX_RAW_PIXELS))
		return false;

	uint8_t *bytes = xcalloc(plane->height + 1, row_B + 1);

	source->call->bytes = (struct query_answer){ bytes, .size_B = plane->height * row_B };
	for (unsigned y = 0; y < plane->height; y++) {
		if (!source_read(source, y))
			return false;
		memcpy(bytes + (flip ? plane->height - 1 - y : y) * row_B, plane->row, row_B);
	}
	return true;
}

/* Where the hardware looks for each level is what a driver has to agree with. */
static void put_levels(json_object *json, const struct plane *plane)
{
	struct model_picture *picture = plane->picture;
	json_object *levels = put_list(json, "levels");
	unsigned chosen = picture->level;
	uint64_t base, address, row;

	model_picture_set_level(picture, 0);
	model_picture_texel(picture, plane->picture_layer, 0, 0, 0, &base);
	for (unsigned level = picture->first_level; level <= picture->last_level; level++) {
		json_object *each = put_object(levels, NULL);
		uint64_t size_B = 0;

		model_picture_set_level(picture, level);
		put_number(each, "level", level);
		put_number(each, "width", picture->width);
		put_number(each, "height", picture->height);
		if (model_picture_texel(picture, plane->picture_layer, 0, 0, 0, &address))
			put_address(each, "address", address);
		for (unsigned y = 0; y < DIV_ROUND_UP(picture->height, picture->block_height); y++)
			size_B += model_picture_span(picture, 0, y, &row);
		put_number(each, "offset", address - base);
		put_number(each, "size", size_B);
		if (picture->tile_width)
			put_format(each, "tiling", "%ux%u%s", picture->tile_width,
				   picture->tile_height,
				   picture->is_compressed ? ", compressed" : "");
		else
			put_text(each, "tiling", "linear");
	}
	model_picture_set_level(picture, chosen);
}

static bool describe(struct source *source)
{
	const struct plane *plane = &source->plane;
	json_object *json = source->call->json;
	struct palette palette;
	uint64_t address;

	if (!find_palette(source, true, &palette))
		return false;
	put_number(json, "width", plane->width);
	put_number(json, "height", plane->height);
	put_number(json, "layers", plane->layers);
	put_number(json, "samples", plane->samples);
	put_number(json, "level", plane->picture ? plane->picture->level : 0);
	if (plane->picture &&
	    model_picture_texel(plane->picture, plane->picture_layer, 0, 0, 0, &address))
		put_address(json, "address", address);
	if (plane->picture)
		put_image_format(json, plane->picture);
	else
		put_text(json, "format", "count");
	put_bool(json, "integer", plane->is_integer);
	put_reals(json, "min", source->least, 4);
	put_reals(json, "max", source->most, 4);
	put_reals(json, "range", (double[]){ palette.black, palette.white }, 2);
	if (plane->picture)
		put_levels(json, plane);
	return true;
}

bool query_picture(struct call *call)
{
	enum query_format format = call->request->format;
	bool flip = call_number(call, "flip", 0, 1);
	struct source source;
	bool ok = source_open(&source, call) && (format == QUERY_PNG ? give_png(&source, flip) :
						 format == QUERY_RAW ? give_raw(&source, flip) :
								       describe(&source));

	source_close(&source);
	return ok;
}

static void put_texel(struct call *call, json_object *json, const struct plane *plane, unsigned x,
		      unsigned y)
{
	uint8_t bytes[4 * sizeof(uint32_t)];
	uint64_t address;
	size_t size_B = plane->picture ? model_picture_texel(plane->picture, plane->picture_layer,
							     x, y, plane->sample, &address) :
					 0;

	put_number(json, "x", x);
	put_number(json, "y", y);
	put_reals(json, "value", plane->row[x], 4);
	if (!size_B)
		return;
	put_address(json, "address", address);

	/* Those of a compressed level are an encoding, which would only mislead. */
	if (!plane->picture->is_compressed)
		put_bytes(json, "bytes", bytes,
			  submit_memory_read(&call->replayer->memory, address, bytes,
					     MIN(size_B, sizeof(bytes))));
}

bool query_texels(struct call *call)
{
	uint64_t left = call_number(call, "x", 0, UINT32_MAX);
	uint64_t top = call_number(call, "y", 0, UINT32_MAX);
	uint64_t width = call_number(call, "width", 1, MAX_TEXELS);
	uint64_t height = call_number(call, "height", 1, MAX_TEXELS);
	json_object *texels = put_list(call->json, "texels");
	struct source source;

	if (call_require(call, "x") && call_require(call, "y") && width * height > MAX_TEXELS)
		call_refuse(call, "texels gives at most %d at once", MAX_TEXELS);

	bool ok = source_open(&source, call);
	const struct plane *plane = &source.plane;

	if (ok && (left >= plane->width || top >= plane->height))
		ok = call_refuse(call, "the image is %ux%u, so it has no texel %u,%u", plane->width,
				 plane->height, (unsigned)left, (unsigned)top);
	for (unsigned y = top; ok && y < MIN(top + height, plane->height); y++) {
		ok = source_read(&source, y);
		for (unsigned x = left; ok && x < MIN(left + width, plane->width); x++)
			put_texel(call, put_object(texels, NULL), plane, x, y);
	}
	source_close(&source);
	return ok;
}
