/* SPDX-License-Identifier: MIT */
/* The running command's VM, mapped into the daemon piece by piece as the model asks for it. */
#pragma once

#include <pthread.h>

#include "model/model.h"
#include "shared/vagx_serve.h"
#include "util/alloc.h"

struct serve_memory {
	int fd;
	const atomic_uint *epoch;
	pthread_mutex_t lock;       /* guards the two below */
	void *current;              /* a tsearch() tree of disjoint pieces */
	VEC(struct piece *) pieces; /* every one, with those since replaced */
};

struct model_memory serve_memory_init(struct serve_memory *memory, int fd,
				      const struct vagx_serve_control *control);
void serve_memory_finish(struct serve_memory *memory);
