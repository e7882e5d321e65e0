// SPDX-License-Identifier: MIT
/* The asahi client of scaling.py: `scaling-client WORKLOAD COUNT`. It checks its own results. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/stream.h"
#include "isa/isa.h"

#define TIMEOUT_MS 600000
#define THREADS 32

/* Each thread adds to the word whose address is in its entry of the table. */
static const char program[] = "get_sr r1, sr=global_x\n"
			      "device_load r2, du0, r1, format=i32, mask=3, shift=1\n"
			      "wait\n"
			      "mov_imm32 r4, 1\n"
			      "device_atomic r5, r4, dr2, 0.sx, atomic=add, coherent=1\n"
			      "wait\n"
			      "stop\ntrap\ntrap\ntrap\ntrap\ntrap\ntrap\ntrap\ntrap";

struct client {
	struct gpu_device device;
	struct gpu_vm vm;
	struct gpu_queue queue;
	struct cmd_pool data, usc;
	struct error error;
};

static void check(const struct client *client, bool ok)
{
	if (!ok) {
		fprintf(stderr, "scaling-client: %s\n", client->error.text);
		exit(EXIT_FAILURE);
	}
}

static void expect(struct client *client, uint64_t found, uint64_t wanted, const char *what)
{
	check(client, found == wanted || error_set(&client->error, ERROR_FAILED, "%s: %zu, not %zu",
						   what, (size_t)found, (size_t)wanted));
}

static struct gpu_buffer *create(struct client *client, uint64_t size_B)
{
	struct gpu_buffer *buffer = gpu_buffer_create(&client->vm, size_B, 0, &client->error);

	check(client, buffer);
	return buffer;
}

/* Submits a dispatch that increments each of the words, `times` times over. */
static void increment(struct client *client, const uint64_t *addresses, unsigned count,
		      unsigned times, bool waits_for_each)
{
	size_t code_B;
	uint8_t *code = isa_assemble("program", program, &code_B, &client->error);
	uint64_t table = cmd_pool_upload(&client->data, addresses, count * sizeof(*addresses));

	check(client, code);

	struct cmd_shader shader = {
		.code = cmd_code_upload(&client->usc, code, code_B),
		.register_halves = 16,
		.uniforms[0].va = cmd_pool_upload(&client->data, &table, sizeof(table)),
		.uniforms[0].size_halves = sizeof(table) / 2,
	};
	struct cmd_usc usc = cmd_usc_build(&client->usc, &shader);
	struct cmd_stream cdm = { .pool = &client->data };
	struct gpu_commands commands = { 0 };

	cmd_cdm_launch(
		&cdm, &usc,
		&(struct cmd_grid){ .threads = { count, 1, 1 }, .workgroup = { THREADS, 1, 1 } });

	struct drm_asahi_cmd_compute compute = cmd_cdm_finish(&cdm);

	gpu_commands_add_compute(&commands, &compute);
	while (times--) {
		check(client, gpu_queue_submit(&client->queue, &commands, &client->error));
		if (waits_for_each || !times)
			check(client, gpu_sync_wait(&client->device, client->queue.syncobj,
						    TIMEOUT_MS, &client->error));
	}
	vec_free(&commands.bytes);
	free(code);
}

static void submit(struct client *client, unsigned count, bool waits_for_each)
{
	struct gpu_buffer *counter = create(client, sizeof(uint32_t));

	increment(client, &counter->va, 1, count, waits_for_each);
	expect(client, *(uint32_t *)counter->map, count, "jobs that ran");
}

