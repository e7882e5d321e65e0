/* SPDX-License-Identifier: MIT */
/*
 * The grammar of what a command points to: which word follows which. genxml/ has the bits of each.
 *
 * A compute command names a CDM stream, and a render command a VDM stream. Each is a run of blocks,
 * whose type is in the top three bits of their first word. Blocks point to lists of USC words,
 * which set up a shader, and to PPP updates (ppp.h), which set the fixed-function state.
 *
 * This code reads no memory and prints nothing. It asks a stream_reader for each record, so that
 * the model can fault where the decoder prints a problem and carries on.
 */
#pragma once

#include <drm/asahi_drm.h>

#include "genxml/g13.h"
#include "streams/path.h"

enum stream_record_kind {
	RECORD_FIELDS, /* a layout, which must be valid */
	RECORD_WORDS,  /* plain numbers, or a layout that is valid only once it is merged */
	RECORD_ZEROS,  /* words that Mesa always leaves at zero, so that their effect is unknown */
	RECORD_MARK, /* a block or USC word that says nothing but its type, which is already read */
	RECORD_GLANCE, /* no step: the walk only looks, so a failure is not a fault or a problem */
};

/* One step of a walk. Its strings are constants. */
struct stream_record {
	const char *name;                /* its label in a listing */
	const struct g13_layout *layout; /* NULL for plain words */
	enum stream_record_kind kind;
	const char *what;        /* its name in a fault, if that is not the layout's */
	const char *const *keys; /* of plain words: a label for each, and then NULL */
	unsigned size_B;         /* at most G13_LAYOUT_MAX_B */
	uint64_t address;
};

/* The user of a walk embeds one. Either function may longjmp(): a walk owns no resources. */
struct stream_reader {
	/* Copies the record's bytes. False if it cannot, which fails the cursor. */
	bool (*read)(struct stream_reader *reader, const struct stream_record *record, void *to);

	/* Optional. Follows a read. `is_valid` is false if the bytes break their layout. */
	void (*visit)(struct stream_reader *reader, const struct stream_record *record,
		      const void *bytes, bool is_valid);

	/* The GPU that the streams are for. If it is NULL or unknown, any chip's form will do. */
	const struct drm_asahi_params_global *chip;
};

/* A place in GPU memory. Once a read has failed, later ones give zeros and reach no reader. */
struct stream_cursor {
	struct stream_reader *reader;
	uint64_t at;
	bool failed;
};

/* Completes the record with its address, reads it and steps past it. False if it has failed. */
static inline bool stream_read(struct stream_cursor *cursor, struct stream_record *record, void *to)
{
	record->address = cursor->at;
	cursor->at += record->size_B;
	cursor->failed = cursor->failed || !cursor->reader->read(cursor->reader, record, to);
	return !cursor->failed;
}

static inline void stream_visit(struct stream_reader *reader, const struct stream_record *record,
				const void *bytes, bool is_valid)
{
	if (reader->visit)
		reader->visit(reader, record, bytes, is_valid);
}

/* Reads and visits a record. `to` must be zeroed, with room for the whole layout. */
void stream_take_record(struct stream_cursor *cursor, struct stream_record record, void *to);

/* Reads, unpacks and visits a `struct g13_TYPE`, and gives it. */
#define stream_take(cursor, type) stream_take_as(cursor, type, #type)
#define stream_take_as(cursor, type, label)                                                        \
	({                                                                                         \
		struct stream_record record_ = { label, &g13_##type##_layout,                      \
						 .size_B = g13_##type##_layout.size_B };           \
		struct stream_cursor *cursor_ = (cursor);                                          \
		uint8_t bytes_[G13_LAYOUT_MAX_B] = { 0 };                                          \
		struct g13_##type fields_ = { 0 };                                                 \
		if (stream_read(cursor_, &record_, bytes_))                                        \
			stream_visit(cursor_->reader, &record_, bytes_,                            \
				     g13_##type##_unpack(bytes_, &fields_));                       \
		fields_;                                                                           \
	})

/* A record of plain words, with one of the labels that follow for each. */
#define stream_words(kind_, name_, what_, ...)                                                     \
	((struct stream_record){                                                                   \
		name_, NULL, kind_, what_, (const char *const[]){ __VA_ARGS__, NULL },             \
		.size_B = sizeof(uint32_t) * ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })) })

enum stream_block {
	BLOCK_UNKNOWN,
	BLOCK_LAUNCH,     /* cdm_take_grid() must follow */
	BLOCK_STATE,      /* vdm_take_state() must follow */
	BLOCK_INDEX_LIST, /* vdm_take_index_list() must follow */
	BLOCK_PPP_STATE,
	BLOCK_BARRIER,
	BLOCK_LINK,
	BLOCK_RETURN,
	BLOCK_TESSELLATE, /* no driver emits it, and its length is unknown */
	BLOCK_TERMINATE,
};

