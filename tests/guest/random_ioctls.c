// SPDX-License-Identifier: MIT
/*
 * random-ioctls SEED COUNT: makes ioctls whose fields are mostly plausible and sometimes not, and
 * prints each one's result. Nothing printed depends on timing, so two devices must print the same.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "drm/gpu.h"
#include "util/test.h"
#include "util/waive.h"

#define HANDLES 6 /* few, so that requests meet the same objects */
#define PAGES 24
#define ARRAY 4
#define USER_BASE (UINT64_C(1) << 32)
#define KERNEL_BASE (USER_BASE + PAGES * GPU_PAGE_B)

static uint64_t seed;
static int files[2], device;
static int descriptors[HANDLES] = { [0 ... HANDLES - 1] = -1 };

static uint32_t below(uint32_t limit)
{
	return test_random(&seed) % limit;
}

/* Now and then spoils a value. */
static uint64_t mostly(uint64_t value)
{
	static const uint64_t edges[] = {
		1,          8,
		4096,       GPU_PAGE_B,
		UINT32_MAX, BIT(39) - 2 * GPU_PAGE_B,
		BIT(63),    -(uint64_t)GPU_PAGE_B,
		UINT64_MAX,
	};

	if (below(40))
		return value;
	return below(2) ? edges[below(ARRAY_SIZE(edges))] : value ^ BIT(below(64));
}

static uint32_t handle(void)
{
	return mostly(1 + below(HANDLES));
}

static uint64_t pages(uint32_t limit)
{
	return mostly((uint64_t)below(limit) * GPU_PAGE_B);
}

/* Pointers and counts are right or plainly wrong: they must not stray into our own memory. */
static uint64_t pointer(const void *to)
{
	return below(60) ? (uintptr_t)to : below(2) ? 0 : BIT(63);
}

static uint32_t count(void)
{
	return below(ARRAY + 1);
}

static int call(const char *name, unsigned long request, void *args)
{
	int err = ioctl(device, request, args) ? errno : 0;

	printf("%s %s\n", name, err && err != ETIME ? strerrorname_np(err) : "ok");
	return err;
}

#define CALL(name, type, ...) call(#name, DRM_IOCTL_##name, &(struct drm_##type){ __VA_ARGS__ })

static void keep_descriptor(int fd)
{
	int *slot = &descriptors[below(HANDLES)];

	close(*slot);
	*slot = fd;
}

static void query(void)
{
	struct drm_asahi_params_global params;

	if (below(2))
		CALL(ASAHI_GET_TIME, asahi_get_time, .flags = mostly(0));
	else
		CALL(ASAHI_GET_PARAMS, asahi_get_params, mostly(0), mostly(0), pointer(&params),
		     mostly(sizeof(params)));
}

static void vm_create(void)
{
	CALL(ASAHI_VM_CREATE, asahi_vm_create, mostly(KERNEL_BASE), mostly(KERNEL_BASE + BIT(29)),
	     0, mostly(0));
}

static void gem_create(void)
{
	bool private = !below(4);

	CALL(ASAHI_GEM_CREATE, asahi_gem_create,
	     .size = below(30) ? below(PAGES * GPU_PAGE_B) : -BIT(below(64)),
	     .flags = mostly(below(2) | private * DRM_ASAHI_GEM_VM_PRIVATE),
	     .vm_id = private ? handle() : mostly(0), .pad = mostly(0));
}

static void queue_create(void)
{
	CALL(ASAHI_QUEUE_CREATE, asahi_queue_create, .flags = mostly(0), .vm_id = handle(),
	     .priority = mostly(below(2)), .usc_exec_base = mostly(USER_BASE));
}

static void destroy(void)
{
	switch (below(5)) {
	case 0:
		CALL(ASAHI_VM_DESTROY, asahi_vm_destroy, handle(), mostly(0));
		break;
	case 1:
		CALL(ASAHI_QUEUE_DESTROY, asahi_queue_destroy, handle(), mostly(0));
		break;
	case 2:
		CALL(GEM_CLOSE, gem_close, handle(), 0);
		break;
	case 3:
		/* Not 0: Linux 7.3 refuses that too, but then hands it out as the next handle. */
		CALL(SYNCOBJ_DESTROY, syncobj_destroy, handle() ?: UINT32_MAX, mostly(0));
		break;
	default:
		CALL(ASAHI_GEM_BIND_OBJECT, asahi_gem_bind_object,
		     .op = mostly(DRM_ASAHI_BIND_OBJECT_OP_UNBIND), .flags = mostly(0),
		     .object_handle = handle());
	}
}

