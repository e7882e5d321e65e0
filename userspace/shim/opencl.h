/* SPDX-License-Identifier: MIT */
/* Notices an OpenCL program whose work goes to another device than the model. */
#pragma once

#define OPENCL_ENV_LAYERS "OPENCL_LAYERS"

/* What the loader is to see in that variable, given its real value or NULL. */
char *opencl_layers(const char *others);

/* Gives the layer's function of that name if `library` is the shim's own handle, or else NULL. */
void *opencl_layer_function(void *library, const char *name);
