// SPDX-License-Identifier: MIT
#include "asahi_streams.h"

#define MAX_LAYERS 2
#define ROW_B (ASAHI_SIDE_PX * sizeof(uint32_t))
#define LAYER_B (ASAHI_SIDE_PX * ROW_B)
#define HALF_SIDE_PX (ASAHI_SIDE_PX / 2.0f)
#define OUTPUT_WORDS 6 /* position, one flat varying, point size */

/* r5 is the vertex, r6 the instance, u4 the height of an instance. */
static const char vertex_text[] = "bitop r1, r5, 255, logic=and\n"
				  "device_load r8, du2, r1, format=i32, mask=15, shift=2\n"
				  "wait\n"
				  "convert r2, r6, convert=u32_to_f, round=even\n"
				  "ffma r9, r2, u4, r9\n"
				  "iadd r3, r5, 1\n"
				  "mov_imm32 r4, 0xffffff\n"
				  "bitop r3, r3, r4, logic=and\n"
				  "bfi r4, 0, r6, 24\n"
				  "iadd r3, r3, r4\n"
				  "mov_imm32 r4, 0x3f800000\n"
				  "st_var r8, 0\n"
				  "st_var r9, 1\n"
				  "st_var r10, 2\n"
				  "st_var r11, 3\n"
				  "st_var r3, 4\n"
				  "st_var r4, 5, last=1";

static const char fragment_text[] = "ldcf r0, 0, channels=1\n"
				    "pixel_wait 12\n"
				    "st_tile r2, 255, _, format=i32, mask=1";

/* Layer N is cleared to the value plus N. */
static const char clear_text[] = "get_sr r1, sr=workgroup_z\n"
				 "iadd r0, r1, u0\n"
				 "st_tile r0, 255, _, format=i32, mask=1";

/* After a partial render, a tile resumes from what was stored. */
#define RELOAD_TEXT(dim)                                                                           \
	"get_sr r0, sr=global_x\nget_sr r1, sr=global_y\nget_sr r2, sr=workgroup_z\n"              \
	"texture_load r4, r0, _, _, 1, 0, _, dim=" dim ", mask=1, lod=auto, gather=none\n"         \
	"wait\n"                                                                                   \
	"st_tile r4, 255, _, format=i32, mask=1"

static const char store_text[] = "mov_imm32 r0, 0\n"
				 "block_store r0, 0, _, 0, r0, dim=2d, format=i32";

static const char store_layer_text[] = "mov_imm32 r0, 0\n"
				       "get_sr r1, sr=workgroup_z\n"
				       "block_store r1, 0, _, 0, r0, dim=2d_array, format=i32";

struct asahi_pass asahi_pass_of_one_pixel(struct asahi *gpu, uint64_t target, uint64_t clear)
{
	struct asahi_pass pass = {
		.gpu = gpu,
		.width_px = 1,
		.height_px = 1,
		.layers = 1,
		.tile_width_px = CMD_TILE_PX,
		.tile_height_px = CMD_TILE_PX,
		.samples = 1,
		.target = target,
		.clear = clear,
		.vdm = asahi_stream(gpu),
	};

	cmd_vdm_begin(&pass.vdm);
	return pass;
}

struct asahi_pass asahi_pass(struct asahi *gpu)
{
	struct asahi_bo target = asahi_bo_bound(gpu, MAX_LAYERS * LAYER_B / ASAHI_PAGE_B);
	struct cmd_ptr positions = cmd_pool_alloc(&gpu->data, ASAHI_VERTICES * sizeof(float[4]));
	struct asahi_pass pass = asahi_pass_of_one_pixel(gpu, target.va, asahi_cell(gpu, 0).va);