static void map(void)
{
	struct drm_asahi_gem_mmap_offset args = { .handle = handle(), .flags = mostly(0) };
	size_t size_B = (1 + below(PAGES / 2)) * GPU_PAGE_B;

	if (call("ASAHI_GEM_MMAP_OFFSET", DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &args))
		return;

	uint32_t *words =
		mmap(NULL, size_B, PROT_READ | PROT_WRITE, MAP_SHARED, device, args.offset);

	printf("mmap %s\n", words == MAP_FAILED ? strerrorname_np(errno) : "ok");
	if (words != MAP_FAILED) {
		words[below(size_B / GPU_PAGE_B) * GPU_PAGE_B / sizeof(*words)] =
			test_random(&seed);
		munmap(words, size_B);
	}
}

static void vm_bind(void)
{
	struct drm_asahi_gem_bind_op ops[ARRAY];

	for (int i = 0; i < ARRAY; i++) {
		bool unbind = !below(4);

		ops[i] = (struct drm_asahi_gem_bind_op){
			.flags = mostly(unbind ? DRM_ASAHI_BIND_UNBIND : (1 + below(7)) << 1),
			.handle = unbind ? mostly(0) : handle(),
			.offset = unbind ? mostly(0) : pages(3),
			.range = pages(8),
			.addr = USER_BASE + pages(PAGES),
		};
	}
	CALL(ASAHI_VM_BIND, asahi_vm_bind, handle(), count(), below(20) ? sizeof(*ops) : below(33),
	     mostly(0), pointer(ops));
}

static void bind_object(void)
{
	CALL(ASAHI_GEM_BIND_OBJECT, asahi_gem_bind_object, .op = mostly(0),
	     .flags = mostly(DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS), .handle = handle(),
	     .vm_id = mostly(0), .offset = pages(3), .range = pages(4), .pad = mostly(0));
}

static void prime(void)
{
	struct drm_prime_handle args = { .handle = handle(), .flags = mostly(DRM_RDWR) };

	if (below(2))
		CALL(PRIME_FD_TO_HANDLE, prime_handle, .fd = descriptors[below(HANDLES)]);
	else if (!call("PRIME_HANDLE_TO_FD", DRM_IOCTL_PRIME_HANDLE_TO_FD, &args))
		keep_descriptor(args.fd);
}

static void syncobj_create(void)
{
	CALL(SYNCOBJ_CREATE, syncobj_create, .flags = mostly(!!below(4)));
}

static void syncobj_use(void)
{
	uint32_t handles[ARRAY];
	uint64_t points[ARRAY];
	struct drm_syncobj_handle share = { .handle = handle(), .flags = mostly(below(2)) };

	for (int i = 0; i < ARRAY; i++) {
		handles[i] = handle();
		points[i] = below(4);
	}
	switch (below(9)) {
	case 0:
		CALL(SYNCOBJ_WAIT, syncobj_wait, .handles = pointer(handles),
		     .count_handles = count(), .flags = mostly(below(4)));
		break;
	case 1:
		CALL(SYNCOBJ_TIMELINE_WAIT, syncobj_timeline_wait, .handles = pointer(handles),
		     .points = pointer(points), .count_handles = count(),
		     .flags = mostly(below(8)));
		break;
	case 2:
		CALL(SYNCOBJ_RESET, syncobj_array, pointer(handles), below(2), mostly(0));
		break;
	case 3:
		CALL(SYNCOBJ_SIGNAL, syncobj_array, pointer(handles), count(), mostly(0));
		break;
	case 4:
		points[0] = 1 + below(4);
		CALL(SYNCOBJ_TIMELINE_SIGNAL, syncobj_timeline_array, pointer(handles),
		     (uintptr_t)points, below(2), mostly(0));
		break;
	case 5:
		CALL(SYNCOBJ_QUERY, syncobj_timeline_array, pointer(handles), pointer(points),
		     count(), mostly(below(2)));
		break;
	case 6:
		CALL(SYNCOBJ_TRANSFER, syncobj_transfer, handles[0], handles[1], points[0],
		     1 + points[1], 0, mostly(0));
		break;
	case 7:
		if (!call("SYNCOBJ_HANDLE_TO_FD", DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &share))
			keep_descriptor(share.fd);
		break;
	default:
		share.fd = descriptors[below(HANDLES)];
		call("SYNCOBJ_FD_TO_HANDLE", DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &share);
	}
}

