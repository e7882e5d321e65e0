// SPDX-License-Identifier: MIT
#include "cli/common/paths.h"

#include <libgen.h>
#include <unistd.h>

#include "cli/layout.h"
#include "util/alloc.h"

static char *from_program(const char *path)
{
	char *program = realpath("/proc/self/exe", NULL);
	char *joined = xasprintf("%s/%s", program ? dirname(program) : "/proc/self/exe", path);

	free(program);
	return joined;
}

static bool is_installed(void)
{
	char *built = from_program("userspace/shim");
	bool installed = access(built, F_OK) != 0;

	free(built);
	return installed;
}

char *cli_path_preload(const char *folder, const char *name)
{
	char *relative = is_installed() ? xasprintf(LAYOUT_PRELOADS "/libagxkit-%s.so", name) :
					  xasprintf("userspace/%s/libagxkit-%s.so", folder, name);
	char *path = from_program(relative);

	free(relative);
	return path;
}

char *cli_path_tool(const char *name)
{
	char *folder = is_installed() ? from_program(LAYOUT_TOOLS) : NULL;
	char *path = xasprintf("%s/%s", folder ?: LAYOUT_CHECKOUT "/tools", name);

	free(folder);
	return path;
}

char *cli_path_jit(void)
{
	return from_program(is_installed() ? LAYOUT_TOOLS "/agxkit-jit" :
					     "userspace/jit/agxkit-jit");
}

char *cli_path_sources(void)
{
	return is_installed() ? from_program(LAYOUT_DATA) : xasprintf("%s", LAYOUT_CHECKOUT);
}

char *cli_path_generated(void)
{
	return from_program(is_installed() ? LAYOUT_DATA : ".");
}
