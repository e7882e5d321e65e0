// SPDX-License-Identifier: MIT
#include "context.h"

#include <stdatomic.h>
#include <stdio.h>

#define BUFFER_B (8 << 20)
#define MAX_DEVICES 16

const char *context_device_name;
static atomic_uint complaints;

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity UNUSED,
			 VkDebugUtilsMessageTypeFlagsEXT types UNUSED,
			 const VkDebugUtilsMessengerCallbackDataEXT *data, void *user UNUSED)
{
	fprintf(stderr, "%s\n", data->pMessage);
	complaints++;
	return VK_FALSE;
}

static void create_instance(struct context *context)
{
	const char *layer = "VK_LAYER_KHRONOS_validation";
	const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
	const VkApplicationInfo *application =
		INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);

	CHECK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
				    .pApplicationInfo = application, .enabledLayerCount = 1,
				    .ppEnabledLayerNames = &layer, .enabledExtensionCount = 1,
				    .ppEnabledExtensionNames = &extension),
			       NULL, &context->instance));
	CHECK(INSTANCE_CALL(context, vkCreateDebugUtilsMessengerEXT)(
		context->instance,
		INFO(VkDebugUtilsMessengerCreateInfoEXT, DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
		     .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
		     .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
		     .pfnUserCallback = complain),
		NULL, &context->messenger));
}

static void choose_device(struct context *context)
{
	VkPhysicalDevice devices[MAX_DEVICES];
	uint32_t count = MAX_DEVICES;

	CHECK(vkEnumeratePhysicalDevices(context->instance, &count, devices));
	for (uint32_t i = 0; i < count; i++) {
		VkPhysicalDeviceProperties properties;

		vkGetPhysicalDeviceProperties(devices[i], &properties);
		if (strstr(properties.deviceName, context_device_name)) {
			printf("device: %s\n", properties.deviceName);
			context->physical = devices[i];
			return;
		}
	}
	fail_msg("none of the %u Vulkan devices is named \"%s\"", count, context_device_name);
}

static void create_device(struct context *context, const char *const *extensions)
{
	const VkPhysicalDeviceFeatures features = {
		.drawIndirectFirstInstance = true,
		.geometryShader = true,
		.multiDrawIndirect = true,
		.occlusionQueryPrecise = true,
		.shaderResourceResidency = true,
		.sparseBinding = true,
		.sparseResidencyImage2D = true,
		.tessellationShader = true,
	};
	void *v13 = INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
			 .dynamicRendering = true, .maintenance4 = true,
			 .shaderDemoteToHelperInvocation = true, .synchronization2 = true);
	void *v12 = INFO(
		VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = v13,
		.descriptorBindingPartiallyBound = true,
		.descriptorBindingSampledImageUpdateAfterBind = true,
		.descriptorBindingStorageImageUpdateAfterBind = true, .drawIndirectCount = true,
		.shaderSampledImageArrayNonUniformIndexing = true, .timelineSemaphore = true);
	void *v11 = INFO(VkPhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
			 .pNext = v12, .shaderDrawParameters = true);
	const float priority = 1;
	const VkDeviceQueueCreateInfo *queue =
		INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
		     .pQueuePriorities = &priority);
	uint32_t count = 0;

	while (extensions && extensions[count])
		count++;
	CHECK(vkCreateDevice(context->physical,
			     INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = v11,
				  .queueCreateInfoCount = 1, .pQueueCreateInfos = queue,
				  .enabledExtensionCount = count,
				  .ppEnabledExtensionNames = extensions,
				  .pEnabledFeatures = &features),
			     NULL, &context->device));
	vkGetDeviceQueue(context->device, 0, 0, &context->queue);
	CHECK(vkCreateCommandPool(context->device,
				  INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), NULL,
				  &context->pool));
	context_own(context, VK_OBJECT_TYPE_COMMAND_POOL, context->pool);
}

static void create_buffer(struct context *context)
{
	const VkBufferUsageFlags usage =
		VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
		VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
		VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
	VkMemoryRequirements needs;

	CHECK(vkCreateBuffer(
		context->device,
		INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_B, .usage = usage),
		NULL, &context->buffer));
	context_own(context, VK_OBJECT_TYPE_BUFFER, context->buffer);
	vkGetBufferMemoryRequirements(context->device, context->buffer, &needs);

	VkDeviceMemory memory = context_memory(context, needs, NULL);

	CHECK(vkBindBufferMemory(context->device, context->buffer, memory, 0));
	CHECK(vkMapMemory(context->device, memory, 0, BUFFER_B, 0, (void **)&context->map));
}

