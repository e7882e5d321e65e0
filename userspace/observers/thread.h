/* SPDX-License-Identifier: MIT */
/* How a user names one thread, as in "fragment:10,20", and how an observer finds it. */
#pragma once

#include "model/observer.h"

#define THREAD_SYNTAX                                                                              \
	"compute:X[,Y[,Z]], vertex:ID[,INSTANCE], fragment:X,Y[,LAYER], tile:X,Y[,LAYER], preshader or helper"

const char *thread_stage_name(enum model_stage stage);
bool thread_parse(const char *text, struct model_thread *thread);

#define THREAD_TEXT_B 48
const char *thread_format(struct model_thread thread, char text[THREAD_TEXT_B]);

/* The text holds until the end of the enclosing block. */
#define thread_text(thread) thread_format(thread, (char[THREAD_TEXT_B]){ 0 })

static inline bool thread_is_same(struct model_thread a, struct model_thread b)
{
	return !memcmp(&a, &b, sizeof(a));
}

/* The lanes that only stand at a pixel for its neighbours' sake. They are no pixel's thread. */
uint32_t thread_helper_lanes(const struct wave *wave);

/* Gives the thread's lane, if it is among `lanes`, or else NO_LANE. */
int thread_find_lane(const struct wave *wave, struct model_thread thread, uint32_t lanes);
