/* SPDX-License-Identifier: MIT */
/* For the tests: a render command whose image counts how often each pixel is shaded. */
#pragma once

#include "model/test_rig.h"

#define SIDE 80

struct scene {
	struct drm_asahi_cmd_render command;
	uint32_t (*pixels)[SIDE];
};

/* Vertices are pairs of floats in rig->data, in pixels. */
struct scene begin(struct rig *rig);

/* Ends the stream and runs the command. */
bool finish(struct rig *rig, const struct scene *scene);

void push_state(struct rig *rig, enum g13_pass_type pass_type);
void push_fragment_state(struct rig *rig, struct g13_ppp_control control, enum g13_zs_func depth,
			 const char *shader);
void push_draw(uint8_t **cursor, enum g13_primitive primitive, uint32_t count);

void assert_box(const struct scene *scene, int min_x, int min_y, int end_x, int end_y,
		uint32_t inside, uint32_t outside);
