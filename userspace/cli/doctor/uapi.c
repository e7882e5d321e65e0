// SPDX-License-Identifier: MIT
/* The rungs below the first shader. */
#include <fcntl.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"
#include "cmd/stream.h"

/* A pass that tessellates is a compute and a render command, with colour and depth. */
#define COMMANDS_NEEDED 2
#define ATTACHMENTS_NEEDED 2

bool doctor_check_open(struct doctor_run *run, struct error *error)
{
	int fd = open(run->node, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return error_set(error, ERROR_FAILED, "open: %m");

	drmVersion *version = drmGetVersion(fd);
	bool ok = version && !strcmp(version->name, "asahi");

	if (version)
		printf("driver %s %d.%d.%d\n", version->name, version->version_major,
		       version->version_minor, version->version_patchlevel);
	if (!ok)
		error_set(error, ERROR_FAILED, "not %s device", version ? "an asahi" : "a DRM");
	drmFreeVersion(version);
	close(fd);
	return ok;
}

static void expect(struct doctor_run *run, bool holds, const char *otherwise)
{
	if (!holds)
		puts(otherwise);
	run->wrong |= !holds;
}

bool doctor_check_params(struct doctor_run *run, struct error *error UNUSED)
{
	const struct drm_asahi_params_global *params = &run->device.params;
	uint64_t cores = 0;

	/* A part with cores turned off may have a whole cluster without any. */
	for (unsigned i = 0; i < MIN(params->num_clusters_total, DRM_ASAHI_MAX_CLUSTERS); i++)
		cores |= params->core_masks[i];

	printf("G%u%c revision %#x, chip %#x, features %#llx, clusters %u, cores in each %u\n",
	       params->gpu_generation, params->gpu_variant, params->gpu_revision, params->chip_id,
	       (unsigned long long)params->features, params->num_clusters_total,
	       params->num_cores_per_cluster);
	expect(run, cores, "there are no cores");
	expect(run,
	       params->vm_start < params->vm_end &&
		       params->vm_kernel_min_size < params->vm_end - params->vm_start,
	       "the address range leaves no room for a client");
	expect(run,
	       params->max_commands_per_submission >= COMMANDS_NEEDED &&
		       params->max_attachments >= ATTACHMENTS_NEEDED,
	       "a submit cannot hold a tessellated pass");
	expect(run, params->command_timestamp_frequency_hz, "timestamps have no frequency");
	return true;
}

static bool check_buffer(struct doctor_run *run, struct gpu_vm *vm, enum gpu_buffer_flags flags,
			 struct error *error)
{
	const size_t count = 3 * (GPU_PAGE_B / sizeof(uint32_t));
	struct gpu_buffer *buffer = gpu_buffer_create(vm, count * sizeof(uint32_t), flags, error);
	bool zeroed = true, kept = true;

	if (!buffer)
		return false;

	volatile uint32_t *words = buffer->map;

	for (size_t i = 0; i < count; i++) {
		zeroed &= !words[i];
		words[i] = ~i;
	}
	for (size_t i = 0; i < count; i++)
		kept &= words[i] == (uint32_t)~i;
	expect(run, zeroed, "a new buffer is not zeroed");
	expect(run, kept, "a mapping does not keep what the CPU wrote");
	gpu_buffer_destroy(buffer);
	return true;
}

bool doctor_check_bind(struct doctor_run *run, struct error *error)
{
	struct gpu_vm vm;

	if (!gpu_vm_create(&vm, &run->device, error))
		return false;

	bool ok = check_buffer(run, &vm, 0, error) &&
		  check_buffer(run, &vm, GPU_BUFFER_USC, error) &&
		  check_buffer(run, &vm, GPU_BUFFER_SHAREABLE, error);

	gpu_vm_destroy(&vm);
	return ok;
}

static bool submit_nothing(struct doctor_run *run, struct gpu_vm *vm, struct gpu_queue *queue,
			   struct error *error)
{
	struct gpu_commands commands = { 0 };
	struct cmd_pool pool;

	cmd_pool_init(&pool, vm, 0);

	struct drm_asahi_cmd_compute compute =
		cmd_cdm_finish(&(struct cmd_stream){ .pool = &pool });

	gpu_commands_add_compute(&commands, &compute);

	bool ok = cmd_pool_check(&pool, error) &&
		  gpu_queue_run(queue, &commands, run->timeout_ms, error);

	vec_free(&commands.bytes);
	cmd_pool_finish(&pool);
	return ok;
}

bool doctor_check_empty_submit(struct doctor_run *run, struct error *error)
{
	struct gpu_queue queue;
	struct gpu_vm vm;

	if (!gpu_vm_create(&vm, &run->device, error))
		return false;

	bool ok = gpu_queue_create(&queue, &vm, error) && submit_nothing(run, &vm, &queue, error);

	gpu_queue_destroy(&queue);
	gpu_vm_destroy(&vm);
	return ok;
}
