// SPDX-License-Identifier: MIT
#include "model/raster/test_scene.h"

#include "observers/rules.h"

/* The vertex ID indexes pairs of floats, which the viewport leaves as pixels. */
#define VERTEX_SHADER                                                                              \
	"device_load r0, du0, r5, format=i32, mask=3, shift=1\nmov_imm32 r2, 0\n"                  \
	"mov_imm32 r3, 0x3f800000\nwait\nst_var r0, 0\nst_var r1, 1\nst_var r2, 2\n"               \
	"st_var r3, 3, last=1"
#define FRAGMENT_SHADER                                                                            \
	"pixel_wait 12\nld_tile r1, 255, _, format=i32, mask=1\niadd r1, r1, 1\n"                  \
	"st_tile r1, 255, _, format=i32, mask=1"
#define BACKGROUND "mov_imm32 r1, 0\nst_tile r1, 255, _, format=i32, mask=1"
#define END_OF_TILE "mov_imm32 r1, 0\nblock_store r0, 0, _, 0, r1, dim=2d, format=i32"

void push_state(struct rig *rig, enum g13_pass_type pass_type)
{
	uint8_t *records = rig_alloc(rig, 128), *at = records;

	cmd_push(&at, ppp_header, .control = true, .front_face = true, .front_object = true,
		 .back_face = true, .back_object = true, .viewport = true, .viewport_count = 1,
		 .fragment_shader = true);
	cmd_push(&at, ppp_control, .pass_type = pass_type);
	for (unsigned side = 0; side < 2; side++) {
		cmd_push(&at, ppp_face, .line_width_16ths = 16, .depth_func = G13_ZS_FUNC_ALWAYS);
		cmd_push(&at, ppp_object, .depth_func = G13_ZS_FUNC_ALWAYS);
	}
	cmd_push_word(&at, 0);
	cmd_push(&at, ppp_viewport, .scale_x = 1, .scale_y = 1, .scale_z = 1);
	cmd_push(&at, ppp_fragment_shader, .pipeline = rig_shader(rig, FRAGMENT_SHADER, NULL));

	cmd_push(&rig->cursor, vdm_barrier, .invalidate_usc = true);
	cmd_push(&rig->cursor, vdm_ppp_state, .address = rig_address(rig, records),
		 .size_B = at - records);
	cmd_push(&rig->cursor, vdm_state, .has_counts = true, .has_pipeline = true,
		 .has_outputs = true);
	cmd_push(&rig->cursor, shader_counts);
	cmd_push(&rig->cursor, usc_pointer, .offset = rig_shader(rig, VERTEX_SHADER, NULL));
	cmd_push(&rig->cursor, vdm_outputs, 4, 4);
}

struct scene begin(struct rig *rig)
{
	struct scene scene = { .pixels = rig_alloc(rig, SIDE * sizeof(*scene.pixels)) };
	void *pbe = rig_alloc(rig, G13_PBE_SIZE_B);
	struct drm_asahi_bg_eot background = { .rsrc_spec = g13_word(shader_counts, 0) };
	struct drm_asahi_bg_eot end_of_tile = background;

	/* The scene has only the state that the model needs. */
	checker_set_rules(rig->checker,
			  rules_of_level(true) &
				  ~(RULE_BIT(RULE_PARTIAL_RELOAD) | RULE_BIT(RULE_OBJECT_TYPE) |
				    RULE_BIT(RULE_OUTPUT_COUNTS) | RULE_BIT(RULE_SAMPLE_LAYOUT) |
				    RULE_BIT(RULE_BLEND_PASS_TYPE) |
				    RULE_BIT(RULE_MASK_PASS_TYPE)));
	g13_pack(pbe, pbe, .dimension = G13_DIMENSION_2D, .channels = G13_CHANNELS_R32,
		 .type = G13_CHANNEL_TYPE_UINT, .width = SIDE, .height = SIDE,
		 .address = rig_address(rig, scene.pixels),
		 .linear_stride_B = sizeof(*scene.pixels));
	background.usc = rig_shader(rig, BACKGROUND, NULL);
	end_of_tile.usc = rig_shader(rig, END_OF_TILE, pbe);
	scene.command = (struct drm_asahi_cmd_render){
		.flags = DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES,
		.vdm_ctrl_stream_base = rig_address(rig, rig->stream),
		.ppp_multisamplectl = g13_word(sample_position, 0, 8, 8),
		.width_px = SIDE,
		.height_px = SIDE,
		.layers = 1,
		.utile_width_px = 32,
		.utile_height_px = 32,
		.samples = 1,
		.sample_size_B = 8,
		.bg = background,
		.eot = end_of_tile,
		.partial_bg = background,
		.partial_eot = end_of_tile,
	};
	push_state(rig, G13_PASS_TYPE_TRANSLUCENT);
	return scene;
}

void push_draw(uint8_t **cursor, enum g13_primitive primitive, uint32_t count)
{
	cmd_push(cursor, vdm_index_list, .primitive = primitive, .has_count = true);
	cmd_push_word(cursor, count);
}

bool finish(struct rig *rig, const struct scene *scene)
{
	struct model_job job = rig->job;

	cmd_push(&rig->cursor, vdm_terminate);
	rig->cursor = rig->stream;
	job.render = &scene->command;
	return model_run(rig->model, &job, &rig->fault);
}

void assert_box(const struct scene *scene, int min_x, int min_y, int end_x, int end_y,
		uint32_t inside, uint32_t outside)
{
	for (int y = 0; y < SIDE; y++)
		for (int x = 0; x < SIDE; x++)
			if (scene->pixels[y][x] !=
			    (x >= min_x && x < end_x && y >= min_y && y < end_y ? inside : outside))
				fail_msg("pixel %d, %d is %u", x, y, scene->pixels[y][x]);
}

void push_fragment_state(struct rig *rig, struct g13_ppp_control control, enum g13_zs_func depth,
			 const char *shader)
{
	uint8_t *records = rig_alloc(rig, 64), *at = records + G13_PPP_HEADER_SIZE_B;

	g13_pack(records, ppp_header, .control = true, .front_face = true, .back_face = true,
		 .viewport_count = 1, .fragment_shader = true);
	g13_ppp_control_pack(at, control);
	at += G13_PPP_CONTROL_SIZE_B;
	for (unsigned side = 0; side < 2; side++)
		cmd_push(&at, ppp_face, .line_width_16ths = 16, .depth_func = depth);
	cmd_push(&at, ppp_fragment_shader, .pipeline = rig_shader(rig, shader, NULL));
	cmd_push(&rig->cursor, vdm_ppp_state, .address = rig_address(rig, records),
		 .size_B = at - records);
}
