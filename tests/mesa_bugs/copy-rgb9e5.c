// SPDX-License-Identifier: MIT
/*
 * A copy keeps a texel's bits, even if its colour has another encoding.
 * Stock Mesa: the texel is 0x40000100
 */
#include "vk_context.h"

#define COLOUR VK_IMAGE_ASPECT_COLOR_BIT
#define TEXEL (16u << 27 | 1) /* a mantissa of 1, which is not normalised */

int main(void)
{
	const VkBufferImageCopy whole = { .imageSubresource = { COLOUR, .layerCount = 1 },
					  .imageExtent = { 1, 1, 1 } };

	open_device();
	VkImage image = create_image(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, COLOUR, 1, 1, 0);

	words[0] = TEXEL;
	vkCmdCopyBufferToImage(commands, buffer, image, GENERAL, 1, &whole);
	read_image(image, COLOUR, 1);
	return expect("the texel", words[0], TEXEL);
}
