/* SPDX-License-Identifier: MIT */
/* What a draw's or a launch's shaders used, as they ran. */
#pragma once

#include "query/call.h"

struct used_descriptor {
	enum model_stage stage;
	enum {
		USED_TEXTURE,
		USED_PBE,
		USED_SAMPLER
	} kind;
	uint64_t address; /* 0 unless it is bindless */
	uint32_t index;   /* of its register, if it is not */
	uint8_t packed[G13_TEXTURE_SIZE_B];
};

/* All that one instruction touched. */
struct used_range {
	uint64_t pc, start, end;
	enum model_stage stage;
	struct isa_instr instruction;
	bool reads, writes;
};

struct usage {
	struct cache cache;
	VEC(struct used_descriptor) descriptors;
	VEC(struct used_range) ranges;
	bool is_truncated;
};

/*
 * Brings memory to just after the place. A draw or launch is watched on the way, since whoever
 * selects one wants its state, its pictures and what it used, and one run can give them all.
 */
bool usage_run(struct call *call, const struct place *place);

/* The same for any moment. */
bool usage_run_to(struct call *call, const struct place *place, enum moment moment);

/* Follows usage_run() of a draw or launch. */
static inline const struct usage *usage_of(const struct call *call)
{
	return (const struct usage *)call->capture->caches[CACHE_USAGE];
}

static inline const char *access_name(bool reads, bool writes)
{
	return reads && writes ? "atomic" : writes ? "write" : "read";
}
