// SPDX-License-Identifier: MIT
/*
 * A program is interpreted until that has taken about as long as compiling it would. It is then
 * queued for a thread that has agxkit-jit compile it, and waves that start after that use the code.
 * Nothing waits for it, unless every program is to be compiled.
 *
 * The code gives the interpreter's results. So if there is none, for whatever reason, the model is
 * only slower.
 */
#include "model/jit/jit.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include "model/jit/process.h"
#include "model/jit/request.h"
#include "util/clock.h"
#include "util/thread.h"

/* In instructions that have been interpreted: for any program, and for each that it has. */
#define HEAT_FOR_PROGRAM 1000000
#define HEAT_FOR_INSN 20000

#define MAX_INSNS 16384

/* The compiler ends after so long without work, and gives its memory back. */
#define IDLE_NS (1000 * NS_PER_MS)
#define POLL_NS (10 * NS_PER_MS)

/* The code for all the programs that have the same instructions. */
struct compiled {
	XXH128_hash_t hash;
	void *request; /* until it is done */
	size_t request_B;

	atomic_bool is_done; /* the rest is then set */
	void *code;
	size_t code_B;
	unsigned calls;
	char *failure; /* if there is no code */
};

struct jit {
	bool always;
	struct jit_process process;
	atomic_size_t size_B;

	/* Guards all that follows, and each program's `compiled`. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(struct compiled *) all;
	size_t done_count; /* the rest are the queue */
	pthread_t thread;
	bool has_thread, exiting;
};

static bool has_gone(struct error *error)
{
	return error_set(error, ERROR_FAILED, "it ended without an answer");
}

static bool start_compiler(struct jit *jit, struct error *error)
{
	const void *bitcode;
	struct jit_greeting greeting = request_greeting(&bitcode);

	if (!jit_process_start(&jit->process, error))
		return false;

	/* If it ends early, it leaves its reason as the first reply. */
	if (jit_process_send(&jit->process, &greeting, sizeof(greeting)))
		jit_process_send(&jit->process, bitcode, greeting.bitcode_B);
	return true;
}

/* The shim's mmap() and its kin are for the client's memory. */
static bool receive_code(struct jit *jit, struct compiled *compiled, size_t size_B,
			 struct error *error)
{
	char *code = (char *)syscall(SYS_mmap, NULL, size_B, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);

	if (code == MAP_FAILED)
		return error_set(error, ERROR_FAILED, "no memory for its code: %m");

	bool ok = jit_process_receive(&jit->process, code, size_B) || has_gone(error);

	if (ok && syscall(SYS_mprotect, code, size_B, PROT_READ | PROT_EXEC))
		ok = error_set(error, ERROR_FAILED, "its code may not be run: %m");
	if (!ok) {
		syscall(SYS_munmap, code, size_B);
		return false;
	}
	__builtin___clear_cache(code, code + size_B);
	compiled->code = code;
	compiled->code_B = size_B;
	return true;
}

static bool compile(struct jit *jit, struct compiled *compiled, struct error *error)
{
	struct jit_reply reply;
	char reason[256] = "";

	if (!jit->process.keeper && !start_compiler(jit, error))
		return false;
	jit_process_send(&jit->process, compiled->request, compiled->request_B);
	if (!jit_process_receive(&jit->process, &reply, sizeof(reply)))
		return has_gone(error);
	compiled->calls = reply.calls;
	if (reply.has_code)
		return receive_code(jit, compiled, reply.size_B, error);
	jit_process_receive(&jit->process, reason, MIN(reply.size_B, sizeof(reason) - 1));
	return error_set(error, ERROR_FAILED, "%s", reason);
}

/* False if the time ran out. */
static bool wait_for_change(struct jit *jit, uint64_t duration_ns)
{
	uint64_t end_ns = clock_now_ns() + duration_ns;
	const struct timespec end = { end_ns / NS_PER_S, end_ns % NS_PER_S };

	return pthread_cond_timedwait(&jit->changed, &jit->lock, &end) != ETIMEDOUT;
}

/* Takes the front of the queue off it. */
static void finish(struct jit *jit, const char *failure)
{
	struct compiled *compiled = jit->all.items[jit->done_count++];

	compiled->failure = failure ? xasprintf("%s", failure) : NULL;
	free(compiled->request);
	compiled->request = NULL;
	compiled->is_done = true;
	jit->size_B += ALIGN_UP(compiled->code_B + 1, MODEL_PAGE_B);
	pthread_cond_broadcast(&jit->changed);
}

static void *compile_queue(void *argument)
{
	struct jit *jit = argument;

	pthread_mutex_lock(&jit->lock);
	while (!jit->exiting) {
		struct compiled *next =
			jit->done_count < jit->all.count ? jit->all.items[jit->done_count] : NULL;
		struct error error;

		if (!next && !jit->process.keeper) {
			pthread_cond_wait(&jit->changed, &jit->lock);
			continue;
		}
		if (!next && wait_for_change(jit, IDLE_NS))
			continue;
		pthread_mutex_unlock(&jit->lock);

		bool has_code = next && compile(jit, next, &error);

		if (!has_code)
			jit_process_stop(&jit->process);
		pthread_mutex_lock(&jit->lock);
		if (next)
			finish(jit, has_code ? NULL : error.text);
	}
	pthread_mutex_unlock(&jit->lock);
	jit_process_stop(&jit->process);
	return NULL;
}

