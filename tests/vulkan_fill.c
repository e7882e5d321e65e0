// SPDX-License-Identifier: MIT
/* Fills a buffer on the first Vulkan device, checks it, and prints the device's name. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define WORDS 1000
#define PATTERN 0x600df111

#define CHECK(call)                                                                                \
	do {                                                                                       \
		VkResult result = call;                                                            \
		if (result < 0) {                                                                  \
			fprintf(stderr, "%s: %d\n", #call, result);                                \
			exit(EXIT_FAILURE);                                                        \
		}                                                                                  \
	} while (0)

#define INFO(type, kind, ...) (&(const Vk##type){ .sType = VK_STRUCTURE_TYPE_##kind, __VA_ARGS__ })

static void fill(VkDevice device, VkBuffer buffer)
{
	VkCommandPool pool;
	VkCommandBuffer commands;
	VkQueue queue;

	CHECK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO),
				  NULL, &pool));
	CHECK(vkAllocateCommandBuffers(device,
				       INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
					    .commandPool = pool, .commandBufferCount = 1),
				       &commands));
	CHECK(vkBeginCommandBuffer(commands,
				   INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
	vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, PATTERN);
	CHECK(vkEndCommandBuffer(commands));
	vkGetDeviceQueue(device, 0, 0, &queue);
	CHECK(vkQueueSubmit(queue, 1,
			    INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
				 .pCommandBuffers = &commands),
			    VK_NULL_HANDLE));
	CHECK(vkQueueWaitIdle(queue));
}

int main(void)
{
	VkInstance instance;
	VkPhysicalDevice gpu = VK_NULL_HANDLE;
	VkPhysicalDeviceProperties properties;
	VkDevice device;
	VkBuffer buffer;
	VkMemoryRequirements needs;
	VkDeviceMemory memory;
	uint32_t *words;

	CHECK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO), NULL, &instance));
	CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){ 1 }, &gpu));
	vkGetPhysicalDeviceProperties(gpu, &properties);
	CHECK(vkCreateDevice(
		gpu,
		INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
		     .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
					       .queueCount = 1, .pQueuePriorities = &(float){ 1 })),
		NULL, &device));
	CHECK(vkCreateBuffer(device,
			     INFO(BufferCreateInfo, BUFFER_CREATE_INFO,
				  .size = WORDS * sizeof(*words),
				  .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT),
			     NULL, &buffer));
	vkGetBufferMemoryRequirements(device, buffer, &needs);

	/* Honeykrisp's first memory type is host-visible and coherent. */
	CHECK(vkAllocateMemory(
		device,
		INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size), NULL,
		&memory));
	CHECK(vkBindBufferMemory(device, buffer, memory, 0));
	CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&words));
	fill(device, buffer);

	for (int i = 0; i < WORDS; i++) {
		if (words[i] != PATTERN) {
			fprintf(stderr, "word %d is %#x\n", i, words[i]);
			return EXIT_FAILURE;
		}
	}
	puts(properties.deviceName);
	return EXIT_SUCCESS;
}
