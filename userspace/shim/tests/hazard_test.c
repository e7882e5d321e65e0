// SPDX-License-Identifier: MIT
/* Breaches that span commands. tests/rules/ runs each case by name, since a breach fails a run. */
#include <errno.h>
#include <linux/dma-buf.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/tests/client.h"
#include "util/waive.h"

#define NONE DRM_ASAHI_BARRIER_NONE

struct bench {
	struct client client;
	int log, real_stderr;
	char said[4096];
};

static struct error error;

static int set_up(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof(*bench));

	client_open(&bench->client);
	bench->client.flags->started = 0;
	bench->log = memfd_create("stderr", 0);
	bench->real_stderr = dup(STDERR_FILENO);
	dup2(bench->log, STDERR_FILENO);
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	sim_waive("unbound-in-flight");
	dup2(bench->real_stderr, STDERR_FILENO);
	close(bench->real_stderr);
	close(bench->log);
	client_close(&bench->client);
	free(bench);
	return 0;
}

static void assert_said(struct bench *bench, const char *format, ...) PRINTF_LIKE(2, 3);

static void assert_said(struct bench *bench, const char *format, ...)
{
	char wanted[256];
	va_list args;

	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);
	assert_true(pread(bench->log, bench->said, sizeof(bench->said) - 1, 0) >= 0);
	if (!strstr(bench->said, wanted)) {
		dup2(bench->real_stderr, STDERR_FILENO);
		fail_msg("wanted '%s' in '%s'", wanted, bench->said);
	}
}

static void assert_silent(const struct bench *bench)
{
	assert_int_equal(lseek(bench->log, 0, SEEK_END), 0);
}

static int finish(const struct gpu_queue *queue)
{
	int status;

	assert_true(gpu_sync_status(queue->device, queue->syncobj, PATIENCE_MS, &status, &error));
	return status;
}

static void submit(struct gpu_queue *queue, struct gpu_commands *commands)
{
	assert_true(gpu_queue_submit(queue, commands, &error));
	vec_free(&commands->bytes);
	*commands = (struct gpu_commands){ 0 };
}

static void submit_spinner(struct client *client)
{
	struct gpu_commands commands = { 0 };

	gpu_commands_add_compute(&commands, &client->spin);
	submit(&client->queue, &commands);
}

static uint64_t started_va(const struct client *client)
{
	return client->flag_buffer->va + offsetof(struct spin_flags, started);
}

/*
 * A render command that reads the word which the spinner sets, as the count of an indirect draw.
 * The next word, its number of instances, is 0.
 */
static void add_reader(struct client *client, struct gpu_commands *commands, uint16_t cdm_barrier)
{
	struct cmd_stream vdm = { .pool = &client->data };
	size_t header_at = commands->bytes.count;

	cmd_vdm_begin(&vdm);
	cmd_vdm_draw(&vdm, &(struct cmd_draw){ .indirect = started_va(client) });
	cmd_vdm_finish(&vdm);

	struct drm_asahi_cmd_render render = {
		.vdm_ctrl_stream_base = vdm.start.va,
		.width_px = 1,
		.height_px = 1,
		.layers = 1,
		.utile_width_px = CMD_TILE_PX,
		.utile_height_px = CMD_TILE_PX,
		.samples = 1,
	};
	struct drm_asahi_cmd_header header = { DRM_ASAHI_CMD_RENDER, sizeof(render), NONE,
					       cdm_barrier };

	commands->bytes.count += sizeof(header) + sizeof(render);
	vec_reserve(&commands->bytes, commands->bytes.count);
	memcpy(commands->bytes.items + header_at, &header, sizeof(header));
	memcpy(commands->bytes.items + header_at + sizeof(header), &render, sizeof(render));
}

static void assert_race(struct bench *bench)
{
	assert_said(
		bench,
		"no barrier or fence orders the write of %#llx and this read (indirect draw); the other party is the shader store by the dispatch at %#llx of submit",
		(unsigned long long)started_va(&bench->client),
		bench->client.spin.cdm_ctrl_stream_base + G13_CDM_BARRIER_SIZE_B);
	assert_said(bench, "compute command 1; 0x4 bytes into the mapping");
	assert_said(bench, "(vdm_index_list: ");
}

