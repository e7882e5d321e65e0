// SPDX-License-Identifier: MIT
/* Breaches that span commands. tests/rules/ runs each case by name, since a breach fails a run. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/tests/client.h"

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
	while (!client->flags->started)
		sched_yield();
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
		"no barrier between the write of %#llx and this read (indirect draw); the other party is the dispatch at %#llx of submit",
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

BENCH_TEST(ending_first_is_luck_unless_the_client_waits)
{
	struct gpu_commands commands = { 0 };

	client->flags->released = true;
	submit_spinner(client);
	assert_int_equal(finish(&client->queue), 0);
	add_reader(client, &commands, NONE);
	submit(&client->queue, &commands);
	assert_int_equal(finish(&client->queue), 0);
	assert_silent(bench);

	client->flags->started = false;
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

	assert_said(bench, "the mapping %#llx-%#llx is unbound while in flight", va,
		    va + GPU_PAGE_B);
	assert_int_equal(finish(&client->queue), EIO);
	assert_said(bench, "; it was unbound while this submit was in flight; ");
}

BENCH_TEST(an_unbind_needs_a_wait_even_if_the_job_has_ended)
{
	client->flags->released = true;
	submit_spinner(client);
	destroy_flags(client);
	assert_said(bench, "is unbound while in flight: submit");
	finish(&client->queue);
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
		bench_test(ending_first_is_luck_unless_the_client_waits),
		bench_test(barriers_do_not_reach_another_queue),
		bench_test(an_unbind_under_a_running_job_is_named_twice),
		bench_test(an_unbind_needs_a_wait_even_if_the_job_has_ended),
		bench_test(an_unbind_after_a_wait_is_fine),
	};

	cmocka_set_test_filter(argv[argc - 1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
