// SPDX-License-Identifier: MIT
#include "capture/attachment.h"

#include <math.h>

#include "capture/mirror.h"
#include "model/picture.h"

#define MAX_RENDERS 64
#define METADATA_LINE_B 128
#define PAGE_SIDE 128
#define PANELS 3

bool attachment_of_zls(const struct drm_asahi_cmd_render *render, bool is_stencil,
		       struct attachment *attachment)
{
	const struct drm_asahi_zls_buffer *buffer = is_stencil ? &render->stencil : &render->depth;
	struct g13_zls_metadata_stride metadata_stride;
	struct g13_zls_stride stride;
	struct g13_zls_control zls;
	struct g13_zls_pixels size;

	(void)g13_zls_control_unpack(&render->zls_ctrl, &zls);
	(void)g13_zls_pixels_unpack(&render->isp_zls_pixels, &size);
	(void)g13_zls_stride_unpack(&buffer->stride, &stride);
	(void)g13_zls_metadata_stride_unpack(&buffer->comp_stride, &metadata_stride);

	bool is_float = !is_stencil && zls.depth_format == G13_ZLS_FORMAT_FLOAT32;
	bool twiddled = is_stencil ? zls.stencil_store_tiling : zls.depth_store_tiling;
	bool compressed = is_stencil ? zls.stencil_store_compressed : zls.depth_store_compressed;

	*attachment =
		(struct attachment){ .layers = MAX(render->layers, 1),
				     .layer_stride_B = (uint64_t)stride.pages * CAPTURE_PAGE_SIZE,
				     .metadata_stride_B =
					     compressed * metadata_stride.lines * METADATA_LINE_B };
	g13_pack(&attachment->pbe, pbe,
		 .dimension = render->samples > 1 ? G13_DIMENSION_2D_MS : G13_DIMENSION_2D,
		 .samples = render->samples == 4 ? G13_SAMPLE_COUNT_4 : G13_SAMPLE_COUNT_2,
		 .tiling = twiddled ? G13_TILING_TWIDDLED : G13_TILING_GPU,
		 .channels = is_stencil ? G13_CHANNELS_R8 :
			     is_float   ? G13_CHANNELS_R32 :
					  G13_CHANNELS_R16,
		 .type = is_stencil ? G13_CHANNEL_TYPE_UINT :
			 is_float   ? G13_CHANNEL_TYPE_FLOAT :
				      G13_CHANNEL_TYPE_UNORM,
		 .width = size.width, .height = size.height, .address = buffer->base,
		 .compressed = compressed, .extended = compressed,
		 .metadata = compressed ? buffer->comp_base : 0);
	return is_stencil ? zls.stencil_store : zls.depth_store;
}

struct g13_pbe_packed attachment_layer(const struct attachment *attachment, unsigned layer)
{
	struct g13_pbe pbe;

	if (!attachment->layers)
		return attachment->pbe;
	(void)g13_pbe_unpack(&attachment->pbe, &pbe);
	pbe.address += layer * attachment->layer_stride_B;
	pbe.metadata += layer * attachment->metadata_stride_B;
	pbe.linear_layers = pbe.linear_layer_stride_B = 0; /* they overlap `metadata` */
	return g13_pbe_encode(pbe);
}

static void add_depth_or_stencil(attachment_list *list, unsigned number,
				 const struct drm_asahi_cmd_render *render, bool is_stencil)
{
	struct attachment attachment;

	if (!attachment_of_zls(render, is_stencil, &attachment))
		return;
	snprintf(attachment.name, sizeof(attachment.name), "render%u-%s", number,
		 is_stencil ? "stencil" : "depth");
	vec_push(list, attachment);
}

attachment_list attachments_find(const struct submit *submit)
{
	const struct decode_request request = submit_for_decoder(submit);
	attachment_list list = { 0 };
	struct uapi_command command;
	unsigned number = 0;

	for (size_t at_B = 0;
	     number < MAX_RENDERS &&
	     uapi_command_next(request.commands, request.size_B, &at_B, &command);) {
		struct g13_pbe_packed targets[DECODE_MAX_TARGETS];

		if (command.header.cmd_type != DRM_ASAHI_CMD_RENDER)
			continue;
		number++;
		for (unsigned i = 0,
			      count = decode_targets(&request, &command.work.render, targets);
		     i < count; i++) {
			struct attachment *added =
				vec_push(&list, (struct attachment){ .pbe = targets[i] });

			snprintf(added->name, sizeof(added->name), "render%u-colour%u", number, i);
		}
		add_depth_or_stencil(&list, number, &command.work.render, false);
		add_depth_or_stencil(&list, number, &command.work.render, true);
	}
	return list;
}