static struct drm_asahi_timestamps timestamps(void)
{
	struct drm_asahi_timestamps stamps = { 0 };

	if (!below(4))
		stamps.start = stamps.end =
			(struct drm_asahi_timestamp){ handle(), mostly(below(64)) };
	return stamps;
}

static uint8_t *add_command(uint8_t *cursor)
{
	const struct drm_asahi_cmd_compute compute = {
		.flags = mostly(0),
		.cdm_ctrl_stream_base = USER_BASE + pages(PAGES),
		.ts = timestamps(),
	};
	const struct drm_asahi_cmd_render render = {
		.vdm_ctrl_stream_base = USER_BASE + pages(PAGES),
		.width_px = mostly(32),
		.height_px = 32,
		.layers = mostly(1),
		.utile_width_px = 32,
		.utile_height_px = mostly(32),
		.samples = mostly(1),
		.ts_frag = timestamps(),
	};
	const struct drm_asahi_attachment attachment = { .size = mostly(0), .flags = mostly(0) };
	const struct iovec payloads[] = {
		[DRM_ASAHI_CMD_RENDER] = { (void *)&render, sizeof(render) },
		[DRM_ASAHI_CMD_COMPUTE] = { (void *)&compute, sizeof(compute) },
		[DRM_ASAHI_SET_VERTEX_ATTACHMENTS] = { (void *)&attachment, sizeof(attachment) },
	};
	uint32_t type = below(ARRAY_SIZE(payloads));
	struct drm_asahi_cmd_header header = {
		.cmd_type = mostly(type),
		.size = mostly(payloads[type].iov_len),
		.vdm_barrier = below(4) ? DRM_ASAHI_BARRIER_NONE : below(2),
		.cdm_barrier = below(4) ? DRM_ASAHI_BARRIER_NONE : below(2),
	};

	return mempcpy(mempcpy(cursor, &header, sizeof(header)), payloads[type].iov_base,
		       payloads[type].iov_len);
}

static void submit(void)
{
	uint8_t commands[ARRAY * 256], *end = commands;
	struct drm_asahi_sync syncs[2];

	for (uint32_t n = 1 + below(3); n--;)
		end = add_command(end);
	for (size_t i = 0; i < ARRAY_SIZE(syncs); i++) {
		uint32_t timeline = below(2);

		syncs[i] = (struct drm_asahi_sync){ mostly(timeline), handle(),
						    timeline ? 1 + below(4) : mostly(0) };
	}
	CALL(ASAHI_SUBMIT, asahi_submit, pointer(syncs), pointer(commands), mostly(0), handle(),
	     below(2), below(2), end - commands - (below(30) ? 0 : below(16)), mostly(0));
}

static void reopen(int *file)
{
	struct gpu_device opened;
	struct error error;

	if (!gpu_device_open(&opened, NULL, &error)) {
		fprintf(stderr, "random-ioctls: %s\n", error.text);
		exit(EXIT_FAILURE);
	}
	if (*file)
		close(*file);
	*file = opened.fd;
}

int main(int argc, char **argv)
{
	static void (*const actions[])(void) = {
		query,  vm_create, gem_create,  queue_create, syncobj_create, destroy, destroy,
		map,    vm_bind,   vm_bind,     vm_bind,      bind_object,    prime,   submit,
		submit, submit,    syncobj_use, syncobj_use,  syncobj_use,
	};

	/* Nothing here waits for a job before it unbinds. */
	sim_waive("unbound-in-flight");

	if (argc != 3) {
		fputs("usage: random-ioctls SEED COUNT\n", stderr);
		return EXIT_FAILURE;
	}
	seed = strtoull(argv[1], NULL, 0);
	for (long left = atol(argv[2]); left > 0; left--) {
		int *file = &files[below(ARRAY_SIZE(files))];

		if (!*file || !below(1000))
			reopen(file);
		device = *file;
		actions[below(ARRAY_SIZE(actions))]();
	}
	return EXIT_SUCCESS;
}
