/* SPDX-License-Identifier: MIT */
/* Just enough Vulkan for the tests: one queue, one buffer, one descriptor set, one layout. */
#pragma once

#include <vulkan/vulkan.h>

#include "util/alloc.h"
#include "util/test.h"

#include "shaders/interface.h"

#define CHECK(call) assert_int_equal(call, VK_SUCCESS)

/* INFO(VkFenceCreateInfo, FENCE_CREATE_INFO, .flags = 0) gives a pointer to a filled-in struct. */
#define INFO(type, name, ...) (&(type){ .sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__ })

#define INSTANCE_CALL(context, name) ((PFN_##name)vkGetInstanceProcAddr((context)->instance, #name))

#define WAIT_NS UINT64_C(300000000000)

struct owned {
	VkObjectType type;
	void *handle;
};

struct context {
	VkInstance instance;
	VkDebugUtilsMessengerEXT messenger;
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;
	VkCommandPool pool;
	VkCommandBuffer commands; /* always recording, with the set bound */
	VkPipelineLayout layout;
	VkDescriptorSet set;
	VkBuffer buffer;
	uint8_t *map;
	size_t used_B;
	VEC(struct owned) owned;
};

/* The name of the only device that may be used must contain this. */
extern const char *context_device_name;

/* `extensions` are the device's, ended by NULL. Closing fails if the validation layer spoke. */
struct context *context_open(const char *const *extensions);
void context_close(struct context *context);

/* Has the object destroyed with the context. */
void context_own(struct context *context, VkObjectType type, void *handle);

/* Host-visible and coherent. `next` extends the VkMemoryAllocateInfo. */
VkDeviceMemory context_memory(struct context *context, VkMemoryRequirements needs,
			      const void *next);

/* Part of the buffer: zeroed, or a copy of `contents`. */
void *context_alloc(struct context *context, const void *contents, size_t size_B);
VkDeviceSize context_offset_B(const struct context *context, const void *allocation);
uint32_t context_word(const struct context *context, const void *allocation);

void context_push(struct context *context, struct constants constants);

/* Orders everything before it against everything after it, the host included. */
void context_barrier(struct context *context);

/* `next` extends the VkSemaphoreCreateInfo. */
VkSemaphore context_semaphore(struct context *context, VkSemaphoreType type, const void *next);

struct sync_point {
	VkSemaphore semaphore;
	uint64_t value;
};

#define NO_SYNC ((struct sync_point){ 0 })

/* Submits what has been recorded. */
void context_submit(struct context *context, struct sync_point wait, struct sync_point signal);

/* The same, and waits for the queue. */
void context_finish(struct context *context);

/* Defines and lists a test, whose body gets an open `context`. */
#define VULKAN_TEST(name)                                                                          \
	static void name##_body(struct context *context);                                          \
	TEST(name)                                                                                 \
	{                                                                                          \
		struct context *context = context_open(NULL);                                      \
		name##_body(context);                                                              \
		context_close(context);                                                            \
	}                                                                                          \
	LIST_TEST(name)                                                                            \
	static void name##_body(struct context *context)

#define LIST_TEST(name)                                                                            \
	__attribute__((constructor)) static void name##_list(void)                                 \
	{                                                                                          \
		main_list_test((struct CMUnitTest)cmocka_unit_test(name));                         \
	}

void main_list_test(struct CMUnitTest test);
