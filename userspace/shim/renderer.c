// SPDX-License-Identifier: MIT
/*
 * Loading a software driver proves nothing: the Vulkan loader loads them all, and tools that list
 * devices make a device or a context on each. So a process fails the run if it gives work to
 * another renderer, or if it has had GL contexts and none was on the model.
 */
#include "shim/renderer.h"

#include <drm/asahi_drm.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "shared/vagx_chip.h"
#include "shim/process.h"
#include "sim/findings.h"

static atomic_bool has_opened_node, has_asahi_driver, has_queue, has_met_real_node;
static atomic_bool has_model_context, has_foreign_context, has_foreign_work;
static _Atomic finding_id lone_context;

static _Thread_local struct {
	enum renderer_api api;
	char renderer[128]; /* empty unless the current context is foreign */
} current;

static _Thread_local unsigned thread_ioctls;

unsigned renderer_thread_ioctls(void)
{
	return thread_ioctls;
}

void renderer_note_ioctl(unsigned request)
{
	thread_ioctls++;
	has_opened_node = true;
	if (request == DRM_IOCTL_ASAHI_GET_PARAMS)
		has_asahi_driver = true;
	if (request == DRM_IOCTL_ASAHI_QUEUE_CREATE)
		has_queue = true;
}

void renderer_note_real_node(void)
{
	if (!atomic_exchange(&has_met_real_node, true))
		dprintf(STDERR_FILENO,
			"agxkit: %s has the descriptor of a real GPU, and its ioctls on that are refused\n",
			program_invocation_short_name);
}

/* As Mesa reads a switch. */
static bool is_on(const char *name)
{
	const char *value = getenv(name);

	return value && *value && (strchr("1yYtT", *value) || !strcasecmp(value, "on"));
}

static const char *likely_cause(enum renderer_api api)
{
	bool is_gl = api != RENDERER_VULKAN;

	if (api == RENDERER_OPENCL)
		return has_asahi_driver ?
			       "rusticl found the model, but another device was chosen" :
			       "no OpenCL driver offers the model; that needs rusticl, and RUSTICL_ENABLE=asahi";
	if (is_on("LIBGL_ALWAYS_SOFTWARE") && is_gl)
		return "LIBGL_ALWAYS_SOFTWARE is set";
	if (has_met_real_node)
		return "it was handed a real GPU, as an X server or a compositor outside `sim` does";
	if (is_gl && getenv("MESA_LOADER_DRIVER_OVERRIDE"))
		return "MESA_LOADER_DRIVER_OVERRIDE is set";
	if (api == RENDERER_GLX || (is_gl && !has_opened_node && getenv("DISPLAY")))
		return "this X server cannot offer the model; use Xwayland under `sim`, Wayland, surfaceless EGL or zink";
	if (has_asahi_driver && !is_gl && getenv("DISPLAY") && !getenv("MESA_VK_WSI_DEBUG"))
		return "another device was chosen; to present on X11, the model needs MESA_VK_WSI_DEBUG=sw";
	if (has_asahi_driver)
		return "Mesa's asahi driver found the model, but another device was chosen";
	if (!is_gl)
		return "the Vulkan loader found no asahi driver that could open the model";
	return has_opened_node ? "this Mesa opened the model's node, but has no asahi driver" :
				 "no driver opened the model's node, " SIM_NODE;
}

/* The user hears of it at once, since such a program may never end by itself. */
static finding_id report(enum renderer_api api, const char *renderer, bool is_news)
{
	if (process.settings.allow_software)
		return 0;
	if (is_news)
		dprintf(STDERR_FILENO, "agxkit: %s is using %s, not the model\n",
			program_invocation_short_name, renderer);

	/* As in a process of another user, which has no other way to fail the run. */
	if (!findings_are_attached())
		_exit(EXIT_FAILURE);
	return finding_report(FINDING_SOFTWARE, "ran on %s, not on the model: %s", renderer,
			      likely_cause(api));
}

void renderer_note_foreign_work(enum renderer_api api, const char *renderer)
{
	if (atomic_exchange(&has_foreign_work, true))
		return;

	finding_id superseded = atomic_exchange(&lone_context, 0);

	report(api, renderer, !superseded);
	finding_withdraw(superseded);
}

/* zink on Honeykrisp names the chip too. */
static bool names_the_model(const char *renderer)
{
	for (unsigned i = 0; i < VAGX_CHIP_COUNT; i++) {
		if (strstr(renderer, vagx_chips[i].gpu))
			return true;
	}
	return false;
}

void renderer_note_context(enum renderer_api api, const char *renderer)
{
	bool is_model = renderer && names_the_model(renderer);

	current.api = api;
	snprintf(current.renderer, sizeof(current.renderer), "%s",
		 renderer && !is_model ? renderer : "");
	if (is_model) {
		has_model_context = true;
		finding_withdraw(atomic_exchange(&lone_context, 0));
	} else if (renderer && !atomic_exchange(&has_foreign_context, true) && !has_model_context &&
		   !has_foreign_work) {
		lone_context = report(api, renderer, true);
	}
}

void renderer_note_gl_work(void)
{
	if (*current.renderer)
		renderer_note_foreign_work(current.api, current.renderer);
}

void renderer_note_opencl_queue(const char *device)
{
	if (!names_the_model(device))
		renderer_note_foreign_work(RENDERER_OPENCL, device);
}

/* A context on the model has a queue, and uses that module too, for GL_SELECT and glRasterPos(). */
void renderer_note_draw_module(void)
{
	if (!has_queue)
		renderer_note_foreign_work(RENDERER_GL, "llvmpipe or softpipe");
}

/* A finding is its own process's to withdraw. */
static void after_fork_in_child(void)
{
	lone_context = 0;
	has_model_context = has_foreign_context = has_foreign_work = false;
}

__attribute__((constructor)) static void renderer_start(void)
{
	pthread_atfork(NULL, NULL, after_fork_in_child);
}
