// SPDX-License-Identifier: MIT
/*
 * A list of USC words sets up one shader. The words are 2 to 8 bytes long and packed with no
 * alignment, and only the tag in a word's first byte gives its length. A Preshader or No Preshader
 * word ends the list. Mesa's decoder (src/asahi/lib/decode.c) implies all of this.
 */
#include "streams/streams.h"

/* A Uniform word's start has 8 bits, so the upper half of the 512 uniforms has its own tag. */
#define HIGH_UNIFORMS 256

#define TAKE(tag, name)                                                                            \
	case G13_USC_TAG_##tag:                                                                    \
		word->name = stream_take(cursor, usc_##name);                                      \
		break

bool usc_take(struct stream_cursor *cursor, struct usc_word *word)
{
	struct stream_record tag = { "usc", .what = "USC word", .size_B = sizeof(word->tag) };
	struct stream_record end = { "usc_no_preshader", &g13_usc_no_preshader_layout, RECORD_MARK,
				     .size_B = G13_USC_NO_PRESHADER_SIZE_B };
	struct g13_usc_uniform_high high;

	if (!stream_read(cursor, &tag, &word->tag))
		return false;
	cursor->at = tag.address;

	switch (word->tag) {
		TAKE(UNIFORM, uniform);
		TAKE(TEXTURE, texture);
		TAKE(SAMPLER, sampler);
		TAKE(SHARED, shared);
		TAKE(SHADER, shader);
		TAKE(REGISTERS, registers);
		TAKE(PRESHADER, preshader);
	case G13_USC_TAG_UNIFORM_HIGH:
		high = stream_take(cursor, usc_uniform_high);
		word->uniform = (struct g13_usc_uniform){ HIGH_UNIFORMS + high.start_halves,
							  high.size_halves, high.address };
		break;
	case G13_USC_TAG_FRAGMENT:
		word->fragment = stream_take(cursor, usc_fragment);
		break;
	case G13_USC_TAG_NO_PRESHADER:
		stream_take_record(cursor, end, (uint8_t[G13_LAYOUT_MAX_B]){ 0 });
		break;
	default:
		return false;
	}
	return !cursor->failed;
}
