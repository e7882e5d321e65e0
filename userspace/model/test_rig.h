/* SPDX-License-Identifier: MIT */
/* For the model's tests: a small address space, and shaders written in assembly. */
#pragma once

#include "genxml/g13.h"
#include "observers/observers.h"
#include "util/test.h"

#define RIG_BASE 0x100000000
#define RIG_PAGES 64

/* What rig_shader() gives each shader. Zeros stand for du0 alone, no texture and 32 halves. */
struct rig_state {
	const void *uniforms, *textures;
	unsigned uniform_halves, texture_count, register_halves;
};

/* Shaders find the address of `data` in du0. */
struct rig {
	struct model *model;
	struct model_job job;
	struct observer *checker, *stats; /* the job's first two observers */
	struct model_fault fault;
	struct model_work work[8];
	unsigned work_count;

	uint8_t *memory;
	size_t used_B;
	struct {
		atomic_bool absent, read_only;
	} pages[RIG_PAGES];
	atomic_uint epoch;

	uint32_t *data; /* two pages */
	uint8_t *stream, *cursor;
	struct rig_state state;
};

/* cmocka fixtures. The model has three threads, and the checker watches it. */
int rig_set_up(void **state);
int rig_tear_down(void **state);

static inline void rig_stop_checking(struct rig *rig)
{
	rig->job.observers[0] = NULL;
}

/* For work that may race with itself in GPU memory, as a damaged program can. */
void rig_use_one_thread(struct rig *rig);

#define RIG_TEST(name)                                                                             \
	static void name##_body(struct rig *rig);                                                  \
	static void name(void **state)                                                             \
	{                                                                                          \
		name##_body(*state);                                                               \
	}                                                                                          \
	static void name##_body(struct rig *rig)

#define rig_unit_test(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

void *rig_alloc(struct rig *rig, size_t size_B);
uint64_t rig_address(const struct rig *rig, const void *host);
unsigned rig_page(const struct rig *rig, const void *host);

/* Adds a stop. Gives the offset of the USC words; `texture` is NULL, or goes in register 0. */
uint32_t rig_shader(struct rig *rig, const char *assembly, const void *texture);

void rig_launch(struct rig *rig, uint32_t shader, unsigned threads, unsigned workgroup);

/* Terminates the stream, runs it, and starts a new one. */
bool rig_run_compute(struct rig *rig);

/* One dispatch. */
bool rig_compute(struct rig *rig, const char *assembly, unsigned threads, unsigned workgroup);

void rig_assert_fault(const struct rig *rig, enum model_fault_kind kind, const char *text);
