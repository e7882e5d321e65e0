// SPDX-License-Identifier: MIT
/* Shader set-up words, and the uniforms, descriptors and code that they point to. */
#include "decode/walk.h"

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
static bool image_descriptor(struct walk *walk, struct stream_cursor *cursor)
{
	struct g13_texture_packed packed;
	struct g13_texture texture;
	struct g13_pbe pbe;

	if (!walk_fetch(walk, cursor->at, "texture", &packed, sizeof(packed)))
		return false;

	bool is_texture = g13_texture_unpack(&packed, &texture),
	     is_pbe = g13_pbe_unpack(&packed, &pbe);

	if (plausibility(walk, is_pbe, pbe.address) >
	    plausibility(walk, is_texture, texture.address))
		return walk_take(cursor, pbe);
	return walk_take(cursor, texture);
}

static void follow_word(struct walk *walk, struct usc_word word, enum g13_sampler_count kind)
{
	struct stream_cursor cursor = { .reader = &walk->reader };

	switch (word.tag) {
	case G13_USC_TAG_UNIFORM:
	case G13_USC_TAG_UNIFORM_HIGH:
		uniforms(walk, word.uniform.address, word.uniform.start_halves,
			 word.uniform.size_halves);
		break;
	case G13_USC_TAG_TEXTURE:
		for (cursor.at = word.texture.address;
		     word.texture.count-- && image_descriptor(walk, &cursor);)
			;
		break;
	case G13_USC_TAG_SAMPLER:
		for (cursor.at = word.sampler.address;
		     word.sampler.count-- && walk_take(&cursor, sampler);)
			if (usc_has_borders(kind))
				(void)stream_take(&cursor, border_colour);
		break;
	case G13_USC_TAG_SHADER:
		walk_code(walk, word.shader.code);
		break;
	case G13_USC_TAG_PRESHADER:
		walk_code(walk, word.preshader.code);
		break;
	}
}

void walk_usc(struct walk *walk, uint32_t offset, enum g13_sampler_count kind)
{
	struct stream_cursor cursor = { &walk->reader,
					.at = walk->request->usc_exec_base + offset };
	struct usc_word word = { 0 };

	if (walk->request->detail == DECODE_ONLY_WORDS)
		return;
	for (unsigned count = 0; !usc_ends_list(word.tag); count++) {
		if (count == MAX_USC_WORDS) {
			walk_problem(walk, cursor.at, "usc", "the list has over %d words",
				     MAX_USC_WORDS);
			return;
		}
		if (!usc_take(&cursor, &word)) {
			if (!cursor.failed)
				walk_problem(walk, cursor.at, "usc",
					     "no USC word has the tag 0x%02x", word.tag);
			return;
		}
		walk->depth++;
		follow_word(walk, word, kind);
		walk->depth--;
	}
}

static bool read_quietly(struct stream_reader *reader, const struct stream_record *record, void *to)
{
	return walk_read((struct walk *)reader, record->address, to, record->size_B) ==
	       record->size_B;
}

unsigned decode_targets(const struct decode_request *request,
			const struct drm_asahi_cmd_render *render,
			struct g13_pbe_packed targets[DECODE_MAX_TARGETS])
{
	struct walk walk = { { read_quietly, NULL, request->chip }, .request = request };
	struct g13_program_pointer eot;
	struct usc_word word;
	unsigned count = 0;

	(void)g13_program_pointer_unpack(&render->eot.usc, &eot);

	struct stream_cursor cursor = { &walk.reader, .at = request->usc_exec_base + eot.offset };

	for (unsigned words = 0;
	     words < MAX_USC_WORDS && usc_take(&cursor, &word) && !usc_ends_list(word.tag); words++)
		for (unsigned i = 0; word.tag == G13_USC_TAG_TEXTURE && i < word.texture.count &&
				     count < DECODE_MAX_TARGETS;
		     i++)
			count += walk_read(&walk, word.texture.address + i * sizeof(*targets),
					   &targets[count], sizeof(*targets)) == sizeof(*targets);
	return count;
}