static struct compiled *find_or_queue(struct jit *jit, const struct program *program)
{
	struct compiled wanted = { 0 };

	wanted.request = request_for(program, &wanted.request_B);
	wanted.hash = XXH3_128bits(wanted.request, wanted.request_B);
	vec_foreach(other, &jit->all) {
		if (XXH128_isEqual((*other)->hash, wanted.hash)) {
			free(wanted.request);
			return *other;
		}
	}

	struct compiled *added = memcpy(xcalloc(1, sizeof(wanted)), &wanted, sizeof(wanted));

	vec_push(&jit->all, added);
	jit->has_thread =
		jit->has_thread || !thread_start_signals_blocked(&jit->thread, compile_queue, jit);
	if (!jit->has_thread)
		finish(jit, "there is no thread for it");
	pthread_cond_broadcast(&jit->changed);
	return added;
}

static void ask_for(struct jit *jit, const struct program *program)
{
	pthread_mutex_lock(&jit->lock);
	if (!program->compiled)
		((struct program *)program)->compiled = find_or_queue(jit, program);
	pthread_mutex_unlock(&jit->lock);
}

static void insist_on(struct worker *worker, struct jit *jit, const struct program *program)
{
	ask_for(jit, program);

	const struct compiled *compiled = program->compiled;

	while (!compiled->is_done) {
		worker_poll(worker);
		pthread_mutex_lock(&jit->lock);
		if (!compiled->is_done)
			wait_for_change(jit, POLL_NS);
		pthread_mutex_unlock(&jit->lock);
	}
	if (!compiled->code)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "AGXKIT_JIT=always, but %s: %s",
			     jit->process.path, compiled->failure);
}

native_fn *jit_find(struct worker *worker, const struct program *program)
{
	struct jit *jit = worker->model->jit;

	if (jit->always && program->insn_count <= MAX_INSNS)
		insist_on(worker, jit, program);

	const struct compiled *compiled = program->compiled;

	if (!compiled || !compiled->is_done || !compiled->code)
		return NULL;
	((struct program *)program)->native = (native_fn *)compiled->code;
	return (native_fn *)compiled->code;
}

void jit_warm(struct jit *jit, const struct program *program, uint64_t instructions)
{
	if (program->compiled || program->insn_count > MAX_INSNS)
		return;

	/* Workers may lose each other's counts, which is cheaper than taking turns. */
	uint64_t heat = atomic_load_explicit(&program->heat, memory_order_relaxed) + instructions;

	atomic_store_explicit(&((struct program *)program)->heat, heat, memory_order_relaxed);
	if (heat >= HEAT_FOR_PROGRAM + HEAT_FOR_INSN * program->insn_count)
		ask_for(jit, program);
}

unsigned jit_call_count(const struct program *program)
{
	return program->compiled->calls;
}

struct jit *jit_create(const char *compiler, bool always)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));
	pthread_condattr_t attributes;

	jit->always = always;
	jit_process_init(&jit->process, compiler);
	pthread_mutex_init(&jit->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&jit->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	return jit;
}

size_t jit_size_B(const struct jit *jit)
{
	return jit ? jit->size_B : 0;
}

void jit_clear(struct jit *jit)
{
	if (!jit || !jit->size_B)
		return;

	pthread_mutex_lock(&jit->lock);
	for (size_t i = 0; i < jit->done_count; i++) {
		struct compiled *compiled = jit->all.items[i];

		if (compiled->code)
			syscall(SYS_munmap, compiled->code, compiled->code_B);
		free(compiled->failure);
		free(compiled);
	}
	jit->all.count -= jit->done_count;
	memmove(jit->all.items, jit->all.items + jit->done_count,
		jit->all.count * sizeof(*jit->all.items));
	jit->size_B = jit->done_count = 0;
	pthread_mutex_unlock(&jit->lock);
}

void jit_destroy(struct jit *jit)
{
	if (!jit)
		return;

	jit_process_abandon(&jit->process);
	pthread_mutex_lock(&jit->lock);
	jit->exiting = true;
	pthread_cond_broadcast(&jit->changed);
	pthread_mutex_unlock(&jit->lock);
	if (jit->has_thread)
		pthread_join(jit->thread, NULL);

	while (jit->done_count < jit->all.count)
		finish(jit, NULL);
	jit_clear(jit);
	vec_free(&jit->all);
	jit_process_finish(&jit->process);
	pthread_cond_destroy(&jit->changed);
	pthread_mutex_destroy(&jit->lock);
	free(jit);
}
