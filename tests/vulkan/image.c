// SPDX-License-Identifier: MIT
#include "image.h"

static VkImageAspectFlags aspects_of(VkFormat format)
{
	switch (format) {
	case VK_FORMAT_D16_UNORM:
		return VK_IMAGE_ASPECT_DEPTH_BIT;
	case VK_FORMAT_D32_SFLOAT_S8_UINT:
		return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
	default:
		return VK_IMAGE_ASPECT_COLOR_BIT;
	}
}

static VkImageUsageFlags usage_of(const struct image *image)
{
	VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

	if (image->storage)
		return usage | VK_IMAGE_USAGE_STORAGE_BIT;
	if (image->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
		return usage | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
	return usage | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
}

struct image image_create(struct context *context, struct image image)
{
	VkMemoryRequirements needs;

	image.format = image.format ?: VK_FORMAT_R8G8B8A8_UNORM;
	image.width = image.width ?: TARGET_WIDTH;
	image.height = image.height ?: TARGET_HEIGHT;
	image.levels = image.levels ?: 1;
	image.layers = image.layers ?: 1;
	image.samples = image.samples ?: 1;
	image.aspects = aspects_of(image.format);

	const VkImageSubresourceRange whole = { image.aspects, 0, image.levels, 0, image.layers };

	CHECK(vkCreateImage(context->device,
			    INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .pNext = image.next,
				 .flags = image.sparse ?
						  VK_IMAGE_CREATE_SPARSE_BINDING_BIT |
							  VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT :
						  0,
				 .imageType = VK_IMAGE_TYPE_2D, .format = image.format,
				 .extent = { image.width, image.height, 1 },
				 .mipLevels = image.levels, .arrayLayers = image.layers,
				 .samples = image.samples, .usage = usage_of(&image)),
			    NULL, &image.handle));
	context_own(context, VK_OBJECT_TYPE_IMAGE, image.handle);
	if (!image.sparse) {
		vkGetImageMemoryRequirements(context->device, image.handle, &needs);
		image.memory = context_memory(context, needs, image.memory_next);
		CHECK(vkBindImageMemory(context->device, image.handle, image.memory, 0));
	}
	CHECK(vkCreateImageView(context->device,
				INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO,
				     .image = image.handle,
				     .viewType = image.layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY :
								    VK_IMAGE_VIEW_TYPE_2D,
				     .format = image.format, .subresourceRange = whole),
				NULL, &image.view));
	context_own(context, VK_OBJECT_TYPE_IMAGE_VIEW, image.view);
	vkCmdPipelineBarrier(context->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
			     INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
				  .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image.handle,
				  .subresourceRange = whole));
	return image;
}

void image_bind(struct context *context, const struct image *image, unsigned index)
{
	const VkDescriptorImageInfo view = { .imageView = image->view,
					     .imageLayout = VK_IMAGE_LAYOUT_GENERAL };

	vkUpdateDescriptorSets(
		context->device, 1,
		INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = context->set,
		     .dstBinding = image->storage ? BINDING_IMAGE : BINDING_TEXTURES,
		     .dstArrayElement = index, .descriptorCount = 1,
		     .descriptorType = image->storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE :
							VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
		     .pImageInfo = &view),
		0, NULL);
}

static int channel(uint32_t colour, unsigned index)
{
	return (uint8_t)(colour >> 8 * index);
}

VkClearColorValue colour_to_clear_value(uint32_t colour)
{
	VkClearColorValue value;

	for (unsigned i = 0; i < 4; i++)
		value.float32[i] = channel(colour, i) / 255.0f;
	return value;
}

void image_clear(struct context *context, const struct image *image, unsigned level, unsigned layer,
		 VkClearColorValue value)
{
	context_barrier(context);
	vkCmdClearColorImage(context->commands, image->handle, VK_IMAGE_LAYOUT_GENERAL, &value, 1,
			     &(VkImageSubresourceRange){ image->aspects, level, 1, layer, 1 });
}

void image_write(struct context *context, const struct image *image, VkRect2D area,
		 const uint32_t *texels)
{
	size_t size_B = area.extent.width * area.extent.height * sizeof(*texels);
	const VkBufferImageCopy copy = {
		.bufferOffset = context_offset_B(context, context_alloc(context, texels, size_B)),
		.imageSubresource = { image->aspects, .layerCount = 1 },
		.imageOffset = { area.offset.x, area.offset.y, 0 },
		.imageExtent = { area.extent.width, area.extent.height, 1 },
	};

	context_barrier(context);
	vkCmdCopyBufferToImage(context->commands, context->buffer, image->handle,
			       VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
}

void *image_read(struct context *context, const struct image *image, VkImageSubresource part,
		 size_t texel_B)
{
	const VkExtent3D size = { MAX(image->width >> part.mipLevel, 1),
				  MAX(image->height >> part.mipLevel, 1), 1 };
	void *texels = context_alloc(context, NULL, size.width * size.height * texel_B);
	const VkBufferImageCopy copy = {
		.bufferOffset = context_offset_B(context, texels),
		.imageSubresource = { part.aspectMask, part.mipLevel, part.arrayLayer, 1 },
		.imageExtent = size,
	};

	context_barrier(context);
	vkCmdCopyImageToBuffer(context->commands, image->handle, VK_IMAGE_LAYOUT_GENERAL,
			       context->buffer, 1, &copy);
	return texels;
}

static bool colours_agree(uint32_t a, uint32_t b, int tolerance)
{
	for (unsigned i = 0; i < 4; i++) {
		if (abs(channel(a, i) - channel(b, i)) > tolerance)
			return false;
	}
	return true;
}

void image_expect(struct context *context, const struct image *image,
		  uint32_t (*expected)(int x, int y), int tolerance)
{
	const unsigned most_shown = 5;
	const uint32_t *pixel =
		image_read(context, image, (VkImageSubresource){ .aspectMask = image->aspects },
			   sizeof(*pixel));
	unsigned wrong = 0;

	context_finish(context);
	for (unsigned y = 0; y < image->height; y++) {
		for (unsigned x = 0; x < image->width; x++, pixel++) {
			if (!colours_agree(*pixel, expected(x, y), tolerance) &&
			    wrong++ < most_shown)
				print_error("(%u, %u) is %08x, not %08x (ABGR)\n", x, y, *pixel,
					    expected(x, y));
		}
	}
	if (wrong)
		fail_msg("%u of %u pixels are wrong", wrong, image->width * image->height);
}
