/* SPDX-License-Identifier: MIT */
/*
 * Where the program's own files are. They are found from its path, so that a build tree and an
 * installed tree both work, wherever they are moved. Free the results.
 */
#pragma once

/* A library for LD_PRELOAD: "shim" gives libagxkit-shim.so, built in userspace/`folder`. */
char *cli_path_preload(const char *folder, const char *name);

/* A script of tools/. */
char *cli_path_tool(const char *name);

/* agxkit-jit, which `make demo` does not build. */
char *cli_path_jit(void);

/* The folders from which OpenCL C includes "shaders/..." and the generated "genxml/...". */
char *cli_path_sources(void);
char *cli_path_generated(void);
