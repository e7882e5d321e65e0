/* SPDX-License-Identifier: MIT */
/*
 * The model executes, and observers watch. Whatever checks, counts or traces a job does it through
 * these events, so that execution knows none of them. userspace/observers/ has those that exist.
 *
 * Threads. An event comes on the host thread of `event->worker`, and those of different workers
 * come at the same time. Kinds marked "first" come only on the thread that called model_run(),
 * while no other worker runs. State that is indexed by `worker->index` needs no lock.
 *
 * Ownership. The caller of model_run() owns the observers, and must keep them until it returns. An
 * event, and all that it points to, belongs to the model and holds only during notify().
 *
 * Effects. An observer may read the model's state, and change only what an event's description
 * allows. It may end the job with worker_fault() and its kin, which do not return, from any event
 * but JOB_BEGIN, FINDING, FAULT and JOB_END; so it must hold no lock or resource when it does. It
 * may report a finding, and let the job go on, with worker_finding().
 *
 * Cost. An event that no observer takes is never built: it costs the test of one bit, and a
 * shader's instructions share one such test. An observer that wants a frequent event in only one
 * tile or wave can switch it with worker_set_observed(), in EVENT_TILE or EVENT_WAVE_RUN.
 */
#pragma once

#include "model/model.h"
#include "util/alloc.h"

/* Each comment starts with the members of struct event that the kind sets, if it sets any. */
enum event_kind {
	/* First. Every job has both, even one that faults. */
	EVENT_JOB_BEGIN,
	EVENT_JOB_END,

	/* `stacks`. First. A stage's helper program has been run on every core. */
	EVENT_HELPER,

	/* `read`. First. A block is about to be read. Its first word has not yet been touched. */
	EVENT_FETCH,

	/* `stream`. First. The block's first record is taken, and it is `worker->site`. */
	EVENT_BLOCK,

	/* `word`. A control word or descriptor has been found valid. */
	EVENT_WORD,

	/* `program`. First. Code has been decoded. Later jobs that reuse it have none. */
	EVENT_DECODE,

	/* `program`, `shader`. First. It is a shader's main program or preshader, or a helper. */
	EVENT_PROGRAM,

	/* `shader`, `threads`. First. A dispatch is about to run. An empty one has none. */
	EVENT_LAUNCH,

	/* First. A Launch block has ended without a fault, even if it was empty. */
	EVENT_LAUNCH_END,

	/* `shader`, `draw`, `ppp`. First. A draw is about to start. An empty one has none. */
	EVENT_DRAW,

	/*
	 * `shader`, `draw`. First. Tiles are about to run a draw's fragment shader, or if `draw` is
	 * NULL a background or end-of-tile program. Each partial render may repeat it.
	 */
	EVENT_TILE_SHADER,

	/* `shader`. A workgroup is about to start, on the worker's waves and workgroup memory. */
	EVENT_WORKGROUP,

	/* `waiting`, `threads`. Each of a workgroup's waves has ended, or has reached a barrier. */
	EVENT_BARRIER,

	/* `wave`. It has been reset. The observer may fill its registers, which are undefined. */
	EVENT_WAVE_START,

	/* `wave`. It is about to run: from its start if `wave->instructions` is 0. */
	EVENT_WAVE_RUN,

	/* `wave`. It has stopped, and its counts are final. */
	EVENT_WAVE_END,

	/* `wave`. `worker->insn` is about to run, or has just run without a fault. */
	EVENT_INSTRUCTION,
	EVENT_INSTRUCTION_END,

	/*
	 * `wave`. `worker->insn` is about to run, and insn_watch() has been called on it. Here and
	 * in the events of its handler, only the registers that it names are sure to be in the
	 * wave.
	 */
	EVENT_WATCH,

	/* `wave`, `access`. `worker->insn` is about to load, store or change memory. */
	EVENT_ACCESS,

	/* `wave`, `misaligned`. `worker->insn` is about to round an address down, in this lane. */
	EVENT_MISALIGNED,

	/*
	 * `read`. A unit reads stream words, state, uniforms or a descriptor. This comes before the
	 * bytes are touched, except for the first word of a block, which has had its EVENT_FETCH.
	 */
	EVENT_READ,

	/*
	 * `transfer`. A unit moves texels, indices or a count. Of the four texels that a
	 * lane filters, it may give only the first. Compression's metadata has no event.
	 */
	EVENT_TRANSFER,

	/* `wave`. It has jumped back LONG_LOOP_TRIPS times, so it may be waiting for something. */
	EVENT_LONG_LOOP,

	/* `image`. Texels are about to move. A worker may leave out what repeats an earlier event.
	 */
	EVENT_IMAGE,

	/* `descriptor`. `worker->insn` is about to use a texture or PBE descriptor. */
	EVENT_DESCRIPTOR,

	/* `texels`. The texture unit has read and decoded a texel for some lanes. */
	EVENT_TEXELS,

	/* `draw`, `assembled`. What became of a primitive whose vertices have been shaded. */
	EVENT_PRIMITIVE,

	/* `tile`. Its depth and stencil are loaded, and its background program is about to run. */
	EVENT_TILE,

	/* `binned`. A tile is about to rasterise its part of a primitive. */
	EVENT_BINNED,

	/* `tests`. One sample of some pixels has been through the depth and stencil tests. */
	EVENT_TESTS,

	/* `fragment`. What became of one sample that a primitive covers. */
	EVENT_FRAGMENT,

	/* `fault`. An observer has found something that lets the job go on. */
	EVENT_FINDING,

	/* `fault`. First. The job has stopped; only JOB_END follows. */
	EVENT_FAULT,
};

#define EVENT_KINDS (EVENT_FAULT + 1)