static int spin_then_read(struct client *client, uint16_t cdm_barrier)
{
	struct gpu_commands commands = { 0 };

	client->flags->released = true;
	gpu_commands_add_compute(&commands, &client->spin);
	add_reader(client, &commands, cdm_barrier);
	submit(&client->queue, &commands);
	return finish(&client->queue);
}

#define BENCH_TEST(name)                                                                           \
	static void name##_body(struct bench *bench, struct client *client);                       \
	static void name(void **state)                                                             \
	{                                                                                          \
		name##_body(*state, &((struct bench *)*state)->client);                            \
	}                                                                                          \
	static void name##_body(struct bench *bench, struct client *client)

BENCH_TEST(a_barrier_orders_a_render_behind_its_compute)
{
	assert_int_equal(spin_then_read(client, 1), 0);
	assert_silent(bench);
}

BENCH_TEST(a_render_needs_a_barrier_behind_its_compute)
{
	/* 0 waits only for earlier submits. */
	assert_int_equal(spin_then_read(client, 0), EIO);
	assert_race(bench);
	assert_said(bench, "render command 2");
}

BENCH_TEST(a_wait_orders_a_render_behind_a_compute)
{
	struct gpu_commands commands = { 0 };

	client->flags->released = true;
	submit_spinner(client);
	assert_int_equal(finish(&client->queue), 0);
	add_reader(client, &commands, NONE);
	submit(&client->queue, &commands);
	assert_int_equal(finish(&client->queue), 0);
	assert_silent(bench);
}

BENCH_TEST(ending_first_is_luck)
{
	struct gpu_commands commands = { 0 };

	client->flags->released = true;
	submit_spinner(client);
	add_reader(client, &commands, NONE);
	submit(&client->queue, &commands);
	assert_int_equal(finish(&client->queue), EIO);
	assert_race(bench);
}

BENCH_TEST(barriers_do_not_reach_another_queue)
{
	struct gpu_commands commands = { 0 };
	struct gpu_queue other;

	assert_true(gpu_queue_create(&other, &client->vm, &error));
	submit_spinner(client);
	add_reader(client, &commands, 0);
	submit(&other, &commands);
	client->flags->released = true;
	assert_int_equal(finish(&other), EIO);
	assert_race(bench);
	gpu_queue_destroy(&other);
}

/* The parent's job sets a word of a shared buffer, and the child's reads it. */
static void share_with_child(struct client *client, bool waits, bool overlaps)
{
	int dma_buf = client_export_flags(client);

	client->flags->released = !overlaps;

	int job = client_submit(client, &client->spin, -1);

	dma_buf_attach_fence(dma_buf, DMA_BUF_SYNC_WRITE, job);

	pid_t child = fork_test_child();

	if (!child) {
		struct dma_buf_export_sync_file writers = { .flags = DMA_BUF_SYNC_READ };
		struct gpu_commands commands = { 0 };
		struct client own;
		uint32_t handle;

		client_open(&own);
		assert_int_equal(drmPrimeFDToHandle(own.fd, dma_buf, &handle), 0);
		client_bind_as_flags(&own, handle);
		assert_int_equal(drmIoctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &writers), 0);
		client_submit(&own, &own.nothing, waits ? writers.fd : -1);
		add_reader(&own, &commands, NONE);
		submit(&own.queue, &commands);
		_exit(finish(&own.queue));
	}
	assert_exits_cleanly(child);
	if (overlaps)
		client->flags->released = true;
	assert_int_equal(sync_file_finish(job), 1);
	close(dma_buf);
}

BENCH_TEST(two_processes_need_a_fence)
{
	share_with_child(client, false, false);
	assert_said(
		bench,
		"two processes' uses of offset 0x4 of a shared buffer, which here is the fetch");
	assert_said(bench,
		    "the shader store by submit 1, compute command 1 of hazard-client (process %d)",
		    getpid());
}

