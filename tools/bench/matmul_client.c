// SPDX-License-Identifier: MIT
/*
 * matmul-client REPEATS
 *
 * Multiplies two matrices with workloads/matmul.comp on the first Vulkan device, prints the
 * device's name, and fails unless the product is exact. The elements are small integers, so that
 * neither the order of the sums nor a fused multiply-add changes it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "matmul.spv.h"

/* As in the shader. */
#define SIDE 512
#define TILE 64

#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : errx(1, "%s failed", #call))
#define INFO(type, name, ...) (&(type){ .sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__ })

struct matrices {
	float a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];
};

static VkDevice open_device(void)
{
	VkPhysicalDeviceProperties properties;
	VkPhysicalDevice physical;
	VkInstance instance;
	VkDevice device;
	uint32_t count = 1;

	CHECK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
				    .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO,
							     .apiVersion = VK_API_VERSION_1_2)),
			       NULL, &instance));
	if (vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || !count)
		errx(1, "there is no Vulkan device");
	vkGetPhysicalDeviceProperties(physical, &properties);
	puts(properties.deviceName);
	CHECK(vkCreateDevice(
		physical,
		INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO,
		     .pNext = INFO(VkPhysicalDeviceVulkan12Features,
				   PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .bufferDeviceAddress = 1),
		     .queueCreateInfoCount = 1,
		     .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
					       .queueCount = 1, .pQueuePriorities = &(float){ 1 })),
		NULL, &device));
	return device;
}

/* The first type of memory is host-visible and coherent in both Honeykrisp and lavapipe. */
static struct matrices *allocate(VkDevice device, VkDeviceAddress *address)
{
	VkDeviceMemory memory;
	VkBuffer buffer;
	void *map;

	CHECK(vkCreateBuffer(device,
			     INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO,
				  .size = sizeof(struct matrices),
				  .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT),
			     NULL, &buffer));
	CHECK(vkAllocateMemory(
		device,
		INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
		     .pNext = INFO(VkMemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
				   .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT),
		     .allocationSize = sizeof(struct matrices)),
		NULL, &memory));
	CHECK(vkBindBufferMemory(device, buffer, memory, 0));
	CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &map));
	*address = vkGetBufferDeviceAddress(
		device,
		INFO(VkBufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer));
	return map;
}

static VkPipeline compile(VkDevice device, VkPipelineLayout layout)
{
	VkShaderModule module;
	VkPipeline pipeline;

	CHECK(vkCreateShaderModule(device,
				   INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
					.codeSize = sizeof(matmul_spv), .pCode = matmul_spv),
				   NULL, &module));
	CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
				       INFO(VkComputePipelineCreateInfo,
					    COMPUTE_PIPELINE_CREATE_INFO,
					    .stage = *INFO(VkPipelineShaderStageCreateInfo,
							   PIPELINE_SHADER_STAGE_CREATE_INFO,
							   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
							   .module = module, .pName = "main"),
					    .layout = layout),
				       NULL, &pipeline));
	return pipeline;
}

static VkCommandBuffer record(VkDevice device, VkDeviceAddress address)
{
	VkPushConstantRange range = { VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(address) };
	VkCommandBuffer commands;
	VkPipelineLayout layout;
	VkCommandPool pool;

	CHECK(vkCreatePipelineLayout(device,
				     INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
					  .pushConstantRangeCount = 1,
					  .pPushConstantRanges = &range),
				     NULL, &layout));
	CHECK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO),
				  NULL, &pool));
	CHECK(vkAllocateCommandBuffers(device,
				       INFO(VkCommandBufferAllocateInfo,
					    COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
					    .commandBufferCount = 1),
				       &commands));
	CHECK(vkBeginCommandBuffer(commands,
				   INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compile(device, layout));
	vkCmdPushConstants(commands, layout, range.stageFlags, 0, range.size, &address);
	vkCmdDispatch(commands, SIDE / TILE, SIDE / TILE, 1);
	vkCmdPipelineBarrier(
		commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
		INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
		     .dstAccessMask = VK_ACCESS_HOST_READ_BIT),
		0, NULL, 0, NULL);
	CHECK(vkEndCommandBuffer(commands));
	return commands;
}

static void check_product(const struct matrices *m)
{
	for (unsigned y = 0; y < SIDE; y++) {
		float row[SIDE] = { 0 };

		for (unsigned k = 0; k < SIDE; k++)
			for (unsigned x = 0; x < SIDE; x++)
				row[x] += m->a[y][k] * m->b[k][x];
		for (unsigned x = 0; x < SIDE; x++)
			if (m->c[y][x] != row[x])
				errx(1, "element %u, %u is %g, not %g", x, y, m->c[y][x], row[x]);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: matmul-client REPEATS");

	VkDevice device = open_device();
	VkDeviceAddress address;
	struct matrices *m = allocate(device, &address);
	VkCommandBuffer commands = record(device, address);
	VkQueue queue;

	for (unsigned y = 0; y < SIDE; y++) {
		for (unsigned x = 0; x < SIDE; x++) {
			m->a[y][x] = random() % 15 - 7;
			m->b[y][x] = random() % 15 - 7;
		}
	}
	vkGetDeviceQueue(device, 0, 0, &queue);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		CHECK(vkQueueSubmit(queue, 1,
				    INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
					 .pCommandBuffers = &commands),
				    VK_NULL_HANDLE));
		CHECK(vkQueueWaitIdle(queue));
	}
	check_product(m);
	return 0;
}