	pass.width_px = pass.height_px = ASAHI_SIDE_PX;
	pass.pixels = memset(target.words, UINT8_MAX, target.size_B);
	pass.depth = asahi_bo_bound(gpu, MAX_LAYERS * LAYER_B / ASAHI_PAGE_B);
	pass.positions = positions.map;
	pass.positions_va = positions.va;
	pass.scissor =
		(struct g13_scissor){ .end_x = ASAHI_SIDE_PX, .end_y = ASAHI_SIDE_PX, .max_z = 1 };
	pass.raster = (struct cmd_raster_state){
		.face = { .line_width_16ths = 16,
			  .no_depth_write = true,
			  .depth_func = G13_ZS_FUNC_ALWAYS },
		.cull = { .provoking_vertex = 2, .depth_clip = true },
		.outputs = { .varyings = true, .point_size = true },
		.varyings.flat = 1,
		.output_words = OUTPUT_WORDS,
		.has_fragment_shader = true,
		.cf_binding_count = 1,
	};
	for (unsigned i = 0; i < ASAHI_VERTICES; i++) {
		unsigned column = i % ASAHI_SIDE_PX, row = i / ASAHI_SIDE_PX;

		asahi_pass_place(&pass, i, column + 0.5f, row + 0.5f, 0.5f);
	}
	return pass;
}

void asahi_pass_place(struct asahi_pass *pass, unsigned vertex, float x_px, float y_px, float z)
{
	const float position[] = { x_px / HALF_SIDE_PX - 1, y_px / HALF_SIDE_PX - 1, z, 1 };

	memcpy(pass->positions[vertex], position, sizeof(position));
}

void asahi_pass_place_box(struct asahi_pass *pass, unsigned first, unsigned min_x, unsigned min_y,
			  unsigned end_x, unsigned end_y, float z)
{
	for (unsigned i = 0; i < 4; i++)
		asahi_pass_place(pass, first + i, i % 2 ? end_x : min_x, i / 2 ? end_y : min_y, z);
}

/* Slot 0 is W, and slot 1 the varying. */
static uint32_t upload_bindings(struct asahi *gpu)
{
	const uint32_t words[] = {
		g13_word(cf_header, 0, .slot_count = 2, .register_count = 1),
		g13_word(cf_binding, 0, .components = 1, .shade_model = G13_SHADE_MODEL_FLAT_2,
			 .slot = 1),
	};

	return cmd_pool_upload(&gpu->usc, words, sizeof(words)) - gpu->vm.usc_base;
}

static struct cmd_tile pass_tile(const struct asahi_pass *pass)
{
	return (struct cmd_tile){ pass->tile_width_px, pass->tile_height_px, pass->samples };
}

void asahi_pass_bind(struct asahi_pass *pass, enum g13_object_type type)
{
	static const struct g13_ppp_viewport viewport = {
		.translate_x = HALF_SIDE_PX,
		.scale_x = HALF_SIDE_PX,
		.translate_y = HALF_SIDE_PX,
		.scale_y = HALF_SIDE_PX,
		.scale_z = 1,
	};
	const unsigned rows = ASAHI_INSTANCE_ROWS;
	struct asahi *gpu = pass->gpu;
	struct asahi_arguments arguments = {
		.from = pass->positions_va,
		.value = float_bits(rows / HALF_SIDE_PX),
	};
	struct cmd_shader vertex = asahi_shader(gpu, CMD_SHADER_VERTEX, vertex_text, arguments);
	struct cmd_shader fragment =
		asahi_shader(gpu, CMD_SHADER_FRAGMENT, fragment_text, arguments);
	struct cmd_vertex_state state = {
		.usc = cmd_usc_build(&gpu->usc, &vertex),
		.output_words = OUTPUT_WORDS,
		.assembly.provoking_vertex = 2,
	};

	fragment.tile = pass_tile(pass);
	pass->raster.object_type = type;
	pass->raster.fragment = cmd_usc_build(&gpu->usc, &fragment);
	pass->raster.cf_bindings = upload_bindings(gpu);
	cmd_vdm_vertex_state(&pass->vdm, &state);
	cmd_ppp_viewport(&pass->vdm, &viewport, &pass->scissor, 0);
	cmd_ppp_raster(&pass->vdm, &pass->raster);
}

