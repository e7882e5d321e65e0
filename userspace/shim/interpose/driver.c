// SPDX-License-Identifier: MIT
/*
 * Finds out which GL and Vulkan drivers a program uses. However the program is linked, libglvnd
 * and the Vulkan loader get each driver's first function from dlsym(), and the rest from that one.
 * So we follow those look-ups, and put hooks on the few functions that tell. OpenCL's loader calls
 * through tables instead, so there we offer it the layer in opencl.c.
 */
#include "util/interpose.h"

#include <stdio.h>

#include "shim/mesa.h"
#include "shim/opencl.h"
#include "shim/process.h"
#include "shim/renderer.h"
#include "sim/findings.h"

#define GL_RENDERER 0x1f01
#define MAX_HOOKS 256

/* Every hooked function takes at most eight integers or pointers, so one type serves for all. */
typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word, word, word);
typedef void *gl_lookup(const char *name);

/* Where a name means the function that we want. */
enum source {
	FROM_DLSYM = BIT(0),
	FROM_GL = BIT(1),
	FROM_VULKAN = BIT(2),
};

enum role {
	VENDOR_MAIN,  /* it fills libglvnd's table, whose entry `place` is a GL_LOOKUP */
	GL_LOOKUP,    /* its first argument is a function's name */
	MAKE_CURRENT, /* its argument `place` is the context */
	GL_WORK,
	VULKAN_LOOKUP, /* its second argument is a function's name */
	VULKAN_DEVICE, /* it creates one */
	VULKAN_WORK,
	OPENCL_LOOKUP, /* it only shows that a driver has been loaded */
};

/* A program that opens a Mesa built without libglvnd gets GL's functions from dlsym() itself. */
#define FROM_EITHER (FROM_DLSYM | FROM_GL)

static const struct rule {
	const char *name;
	enum source sources;
	enum role role;
	unsigned place;
	const char *lookup; /* the GL_LOOKUP that goes with it */
} rules[] = {
	{ "__egl_Main", FROM_DLSYM, VENDOR_MAIN, 3, "eglGetProcAddress" },
	{ "__glx_Main", FROM_DLSYM, VENDOR_MAIN, 1, "glXGetProcAddress" },
	{ "eglGetProcAddress", FROM_EITHER, .role = GL_LOOKUP },
	{ "glXGetProcAddress", FROM_EITHER, .role = GL_LOOKUP },
	{ "glXGetProcAddressARB", FROM_EITHER, .role = GL_LOOKUP },
	{ "OSMesaGetProcAddress", FROM_EITHER, .role = GL_LOOKUP },
	{ "eglMakeCurrent", FROM_EITHER, MAKE_CURRENT, 3, "eglGetProcAddress" },
	{ "glXMakeCurrent", FROM_EITHER, MAKE_CURRENT, 2, "glXGetProcAddressARB" },
	{ "glXMakeContextCurrent", FROM_EITHER, MAKE_CURRENT, 3, "glXGetProcAddressARB" },
	{ "OSMesaMakeCurrent", FROM_EITHER, MAKE_CURRENT, 0, "OSMesaGetProcAddress" },
	{ "glClear", FROM_GL, .role = GL_WORK },
	{ "glCreateShader", FROM_GL, .role = GL_WORK },
	{ "glDispatchCompute", FROM_GL, .role = GL_WORK },
	{ "glDrawArrays", FROM_GL, .role = GL_WORK },
	{ "glDrawElements", FROM_GL, .role = GL_WORK },
	{ "glReadPixels", FROM_GL, .role = GL_WORK },
	{ "glUseProgram", FROM_GL, .role = GL_WORK },
	{ "vk_icdGetInstanceProcAddr", FROM_DLSYM, .role = VULKAN_LOOKUP },
	{ "vkGetDeviceProcAddr", FROM_VULKAN, .role = VULKAN_LOOKUP },
	{ "vkCreateDevice", FROM_VULKAN, .role = VULKAN_DEVICE },
	{ "vkCreateComputePipelines", FROM_VULKAN, .role = VULKAN_WORK },
	{ "vkCreateGraphicsPipelines", FROM_VULKAN, .role = VULKAN_WORK },
	{ "vkCreateShadersEXT", FROM_VULKAN, .role = VULKAN_WORK },
	{ "vkQueueSubmit", FROM_VULKAN, .role = VULKAN_WORK },
	{ "vkQueueSubmit2", FROM_VULKAN, .role = VULKAN_WORK },
	{ "vkQueueSubmit2KHR", FROM_VULKAN, .role = VULKAN_WORK },
	{ "clGetExtensionFunctionAddress", FROM_DLSYM, .role = OPENCL_LOOKUP },
};

