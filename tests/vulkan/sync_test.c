// SPDX-License-Identifier: MIT
#include <pthread.h>

#include "pipeline.h"

static VkResult timeline_wait(struct context *context, VkSemaphore timeline, uint64_t value,
			      uint64_t timeout_ns)
{
	return vkWaitSemaphores(context->device,
				INFO(VkSemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
				     .pSemaphores = &timeline, .pValues = &value),
				timeout_ns);
}

/*
 * The host and the GPU take turns to append digits to a word. All the GPU's turns are submitted
 * first, so each waits for a point that does not exist yet.
 */
static void take_turns(struct context *context)
{
	const uint64_t moment_ns = 10000000, last = 8;
	uint32_t *word = context_alloc(context, NULL, sizeof(*word));
	uint32_t at = context_word(context, word), expected = 0;
	VkSemaphore timeline = context_semaphore(context, VK_SEMAPHORE_TYPE_TIMELINE, NULL);

	for (uint64_t turn = 2; turn <= last; turn += 2) {
		pipeline_bind_compute(context, "append.comp");
		context_push(context, (struct constants){ at, at, turn });
		vkCmdDispatch(context->commands, 1, 1, 1);
		context_submit(context, (struct sync_point){ timeline, turn - 1 },
			       (struct sync_point){ timeline, turn });
	}
	for (uint64_t turn = 1; turn < last; turn += 2) {
		uint64_t reached;

		assert_int_equal(timeline_wait(context, timeline, turn, moment_ns), VK_TIMEOUT);
		CHECK(vkGetSemaphoreCounterValue(context->device, timeline, &reached));
		assert_int_equal(reached, turn - 1);
		assert_int_equal(*word, expected);

		*word = 10 * *word + turn;
		CHECK(vkSignalSemaphore(context->device,
					INFO(VkSemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO,
					     .semaphore = timeline, .value = turn)));
		CHECK(timeline_wait(context, timeline, turn + 1, WAIT_NS));
		expected = 100 * expected + 10 * turn + turn + 1;
	}
	assert_int_equal(*word, 12345678);
}

VULKAN_TEST(timeline_lets_the_host_and_the_gpu_take_turns)
{
	take_turns(context);
}

static void *take_turns_on_a_new_device(void *unused UNUSED)
{
	struct context *context = context_open(NULL);

	take_turns(context);
	context_close(context);
	return NULL;
}

/* cmocka ends the program when an assertion fails on another thread. */
VULKAN_TEST(timelines_of_devices_on_several_threads_stay_apart)
{
	pthread_t threads[3];

	for (unsigned i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, take_turns_on_a_new_device, NULL), 0);
	take_turns(context);
	for (unsigned i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}
