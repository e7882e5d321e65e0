// SPDX-License-Identifier: MIT
/*
 * Sets up a shader for the USC (the unified shader cores), from its list of USC words.
 *
 * - The words copy uniforms and descriptors from memory into state registers. The copy is made when
 *   the shader is launched, so an earlier dispatch may have written them.
 * - The same registers hold texture and PBE descriptors. Only the instruction that uses one says
 *   which it is.
 * - A preshader runs after the copies and before the shader, and may add to the registers. It runs
 *   in one lane, once on each core (measured on an M2 Max). Here it runs once in all.
 */
#include "model/core/wave.h"

struct tile_layout shader_tile(const struct shader *shader)
{
	const struct g13_usc_shared *shared = &shader->shared;

	if (!shared->enable || shared->layout == G13_SHARED_LAYOUT_NO_TILE)
		return (struct tile_layout){ 0 };
	return (struct tile_layout){
		.width = shared->layout == G13_SHARED_LAYOUT_16X16 ? 16 : 32,
		.height = shared->layout == G13_SHARED_LAYOUT_32X32 ? 32 : 16,
		.samples = shared->samples,
		.sample_size_B = shared->sample_size_B,
	};
}

size_t shader_size_B(struct shader_request request)
{
	return sizeof(struct shader) + request.texture_count * G13_TEXTURE_SIZE_B;
}

void shader_load_texture(struct worker *worker, struct shader *shader, unsigned index,
			 uint64_t address)
{
	if (index >= shader->texture_count)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "texture register %u is loaded, but %u are declared", index,
			     shader->texture_count);
	mmu_read(worker, address, shader->textures[index], G13_TEXTURE_SIZE_B,
		 "texture descriptor");
}

void shader_load_sampler(struct worker *worker, struct shader *shader, unsigned index,
			 uint64_t address)
{
	if (index >= SAMPLER_REGISTERS)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "there is no sampler register %u",
			     index);
	mmu_read(worker, address, &shader->samplers[index], shader->sampler_size_B,
		 "sampler descriptor");
}

static void load_uniforms(struct worker *worker, struct shader *shader, unsigned start,
			  unsigned halves, uint64_t address)
{
	if (start + halves > ISA_UNIFORMS)
		worker_fault(worker, MODEL_FAULT_BAD_WORD, "there is no uniform half %u",
			     start + halves - 1);
	mmu_read(worker, address, shader->uniforms + start, halves * sizeof(uint16_t), "uniforms");
	state_set_add(&shader->loaded, STATE_UNIFORM, start, halves);
}

static void run_preshader(struct worker *worker, struct shader *shader)
{
	struct wave *wave = wave_get(worker, 0);

	wave_start(wave, shader, shader->preshader, shader->preshader_halves, 1);
	observe(worker, EVENT_PROGRAM, .shader = shader, .program = shader->preshader);
	wave->preshaded = shader;
	wave_finish(wave);
}

static void apply_word(struct worker *worker, struct shader *shader, const struct usc_word *word)
{
	switch (word->tag) {
	case G13_USC_TAG_UNIFORM:
	case G13_USC_TAG_UNIFORM_HIGH:
		load_uniforms(worker, shader, word->uniform.start_halves, word->uniform.size_halves,
			      word->uniform.address);
		break;
	case G13_USC_TAG_TEXTURE:
		for (unsigned i = 0; i < word->texture.count; i++)
			shader_load_texture(worker, shader, word->texture.start + i,
					    word->texture.address + i * G13_TEXTURE_SIZE_B);
		state_set_add(&shader->loaded, STATE_TEXTURE, word->texture.start,
			      word->texture.count);
		break;
	case G13_USC_TAG_SAMPLER:
		for (unsigned i = 0; i < word->sampler.count; i++)
			shader_load_sampler(worker, shader, word->sampler.start + i,
					    word->sampler.address + i * shader->sampler_size_B);
		state_set_add(&shader->loaded, STATE_SAMPLER, word->sampler.start,
			      word->sampler.count);
		break;
	case G13_USC_TAG_SHARED:
		shader->shared = word->shared;
		break;
	case G13_USC_TAG_FRAGMENT:
		shader->early_z = word->fragment.early_z;
		break;
	case G13_USC_TAG_SHADER:
		shader->program =
			program_get(worker, worker->job->usc_exec_base + word->shader.code);
		break;
	case G13_USC_TAG_PRESHADER:
		shader->preshader =
			program_get(worker, worker->job->usc_exec_base + word->preshader.code);
		break;
	case G13_USC_TAG_REGISTERS:
		shader->register_halves = word->registers.register_halves;
		shader->spill_bucket = word->registers.spill_bucket;
		break;
	}
}

struct shader *shader_load(struct worker *worker, void *memory, struct shader_request request)
{
	size_t size_B = shader_size_B(request);
	struct shader *shader = memset(memory ?: worker_alloc(worker, size_B), 0, size_B);
	struct stream_cursor cursor =
		mmu_cursor(worker, worker->job->usc_exec_base + request.pipeline);
	struct usc_word word;

	shader->stage = request.stage;
	shader->texture_count = request.texture_count;
	shader->preshader_halves = request.preshader_halves;
	shader->uniform_halves = request.uniform_halves;
	shader->sampler_count = request.samplers;
	shader->sampler_size_B = usc_has_borders(request.samplers) ? sizeof(struct sampler_state) :
								     G13_SAMPLER_SIZE_B;
	do {
		worker_poll(worker);
		if (!usc_take(&cursor, &word))
			worker_fault(worker, MODEL_FAULT_BAD_WORD,
				     "USC word with tag 0x%02x at %#llx", word.tag,
				     (unsigned long long)cursor.at);
		apply_word(worker, shader, &word);
	} while (!usc_ends_list(word.tag));

	if (!shader->program || !shader->register_halves)
		worker_fault(worker, MODEL_FAULT_BAD_WORD,
			     "the USC words at offset %#x lack a %s word", request.pipeline,
			     shader->program ? "Registers" : "Shader");
	observe(worker, EVENT_PROGRAM, .shader = shader, .program = shader->program);
	worker->model->in_order |= worker->job->repeatable && shader->program->writes_memory;
	if (shader->preshader)
		run_preshader(worker, shader);
	return shader;
}