static struct hook {
	const struct rule *_Atomic rule; /* set last */

	/* A library that is loaded again, at another address, gets the same hooks. */
	char *library;
	size_t offset_B;
	any_function *_Atomic real;
	gl_lookup *_Atomic lookup; /* of a MAKE_CURRENT */
	atomic_bool has_used_node; /* of a VULKAN_DEVICE */
} hooks[MAX_HOOKS];

static atomic_uint hook_count;

static word run_hook(struct hook *hook, const word *arguments);

/* A function for each hook, since its caller passes nothing that would tell them apart. */
/* clang-format off */
#define EACH_DIGIT(X, high) \
	X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_PAIR(X, high) \
	EACH_DIGIT(X, high##0) EACH_DIGIT(X, high##1) EACH_DIGIT(X, high##2) EACH_DIGIT(X, high##3) \
	EACH_DIGIT(X, high##4) EACH_DIGIT(X, high##5) EACH_DIGIT(X, high##6) EACH_DIGIT(X, high##7)
#define EACH_HOOK(X) EACH_PAIR(X, 00) EACH_PAIR(X, 01) EACH_PAIR(X, 02) EACH_PAIR(X, 03)
#define THUNK(octal) \
	static word thunk_##octal(word a, word b, word c, word d, word e, word f, word g, word h) \
	{ \
		return run_hook(&hooks[octal], (word[]){ a, b, c, d, e, f, g, h }); \
	}
#define THUNK_ENTRY(octal) thunk_##octal,

EACH_HOOK(THUNK)
static any_function *const thunks[MAX_HOOKS] = { EACH_HOOK(THUNK_ENTRY) };
/* clang-format on */

static const struct rule *find_rule(const char *name, enum source source)
{
	for (const struct rule *rule = rules; name && rule < rules + ARRAY_SIZE(rules); rule++) {
		if (rule->sources & source && !strcmp(rule->name, name))
			return rule;
	}
	return NULL;
}

/* Gives what stands in for `real`. */
static void *add_hook(const struct rule *rule, void *real, gl_lookup *lookup)
{
	Dl_info place;

	if (!rule || !real)
		return real;
	if (!dladdr(real, &place))
		place = (Dl_info){ .dli_fname = "" };

	size_t offset_B = (word)real - (word)place.dli_fbase;
	unsigned count = MIN(hook_count, MAX_HOOKS), i = 0;

	while (i < count && (hooks[i].rule != rule || hooks[i].offset_B != offset_B ||
			     strcmp(hooks[i].library, place.dli_fname) != 0))
		i++;
	if (i == count) {
		i = hook_count++;
		if (i == MAX_HOOKS)
			finding_report(FINDING_SOFTWARE, "loaded more drivers than can be watched");
		if (i >= MAX_HOOKS)
			return real;
		hooks[i].library = xasprintf("%s", place.dli_fname);
		hooks[i].offset_B = offset_B;
	}
	hooks[i].real = real;
	hooks[i].lookup = lookup;
	hooks[i].rule = rule;
	return thunks[i];
}

static void note_context(const struct hook *hook, bool has_context)
{
	gl_lookup *lookup = hook->lookup;
	const char *(*get_string)(unsigned) = has_context && lookup ? lookup("glGetString") : NULL;

	renderer_note_context(strncmp(hook->rule->name, "glX", 3) ? RENDERER_GL : RENDERER_GLX,
			      get_string ? get_string(GL_RENDERER) : NULL);
}

/* A driver is the model's if it used the node to create a device, whatever its file is called. */
static void note_vulkan_work(const struct hook *hook)
{
	const char *file = basename(hook->library);

	for (const struct hook *other = hooks; other < hooks + MIN(hook_count, MAX_HOOKS);
	     other++) {
		if (other->has_used_node && !strcmp(other->library, hook->library))
			return;
	}
	renderer_note_foreign_work(RENDERER_VULKAN, strstr(file, "_lvp") ? "lavapipe" : file);
}

__attribute__((no_sanitize("undefined"))) static word run_hook(struct hook *hook,
							       const word *arguments)
{
	const struct rule *rule = hook->rule;
	any_function *real = hook->real;
	const unsigned ioctls = renderer_thread_ioctls();

	if (rule->role == GL_WORK)
		renderer_note_gl_work();
	else if (rule->role == VULKAN_WORK)
		note_vulkan_work(hook);

	word result = real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
			   arguments[5], arguments[6], arguments[7]);
	bool succeeded = (uint8_t)result; /* the narrowest of the APIs' booleans */

	if (rule->role == GL_LOOKUP)
		return (word)add_hook(find_rule((char *)arguments[0], FROM_GL), (void *)result,
				      (void *)real);
	if (rule->role == VULKAN_LOOKUP)
		return (word)add_hook(find_rule((char *)arguments[1], FROM_VULKAN), (void *)result,
				      NULL);
	if (rule->role == VULKAN_DEVICE && renderer_thread_ioctls() != ioctls)
		hook->has_used_node = true;
	if (rule->role == MAKE_CURRENT && succeeded)
		note_context(hook, arguments[rule->place]);
	if (rule->role == VENDOR_MAIN && succeeded) {
		void **entry = (void **)arguments[3] + rule->place;

		*entry = add_hook(find_rule(rule->lookup, FROM_GL), *entry, NULL);
	}
	return result;
}

static void *(*_Atomic real_dlsym)(void *library, const char *name);

static void *look_up_in_library(void *library, const char *name)
{
	const struct rule *rule = find_rule(name, FROM_DLSYM);

	if (!rule || !process_active())
		return opencl_layer_function(library, name) ?: real_dlsym(library, name);
	mesa_look_at_libraries();

	/* In this order, dlerror() speaks of the program's look-up. */
	void *lookup = rule->role == MAKE_CURRENT ? real_dlsym(library, rule->lookup) : NULL;

	return add_hook(rule, real_dlsym(library, name), lookup);
}

/*
 * What RTLD_NEXT and RTLD_DEFAULT find depends on who calls, which dlsym() learns from its return
 * address. So ours must end in a jump, whatever the build's flags. The sanitizers call it before
 * they are ready for instrumented code.
 */
#ifdef __clang__
#define BEFORE_SANITIZERS __attribute__((disable_sanitizer_instrumentation))
#define JUMP __attribute__((musttail)) return
#else
#define BEFORE_SANITIZERS                                                                          \
	__attribute__((optimize("O2"), no_sanitize("address", "thread", "undefined")))
#define JUMP return
#endif

BEFORE_SANITIZERS EXPORT void *dlsym(void *library, const char *name)
{
	if (!real_dlsym)
		real_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	if (library != RTLD_NEXT && library != RTLD_DEFAULT)
		return look_up_in_library(library, name);
	JUMP real_dlsym(library, name);
}

static void *(*_Atomic real_dlopen)(const char *path, int flags);

/* The loaders pass over a driver that will not load, and keep the reason to themselves. */
static void *open_named_library(const char *path, int flags)
{
	void *library = real_dlopen(path, flags);

	if (library || flags & RTLD_NOLOAD)
		return library;
	mesa_note_load_failure(path, dlerror());
	return real_dlopen(path, flags); /* for the program's own dlerror() */
}

/* It ends in a jump too, since a library's search path depends on who asks for it. */
BEFORE_SANITIZERS EXPORT void *dlopen(const char *path, int flags)
{
	if (!real_dlopen)
		real_dlopen = dlsym(RTLD_NEXT, "dlopen");
	if (path && mesa_is_named(path))
		return open_named_library(path, flags);
	JUMP real_dlopen(path, flags);
}

/*
 * A program that is linked straight to OSMesa, or to a Mesa built without libglvnd, looks nothing
 * up. But llvmpipe and softpipe give themselves away: each context has Mesa's `draw` module, which
 * reads this variable.
 */
BEFORE_SANITIZERS EXPORT char *getenv(const char *name)
{
	if (name[0] == 'D' && !hook_count && !strcmp(name, "DRAW_NO_FSE") && process_active())
		renderer_note_draw_module();
	if (name[0] == 'O' && !strcmp(name, OPENCL_ENV_LAYERS) && process_active())
		return opencl_layers(NEXT(getenv)(name));
	return NEXT(getenv)(name);
}

/* Khronos's OpenCL loader reads its variables with this. */
BEFORE_SANITIZERS EXPORT char *secure_getenv(const char *name)
{
	return name[0] == 'O' && !strcmp(name, OPENCL_ENV_LAYERS) ? getenv(name) :
								    NEXT(secure_getenv)(name);
}
EXPORT_ALSO_AS(secure_getenv, __secure_getenv);