BENCH_TEST(an_implicit_fence_orders_two_processes)
{
	share_with_child(client, true, false);
	assert_silent(bench);
}

/* To the child, the parent's submit may not have returned, so that it had no fence to wait for. */
BENCH_TEST(overlapping_submits_of_two_processes_are_not_compared)
{
	share_with_child(client, false, true);
	assert_silent(bench);
}

BENCH_TEST(the_first_poll_after_a_submit_fails)
{
	client->flags->released = true;
	submit_spinner(client);
	assert_int_equal(drmSyncobjWait(client->fd, &client->queue.syncobj, 1, 0, 0, NULL), -ETIME);
	assert_int_equal(drmSyncobjWait(client->fd, &client->queue.syncobj, 1, 0, 0, NULL), 0);
	assert_silent(bench);
}

static sigjmp_buf after_fault;

static void leave_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

static bool faults(volatile uint32_t *word)
{
	if (sigsetjmp(after_fault, true))
		return true;
	*word = true;
	return false;
}

BENCH_TEST(the_client_keeps_its_own_faults)
{
	uint32_t *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sigaction action;

	client->flags->released = true;
	signal(SIGSEGV, leave_fault);
	submit_spinner(client);
	assert_false(faults(&client->flags->released));
	submit_spinner(client);
	assert_true(faults(nowhere));

	submit_spinner(client);
	sigaction(SIGSEGV, NULL, &action);
	assert_true(action.sa_handler == leave_fault);
	assert_false(faults(&client->flags->released));
	assert_int_equal(finish(&client->queue), 0);
	assert_silent(bench);
}

BENCH_TEST(memory_in_place_of_a_mapping_is_left_alone)
{
	void *map = node_map_buffer(client->fd, client->flag_buffer->handle);

	munmap(map, GPU_PAGE_B);
	assert_ptr_equal(mmap(map, GPU_PAGE_B, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
			 map);
	client->flags->released = true;
	submit_spinner(client);
	assert_int_equal(getentropy(map, sizeof(struct spin_flags)), 0);
	assert_int_equal(finish(&client->queue), 0);
	assert_silent(bench);
}

static uint64_t destroy_flags(struct client *client)
{
	uint64_t va = client->flag_buffer->va;

	gpu_buffer_destroy(client->flag_buffer);
	client->flag_buffer = NULL;
	return va;
}

BENCH_TEST(an_unbind_under_a_running_job_is_named_twice)
{
	submit_spinner(client);

	unsigned long long va = destroy_flags(client);

	assert_said(bench, "the mapping %#llx-%#llx is unbound before any wait", va,
		    va + GPU_PAGE_B);
	assert_int_equal(finish(&client->queue), EIO);
	assert_said(bench, "; it was unbound while this submit was in flight; ");
}

BENCH_TEST(an_unbind_after_a_wait_is_fine)
{
	client->flags->released = true;
	submit_spinner(client);
	assert_int_equal(finish(&client->queue), 0);
	destroy_flags(client);
	assert_silent(bench);
}

#define bench_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		bench_test(a_barrier_orders_a_render_behind_its_compute),
		bench_test(a_render_needs_a_barrier_behind_its_compute),
		bench_test(a_wait_orders_a_render_behind_a_compute),
		bench_test(ending_first_is_luck),
		bench_test(two_processes_need_a_fence),
		bench_test(an_implicit_fence_orders_two_processes),
		bench_test(overlapping_submits_of_two_processes_are_not_compared),
		bench_test(the_first_poll_after_a_submit_fails),
		bench_test(the_client_keeps_its_own_faults),
		bench_test(memory_in_place_of_a_mapping_is_left_alone),
		bench_test(barriers_do_not_reach_another_queue),
		bench_test(an_unbind_under_a_running_job_is_named_twice),
		bench_test(an_unbind_after_a_wait_is_fine),
	};

	cmocka_set_test_filter(argv[argc - 1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
