// SPDX-License-Identifier: MIT
/* Two processes share a compressed image, a timeline and a sync file. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pipeline.h"

#define MEMORY_FD VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define TIMELINE_FD VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT
#define SYNC_FILE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT
#define DRAWN 42 /* a point of the timeline */

static const char *const extensions[] = { VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
					  VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME, NULL };
static const VkExternalMemoryImageCreateInfo external = {
	.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
	.handleTypes = MEMORY_FD,
};
static const VkRect2D patch = { { 13, 9 }, { 41, 30 } };

/*
 * Sends `fd`, or if that is negative receives one. What is sent stays open, since the validation
 * layer would take a later descriptor with the same number for the same object.
 */
static int pass_descriptor(int socket, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec byte = { &(char){ 0 }, 1 };
	struct msghdr message = { .msg_iov = &byte,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	if (fd >= 0) {
		assert_int_equal(sendmsg(socket, &message, 0), 1);
		return fd;
	}
	assert_int_equal(recvmsg(socket, &message, 0), 1);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static VkSemaphore semaphore_create(struct context *context,
				    VkExternalSemaphoreHandleTypeFlagBits kind)
{
	return context_semaphore(
		context, kind == SYNC_FILE ? VK_SEMAPHORE_TYPE_BINARY : VK_SEMAPHORE_TYPE_TIMELINE,
		INFO(VkExportSemaphoreCreateInfo, EXPORT_SEMAPHORE_CREATE_INFO,
		     .handleTypes = kind));
}

static void semaphore_send(struct context *context, int socket, VkSemaphore semaphore,
			   VkExternalSemaphoreHandleTypeFlagBits kind)
{
	int fd;

	CHECK(INSTANCE_CALL(context, vkGetSemaphoreFdKHR)(
		context->device,
		INFO(VkSemaphoreGetFdInfoKHR, SEMAPHORE_GET_FD_INFO_KHR, .semaphore = semaphore,
		     .handleType = kind),
		&fd));
	assert_true(fd >= 0);
	pass_descriptor(socket, fd);
}

static VkSemaphore semaphore_receive(struct context *context, int socket,
				     VkExternalSemaphoreHandleTypeFlagBits kind)
{
	VkSemaphore semaphore = semaphore_create(context, kind);

	CHECK(INSTANCE_CALL(context, vkImportSemaphoreFdKHR)(
		context->device,
		INFO(VkImportSemaphoreFdInfoKHR, IMPORT_SEMAPHORE_FD_INFO_KHR,
		     .semaphore = semaphore,
		     .flags = kind == SYNC_FILE ? VK_SEMAPHORE_IMPORT_TEMPORARY_BIT : 0,
		     .handleType = kind, .fd = pass_descriptor(socket, -1))));
	return semaphore;
}

static void hand_over(struct context *context, const struct image *image, uint32_t from_family,
		      uint32_t to_family)
{
	vkCmdPipelineBarrier(
		context->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
		VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
		INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
		     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
		     .oldLayout = VK_IMAGE_LAYOUT_GENERAL, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
		     .srcQueueFamilyIndex = from_family, .dstQueueFamilyIndex = to_family,
		     .image = image->handle, .subresourceRange = { image->aspects, 0, 1, 0, 1 }));
}

/* Once the sync file says that the image is clear, draws on it and signals the timeline. */
static void draw_for_parent(int socket)
{
	struct context *context = context_open(extensions);
	struct image image = image_create(
		context, (struct image){ .next = &external,
					 .memory_next = INFO(VkImportMemoryFdInfoKHR,
							     IMPORT_MEMORY_FD_INFO_KHR,
							     .handleType = MEMORY_FD,
							     .fd = pass_descriptor(socket, -1)) });
	const struct pass pass = { .colour = &image, .load = true };

	context_finish(context);

	VkSemaphore timeline = semaphore_create(context, TIMELINE_FD);

	semaphore_send(context, socket, timeline, TIMELINE_FD);

	VkSemaphore cleared = semaphore_receive(context, socket, SYNC_FILE);

	hand_over(context, &image, VK_QUEUE_FAMILY_EXTERNAL, 0);
	pass_begin(context, &pass);
	pipeline_bind(context, &pass, STRIPS);
	draw_rect(context, patch, 0, GREEN);
	vkCmdEndRendering(context->commands);
	hand_over(context, &image, 0, VK_QUEUE_FAMILY_EXTERNAL);
	context_submit(context, (struct sync_point){ cleared, 0 },
		       (struct sync_point){ timeline, DRAWN });
	context_close(context);
}

static uint32_t green_patch(int x, int y)
{
	return rect_contains(patch, x, y) ? GREEN : BACKGROUND;
}

static void have_child_draw(int socket)
{
	struct context *context = context_open(extensions);
	struct image image = image_create(
		context, (struct image){ .next = &external,
					 .memory_next = INFO(VkExportMemoryAllocateInfo,
							     EXPORT_MEMORY_ALLOCATE_INFO,
							     .handleTypes = MEMORY_FD) });
	int fd;

	CHECK(INSTANCE_CALL(context,
			    vkGetMemoryFdKHR)(context->device,
					      INFO(VkMemoryGetFdInfoKHR, MEMORY_GET_FD_INFO_KHR,
						   .memory = image.memory, .handleType = MEMORY_FD),
					      &fd));
	pass_descriptor(socket, fd);

	VkSemaphore timeline = semaphore_receive(context, socket, TIMELINE_FD);
	VkSemaphore cleared = semaphore_create(context, SYNC_FILE);

	/* Enough work that the child would overtake the last clear if it did not wait. */
	for (unsigned i = 0; i < 500; i++)
		image_clear(context, &image, 0, 0, colour_to_clear_value(RED));
	image_clear(context, &image, 0, 0, colour_to_clear_value(BACKGROUND));
	hand_over(context, &image, 0, VK_QUEUE_FAMILY_EXTERNAL);
	context_submit(context, NO_SYNC, (struct sync_point){ cleared, 0 });
	semaphore_send(context, socket, cleared, SYNC_FILE);

	/* Honeykrisp 26.1 lets later batches overtake the wait of one that has no work. */
	hand_over(context, &image, VK_QUEUE_FAMILY_EXTERNAL, 0);
	image_read(context, &image, (VkImageSubresource){ .aspectMask = image.aspects },
		   sizeof(uint32_t));
	context_submit(context, (struct sync_point){ timeline, DRAWN }, NO_SYNC);
	image_expect(context, &image, green_patch, 0);
	context_close(context);
}

TEST(sharing_lets_another_process_draw_on_a_cleared_image)
{
	int sockets[2], status;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
	fflush(stdout);

	pid_t child = fork();

	assert_true(child >= 0);
	close(sockets[child ? 0 : 1]);
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		setenv("CMOCKA_TEST_ABORT", "1", true);
		draw_for_parent(sockets[0]);
		fflush(stdout);
		_exit(0);
	}
	have_child_draw(sockets[1]);
	close(sockets[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}
LIST_TEST(sharing_lets_another_process_draw_on_a_cleared_image)