static void create_descriptors(struct context *context)
{
	static const VkDescriptorPoolSize sizes[BINDING_COUNT] = {
		[BINDING_BUFFER] = { VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1 },
		[BINDING_TEXTURES] = { VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, TEXTURE_COUNT },
		[BINDING_SAMPLERS] = { VK_DESCRIPTOR_TYPE_SAMPLER, SAMPLER_COUNT },
		[BINDING_IMAGE] = { VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1 },
	};
	const VkPushConstantRange push = { VK_SHADER_STAGE_ALL, 0, sizeof(struct constants) };
	VkDescriptorSetLayoutBinding bindings[BINDING_COUNT];
	VkDescriptorBindingFlags flags[BINDING_COUNT] = { 0 };
	VkDescriptorSetLayout layout;
	VkDescriptorPool pool;

	for (unsigned i = 0; i < BINDING_COUNT; i++) {
		bindings[i] =
			(VkDescriptorSetLayoutBinding){ i, sizes[i].type, sizes[i].descriptorCount,
							VK_SHADER_STAGE_ALL, NULL };
		if (i != BINDING_BUFFER)
			flags[i] = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT |
				   VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;
	}

	const void *binding_flags = INFO(VkDescriptorSetLayoutBindingFlagsCreateInfo,
					 DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
					 .bindingCount = BINDING_COUNT, .pBindingFlags = flags);

	CHECK(vkCreateDescriptorSetLayout(
		context->device,
		INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
		     .pNext = binding_flags,
		     .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
		     .bindingCount = BINDING_COUNT, .pBindings = bindings),
		NULL, &layout));
	context_own(context, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, layout);
	CHECK(vkCreatePipelineLayout(context->device,
				     INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
					  .setLayoutCount = 1, .pSetLayouts = &layout,
					  .pushConstantRangeCount = 1,
					  .pPushConstantRanges = &push),
				     NULL, &context->layout));
	context_own(context, VK_OBJECT_TYPE_PIPELINE_LAYOUT, context->layout);
	CHECK(vkCreateDescriptorPool(context->device,
				     INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
					  .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
					  .maxSets = 1, .poolSizeCount = BINDING_COUNT,
					  .pPoolSizes = sizes),
				     NULL, &pool));
	context_own(context, VK_OBJECT_TYPE_DESCRIPTOR_POOL, pool);
	CHECK(vkAllocateDescriptorSets(context->device,
				       INFO(VkDescriptorSetAllocateInfo,
					    DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
					    .descriptorSetCount = 1, .pSetLayouts = &layout),
				       &context->set));

	const VkDescriptorBufferInfo whole = { context->buffer, 0, VK_WHOLE_SIZE };

	vkUpdateDescriptorSets(
		context->device, 1,
		INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = context->set,
		     .dstBinding = BINDING_BUFFER, .descriptorCount = 1,
		     .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = &whole),
		0, NULL);
}

