// SPDX-License-Identifier: MIT
#include "model/jit/test_launch.h"

#include "model/raster/test_scene.h"
#include "observers/rules.h"
#include "util/float_formats.h"

#define IMAGE_SIDE 16

uint32_t random_word(uint64_t bits)
{
	static const uint32_t edges[] = {
		0,          1,          2,          31,         32,         0x00007fff, 0x0000ffff,
		0x00003c00, 0x00007c00, 0x7e017bff, 0x007fffff, 0x00800000, 0x00800001, 0x00ffffff,
		0x33800000, 0x387fe000, 0x3f000000, 0x3f7fffff, 0x3f800000, 0x40000000, 0x477ff000,
		0x4f000000, 0x4f800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff,
	};

	if (bits % 4 == 0)
		return bits >> 32;
	if (bits % 4 == 1)
		return float_bits((int16_t)(bits >> 32) / 1024.0f);
	return edges[(bits >> 8) % ARRAY_SIZE(edges)] ^ (bits & 4) << 29;
}

static struct rig_state make_state(struct rig *rig, const struct launch *launch)
{
	const uint64_t addresses[] = { rig_address(rig, rig->data),
				       rig_address(rig, rig->data + PROGRAM_WORDS) };
	void *uniforms = rig_alloc(rig, PROGRAM_UNIFORMS * sizeof(uint16_t));
	uint8_t(*descriptors)[G13_TEXTURE_SIZE_B] =
		rig_alloc(rig, PROGRAM_DESCRIPTORS * sizeof(*descriptors));

	memcpy(uniforms, rig->data, PROGRAM_UNIFORMS * sizeof(uint16_t));
	memcpy(uniforms, addresses, sizeof(addresses));
	g13_pack(descriptors[PROGRAM_TEXTURE], texture, .dimension = G13_DIMENSION_2D_ARRAY,
		 .tiling = G13_TILING_GPU, .channels = G13_CHANNELS_R8G8B8A8,
		 .type = G13_CHANNEL_TYPE_UNORM, .swizzle_g = G13_SWIZZLE_G,
		 .swizzle_b = G13_SWIZZLE_B, .swizzle_a = G13_SWIZZLE_A, .width = IMAGE_SIDE,
		 .height = IMAGE_SIDE, .depth = 6, .mipmapped = true, .last_level = 2,
		 .address = addresses[0]);
	g13_pack(descriptors[PROGRAM_PBE], pbe, .dimension = G13_DIMENSION_2D,
		 .channels = G13_CHANNELS_R32, .type = G13_CHANNEL_TYPE_UINT, .width = IMAGE_SIDE,
		 .height = IMAGE_SIDE, .address = addresses[1],
		 .linear_stride_B = IMAGE_SIDE * sizeof(uint32_t));
	return (struct rig_state){ uniforms, descriptors, PROGRAM_UNIFORMS, PROGRAM_DESCRIPTORS,
				   launch->register_halves };
}

/* The first coefficient register holds 1/w, and the rest zeros. */
static void push_shader(struct rig *rig, const char *assembly)
{
	uint8_t *bindings = rig_alloc(rig, 64), *records = rig_alloc(rig, 64), *at = bindings;

	cmd_push(&at, cf_header, .slot_count = 1, .register_count = UINT8_MAX);
	cmd_push(&at, cf_binding, .components = 1, .shade_model = G13_SHADE_MODEL_LINEAR);
	at = records;
	cmd_push(&at, ppp_header, .viewport_count = 1, .fragment_shader = true);
	cmd_push(&at, ppp_fragment_shader, .pipeline = rig_shader(rig, assembly, NULL),
		 .cf_bindings = rig_address(rig, bindings) - RIG_BASE, .cf_binding_count = 1);
	cmd_push(&rig->cursor, vdm_ppp_state, .address = rig_address(rig, records),
		 .size_B = at - records);
}

/* The triangle leaves helper lanes along an edge, and the shader runs its own depth test. */
static bool draw(struct rig *rig, const struct launch *launch, const char *assembly)
{
	const struct g13_ppp_control control = { .pass_type =
							 G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH };
	const float across = 2 + launch->threads % (PROGRAM_WIDTH - 1);
	const float corners[] = { 0, 0, across, 0, 0, PROGRAM_THREADS / (float)PROGRAM_WIDTH };
	struct scene scene = begin(rig);

	checker_set_rules(rig->checker, rules_of_level(launch->strict));
	memcpy(rig->data, corners, sizeof(corners));
	scene.command.flags = 0;
	scene.command.isp_bgobjdepth = float_bits(0.5f);
	push_fragment_state(rig, control, G13_ZS_FUNC_LESS, "");
	push_shader(rig, assembly);
	push_draw(&rig->cursor, G13_PRIMITIVE_TRIANGLES, 3);
	rig->work_count = 0;
	return finish(rig, &scene);
}

bool launch_run(struct rig *rig, const struct launch *launch, const char *assembly)
{
	size_t used_B = rig->used_B;

	memset(rig->memory + used_B, 0, PROGRAM_SCRATCH_B);
	rig->state = make_state(rig, launch);
	rig->job.soft_faults = launch->soft_faults;
	checker_set_rules(rig->checker, rules_of_level(launch->strict));

	bool ended = launch->is_draw ?
			     draw(rig, launch, assembly) :
			     rig_compute(rig, assembly, launch->threads, launch->workgroup);

	assert_true(rig->used_B - used_B <= PROGRAM_SCRATCH_B);
	rig->used_B = used_B;
	return ended;
}
