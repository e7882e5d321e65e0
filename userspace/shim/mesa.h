/* SPDX-License-Identifier: MIT */
/* Tells `agxkit sim` which Mesa a process has loaded, and holds it to the one that --mesa names. */
#pragma once

#include <stdbool.h>

/* Call it whenever a driver may just have been loaded. */
void mesa_look_at_libraries(void);

/* Whether the path is that of a library of the named Mesa, as our manifests spell it. */
bool mesa_is_named(const char *path);

void mesa_note_load_failure(const char *path, const char *reason);
