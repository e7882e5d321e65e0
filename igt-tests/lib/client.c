// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "asahi.h"

#include "util/node.h"

/* Above the pools' addresses and below the kernel's. */
#define FIRST_TEST_VA UINT64_C(0x4000000000)

static bool variable_has(const char *name, const char *text)
{
	return strstr(getenv(name) ?: "", text);
}

static bool is_under_sim(void)
{
	return getenv("AGXKIT_SIM_SESSION") && variable_has("LD_PRELOAD", "libagxkit-shim");
}

/* In doubt it is hardware, which is the safe answer. */
static enum asahi_backend find_backend(int fd)
{
	struct stat node;

	if (getenv("AGXKIT_ASSUME_HARDWARE"))
		return ASAHI_HARDWARE;
	if (is_under_sim())
		return ASAHI_SHIM;

	igt_assert_eq(fstat(fd, &node), 0);
	return node_driver(node.st_rdev) == NODE_DRIVER_VAGX ? ASAHI_VAGX : ASAHI_HARDWARE;
}

static struct asahi *client_create(struct gpu_device device)
{
	struct asahi *gpu = xcalloc(1, sizeof(*gpu));
	struct error error;

	gpu->device = device;
	gpu->fd = device.fd;
	gpu->backend = find_backend(gpu->fd);
	gpu->next_va = FIRST_TEST_VA;
	igt_assert_f(gpu_vm_create(&gpu->vm, &gpu->device, &error) &&
			     gpu_queue_create(&gpu->queue, &gpu->vm, &error),
		     "%s\n", error.text);
	cmd_pool_init(&gpu->data, &gpu->vm, 0);
	cmd_pool_init(&gpu->usc, &gpu->vm, GPU_BUFFER_USC);
	return gpu;
}

struct asahi *asahi_open(void)
{
	static const char *const names[] = {
		[ASAHI_HARDWARE] = "hardware",
		[ASAHI_VAGX] = "vagx",
		[ASAHI_SHIM] = "the model",
	};
	static bool announced;
	struct gpu_device device;
	struct error error;
	bool found = gpu_any_device_open(&device, NULL, &error);

	igt_assert_f(found || error.kind == ERROR_UNSUPPORTED, "%s\n", error.text);
	igt_require_f(found, "%s\n", error.text);

	struct asahi *gpu = client_create(device);

	if (!announced)
		igt_info("Device: %s\n", names[gpu->backend]);
	announced = true;
	return gpu;
}

struct asahi *asahi_open_vm(const struct asahi *gpu)
{
	struct gpu_device device;
	struct error error;

	igt_assert_f(gpu_any_device_from_fd(&device, gpu->fd, &error), "%s\n", error.text);
	return client_create(device);
}

/* A CPU mapping would keep the file open. */
static void pool_forget(struct cmd_pool *pool)
{
	vec_foreach(slab, &pool->slabs) {
		munmap((*slab)->map, (*slab)->size_B);
		free(*slab);
	}
	vec_free(&pool->slabs);
}

void asahi_close(struct asahi *gpu)
{
	pool_forget(&gpu->data);
	pool_forget(&gpu->usc);
	vec_free(&gpu->vm.free_usc);
	vec_free(&gpu->vm.free_data);
	gpu_device_close(&gpu->device);
	free(gpu);
}

void asahi_require_streams(const struct asahi *gpu)
{
	struct error error;

	igt_require_f(gpu_check_known(&gpu->device.params, &error), "%s\n", error.text);
}

/*
 * The driver logs a fault as an error of its device, and igt_runner would count that against the
 * subtest. This is the line of igt_emit_ignore_dmesg_regex(), which older libigts lack.
 */
static void excuse_fault_reports(void)
{
	static const char line[] = "<6>[IGT] add ignored dmesg regex: asahi [0-9a-f]+[.]gpu: \n";
	int log = is_under_sim() ? -1 : open("/dev/kmsg", O_WRONLY | O_CLOEXEC);

	if (log < 0)
		return;

	/* dprintf() would seek first, which this file refuses. */
	igt_assert_eq(write(log, line, strlen(line)), strlen(line));
	close(log);
}

void asahi_require_faults(const struct asahi *gpu)
{
	bool may_fault =
		gpu->backend != ASAHI_HARDWARE || !strcmp(getenv("AGXKIT_DANGEROUS") ?: "", "1");

	asahi_require_streams(gpu);
	igt_require_f(may_fault,
		      "This can fault or hang a real GPU. AGXKIT_DANGEROUS=1 runs it.\n");
	excuse_fault_reports();
}

void asahi_check_either(int error, int by_header, int by_driver)
{
	igt_assert_f(error == by_header || error == by_driver, "errno %d, not %d or %d\n", error,
		     by_header, by_driver);
	igt_info("The device follows the %s.\n",
		 error == by_header ? "UAPI header" : "asahi driver, not the UAPI header");
}

uint64_t asahi_time_ns(const struct asahi *gpu)
{
	struct drm_asahi_get_time get = { 0 };

	asahi_do(gpu, ASAHI_GET_TIME, &get);
	return get.gpu_timestamp;
}

uint32_t asahi_queue_create(const struct asahi *gpu)
{
	struct drm_asahi_queue_create create = {
		.vm_id = gpu->vm.id,
		.priority = DRM_ASAHI_PRIORITY_MEDIUM,
		.usc_exec_base = gpu->vm.usc_base,
	};

	asahi_do(gpu, ASAHI_QUEUE_CREATE, &create);
	return create.queue_id;
}

void asahi_queue_destroy(const struct asahi *gpu, uint32_t queue)
{
	asahi_do(gpu, ASAHI_QUEUE_DESTROY, &(struct drm_asahi_queue_destroy){ .queue_id = queue });
}
