// SPDX-License-Identifier: MIT
/* faulty STEP...: takes those steps and exits with 0, for the tests of `agxkit sim`'s verdict. */
#include <errno.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "shim/tests/client.h"

static struct client client;
static VEC(int) fences; /* a stack of sync files */

static int pop(void)
{
	assert_true(fences.count);
	return fences.items[--fences.count];
}

static struct drm_asahi_cmd_compute faulting(void)
{
	return (struct drm_asahi_cmd_compute){ .cdm_ctrl_stream_base = 0x6000000000,
					       .cdm_ctrl_stream_end = 0x6000000004 };
}

static void fault(void)
{
	struct drm_asahi_cmd_compute command = faulting();

	vec_push(&fences, client_submit(&client, &command, -1));
}

static void fault_without_fence(void)
{
	struct drm_asahi_cmd_compute command = faulting();
	struct gpu_commands commands = { 0 };

	gpu_commands_add_compute(&commands, &command);

	struct drm_asahi_submit submit = { .cmdbuf = (uintptr_t)commands.bytes.items,
					   .cmdbuf_size = commands.bytes.count,
					   .queue_id = client.queue.id };

	assert_int_equal(drmIoctl(client.fd, DRM_IOCTL_ASAHI_SUBMIT, &submit), 0);
	vec_free(&commands.bytes);
}

static void fault_on_timeline(void)
{
	struct drm_asahi_cmd_compute command = faulting();
	uint32_t timeline = client_syncobj(&client);

	assert_int_equal(client_try_submit(&client, &command, 0, timeline, 1), 0);
	vec_push(&fences, syncobj_to_sync_file(&client, timeline));
}

static void succeed(void)
{
	vec_push(&fences, client_submit(&client, &client.nothing, -1));
}

static void spin(void)
{
	vec_push(&fences, client_spin(&client));
}

static void release(void)
{
	client.flags->released = true;
}

static void use_new_queue(void)
{
	struct error error;

	assert_true(gpu_queue_create(&client.queue, &client.vm, &error));
}

static void merge(void)
{
	struct sync_merge_data args = { .fd2 = pop() };

	assert_int_equal(ioctl(pop(), SYNC_IOC_MERGE, &args), 0);
	vec_push(&fences, args.fence);
}

static void wait_only(void)
{
	assert_true(poll_for(pop(), POLLIN, PATIENCE_MS));
}

static void check(void)
{
	sync_file_finish(pop());
}

static void check_too_early(void)
{
	assert_int_equal(sync_file_status(pop()), 0);
}

/* The child takes the remaining steps. */
static void fork_and_wait(void)
{
	pid_t child = fork_test_child();

	if (child) {
		assert_exits_cleanly(child);
		exit(0);
	}
}

/* The child takes the remaining steps, and the parent leaves once it has submitted a hang. */
static void orphan_a_hang(void)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	if (fork_test_child())
		exit(read(ends[0], &(char){ 0 }, 1) != 1);
	spin();
	assert_int_equal(write(ends[1], "", 1), 1);
}

/* The parent leaves, and the child takes the remaining steps once its input has ended. */
static void linger(void)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	if (fork())
		exit(read(ends[0], &(char){ 0 }, 1) != 1);
	succeed();
	assert_int_equal(write(ends[1], "", 1), 1);
	getchar();
}

static void close_node(void)
{
	close(client.fd);
}

static void quit(void)
{
	_exit(0);
}

static void become_true(void)
{
	execlp("true", "true", NULL);
}

static void die(void)
{
	raise(SIGKILL);
}

static const struct step {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "fault", fault },
	{ "fault-without-fence", fault_without_fence },
	{ "fault-on-timeline", fault_on_timeline },
	{ "succeed", succeed },
	{ "spin", spin },
	{ "release", release },
	{ "new-queue", use_new_queue },
	{ "merge", merge },
	{ "wait", wait_only },
	{ "check", check },
	{ "check-too-early", check_too_early },
	{ "fork", fork_and_wait },
	{ "orphan-a-hang", orphan_a_hang },
	{ "linger", linger },
	{ "close", close_node },
	{ "_exit", quit },
	{ "exec", become_true },
	{ "die", die },
};

int main(int argc, char **argv)
{
	setenv("CMOCKA_TEST_ABORT", "1", true);
	client_open(&client);
	for (int i = 1; i < argc; i++) {
		const struct step *step = steps;

		while (strcmp(step->name, argv[i]) != 0)
			assert_true(++step < steps + ARRAY_SIZE(steps));
		step->take();
	}
	return 0;
}