bool attachment_is_compressed(const struct attachment *attachment)
{
	struct g13_pbe pbe;

	(void)g13_pbe_unpack(&attachment->pbe, &pbe);
	return pbe.compressed;
}

/* An attachment, open for reading by rows, which run on through its layers. */
struct rows {
	const struct attachment *attachment;
	struct model_memory memory;
	struct model_picture *picture;
	unsigned layer, count;
	double (*row)[4];
};

static bool rows_open(struct rows *rows, const struct attachment *attachment,
		      struct model_memory memory, struct error *error)
{
	struct model_picture *picture = model_picture_open(memory, &attachment->pbe, true);
	uint64_t count = (uint64_t)picture->height * (attachment->layers ?: picture->layers);

	*rows = (struct rows){ attachment, memory, picture, .count = count,
			       .row = xcalloc(picture->width + 1, sizeof(*rows->row)) };
	if (picture->fault.kind)
		return error_set(error, ERROR_UNSUPPORTED, "%s", model_fault_text(&picture->fault));
	return count * picture->width <= ATTACHMENT_MAX_PIXELS ||
	       error_set(error, ERROR_UNSUPPORTED, "it has more than the limit of %u pixels",
			 ATTACHMENT_MAX_PIXELS);
}

static void rows_close(struct rows *rows)
{
	if (rows->picture)
		model_picture_close(rows->picture);
	free(rows->row);
}

/* Gives the row's layer within `rows->picture`. */
static unsigned rows_seek(struct rows *rows, unsigned index)
{
	const struct attachment *attachment = rows->attachment;
	unsigned layer = index / rows->picture->height;

	if (attachment->layers && layer != rows->layer) {
		struct g13_pbe_packed packed = attachment_layer(attachment, layer);

		model_picture_close(rows->picture);
		rows->picture = model_picture_open(rows->memory, &packed, true);
		rows->layer = layer;
	}
	return attachment->layers ? 0 : layer;
}

static bool rows_read(struct rows *rows, unsigned index, unsigned sample, struct error *error)
{
	unsigned y = index % rows->picture->height, layer = rows_seek(rows, index);

	if (!model_picture_read(rows->picture, layer, y, sample, rows->row))
		return error_set(error, ERROR_UNSUPPORTED, "%s",
				 model_fault_text(&rows->picture->fault));
	return true;
}

/* Depth and stencil are grey. Integers are shown as if 255 were the most. */
static void rows_show(const struct rows *rows, uint8_t (*pixels)[4])
{
	bool is_integer = rows->picture->is_integer, is_grey = rows->attachment->layers;

	for (unsigned x = 0; x < rows->picture->width; x++) {
		for (unsigned c = 0; c < 4; c++) {
			double value = rows->row[x][is_grey && c < 3 ? 0 : c];

			value = !is_integer ? value * UINT8_MAX : c < 3 ? value : UINT8_MAX;
			pixels[x][c] = value > 0 ? MIN(value + 0.5, UINT8_MAX) : 0;
		}
	}
}

bool attachment_draw(const struct attachment *attachment, struct model_memory memory,
		     struct picture *picture, struct error *error)
{
	struct rows rows;
	bool ok = rows_open(&rows, attachment, memory, error);

	*picture = ok ? picture_create(rows.picture->width, rows.count) : (struct picture){ 0 };
	for (unsigned y = 0; y < picture->height && (ok = rows_read(&rows, y, 0, error)); y++)
		rows_show(&rows, picture->pixels + (size_t)y * picture->width);
	rows_close(&rows);
	return ok;
}

static double distance(const double recorded[4], const double replayed[4], bool is_integer)
{
	double largest = 0;

	for (unsigned c = 0; c < 4; c++) {
		double a = recorded[c], b = replayed[c];
		double apart = fabs(a - b) * (is_integer ? 1 : UINT8_MAX / fmax(1, fabs(a)));

		if (a != b && !(isnan(a) && isnan(b)))
			largest = isnan(apart) ? INFINITY : fmax(largest, apart);
	}
	return largest;
}

