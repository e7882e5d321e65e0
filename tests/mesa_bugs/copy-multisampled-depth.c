// SPDX-License-Identifier: MIT
/*
 * Copies a multisampled depth of 1 over a depth of 0, and reads one sample of each pixel back.
 * Stock Mesa: a depth is 0,
 */
#include "vk_context.h"

#define FORMAT VK_FORMAT_D32_SFLOAT_S8_UINT
#define DEPTH VK_IMAGE_ASPECT_DEPTH_BIT
#define SIZE 32 /* large enough to be compressed */
#define ONE 0x3f800000

static const VkImageSubresourceRange whole = { DEPTH | VK_IMAGE_ASPECT_STENCIL_BIT, 0, 1, 0, 1 };

static VkImage cleared(VkSampleCountFlagBits samples, float depth)
{
	VkImage image = create_image(FORMAT, whole.aspectMask, SIZE, samples,
				     VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);

	vkCmdClearDepthStencilImage(commands, image, GENERAL,
				    &(VkClearDepthStencilValue){ depth, 0 }, 1, &whole);
	return image;
}

static VkImageView view_of(VkImage image)
{
	VkImageView view;

	CHECK(vkCreateImageView(device,
				INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
				     .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = FORMAT,
				     .subresourceRange = whole),
				NULL, &view));
	return view;
}

int main(void)
{
	const VkImageCopy copy = { .srcSubresource = { DEPTH, .layerCount = 1 },
				   .dstSubresource = { DEPTH, .layerCount = 1 },
				   .extent = { SIZE, SIZE, 1 } };

	open_device();
	VkImage from = cleared(4, 1), to = cleared(4, 0), resolved = cleared(1, 0.5f);
	const VkRenderingAttachmentInfo *resolve =
		INFO(VkRenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO, .imageView = view_of(to),
		     .imageLayout = GENERAL, .resolveMode = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
		     .resolveImageView = view_of(resolved), .resolveImageLayout = GENERAL);

	barrier();
	vkCmdCopyImage(commands, from, GENERAL, to, GENERAL, 1, &copy);
	barrier();
	vkCmdBeginRendering(commands, INFO(VkRenderingInfo, RENDERING_INFO,
					   .renderArea.extent = { SIZE, SIZE }, .layerCount = 1,
					   .pDepthAttachment = resolve));
	vkCmdEndRendering(commands);
	read_image(resolved, DEPTH, SIZE);
	for (unsigned i = 0; i < SIZE * SIZE; i++)
		if (words[i] != ONE)
			return expect("a depth", words[i], ONE);
	return 0;
}