#define TARGET_FIELDS(pass, layered)                                                               \
	.dimension = (layered) ? G13_DIMENSION_2D_ARRAY : G13_DIMENSION_2D,                        \
	.tiling = G13_TILING_LINEAR, .channels = G13_CHANNELS_R32, .type = G13_CHANNEL_TYPE_UINT,  \
	.width = (pass)->width_px, .height = (pass)->height_px, .address = (pass)->target,         \
	.linear_stride_B = ROW_B, .extended = (layered),                                           \
	.linear_layers = (layered) ? (pass)->layers : 0,                                           \
	.linear_layer_stride_B = (layered) ? LAYER_B : 0

/* For texture register 0 to store to, and 1 to load from. */
static uint64_t upload_target(const struct asahi_pass *pass)
{
	struct cmd_ptr both = cmd_pool_alloc(&pass->gpu->data, G13_PBE_SIZE_B + G13_TEXTURE_SIZE_B);
	uint8_t *cursor = both.map;

	cmd_push(&cursor, pbe, TARGET_FIELDS(pass, pass->layers > 1));
	cmd_push(&cursor, texture, TARGET_FIELDS(pass, pass->layers > 1));
	return both.va;
}

static struct cmd_usc tile_program(const struct asahi_pass *pass, const char *text)
{
	struct asahi *gpu = pass->gpu;
	struct g13_sampler_packed sampler = g13_sampler_encode((struct g13_sampler){ 0 });
	struct cmd_shader shader =
		asahi_shader(gpu, CMD_SHADER_TILE, text, (struct asahi_arguments){ 0 });

	shader.tile = pass_tile(pass);
	shader.uniforms[0] = (struct cmd_uniforms){ .va = pass->clear, .size_halves = 2 };
	shader.textures = upload_target(pass);
	shader.texture_count = 2;
	shader.samplers = cmd_pool_upload(&gpu->data, &sampler, sizeof(sampler));
	shader.sampler_count = 1;
	return cmd_usc_build(&gpu->usc, &shader);
}

struct asahi_command asahi_pass_command(struct asahi_pass *pass)
{
	struct cmd_pool *data = &pass->gpu->data;
	struct g13_scissor_packed scissor = g13_scissor_encode(pass->scissor);
	bool layered = pass->layers > 1;
	struct cmd_pass fields = {
		.width_px = pass->width_px,
		.height_px = pass->height_px,
		.layers = pass->layers,
		.vdm = pass->vdm.start.va,
		.scissors = cmd_pool_upload(data, &scissor, sizeof(scissor)),
		.depth_biases = cmd_pool_alloc(data, G13_DEPTH_BIAS_SIZE_B).va,
		.background = tile_program(pass, clear_text),
		.reload = tile_program(pass, layered ? RELOAD_TEXT("2d_array") : RELOAD_TEXT("2d")),
		.end_of_tile = tile_program(pass, layered ? store_layer_text : store_text),
		.clears_colour = true,
		.depth = pass->depth.va,
		.depth_layer_B = LAYER_B,
		.clears_depth = true,
		.clear_depth = 1,
	};
	struct asahi_command command = {
		.header = { DRM_ASAHI_CMD_RENDER, sizeof(command.render), ASAHI_NO_BARRIER,
			    ASAHI_NO_BARRIER },
		.render = cmd_render_build(&fields),
	};

	command.render.utile_width_px = pass->tile_width_px;
	command.render.utile_height_px = pass->tile_height_px;
	command.render.samples = pass->samples;
	if (!pass->depth.va)
		command.render.zls_ctrl = 0;
	return command;
}

struct asahi_command asahi_pass_finish(struct asahi_pass *pass)
{
	cmd_vdm_finish(&pass->vdm);
	return asahi_pass_command(pass);
}

void asahi_pass_run(struct asahi_pass *pass)
{
	asahi_run(pass->gpu, asahi_pass_finish(pass));
}

void asahi_assert_point_list(const struct asahi_pass *pass, const uint32_t *vertices, size_t count)
{
	uint32_t expected[ASAHI_SIDE_PX * ASAHI_SIDE_PX] = { 0 };

	for (size_t i = 0; i < count; i++)
		expected[vertices[i] % ASAHI_VERTICES] = ASAHI_DRAWN(vertices[i], 0);
	asahi_assert_pixels(pass, expected[y * ASAHI_SIDE_PX + x]);
}
