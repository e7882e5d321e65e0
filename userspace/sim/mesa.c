// SPDX-License-Identifier: MIT
#include "sim/mesa.h"

#include <fnmatch.h>

const struct mesa_library mesa_libraries[MESA_NO_PART] = {
	[MESA_VULKAN] = { "Vulkan driver", "libvulkan_asahi.so", "src/asahi/vulkan", "", true },
	[MESA_GL] = { "GL driver", "libgallium-*.so", "src/gallium/targets/dri", "", true },
	[MESA_OPENCL] = { "OpenCL driver", "libRusticlOpenCL.so*", "src/gallium/targets/rusticl",
			  "", true },
	[MESA_EGL] = { "EGL library for libglvnd", "libEGL_mesa.so*", "src/egl", "", false },
	[MESA_GLX] = { "GLX library for libglvnd", "libGLX_mesa.so*", "src/glx", "", false },
	[MESA_GBM] = { "GBM backend", "dri_gbm.so", "src/gbm/backends/dri", "/gbm", false },
};

enum mesa_part mesa_part_of(const char *path)
{
	enum mesa_part part = 0;

	while (part < MESA_NO_PART && fnmatch(mesa_libraries[part].file, basename(path), 0) != 0)
		part++;
	return part;
}
