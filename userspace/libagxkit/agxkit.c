/* SPDX-License-Identifier: MIT */
/* The public interface's errors, devices, buffers, textures and targets. */
#include "libagxkit/objects.h"

_Thread_local struct error last_error;

const char *agxkit_error(void)
{
	/* The two are joined once, which empties the first. */
	if (last_error.detail && *last_error.text) {
		error_attach(&last_error, xasprintf("%s\n%s", last_error.text, last_error.detail));
		*last_error.text = '\0';
	}
	return last_error.detail ?: last_error.text;
}

static struct agxkit_device *device_create(const struct gpu_device *gpu)
{
	struct agxkit_device *device = xcalloc(1, sizeof(*device));

	device->gpu = *gpu;
	device->context =
		pipe_context_create(&device->gpu, &(struct pipe_options){ 0 }, &last_error);
	if (device->context)
		return device;
	agxkit_close(device);
	return NULL;
}

struct agxkit_device *agxkit_open(const char *path)
{
	struct gpu_device gpu;

	return gpu_device_open(&gpu, path, &last_error) ? device_create(&gpu) : NULL;
}

struct agxkit_device *agxkit_open_fd(int fd)
{
	struct gpu_device gpu;

	return gpu_device_from_fd(&gpu, fd, &last_error) ? device_create(&gpu) : NULL;
}

#define destroy_all(list, destroy)                                                                 \
	for (__typeof__(LIST_FIRST(list)) it = LIST_FIRST(list), next; it; it = next) {            \
		next = LIST_NEXT(it, link);                                                        \
		destroy(it);                                                                       \
	}

void agxkit_close(struct agxkit_device *device)
{
	if (!device)
		return;
	destroy_all(&device->programs, agxkit_program_destroy);
	destroy_all(&device->targets, agxkit_target_destroy);
	destroy_all(&device->textures, agxkit_texture_destroy);
	destroy_all(&device->buffers, agxkit_buffer_destroy);
	pipe_context_destroy(device->context);
	gpu_device_close(&device->gpu);
	free(device);
}

bool agxkit_finish(struct agxkit_device *device)
{
	return given(device) && pipe_flush(device->context, &last_error);
}

struct agxkit_buffer *agxkit_buffer_create(struct agxkit_device *device, const void *data,
					   size_t size_B)
{
	if (!given(device))
		return NULL;

	struct gpu_buffer *memory = pipe_buffer_create(device->context, data, size_B, &last_error);

	if (!memory)
		return NULL;

	struct agxkit_buffer *buffer = xcalloc(1, sizeof(*buffer));

	*buffer = (struct agxkit_buffer){ .device = device, .memory = memory };
	LIST_INSERT_HEAD(&device->buffers, buffer, link);
	return buffer;
}

void agxkit_buffer_destroy(struct agxkit_buffer *buffer)
{
	if (!buffer)
		return;
	programs_unbind(buffer->device, buffer->memory);
	pipe_buffer_destroy(buffer->device->context, buffer->memory);
	LIST_REMOVE(buffer, link);
	free(buffer);
}

void *agxkit_buffer_map(struct agxkit_buffer *buffer)
{
	return given(buffer) ? buffer->memory->map : NULL;
}

uint64_t agxkit_buffer_address(const struct agxkit_buffer *buffer)
{
	return given(buffer) ? buffer->memory->va : 0;
}

static bool create_mipmapped(struct pipe_context *context, struct pipe_image *image,
			     const uint8_t *texels)
{
	if (!pipe_tiled_image_create(context, image, &last_error))
		return false;
	for (unsigned level = 0; texels && level < pipe_image_levels(image); level++) {
		for (unsigned y = 0; y < minify(image->height_px, level); y++) {
			for (unsigned x = 0; x < minify(image->width_px, level); x++) {
				memcpy(pipe_image_texel(image, level, 0, x, y), texels,
				       sizeof(uint32_t));
				texels += sizeof(uint32_t);
			}
		}
	}
	return true;
}

struct agxkit_texture *agxkit_texture_create(struct agxkit_device *device,
					     enum agxkit_format format, uint32_t width_px,
					     uint32_t height_px, bool mipmapped, const void *texels)
{
	static const enum pipe_format formats[] = {
		[AGXKIT_RGBA8] = PIPE_RGBA8, [AGXKIT_RGBA32F] = PIPE_RGBA32F,
		[AGXKIT_R32F] = PIPE_R32F,   [AGXKIT_R32UI] = PIPE_R32UI,
		[AGXKIT_R32I] = PIPE_R32I,
	};

	if (!given(device))
		return NULL;
	if ((unsigned)format >= ARRAY_SIZE(formats)) {
		error_set(&last_error, ERROR_INPUT, "there is no format %u", format);
		return NULL;
	}

	struct pipe_image image = { .format = formats[format],
				    .width_px = width_px,
				    .height_px = height_px,
				    .layers = 1,
				    .mipmapped = true };

	if (mipmapped ? !create_mipmapped(device->context, &image, texels) :
			!pipe_image_create(device->context, &image, formats[format], width_px,
					   height_px, 1, texels, &last_error))
		return NULL;

	struct agxkit_texture *texture = xcalloc(1, sizeof(*texture));

	*texture = (struct agxkit_texture){ .device = device, .image = image };
	LIST_INSERT_HEAD(&device->textures, texture, link);
	return texture;
}

void agxkit_texture_destroy(struct agxkit_texture *texture)
{
	if (!texture || texture->is_targets)
		return;
	programs_unbind(texture->device, texture->image.memory);
	pipe_buffer_destroy(texture->device->context, texture->image.memory);
	LIST_REMOVE(texture, link);
	free(texture);
}

struct agxkit_target *agxkit_target_create(struct agxkit_device *device, uint32_t width_px,
					   uint32_t height_px)
{
	struct pipe_target created;

	if (!given(device) ||
	    !pipe_target_create(device->context, &created, width_px, height_px, 1, &last_error))
		return NULL;

	struct agxkit_target *target = xcalloc(1, sizeof(*target));

	*target = (struct agxkit_target){
		.device = device,
		.target = created,
		.texture = { .device = device, .image = created.colour, .is_targets = true }
	};
	LIST_INSERT_HEAD(&device->targets, target, link);
	return target;
}

void agxkit_target_destroy(struct agxkit_target *target)
{
	if (!target)
		return;
	programs_unbind(target->device, target->target.colour.memory);
	pipe_target_destroy(target->device->context, &target->target);
	LIST_REMOVE(target, link);
	free(target);
}

bool agxkit_target_clear(struct agxkit_target *target, const float rgba[4])
{
	return given(target) && pipe_clear(target->device->context, &target->target, rgba,
					   &(float){ 1 }, &last_error);
}

bool agxkit_target_read(struct agxkit_target *target, uint8_t *rgba)
{
	return given(target) && given(rgba) &&
	       pipe_read_colour(target->device->context, &target->target, 0, rgba, &last_error);
}

struct agxkit_texture *agxkit_target_texture(struct agxkit_target *target)
{
	return given(target) ? &target->texture : NULL;
}