/* Rising order is the easy case for a sorted array. */
static unsigned *shuffled(unsigned count)
{
	unsigned *order = xcalloc(count, sizeof(*order));

	for (unsigned i = 0; i < count; i++) {
		unsigned other = random() % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

static void use_buffers(struct client *client, unsigned count)
{
	struct gpu_buffer **buffers = xcalloc(count, sizeof(*buffers));
	uint64_t *addresses = xcalloc(count, sizeof(*addresses));
	unsigned *order = shuffled(count);

	for (unsigned i = 0; i < count; i++) {
		buffers[i] = create(client, sizeof(uint32_t));
		addresses[i] = buffers[i]->va;
	}
	increment(client, addresses, count, 1, true);
	for (unsigned i = 0; i < count; i++) {
		expect(client, *(uint32_t *)buffers[order[i]]->map, 1, "writes to a buffer");
		gpu_buffer_destroy(buffers[order[i]]);
	}
	free(order);
	free(addresses);
	free(buffers);
}

/* Each submit has a new buffer. It also adds to an old one, as the CPU does to another. */
static void keep_new_buffers(struct client *client, unsigned count)
{
	struct gpu_buffer **buffers = xcalloc(count, sizeof(*buffers));
	uint64_t sum = 0;

	for (unsigned i = 0; i < count; i++) {
		buffers[i] = create(client, sizeof(uint32_t));
		++*(uint32_t *)buffers[i / 3]->map;
		increment(client, (uint64_t[]){ buffers[i]->va, buffers[i / 2]->va }, 2, 1, true);
	}
	for (unsigned i = 0; i < count; i++)
		sum += *(uint32_t *)buffers[i]->map;
	expect(client, sum, 3 * count, "writes to the buffers");
	free(buffers);
}

/* The same with the pages of one buffer. */
static void use_new_pages(struct client *client, unsigned count)
{
	const struct gpu_buffer *buffer = create(client, (uint64_t)count * GPU_PAGE_B);
	uint32_t(*pages)[GPU_PAGE_B / sizeof(uint32_t)] = buffer->map;
	uint64_t sum = 0;

	for (uint64_t i = 0; i < count; i++) {
		++*pages[i / 3];
		increment(client,
			  (uint64_t[]){ buffer->va + i * GPU_PAGE_B,
					buffer->va + i / 2 * GPU_PAGE_B },
			  2, 1, true);
	}
	for (unsigned i = 0; i < count; i++)
		sum += *pages[i];
	expect(client, sum, 3 * count, "writes to the pages");
}

static void bind(struct client *client, struct drm_asahi_gem_bind_op op)
{
	struct drm_asahi_vm_bind args = { .vm_id = client->vm.id,
					  .num_binds = 1,
					  .stride = sizeof(op),
					  .userptr = (uintptr_t)&op };

	check(client, gpu_ioctl(&client->device, ASAHI_VM_BIND, &args, &client->error));
}

static void use_mappings(struct client *client, unsigned count)
{
	const uint64_t stride_B = 2 * (uint64_t)GPU_PAGE_B;
	struct gpu_buffer *counter = create(client, sizeof(uint32_t));
	uint64_t first = gpu_ranges_take(&client->vm.free_data, count * stride_B);
	uint64_t *addresses = xcalloc(count, sizeof(*addresses));
	unsigned *order = shuffled(count);

	for (unsigned i = 0; i < count; i++) {
		addresses[i] = first + order[i] * stride_B;
		bind(client, (struct drm_asahi_gem_bind_op){ .flags = DRM_ASAHI_BIND_READ |
								      DRM_ASAHI_BIND_WRITE,
							     .handle = counter->handle,
							     .range = GPU_PAGE_B,
							     .addr = addresses[i] });
	}
	increment(client, addresses, count, 1, true);
	expect(client, *(uint32_t *)counter->map, count, "writes through the mappings");
	for (unsigned i = 0; i < count; i++)
		bind(client, (struct drm_asahi_gem_bind_op){ .flags = DRM_ASAHI_BIND_UNBIND,
							     .range = GPU_PAGE_B,
							     .addr = addresses[i] });
	free(order);
	free(addresses);
}

/* Shared memory that is filled but not mapped would not show in the peak size. */
static void leave_untouched(struct client *client, unsigned size_MiB)
{
	size_t page_B = sysconf(_SC_PAGESIZE), pages = ((size_t)1 << 20) / page_B, resident = 0;
	const struct gpu_buffer *buffer = create(client, (uint64_t)size_MiB << 20);
	unsigned char *flags = xcalloc(pages, 1);

	submit(client, 1, true);
	for (size_t MiB = 0; MiB < size_MiB; MiB++) {
		expect(client, mincore((uint8_t *)buffer->map + (MiB << 20), pages * page_B, flags),
		       0, "mincore()");
		for (size_t i = 0; i < pages; i++)
			resident += flags[i] & 1;
	}
	expect(client, resident, 0, "resident pages of an untouched buffer");
	free(flags);
}

int main(int argc, char **argv)
{
	static struct client client;
	unsigned count = argc == 3 ? strtoul(argv[2], NULL, 0) : 0;

	check(&client,
	      count || error_set(&client.error, ERROR_INPUT, "give a workload and a count"));
	check(&client, gpu_device_open(&client.device, NULL, &client.error) &&
			       gpu_vm_create(&client.vm, &client.device, &client.error) &&
			       gpu_queue_create(&client.queue, &client.vm, &client.error));
	cmd_pool_init(&client.data, &client.vm, 0);
	cmd_pool_init(&client.usc, &client.vm, GPU_BUFFER_USC);

	if (!strcmp(argv[1], "awaited") || !strcmp(argv[1], "queued"))
		submit(&client, count, !strcmp(argv[1], "awaited"));
	else if (!strcmp(argv[1], "buffers"))
		use_buffers(&client, count);
	else if (!strcmp(argv[1], "new-buffers"))
		keep_new_buffers(&client, count);
	else if (!strcmp(argv[1], "new-pages"))
		use_new_pages(&client, count);
	else if (!strcmp(argv[1], "mappings"))
		use_mappings(&client, count);
	else if (!strcmp(argv[1], "untouched"))
		leave_untouched(&client, count);
	else
		check(&client, error_set(&client.error, ERROR_INPUT, "no workload %s", argv[1]));
}
