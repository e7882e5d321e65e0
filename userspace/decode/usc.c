// SPDX-License-Identifier: MIT
/* Shader set-up words, and the uniforms, descriptors and code that they point to. */
#include "decode/walk.h"
#include "isa/isa.h"

#define UNIFORM_LINE_WORDS 8
#define MAX_USC_WORDS 1024

static void uniforms(struct walk *walk, uint64_t address, unsigned start_halves, unsigned halves)
{
	for (unsigned done = 0; done < halves; done += 2 * UNIFORM_LINE_WORDS) {
		uint32_t words[UNIFORM_LINE_WORDS] = { 0 };
		struct line line = { .name = "uniforms",
				     .address = address + done * sizeof(uint16_t),
				     .bytes = words,
				     .size_B = MIN(sizeof(words),
						   (halves - done) * sizeof(uint16_t)) };

		if (!walk_fetch(walk, line.address, line.name, words, line.size_B) ||
		    !walk_begin(walk, &line))
			return;
		print_number(walk->printer, "first_half", VALUE_UINT, start_halves + done);
		walk->printer->open(walk->printer, "words", NULL, true);
		for (unsigned i = 0; i < DIV_ROUND_UP(line.size_B, sizeof(*words)); i++)
			print_number(walk->printer, NULL, VALUE_HEX, words[i]);
		walk->printer->close(walk->printer, true);
		walk_end(walk, &line);
	}
}

static unsigned plausibility(const struct walk *walk, bool unpacks, uint64_t address)
{
	uint8_t byte;

	return 2 * unpacks + walk_read(walk, address, &byte, sizeof(byte));
}

/* Nothing says which kind a descriptor is, but the two hold their addresses at different bits. */
static bool image_descriptor(struct walk *walk, uint64_t *at)
{
	struct g13_texture_packed packed;
	struct g13_texture texture;
	struct g13_pbe pbe;

	if (!walk_fetch(walk, *at, "texture", &packed, sizeof(packed)))
		return false;

	bool is_texture = g13_texture_unpack(&packed, &texture),
	     is_pbe = g13_pbe_unpack(&packed, &pbe);

	if (plausibility(walk, is_pbe, pbe.address) >
	    plausibility(walk, is_texture, texture.address))
		return walk_skip(walk, at, pbe);
	return walk_skip(walk, at, texture);
}

static void samplers(struct walk *walk, struct g13_usc_sampler word, enum g13_sampler_count kind)
{
	bool extended =
		kind == G13_SAMPLER_COUNT_EXTENDED_8 || kind == G13_SAMPLER_COUNT_EXTENDED_16;

	while (word.count-- && walk_skip(walk, &word.address, sampler) &&
	       (!extended || walk_skip(walk, &word.address, border_colour)))
		;
}

static const struct g13_layout *usc_layout(uint8_t tag)
{
	static const struct g13_layout *const layouts[UINT8_MAX + 1] = {
		[G13_USC_TAG_SHADER] = &g13_usc_shader_layout,
		[G13_USC_TAG_UNIFORM] = &g13_usc_uniform_layout,
		[G13_USC_TAG_UNIFORM_HIGH] = &g13_usc_uniform_high_layout,
		[G13_USC_TAG_SHARED] = &g13_usc_shared_layout,
		[G13_USC_TAG_FRAGMENT] = &g13_usc_fragment_layout,
		[G13_USC_TAG_REGISTERS] = &g13_usc_registers_layout,
		[G13_USC_TAG_SAMPLER] = &g13_usc_sampler_layout,
		[G13_USC_TAG_TEXTURE] = &g13_usc_texture_layout,
		[G13_USC_TAG_PRESHADER] = &g13_usc_preshader_layout,
		[G13_USC_TAG_NO_PRESHADER] = &g13_usc_no_preshader_layout,
	};

	return layouts[tag];
}

static bool ends_list(uint8_t tag)
{
	return tag == G13_USC_TAG_PRESHADER || tag == G13_USC_TAG_NO_PRESHADER;
}

#define UNPACK(name, packed)                                                                       \
	({                                                                                         \
		struct g13_##name fields_;                                                         \
		(void)g13_##name##_unpack(packed, &fields_);                                       \
		fields_;                                                                           \
	})

static void follow_word(struct walk *walk, const uint8_t *packed, enum g13_sampler_count kind)
{
	struct g13_usc_uniform uniform = UNPACK(usc_uniform, packed);
	struct g13_usc_texture texture = UNPACK(usc_texture, packed);

	switch (*packed) {
	case G13_USC_TAG_UNIFORM:
		uniforms(walk, uniform.address, uniform.start_halves, uniform.size_halves);
		break;
	case G13_USC_TAG_UNIFORM_HIGH:
		uniforms(walk, uniform.address, ISA_UNIFORMS / 2 + uniform.start_halves,
			 uniform.size_halves);
		break;
	case G13_USC_TAG_TEXTURE:
		while (texture.count-- && image_descriptor(walk, &texture.address))
			;
		break;
	case G13_USC_TAG_SAMPLER:
		samplers(walk, UNPACK(usc_sampler, packed), kind);
		break;
	case G13_USC_TAG_SHADER:
		walk_code(walk, UNPACK(usc_shader, packed).code);
		break;
	case G13_USC_TAG_PRESHADER:
		walk_code(walk, UNPACK(usc_preshader, packed).code);
		break;
	}
}

void walk_usc(struct walk *walk, uint32_t offset, enum g13_sampler_count kind)
{
	uint64_t at = walk->request->usc_exec_base + offset;
	uint8_t packed[G13_LAYOUT_MAX_B] __attribute__((aligned(8))) = { 0 };

	for (unsigned count = 0; !ends_list(*packed); count++) {
		if (!walk_fetch(walk, at, "usc", packed, 1))
			return;
		if (count == MAX_USC_WORDS) {
			walk_problem(walk, at, "usc", "the list has over %d words", MAX_USC_WORDS);
			return;
		}
		if (!usc_layout(*packed)) {
			walk_problem(walk, at, "usc", "no USC word has the tag 0x%02x", *packed);
			return;
		}
		if (!walk_layout(walk, &at, NULL, usc_layout(*packed), packed))
			return;
		walk->depth++;
		follow_word(walk, packed, kind);
		walk->depth--;
	}
}

unsigned decode_targets(const struct decode_request *request,
			const struct drm_asahi_cmd_render *render,
			struct g13_pbe_packed targets[DECODE_MAX_TARGETS])
{
	const struct walk walk = { .request = request };
	uint64_t at = request->usc_exec_base + UNPACK(program_pointer, &render->eot.usc).offset;
	unsigned count = 0;

	for (unsigned words = 0; words < MAX_USC_WORDS; words++) {
		uint8_t packed[G13_LAYOUT_MAX_B] __attribute__((aligned(8))) = { 0 };

		walk_read(&walk, at, packed, G13_USC_TEXTURE_SIZE_B);
		if (!usc_layout(*packed) || ends_list(*packed))
			break;
		at += usc_layout(*packed)->size_B;

		struct g13_usc_texture word = UNPACK(usc_texture, packed);

		for (unsigned i = 0;
		     *packed == G13_USC_TAG_TEXTURE && i < word.count && count < DECODE_MAX_TARGETS;
		     i++)
			count += walk_read(&walk, word.address + i * sizeof(*targets),
					   &targets[count], sizeof(*targets)) == sizeof(*targets);
	}
	return count;
}