static void begin_commands(struct context *context)
{
	CHECK(vkAllocateCommandBuffers(context->device,
				       INFO(VkCommandBufferAllocateInfo,
					    COMMAND_BUFFER_ALLOCATE_INFO,
					    .commandPool = context->pool, .commandBufferCount = 1),
				       &context->commands));
	CHECK(vkBeginCommandBuffer(context->commands,
				   INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
	vkCmdBindDescriptorSets(context->commands, VK_PIPELINE_BIND_POINT_COMPUTE, context->layout,
				0, 1, &context->set, 0, NULL);
	vkCmdBindDescriptorSets(context->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, context->layout,
				0, 1, &context->set, 0, NULL);
	context_push(context, (struct constants){ 0 });
}

struct context *context_open(const char *const *extensions)
{
	struct context *context = xcalloc(1, sizeof(*context));

	create_instance(context);
	choose_device(context);
	create_device(context, extensions);
	create_buffer(context);
	create_descriptors(context);
	begin_commands(context);
	return context;
}

static void destroy(VkDevice device, struct owned object)
{
#define DESTROY(type, function)                                                                    \
	case VK_OBJECT_TYPE_##type:                                                                \
		return function(device, object.handle, NULL)

	switch (object.type) {
		DESTROY(BUFFER, vkDestroyBuffer);
		DESTROY(COMMAND_POOL, vkDestroyCommandPool);
		DESTROY(DESCRIPTOR_POOL, vkDestroyDescriptorPool);
		DESTROY(DESCRIPTOR_SET_LAYOUT, vkDestroyDescriptorSetLayout);
		DESTROY(DEVICE_MEMORY, vkFreeMemory);
		DESTROY(IMAGE, vkDestroyImage);
		DESTROY(IMAGE_VIEW, vkDestroyImageView);
		DESTROY(PIPELINE, vkDestroyPipeline);
		DESTROY(PIPELINE_LAYOUT, vkDestroyPipelineLayout);
		DESTROY(QUERY_POOL, vkDestroyQueryPool);
		DESTROY(SAMPLER, vkDestroySampler);
		DESTROY(SEMAPHORE, vkDestroySemaphore);
		DESTROY(SHADER_MODULE, vkDestroyShaderModule);
	default:
		fail_msg("cannot destroy an object of type %d", object.type);
	}
#undef DESTROY
}

void context_close(struct context *context)
{
	CHECK(vkDeviceWaitIdle(context->device));
	while (context->owned.count)
		destroy(context->device, context->owned.items[--context->owned.count]);
	vec_free(&context->owned);
	vkDestroyDevice(context->device, NULL);
	INSTANCE_CALL(context, vkDestroyDebugUtilsMessengerEXT)
	(context->instance, context->messenger, NULL);
	vkDestroyInstance(context->instance, NULL);
	free(context);
	assert_int_equal(atomic_exchange(&complaints, 0), 0);
}

void context_own(struct context *context, VkObjectType type, void *handle)
{
	vec_push(&context->owned, (struct owned){ type, handle });
}

VkDeviceMemory context_memory(struct context *context, VkMemoryRequirements needs, const void *next)
{
	VkPhysicalDeviceMemoryProperties properties;
	VkDeviceMemory memory = VK_NULL_HANDLE;

	vkGetPhysicalDeviceMemoryProperties(context->physical, &properties);
	foreach_bit(type, needs.memoryTypeBits) {
		if (!(properties.memoryTypes[type].propertyFlags &
		      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
			continue;
		CHECK(vkAllocateMemory(context->device,
				       INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
					    .pNext = next, .allocationSize = needs.size,
					    .memoryTypeIndex = type),
				       NULL, &memory));
		break;
	}
	assert_non_null(memory);
	context_own(context, VK_OBJECT_TYPE_DEVICE_MEMORY, memory);
	return memory;
}

void *context_alloc(struct context *context, const void *contents, size_t size_B)
{
	const size_t widest_texel_B = 16;
	uint8_t *allocation = context->map + context->used_B;

	context->used_B += ALIGN_UP(size_B, widest_texel_B);
	assert_true(context->used_B <= BUFFER_B);
	return contents ? memcpy(allocation, contents, size_B) : memset(allocation, 0, size_B);
}

VkDeviceSize context_offset_B(const struct context *context, const void *allocation)
{
	return (const uint8_t *)allocation - context->map;
}

uint32_t context_word(const struct context *context, const void *allocation)
{
	return context_offset_B(context, allocation) / sizeof(uint32_t);
}

void context_push(struct context *context, struct constants constants)
{
	vkCmdPushConstants(context->commands, context->layout, VK_SHADER_STAGE_ALL, 0,
			   sizeof(constants), &constants);
}

void context_barrier(struct context *context)
{
	const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

	vkCmdPipelineBarrier(
		context->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
		VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
		INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = any, .dstAccessMask = any),
		0, NULL, 0, NULL);
}

VkSemaphore context_semaphore(struct context *context, VkSemaphoreType type, const void *next)
{
	VkSemaphore semaphore;

	next = INFO(VkSemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, .pNext = next,
		    .semaphoreType = type);
	CHECK(vkCreateSemaphore(context->device,
				INFO(VkSemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, .pNext = next),
				NULL, &semaphore));
	context_own(context, VK_OBJECT_TYPE_SEMAPHORE, semaphore);
	return semaphore;
}

#define SEMAPHORE_INFO(point)                                                                      \
	INFO(VkSemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO, .semaphore = (point).semaphore,         \
	     .value = (point).value, .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT)

void context_submit(struct context *context, struct sync_point wait, struct sync_point signal)
{
	const VkCommandBufferSubmitInfo *commands =
		INFO(VkCommandBufferSubmitInfo, COMMAND_BUFFER_SUBMIT_INFO,
		     .commandBuffer = context->commands);

	context_barrier(context);
	CHECK(vkEndCommandBuffer(context->commands));
	CHECK(vkQueueSubmit2(context->queue, 1,
			     INFO(VkSubmitInfo2, SUBMIT_INFO_2,
				  .waitSemaphoreInfoCount = !!wait.semaphore,
				  .pWaitSemaphoreInfos = SEMAPHORE_INFO(wait),
				  .commandBufferInfoCount = 1, .pCommandBufferInfos = commands,
				  .signalSemaphoreInfoCount = !!signal.semaphore,
				  .pSignalSemaphoreInfos = SEMAPHORE_INFO(signal)),
			     VK_NULL_HANDLE));
	begin_commands(context);
}

void context_finish(struct context *context)
{
	context_submit(context, NO_SYNC, NO_SYNC);
	CHECK(vkQueueWaitIdle(context->queue));
}