static void mark(uint8_t pixel[4], bool differs, bool is_past_tolerance)
{
	memcpy(pixel,
	       (uint8_t[]){ differs * UINT8_MAX, (differs && !is_past_tolerance) * UINT8_MAX, 0,
			    UINT8_MAX },
	       4);
}

static bool compare_row(struct rows sides[2], unsigned y, double tolerance,
			struct attachment_difference *difference, struct error *error)
{
	const struct model_picture shape = *sides->picture;
	uint8_t(*pixels)[4] = difference->picture.pixels + (size_t)y * difference->picture.width;
	double *apart = xcalloc(shape.width, sizeof(*apart));
	bool ok = true;

	/* Sample 0, which is shown, comes last. */
	for (unsigned sample = shape.samples; ok && sample--;) {
		ok = rows_read(&sides[0], y, sample, error) &&
		     rows_read(&sides[1], y, sample, error);
		for (unsigned x = 0; ok && x < shape.width; x++)
			apart[x] = fmax(apart[x], distance(sides[0].row[x], sides[1].row[x],
							   shape.is_integer));
	}

	/* A unorm value is a float here, so a whole step is not exactly 1. */
	double allowed = shape.is_integer || !tolerance ? 0 : tolerance + 1e-3;

	for (unsigned x = 0; ok && x < shape.width; x++) {
		mark(pixels[2 * shape.width + x], apart[x] > 0, apart[x] > allowed);
		difference->largest = fmax(difference->largest, apart[x]);
		if (apart[x] > allowed && !difference->pixels++) {
			difference->x = x;
			difference->y = y % shape.height;
			difference->layer = y / shape.height;
		}
	}
	rows_show(&sides[0], pixels);
	rows_show(&sides[1], pixels + shape.width);
	free(apart);
	return ok;
}

bool attachment_compare(const struct attachment *attachment, struct model_memory recorded,
			struct model_memory replayed, double tolerance,
			struct attachment_difference *difference, struct error *error)
{
	struct rows sides[2] = { 0 };
	bool ok = rows_open(&sides[0], attachment, recorded, error) &&
		  rows_open(&sides[1], attachment, replayed, error);

	*difference = (struct attachment_difference){ 0 };
	if (ok)
		difference->picture = picture_create(PANELS * sides->picture->width, sides->count);
	for (unsigned y = 0; ok && y < sides->count; y++)
		ok = compare_row(sides, y, tolerance, difference, error);
	rows_close(&sides[0]);
	rows_close(&sides[1]);
	return ok;
}

void attachment_visit_bytes(const struct attachment *attachment, const struct memory_vm *vm,
			    void (*visit)(const struct memory_vm *, uint64_t address,
					  size_t size_B))
{
	struct error ignored;
	struct rows rows;
	bool ok = rows_open(&rows, attachment, mirror_recorded(vm), &ignored);

	for (unsigned index = 0; ok && index < rows.count; index++) {
		unsigned y = index % rows.picture->height, layer = rows_seek(&rows, index);
		uint64_t address;
		size_t size_B = model_picture_span(rows.picture, layer, y, &address);

		visit(vm, address, size_B);
	}
	rows_close(&rows);
}

struct picture picture_of_pages(const uint8_t *recorded, const uint8_t *replayed)
{
	struct picture picture = picture_create(PANELS * PAGE_SIDE, PAGE_SIDE);

	for (unsigned i = 0; i < CAPTURE_PAGE_SIZE; i++) {
		uint8_t(*pixel)[4] = &picture.pixels[i / PAGE_SIDE * picture.width + i % PAGE_SIDE];

		memcpy(pixel[0], (uint8_t[]){ recorded[i], recorded[i], recorded[i], UINT8_MAX },
		       4);
		memcpy(pixel[PAGE_SIDE],
		       (uint8_t[]){ replayed[i], replayed[i], replayed[i], UINT8_MAX }, 4);
		mark(pixel[2 * PAGE_SIDE], recorded[i] != replayed[i], true);
	}
	return picture;
}
