/* SPDX-License-Identifier: MIT */
/*
 * These rules are implied by Mesa (agx_usc.h, agx_state.c):
 *
 * - The words are packed end to end, each tagged by its first byte. The preshader word ends the
 *   list, so it is needed even to say that there is none.
 * - A uniform word loads at most 64 halves. Those from 256 up need a word with another tag.
 * - Whether samplers have border colours, and so their size, is in the counts of the launch or
 *   state that points here, not in the sampler word.
 * - Fragment shaders and tile programs declare the tile size and sample size of their command.
 *
 * Fields named unknown_* take the values that Mesa's GL driver gives that kind of shader.
 */
#include "cmd/usc.h"

#include "cmd/scratch.h"

#define USC_WORDS_MAX_B 256
#define UNIFORM_WORD_HALVES 64
#define UNIFORM_HIGH_START 256

/* Cutting at multiples of 64 also keeps any one word from crossing into the high half. */
static void push_uniforms(uint8_t **cursor, const struct cmd_uniforms *uniforms)
{
	unsigned end = uniforms->start_halves + uniforms->size_halves;

	for (unsigned start = uniforms->start_halves, size; start < end; start += size) {
		uint64_t va = uniforms->va + (start - uniforms->start_halves) * sizeof(uint16_t);

		size = MIN(end - start, UNIFORM_WORD_HALVES - start % UNIFORM_WORD_HALVES);
		if (start < UNIFORM_HIGH_START)
			cmd_push(cursor, usc_uniform, .start_halves = start, .size_halves = size,
				 .address = va);
		else
			cmd_push(cursor, usc_uniform_high,
				 .start_halves = start - UNIFORM_HIGH_START, .size_halves = size,
				 .address = va);
	}
}

static void push_tile(uint8_t **cursor, struct cmd_tile tile)
{
	if (!tile.samples)
		tile = (struct cmd_tile){ CMD_TILE_PX, CMD_TILE_PX, 1 };
	cmd_push(cursor, usc_shared, .enable = true,
		 .layout = tile.height_px == CMD_TILE_PX ? G13_SHARED_LAYOUT_32X32 :
			   tile.width_px == CMD_TILE_PX  ? G13_SHARED_LAYOUT_32X16 :
							   G13_SHARED_LAYOUT_16X16,
		 .samples = tile.samples, .sample_size_B = CMD_SAMPLE_B,
		 .size_B = tile.width_px * tile.height_px * tile.samples * CMD_SAMPLE_B);
}

static void push_shared(uint8_t **cursor, const struct cmd_shader *shader)
{
	const unsigned no_memory_B = 65536; /* packs as zero */

	if (shader->kind == CMD_SHADER_FRAGMENT || shader->kind == CMD_SHADER_TILE)
		push_tile(cursor, shader->tile);
	else
		cmd_push(cursor, usc_shared, .enable = shader->local_size_B,
			 .layout = G13_SHARED_LAYOUT_NO_TILE,
			 .size_B = shader->local_size_B ? shader->local_size_B : no_memory_B);
}

static void push_code(uint8_t **cursor, const struct cmd_shader *shader, uint64_t usc_base)
{
	static const struct {
		uint8_t shader_10, registers_24;
	} unknown[] = {
		[CMD_SHADER_COMPUTE] = { 3, 0 },
		[CMD_SHADER_VERTEX] = { 3, 1 },
		[CMD_SHADER_FRAGMENT] = { 2, 1 },
		[CMD_SHADER_TILE] = { 0, 0 },
	};
	bool is_fragment = shader->kind == CMD_SHADER_FRAGMENT;

	cmd_push(cursor, usc_shader, .code = shader->code - usc_base,
		 .unknown_10 = unknown[shader->kind].shader_10);
	cmd_push(cursor, usc_registers, .register_halves = shader->register_halves,
		 .spill_bucket = cmd_scratch_bucket(shader->scratch_size_B),
		 .unknown_13 = is_fragment, .unknown_24 = unknown[shader->kind].registers_24);
	if (is_fragment)
		cmd_push(cursor, usc_fragment, .early_z = !shader->writes_sample_mask,
			 .unknown_9 = true, .unknown_12 = 0xf, .unknown_16 = 2);
	if (shader->preshader)
		cmd_push(cursor, usc_preshader, .code = shader->preshader - usc_base);
	else
		cmd_push(cursor, usc_no_preshader);
}

static enum g13_sampler_count sampler_count(const struct cmd_shader *shader)
{
	if (shader->has_borders)
		return shader->sampler_count > 8 ? G13_SAMPLER_COUNT_EXTENDED_16 :
						   G13_SAMPLER_COUNT_EXTENDED_8;
	return G13_SAMPLER_COUNT_NONE + DIV_ROUND_UP(shader->sampler_count, 4);
}

struct cmd_usc cmd_usc_build(struct cmd_pool *pool, const struct cmd_shader *shader)
{
	struct cmd_ptr words = cmd_pool_alloc(pool, USC_WORDS_MAX_B);
	uint8_t *cursor = words.map;
	struct cmd_usc usc = {
		.offset = words.va - pool->vm->usc_base,
		.counts.uniform_halves = shader->uniform_halves,
		.counts.preshader_halves = shader->preshader_halves,
		.counts.texture_count = shader->texture_count,
		.counts.samplers = sampler_count(shader),
	};

	if (shader->texture_count)
		cmd_push(&cursor, usc_texture, .count = shader->texture_count,
			 .address = shader->textures);
	if (shader->sampler_count)
		cmd_push(&cursor, usc_sampler, .count = shader->sampler_count,
			 .address = shader->samplers);
	for (unsigned i = 0; i < ARRAY_SIZE(shader->uniforms); i++) {
		const struct cmd_uniforms *uniforms = &shader->uniforms[i];

		push_uniforms(&cursor, uniforms);
		usc.counts.uniform_halves = MAX(usc.counts.uniform_halves,
						uniforms->start_halves + uniforms->size_halves);
	}
	push_shared(&cursor, shader);
	push_code(&cursor, shader, pool->vm->usc_base);
	return usc;
}
