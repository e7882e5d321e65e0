/* SPDX-License-Identifier: MIT */
/*
 * A footprint records which bytes one command read and wrote, with which unit and for which block.
 * Bytes are known by their host address, so it sees through a buffer that is mapped twice.
 *
 * It is a set of layers, each a bitmap of one page for one kind of access. While the command runs,
 * any thread may add to it or search it.
 */
#pragma once

#include <pthread.h>

#include "model/model.h"
#include "util/alloc.h"

#define FOOTPRINT_LINE_B 64
#define FOOTPRINT_LINES (MODEL_PAGE_B / FOOTPRINT_LINE_B)
#define FOOTPRINT_BUCKETS_LOG2 12

enum access_kind {
	ACCESS_FETCH, /* of stream words, state, uniforms, descriptors, indices or code */
	ACCESS_LOAD,
	ACCESS_TEXTURE,
	ACCESS_ZLS_LOAD,

	/* The rest write. */
	ACCESS_STORE,
	ACCESS_FLAG, /* a store that could be a signal: single words with small values */
	ACCESS_ATOMIC,
	ACCESS_COUNT, /* an atomic of the occlusion counter, which no client can poll */
	ACCESS_PBE,
	ACCESS_ZLS_STORE,
	ACCESS_KINDS,
};

/* Sets of those. */
#define ACCESS_ANY BIT_MASK(ACCESS_KINDS)
#define ACCESS_READS BIT_MASK(ACCESS_STORE)
#define ACCESS_WRITES (ACCESS_ANY & ~ACCESS_READS)
#define ACCESS_ATOMICS (BIT(ACCESS_ATOMIC) | BIT(ACCESS_COUNT))
#define ACCESS_IMAGE_WRITES (BIT(ACCESS_PBE) | BIT(ACCESS_ZLS_STORE))

/* The kinds that race with this one. */
static inline unsigned access_rivals(enum access_kind kind)
{
	return BIT(kind) & ACCESS_READS   ? ACCESS_WRITES :
	       BIT(kind) & ACCESS_ATOMICS ? ACCESS_ANY & ~ACCESS_ATOMICS :
					    ACCESS_ANY;
}

static inline bool access_are_stores(enum access_kind first, enum access_kind second)
{
	return !((BIT(first) | BIT(second)) & ~(BIT(ACCESS_STORE) | BIT(ACCESS_FLAG)));
}

/* As "shader load". */
const char *access_name(enum access_kind kind);

struct layer_key {
	const uint8_t *host; /* of the page */
	enum access_kind kind;
	bool in_tiles; /* in a render's second half */

	/* Set if the layer is one block's alone. It holds only while the command runs. */
	const struct open_block *block;
};

struct layer {
	struct layer_key key;
	uint64_t address; /* the page's, for the GPU */
	struct layer *next_in_bucket, *next;

	/* The address of the block that began it. Most layers are that one's alone, and so have no
	 * array. */
	uint64_t first_block;
	uint64_t *_Atomic blocks;

	uint64_t lines[FOOTPRINT_LINES]; /* a bit for each byte */
};

struct footprint {
	char name[64];
	bool is_compute;
	atomic_bool is_partial; /* it outgrew its limit, and lacks some accesses */

	pthread_mutex_t lock; /* for adding a layer */
	unsigned layer_count;
	struct layer *_Atomic layers; /* newest first, as in each bucket */
	struct layer *_Atomic buckets[1 << FOOTPRINT_BUCKETS_LOG2];
};

struct footprint *footprint_create(const char *name, bool is_compute);
void footprint_destroy(struct footprint *footprint);

/* Finds or adds a layer. Gives NULL past the limit. */
struct layer *footprint_layer(struct footprint *footprint, struct layer_key key, uint64_t address,
			      uint64_t block);

/* Comes before a block marks bytes of a line, unless it is the layer's only one. */
void layer_attribute(struct layer *layer, unsigned line, uint64_t bytes, uint64_t block);

/* Drops the layers of host memory that is going away. No other thread may be using the footprint.
 */
void footprint_forget(struct footprint *footprint, const uint8_t *host, size_t size_B);

/* Not a remainder, since shaders step through memory by powers of 2. */
static inline unsigned footprint_hash(uint64_t page, unsigned bits)
{
	return page * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline unsigned footprint_bucket(const uint8_t *host)
{
	return footprint_hash((uintptr_t)host / MODEL_PAGE_B, FOOTPRINT_BUCKETS_LOG2);
}

/* Declares `it`, and runs the body for each layer of a page that has one of the kinds. */
#define foreach_layer_of(it, footprint, page, kinds)                                               \
	for (struct layer *it = (footprint)->buckets[footprint_bucket(page)]; it;                  \
	     it = it->next_in_bucket)                                                              \
		if (it->key.host == (page) && BIT(it->key.kind) & (kinds))

#define foreach_layer(it, footprint) for (struct layer *it = (footprint)->layers; it; it = it->next)

static inline uint64_t layer_line(const struct layer *layer, unsigned line)
{
	return __atomic_load_n(&layer->lines[line], __ATOMIC_RELAXED);
}

/* The offset of the layer's first byte from `start_B` on that is, or is not, marked; or `end_B`. */
unsigned layer_next(const struct layer *layer, unsigned start_B, unsigned end_B, bool marked);

/* Gives `text`, as "the shader store by the dispatch at 0x80 of submit 3, compute command 1". */
#define FOOTPRINT_TEXT_B 160
const char *footprint_describe(const struct footprint *footprint, const struct layer *layer,
			       unsigned offset_B, char text[FOOTPRINT_TEXT_B]);

/* The text holds until the end of the enclosing block. */
#define footprint_text(footprint, layer, offset_B)                                                 \
	footprint_describe(footprint, layer, offset_B, (char[FOOTPRINT_TEXT_B]){ 0 })

/* A command that the hardware might run at the same time as the one being checked. */
struct rival {
	const struct footprint *footprint;
	bool only_tiles;   /* only its tiles may overlap, and only with this one's vertices */
	const char *cause; /* optional: why what seems to order the two does not */
};

/* What the checker is to know of the job's surroundings. All must last until the job ends. */
struct race_context {
	struct footprint *footprint; /* to fill, or NULL */
	const struct rival *rivals;
	unsigned rival_count;

	/* Optional: whether the client can read the address. It may be called on any thread. */
	bool (*is_visible)(void *memory_context, uint64_t address);
};

void checker_set_context(struct observer *checker, const struct race_context *context);