enum stream_error {
	STREAM_OK,
	STREAM_MISALIGNED,   /* at the cursor; no block was read */
	STREAM_TOO_DEEP,     /* the block is a call past `max_calls` */
	STREAM_STRAY_RETURN, /* the block returns, outside a call */
	STREAM_OTHER_CHIP,   /* the block is a Launch in the form of another chip */
};

#define STREAM_MAX_CALLS 4

/* A walk along a CDM or VDM stream. The caller sets the first four fields, and zeroes the rest. */
struct stream {
	struct stream_cursor cursor;
	bool is_compute;
	unsigned max_calls; /* how deep calls may nest: at most STREAM_MAX_CALLS */

	/* Gives the word at the cursor, which starts a block. False ends the walk. */
	bool (*peek)(struct stream *stream, uint32_t *word);

	unsigned calls;
	uint64_t returns[STREAM_MAX_CALLS]; /* 0 from `calls` on */
	struct stream_path path;

	/* The last block: its type, its address, and its first record if that has fields. */
	enum stream_block block;
	enum stream_error error;
	uint64_t address;
	union {
		struct g13_cdm_launch launch;
		struct g13_cdm_barrier cdm_barrier;
		struct g13_vdm_barrier vdm_barrier;
		struct g13_vdm_state state;
		struct g13_vdm_index_list index_list;
		struct g13_vdm_ppp_state ppp_state;
		struct g13_cdm_link
			link; /* of either stream, since the next has the same members */
		struct g13_vdm_link vdm_link;
	};
};

/*
 * Takes the first record of the next block, and follows it if it is a link or returns. False if a
 * read failed or `error` is set. The caller stops at a Terminate, and at a block of unknown length.
 */
bool stream_next(struct stream *stream);

/* Says what STREAM_OTHER_CHIP found, and gives `text`. */
const char *stream_other_chip_text(const struct stream *stream, char *text, size_t size_B);

/* The layout of the first record of the block that starts with this word, or NULL. */
const struct g13_layout *stream_block_layout(bool is_compute, uint32_t word);

/*
 * The rest of a Launch. `grid` counts workgroups in the mode indirect_global, and threads in the
 * others. A failure to read indirect sizes gives zeros, and the stream can go on.
 */
void cdm_take_grid(struct stream *stream, struct g13_cdm_size *grid, struct g13_cdm_size *local);

/* What State blocks have set. Each block changes only the words that it has. */
struct vdm_state {
	uint32_t restart_index;
	struct g13_shader_counts counts;
	struct g13_usc_pointer pipeline;
	struct g13_vdm_outputs outputs;
	struct g13_vdm_assembly assembly;
};

/* The rest of a State block. False, with nothing read, if it has the unknown tessellation words. */
bool vdm_take_state(struct stream *stream, struct vdm_state *state);

/* The words of an Index List, with those of an indirect draw in place of the block's own. */
struct vdm_index_list {
	uint32_t count, instances, first_index;
	uint32_t start;            /* the first vertex, or the bias of indices */
	uint64_t buffer, buffer_B; /* UINT64_MAX bytes if the block gives no size */
};

/* The rest of an Index List, whose first word is `has`. Indirect words fail as a Launch's do. */
struct vdm_index_list vdm_take_index_list(struct stream_cursor *cursor,
					  const struct g13_vdm_index_list *has);

struct usc_word {
	uint8_t tag; /* an enum g13_usc_tag, if it is known */
	union {
		struct g13_usc_uniform uniform; /* also of Uniform High, with its start moved up */
		struct g13_usc_texture texture;
		struct g13_usc_sampler sampler;
		struct g13_usc_shared shared;
		struct g13_usc_shader shader;
		struct g13_usc_registers registers;
		struct g13_usc_fragment fragment;
		struct g13_usc_preshader preshader;
	};
};

/* Takes one word. False if the cursor fails, or if the tag is unknown: it then stays at the tag. */
bool usc_take(struct stream_cursor *cursor, struct usc_word *word);

static inline bool usc_ends_list(uint8_t tag)
{
	return tag == G13_USC_TAG_PRESHADER || tag == G13_USC_TAG_NO_PRESHADER;
}

/* Whether a border colour follows each sampler. The USC word does not say: its launch does. */
static inline bool usc_has_borders(enum g13_sampler_count samplers)
{
	return samplers == G13_SAMPLER_COUNT_EXTENDED_8 ||
	       samplers == G13_SAMPLER_COUNT_EXTENDED_16;
}
