// SPDX-License-Identifier: MIT
/*
 * The shim is a layer of the OpenCL loader (cl_loader_layers), which sees the calls to every
 * driver. All work needs a command queue, and a tool that only lists devices makes none.
 */
#include "shim/opencl.h"

#include <dlfcn.h>
#include <link.h>

#include "shim/renderer.h"
#include "util/alloc.h"

#define CL_INVALID_VALUE (-30)
#define CL_DEVICE_NAME 0x102b
#define CL_LAYER_API_VERSION 0x4240
#define CL_LAYER_API_VERSION_100 100

/* Places in the table of cl_khr_icd, which only ever grows at its end. */
enum {
	GET_DEVICE_INFO = 3,
	CREATE_COMMAND_QUEUE = 9,
	CREATE_COMMAND_QUEUE_WITH_PROPERTIES = 123,
	TABLE_SIZE,
};

typedef int get_device_info(void *device, unsigned name, size_t size_B, void *value,
			    size_t *needed_B);

/* The properties are a bit field in one form of the call, and a pointer in the other. */
typedef void *create_queue(void *context, void *device, uintptr_t properties, int *error);

static void *const *next;

__attribute__((no_sanitize("undefined"))) static void *
watch_queue(unsigned place, void *context, void *device, uintptr_t properties, int *error)
{
	void *queue = ((create_queue *)next[place])(context, device, properties, error);
	char name[1024] = "an OpenCL device with no name";

	if (queue) {
		((get_device_info *)next[GET_DEVICE_INFO])(device, CL_DEVICE_NAME, sizeof(name),
							   name, NULL);
		renderer_note_opencl_queue(name);
	}
	return queue;
}

static void *old_create_queue(void *context, void *device, uintptr_t properties, int *error)
{
	return watch_queue(CREATE_COMMAND_QUEUE, context, device, properties, error);
}

static void *new_create_queue(void *context, void *device, uintptr_t properties, int *error)
{
	return watch_queue(CREATE_COMMAND_QUEUE_WITH_PROPERTIES, context, device, properties,
			   error);
}

static int get_layer_info(unsigned name, size_t size_B, unsigned *version, size_t *needed_B)
{
	if (name != CL_LAYER_API_VERSION || (version && size_B < sizeof(*version)))
		return CL_INVALID_VALUE;
	if (version)
		*version = CL_LAYER_API_VERSION_100;
	if (needed_B)
		*needed_B = sizeof(*version);
	return 0;
}

/* The loader fills our empty entries from the next layer's. */
static int init_layer(unsigned next_size, void *const *next_table, unsigned *size,
		      void *const **table)
{
	static void *const ours[TABLE_SIZE] = {
		[CREATE_COMMAND_QUEUE] = old_create_queue,
		[CREATE_COMMAND_QUEUE_WITH_PROPERTIES] = new_create_queue,
	};

	next = next_table;
	*size = MIN(next_size, TABLE_SIZE);
	*table = ours;
	return 0;
}

/* The first in the list is the nearest to the drivers. */
char *opencl_layers(const char *others)
{
	static char *list;
	Dl_info shim;

	if (dladdr(&list, &shim))
		list = xasprintf("%s%s%s", shim.dli_fname, others && *others ? ":" : "",
				 others ?: "");
	return list;
}

/* They are not exported, so that the shim has no name that libc lacks. */
void *opencl_layer_function(void *library, const char *name)
{
	void *function = !strcmp(name, "clGetLayerInfo") ? (void *)get_layer_info :
			 !strcmp(name, "clInitLayer")    ? (void *)init_layer :
							   NULL;
	struct link_map *map;

	return function && !dlinfo(library, RTLD_DI_LINKMAP, &map) && map->l_ld == _DYNAMIC ?
		       function :
		       NULL;
}
