/* SPDX-License-Identifier: MIT */
/* `--mesa DIR`: makes this process's children run on a Mesa of the user's. */
#pragma once

#include "util/error.h"

/*
 * `given` is a meson build folder, an install prefix, or a DESTDIR. The loaders' manifests are
 * written in `scratch`, a folder that must outlast the children.
 */
bool cli_mesa_use(const char *given, const char *scratch, struct error *error);