#define LONG_LOOP_TRIPS 65536

/* The addresses are aligned to the element. They may be out of bounds or unmapped. */
struct memory_access {
	enum {
		SPACE_DEVICE,
		SPACE_WORKGROUP,
		SPACE_STACK
	} space;
	bool reads, writes; /* an atomic does both, unless it only exchanges and drops the result */
	uint32_t lanes;     /* those that take part: a helper lane does not store */
	const uint64_t *addresses;        /* for each lane, in device memory; else NULL */
	const uint32_t *offsets_B;        /* for each lane, in the other spaces; else NULL */
	unsigned element_B, element_mask; /* a bit for each element that is moved */
	unsigned size_B;                  /* up to the end of the last element */

	/* For a store: each element, in the low bits of a word for each lane. Else NULL. */
	const uint32_t (*stored)[32];
};

struct unit_transfer {
	enum memory_unit {
		UNIT_TEXTURE,
		UNIT_PBE,
		UNIT_ZLS_LOAD,
		UNIT_ZLS_STORE,
		UNIT_INDICES,
		UNIT_OCCLUSION,
	} unit;
	uint32_t lanes;            /* never none; a single range is lane 0 */
	const uint64_t *addresses; /* for each lane */
	uint64_t size_B;           /* from each address; at most 64 if there are several */
};

struct texel_reads {
	const struct image *image;
	unsigned level;
	uint32_t lanes; /* those whose texel is resident, and not the border */
	const struct lane_positions *at;
	const uint64_t *addresses;
	const union lane_texels *values; /* before the swizzle */
};

enum primitive_fate {
	PRIMITIVE_DRAWN,
	PRIMITIVE_CULLED,
	PRIMITIVE_CLIPPED, /* all of it */
	PRIMITIVE_EMPTY,   /* it has no area, or reaches no sample inside the scissor */
	PRIMITIVE_NOT_FINITE,
	PRIMITIVE_NOT_RASTERISED, /* its draw discards all primitives */
};

struct assembled_primitive {
	enum primitive_fate fate;
	uint32_t id, instance;
	unsigned layer, view;
	const uint32_t *vertex_ids; /* `draw->corners` of them */
	const uint32_t *outputs[3]; /* of those vertices */
};

/* Each array has an entry for each lane. A unorm16 depth is given as its integer value. */
struct sample_tests {
	const struct primitive *primitive;
	unsigned sample;
	uint32_t lanes, passed_depth, passed_both;
	const uint32_t *x, *y; /* in the frame */
	const float *depths;   /* the fragments' own */

	/* What the tile now holds. */
	const float *stored_depths;
	const uint8_t *stored_stencils;
};

/* Each covered sample has one fate. A primitive that is culled or clipped away covers none. */
enum fragment_fate {
	FATE_FAILED,    /* it failed the depth or the stencil test */
	FATE_NO_SHADER, /* it passed, in a draw that runs no fragment shader */
	FATE_HIDDEN,    /* it passed, but a later opaque fragment covered it before it was shaded */
	FATE_DISCARDED, /* its shader killed it */
	FATE_SHADED,    /* it lived to the end of its shader */
};

struct event {
	enum event_kind kind;
	struct worker *worker; /* gives the job, the site and the instruction; see worker.h */

	struct wave *wave;
	const struct shader *shader;
	const struct draw *draw;
	unsigned threads; /* in a workgroup: a whole one for LAUNCH, and this one for BARRIER */
	union {
		const struct stream *stream; /* it may have an `error`, which then faults */
		const struct program *program;
		const struct ppp *ppp; /* as the records have it, even if nothing is rasterised */
		uint32_t waiting;      /* a bit for each of `worker->waves` that is at a barrier */
		const struct memory_access *access;
		struct image_access *image; /* see texture/image.h */
		struct unit_transfer transfer;
		const struct texel_reads *texels;
		const struct assembled_primitive *assembled;
		const struct tile *tile;
		struct {
			const struct tile *tile;
			const struct primitive *primitive;
		} binned;
		const struct sample_tests *tests;
		const struct model_fault *fault;
		struct {
			enum model_stage stage;
			uint32_t size_B; /* of the smallest stack that it gives a lane */
		} stacks;
		struct {
			uint64_t address; /* or the offset in workgroup memory or the stack */
			unsigned element_B, lane;
		} misaligned;
		struct {
			const void *packed;
			uint64_t address; /* 0 unless it is bindless */
			unsigned index;   /* its register, if it is not */
			bool is_pbe;
		} descriptor;
		struct {
			const struct g13_layout *layout;
			const void *packed;
		} word;
		struct {
			uint64_t address;
			size_t size_B;
			const char *what; /* a constant, as "uniforms" */
		} read;
		struct {
			enum fragment_fate fate;
			const struct primitive
				*primitive;    /* gives the draw, the ID and the layer */
			unsigned x, y, sample; /* in the frame */
		} fragment;
	};
};

/* An observer embeds this as its first member. */
struct observer {
	uint64_t events; /* BIT(kind) for each kind that it takes; read when a job begins */
	void (*notify)(struct observer *observer, const struct event *event);

	/* Optional. Frees what the observer holds. Only observer_destroy() calls it. */
	void (*release)(struct observer *observer);
};

/* Allocates a `type`, which starts with a struct observer, and gives that. */
#define observer_new(type, ...)                                                                    \
	memcpy(xcalloc(1, sizeof(type)), &(type){ __VA_ARGS__ }, sizeof(type))

/* Takes what observer_new() gave, or NULL. */
static inline void observer_destroy(struct observer *observer)
{
	if (observer && observer->release)
		observer->release(observer);
	free(observer);
}
