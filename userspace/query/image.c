// SPDX-License-Identifier: MIT
#include "query/image.h"

#include <ctype.h>

#include "observers/thread.h"
#include "query/usage.h"

static const char *const heat_names[HEAT_KINDS] = { "overdraw", "cost" };

void put_image_name(json_object *to, const char *key, const void *packed, bool is_pbe)
{
	char hex[2 * G13_TEXTURE_SIZE_B + 1];

	for (size_t i = 0; i < G13_TEXTURE_SIZE_B; i++)
		sprintf(hex + 2 * i, "%02x", ((const uint8_t *)packed)[i]);
	put_format(to, key, "%s:%s", is_pbe ? "pbe" : "texture", hex);
}

static bool parse_descriptor(const char *name, uint8_t packed[G13_TEXTURE_SIZE_B], bool *is_pbe)
{
	const char *hex = strchr(name, ':');

	*is_pbe = !strncmp(name, "pbe:", strlen("pbe:"));
	if ((!*is_pbe && strncmp(name, "texture:", strlen("texture:")) != 0) ||
	    strlen(++hex) != 2 * (size_t)G13_TEXTURE_SIZE_B ||
	    hex[strspn(hex, "0123456789abcdefABCDEF")])
		return false;
	for (size_t i = 0; i < G13_TEXTURE_SIZE_B; i++)
		packed[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	return true;
}

void put_image_format(json_object *to, const struct model_picture *picture)
{
	put_format(to, "format", "%s %s", g13_channels_name(picture->channels),
		   g13_channel_type_name(picture->type));
}

unsigned render_images(struct call *call, const struct place *place,
		       struct render_image images[MAX_RENDER_IMAGES])
{
	static const char *const colours[DECODE_MAX_TARGETS] = {
		"colour0", "colour1", "colour2", "colour3",
		"colour4", "colour5", "colour6", "colour7",
	};
	const struct decode_request request = replayer_for_decoder(call->replayer, place);
	const struct drm_asahi_cmd_render *render = &place->command->payload.render;
	struct g13_pbe_packed targets[DECODE_MAX_TARGETS];
	unsigned count = decode_targets(&request, render, targets);

	for (unsigned i = 0; i < count; i++)
		images[i] = (struct render_image){ { .pbe = targets[i] }, .name = colours[i] };
	for (unsigned is_stencil = 0; is_stencil < 2; is_stencil++) {
		struct render_image *image = &images[count];

		image->name = is_stencil ? "stencil" : "depth";
		image->is_discarded = !attachment_of_zls(render, is_stencil, &image->attachment);
		count += !!(is_stencil ? render->stencil.base : render->depth.base);
	}
	return count;
}

/* A submit stands for its last render. False if the place has none. */
static bool find_render(struct call *call, struct place *place)
{
	struct event_id id = place->id;

	for (size_t i = 0; !place->command && i < place->submit->survey->commands.count; i++) {
		if (place->submit->survey->commands.items[i].is_render)
			id.command = i + 1;
	}
	return id.command && replayer_locate(call->replayer, id, place, call->error) &&
	       place->command->is_render;
}

struct image_choice call_image(struct call *call)
{
	return (struct image_choice){
		call_text(call, "image") ?: "colour0",
		call_moment(call),
		call_text(call, "level") ? (int)call_number(call, "level", 0, UINT8_MAX) : -1,
		call_number(call, "layer", 0, UINT32_MAX),
		call_number(call, "sample", 0, UINT32_MAX),
	};
}

static bool has_no_fault(const struct model_picture *picture, struct error *error)
{
	return !picture->fault.kind ||
	       error_set(error, ERROR_UNSUPPORTED, "the image cannot be read: %s",
			 model_fault_text(&picture->fault));
}

static bool open_picture(struct call *call, const void *packed, bool is_pbe, int level,
			 struct plane *plane)
{
	struct model_picture *picture = plane->picture = model_picture_open(
		submit_memory_for_model(&call->replayer->memory), packed, is_pbe);

	if (!has_no_fault(picture, call->error))
		return false;
	if (level >= 0 && (level < (int)picture->first_level || level > (int)picture->last_level))
		return call_refuse(call, "the image has levels %u to %u, not %d",
				   picture->first_level, picture->last_level, level);
	if (level >= 0)
		model_picture_set_level(picture, level);
	plane->width = picture->width;
	plane->height = picture->height;
	plane->layers = picture->layers;
	plane->samples = picture->samples;
	plane->is_integer = picture->is_integer;
	return true;
}

static bool open_render_image(struct call *call, const struct render_image *image, int level,
			      struct plane *plane)
{
	const struct attachment *attachment = &image->attachment;
	struct g13_pbe_packed pbe = attachment_layer(attachment, plane->layer);

	if (!open_picture(call, &pbe, true, level, plane))
		return false;
	if ((plane->is_grey = attachment->layers)) {
		plane->layers = attachment->layers;
		plane->picture_layer = 0;
	}
	return true;
}

static bool open_attachment(struct call *call, const struct place *place,
			    struct image_choice choice, struct plane *plane)
{
	const struct drm_asahi_cmd_render *render = &place->command->payload.render;
	bool is_stencil = !strcmp(choice.name, "stencil");
	struct render_image images[MAX_RENDER_IMAGES];
	struct run run = { .moment = choice.moment };

	if (is_stencil || !strcmp(choice.name, "depth"))
		run.stores_depth = !attachment_of_zls(render, is_stencil, &images->attachment);
	if (!(run.stores_depth ? replayer_run(call->replayer, place, run, call->error) :
				 usage_run_to(call, place, choice.moment)))
		return false;

	for (unsigned i = 0, count = render_images(call, place, images); i < count; i++) {
		if (!strcmp(images[i].name, choice.name))
			return open_render_image(call, &images[i], choice.level, plane);
	}
	return error_set(call->error, ERROR_UNSUPPORTED, "the render has no %s", choice.name);
}

static bool open_heat(struct call *call, const struct place *place, enum heat_kind kind,
		      struct image_choice choice, struct plane *plane)
{
	const struct drm_asahi_cmd_render *render = &place->command->payload.render;

	if (choice.moment != MOMENT_AFTER)
		return call_refuse(call, "a heat map takes only when=after");
	plane->width = render->width_px;
	plane->height = render->height_px;
	plane->layers = render->layers;
	plane->samples = 1;
	plane->is_integer = plane->is_grey = true;
	return (plane->heat = heat_measure(call, place, kind, choice.layer));
}

static bool is_attachment_name(const char *name)
{
	size_t length = strlen("colour");

	return !strcmp(name, "depth") || !strcmp(name, "stencil") ||
	       (!strncmp(name, "colour", length) && isdigit((unsigned char)name[length]) &&
		!name[length + 1]);
}

static bool open_by_name(struct call *call, struct place place, struct image_choice choice,
			 struct plane *plane)
{
	uint8_t packed[G13_TEXTURE_SIZE_B];
	enum heat_kind kind = 0;
	bool is_pbe;

	if (parse_descriptor(choice.name, packed, &is_pbe))
		return usage_run_to(call, &place, choice.moment) &&
		       open_picture(call, packed, is_pbe, choice.level, plane);

	while (kind < HEAT_KINDS && strcmp(choice.name, heat_names[kind]) != 0)
		kind++;
	if (kind == HEAT_KINDS && !is_attachment_name(choice.name))
		return call_refuse(call,
				   "image takes colourN, depth, stencil, overdraw, cost, or a name "
				   "that the query `images` gives, not '%s'",
				   choice.name);
	if (!find_render(call, &place))
		return call_ok(call) && error_set(call->error, ERROR_UNSUPPORTED,
						  "event %s renders nothing, so it has no %s",
						  event_text(place.id), choice.name);
	return kind < HEAT_KINDS ? open_heat(call, &place, kind, choice, plane) :
				   open_attachment(call, &place, choice, plane);
}

bool plane_open(struct call *call, struct place place, struct image_choice choice,
		struct plane *plane)
{
	*plane = (struct plane){ .layer = choice.layer,
				 .sample = choice.sample,
				 .picture_layer = choice.layer };
	if (!open_by_name(call, place, choice, plane))
		return false;
	if (choice.layer >= plane->layers)
		return call_refuse(call, "the image has %u layers, so no layer %u", plane->layers,
				   choice.layer);
	if (choice.sample >= plane->samples)
		return call_refuse(call, "the image has %u samples, so no sample %u",
				   plane->samples, choice.sample);
	plane->row = xcalloc(plane->width + 1, sizeof(*plane->row));
	return true;
}

void plane_close(struct plane *plane)
{
	if (plane->picture)
		model_picture_close(plane->picture);
	free(plane->row);
}

bool plane_read(struct plane *plane, unsigned y, struct error *error)
{
	if (plane->picture) {
		model_picture_read(plane->picture, plane->picture_layer, y, plane->sample,
				   plane->row);
		return has_no_fault(plane->picture, error);
	}
	for (unsigned x = 0; x < plane->width; x++) {
		plane->row[x][0] = plane->heat[(size_t)y * plane->width + x];
		plane->row[x][3] = 1;
	}
	return true;
}

static void put_shape(json_object *json, const struct plane *plane)
{
	const struct model_picture *picture = plane->picture;
	uint64_t address;

	if (picture && picture->fault.kind) {
		put_text(json, "error", model_fault_text(&picture->fault));
		return;
	}
	if (picture)
		put_image_format(json, picture);
	put_number(json, "width", plane->width);
	put_number(json, "height", plane->height);
	put_number(json, "layers", plane->layers);
	put_number(json, "samples", plane->samples);
	put_number(json, "first_level", picture ? picture->first_level : 0);
	put_number(json, "last_level", picture ? picture->last_level : 0);
	put_bool(json, "integer", plane->is_integer);
	if (picture && model_picture_texel(picture, 0, 0, 0, 0, &address))
		put_address(json, "address", address);
}

/* An image that cannot be opened is listed all the same, with the reason. */
static void put_opened(struct call *call, json_object *json, struct plane *plane)
{
	put_shape(json, plane);
	plane_close(plane);
	call->error->kind = ERROR_NONE;
}

static void put_render_images(struct call *call, json_object *list, const struct place *place)
{
	const struct drm_asahi_cmd_render *render = &place->command->payload.render;
	struct render_image images[MAX_RENDER_IMAGES];

	for (unsigned i = 0, count = render_images(call, place, images); i < count; i++) {
		json_object *json = put_object(list, NULL);
		struct plane plane = { 0 };

		put_text(json, "image", images[i].name);
		put_text(json, "role", "attachment");
		put_format(json, "label", "%s%s", images[i].name,
			   images[i].is_discarded ? " (not stored)" : "");
		put_bool(json, "stored", !images[i].is_discarded);
		open_render_image(call, &images[i], -1, &plane);
		put_opened(call, json, &plane);
	}
	for (unsigned kind = 0; kind < HEAT_KINDS; kind++) {
		json_object *json = put_object(list, NULL);

		put_text(json, "image", heat_names[kind]);
		put_text(json, "role", "heat");
		put_text(json, "label", heat_names[kind]);
		put_shape(json, &(struct plane){ render->width_px, render->height_px,
						 render->layers, 1, .is_integer = true });
	}
}

static void put_used_image(struct call *call, json_object *json, const struct used_descriptor *used)
{
	const char *role = used->kind == USED_PBE ? "pbe" : "texture";
	struct plane plane = { 0 };

	put_image_name(json, "image", used->packed, used->kind == USED_PBE);
	put_text(json, "role", role);
	if (used->address)
		put_format(json, "label", "%s %s at %#llx", thread_stage_name(used->stage), role,
			   (unsigned long long)used->address);
	else
		put_format(json, "label", "%s %s %u", thread_stage_name(used->stage), role,
			   used->index);
	open_picture(call, used->packed, used->kind == USED_PBE, -1, &plane);
	put_opened(call, json, &plane);
}

bool query_images(struct call *call)
{
	json_object *list = put_list(call->json, "images");
	struct place place;

	if (!call_place(call, PLACE_ANY, &place))
		return false;

	bool is_render = find_render(call, &place);

	if (!call_ok(call) || !usage_run(call, &place))
		return false;
	if (is_render)
		put_render_images(call, list, &place);
	if (!place.work)
		return true;
	vec_foreach(used, &usage_of(call)->descriptors) {
		if (used->kind != USED_SAMPLER)
			put_used_image(call, put_object(list, NULL), used);
	}
	return true;
}
