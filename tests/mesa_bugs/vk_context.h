/* SPDX-License-Identifier: MIT */
/* What the reproducers for Vulkan share. Build one with `cc NAME.c -lvulkan`. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define INFO(type, name, ...) (&(type){ .sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__ })
#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define BUFFER_B 65536

#define CHECK(call)                                                                                \
	do {                                                                                       \
		if ((call) < 0) {                                                                  \
			fprintf(stderr, "line %d: a call failed\n", __LINE__);                     \
			exit(2);                                                                   \
		}                                                                                  \
	} while (0)

static void *more_features; /* a chain that open_device() enables too */
static VkDevice device;
static VkCommandBuffer commands; /* recording */
static VkBuffer buffer;
static uint32_t *words; /* the buffer's */

/* On both Honeykrisp and lavapipe, the first type of memory is host-visible and coherent. */
static inline VkDeviceMemory allocate(VkMemoryRequirements needs)
{
	VkDeviceMemory memory;

	CHECK(vkAllocateMemory(
		device,
		INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size),
		NULL, &memory));
	return memory;
}

static inline void open_device(void)
{
	const VkApplicationInfo *application =
		INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
	const VkDeviceQueueCreateInfo *queue =
		INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
		     .pQueuePriorities = &(float){ 1 });
	const void *features =
		INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
		     .pNext = more_features, .dynamicRendering = 1);
	VkInstance instance;
	VkPhysicalDevice physical;
	VkCommandPool pool;
	VkMemoryRequirements needs;

	CHECK(vkCreateInstance(
		INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application),
		NULL, &instance));
	CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){ 1 }, &physical));
	CHECK(vkCreateDevice(physical,
			     INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features,
				  .queueCreateInfoCount = 1, .pQueueCreateInfos = queue),
			     NULL, &device));
	CHECK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO),
				  NULL, &pool));
	CHECK(vkAllocateCommandBuffers(device,
				       INFO(VkCommandBufferAllocateInfo,
					    COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
					    .commandBufferCount = 1),
				       &commands));
	CHECK(vkBeginCommandBuffer(commands,
				   INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
	CHECK(vkCreateBuffer(device,
			     INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_B,
				  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
					   VK_BUFFER_USAGE_TRANSFER_DST_BIT |
					   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
			     NULL, &buffer));
	vkGetBufferMemoryRequirements(device, buffer, &needs);

	VkDeviceMemory memory = allocate(needs);

	CHECK(vkBindBufferMemory(device, buffer, memory, 0));
	CHECK(vkMapMemory(device, memory, 0, BUFFER_B, 0, (void **)&words));
}

/* A square image for transfers and for `usage`, in the general layout. */
static inline VkImage create_image(VkFormat format, VkImageAspectFlags aspects, uint32_t size,
				   VkSampleCountFlagBits samples, VkImageUsageFlags usage)
{
	VkMemoryRequirements needs;
	VkImage image;

	usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
	CHECK(vkCreateImage(device,
			    INFO(VkImageCreateInfo, IMAGE_CREATE_INFO,
				 .imageType = VK_IMAGE_TYPE_2D, .format = format,
				 .extent = { size, size, 1 }, .mipLevels = 1, .arrayLayers = 1,
				 .samples = samples, .usage = usage),
			    NULL, &image));
	vkGetImageMemoryRequirements(device, image, &needs);
	CHECK(vkBindImageMemory(device, image, allocate(needs), 0));
	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
			     INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .newLayout = GENERAL,
				  .image = image, .subresourceRange = { aspects, 0, 1, 0, 1 }));
	return image;
}

/* Orders everything before it against everything after it, the host included. */
static inline void barrier(void)
{
	const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

	vkCmdPipelineBarrier(
		commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
		VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
		INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = any, .dstAccessMask = any),
		0, NULL, 0, NULL);
}

/* Copies the image to the start of the buffer, runs the commands and waits for them. */
static inline void read_image(VkImage image, VkImageAspectFlags aspect, uint32_t size)
{
	const VkBufferImageCopy whole = { .imageSubresource = { aspect, .layerCount = 1 },
					  .imageExtent = { size, size, 1 } };
	VkQueue queue;

	barrier();
	vkCmdCopyImageToBuffer(commands, image, GENERAL, buffer, 1, &whole);
	barrier();
	CHECK(vkEndCommandBuffer(commands));
	vkGetDeviceQueue(device, 0, 0, &queue);
	CHECK(vkQueueSubmit(queue, 1,
			    INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
				 .pCommandBuffers = &commands),
			    VK_NULL_HANDLE));
	CHECK(vkQueueWaitIdle(queue));
}

/* Gives main()'s status. */
static inline int expect(const char *what, uint32_t found, uint32_t expected)
{
	printf("%s is %#x, and should be %#x\n", what, found, expected);
	return found != expected;
}
