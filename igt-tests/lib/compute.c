// SPDX-License-Identifier: MIT
#include "asahi_streams.h"
#include "isa/isa.h"

#define REGISTER_HALVES 32
#define SIMD_THREADS 32

/* The cores fetch ahead, so Mesa pads each program with traps. */
#define EPILOGUE "\nstop\ntrap\ntrap\ntrap\ntrap\ntrap\ntrap\ntrap\ntrap"

/* Real firmware gives up on a long job sooner than the model does. */
#define SPINS_ON_HARDWARE BIT(20)
#define SPINS_ON_MODEL BIT(24)

const char asahi_store_text[] = "get_sr r1, sr=global_x\n"
				"iadd r2, r1, u4\n"
				"device_store r2, du0, r1, format=i32, mask=1\n"
				"wait";

const char asahi_copy_text[] = "get_sr r1, sr=global_x\n"
			       "device_load r2, du2, r1, format=i32, mask=1\n"
			       "wait\n"
			       "device_store r2, du0, r1, format=i32, mask=1\n"
			       "wait";

const char asahi_increment_text[] = "mov_imm32 r1, 1\n"
				    "device_atomic r2, r1, du0, 0.sx, atomic=add, coherent=1\n"
				    "wait";

const char asahi_log_text[] = "mov_imm32 r1, 1\n"
			      "device_atomic r2, r1, du0, 0.sx, atomic=add, coherent=1\n"
			      "wait\n"
			      "iadd r2, r2, 1\n"
			      "bitop r3, u4, 0, logic=mov\n"
			      "device_store r3, du0, r2, format=i32, mask=1\n"
			      "wait";

/*
 * Polls with an atomic. r3 counts down, and is zeroed on release. On an M4, such a poll was found
 * never to see the CPU's write, and no source gives an instruction of ours that is sure to.
 */
static const char spin_text[] = "mov_imm16 r0l, 0\n"
				"mov_imm32 r1, 0\n"
				"bitop r3, u4, 0, logic=mov\n"
				"again:\n"
				"device_atomic r2, r1, du0, 0.sx, atomic=or, coherent=1\n"
				"wait\n"
				"iadd r3, r3, 1.neg\n"
				"icmpsel r3, r2, 0, r3, 0, icond=eq\n"
				"while_icmp r3, 0, icond=ne, nest=1\n"
				"jmp_any distance=again\n"
				"pop_exec nest=1";

uint64_t asahi_assemble(struct asahi *gpu, const char *text)
{
	char *whole = xasprintf("%s" EPILOGUE, text);
	struct error error;
	size_t size_B;
	uint8_t *code = isa_assemble("shader", whole, &size_B, &error);

	igt_assert_f(code, "%s\n", error.text);

	uint64_t va = cmd_code_upload(&gpu->usc, code, size_B);

	free(code);
	free(whole);
	return va;
}

struct cmd_shader asahi_shader(struct asahi *gpu, enum cmd_shader_kind kind, const char *text,
			       struct asahi_arguments arguments)
{
	return (struct cmd_shader){
		.kind = kind,
		.code = asahi_assemble(gpu, text),
		.register_halves = REGISTER_HALVES,
		.uniforms[0].va = cmd_pool_upload(&gpu->data, &arguments, sizeof(arguments)),
		.uniforms[0].size_halves = sizeof(arguments) / sizeof(uint16_t),
	};
}

struct cmd_usc asahi_kernel(struct asahi *gpu, const char *text, struct asahi_arguments arguments)
{
	struct cmd_shader shader = asahi_shader(gpu, CMD_SHADER_COMPUTE, text, arguments);

	return cmd_usc_build(&gpu->usc, &shader);
}

static struct cmd_stream stream_from(struct asahi *gpu, struct cmd_ptr start)
{
	return (struct cmd_stream){ &gpu->data, start, start, start.map };
}

struct cmd_stream asahi_stream_at(struct asahi *gpu, struct asahi_bo bo, size_t offset_B)
{
	return stream_from(gpu,
			   (struct cmd_ptr){ (uint8_t *)bo.words + offset_B, bo.va + offset_B });
}

struct cmd_stream asahi_stream(struct asahi *gpu)
{
	return stream_from(gpu, cmd_pool_alloc(&gpu->data, CMD_CHUNK_B));
}

uint64_t asahi_stream_va(const struct cmd_stream *stream)
{
	return stream->chunk.va + (stream->cursor - (uint8_t *)stream->chunk.map);
}

void asahi_launch(struct cmd_stream *cdm, struct cmd_usc kernel, uint32_t threads)
{
	struct cmd_grid grid = {
		.threads = { threads, 1, 1 },
		.workgroup = { MIN(threads, SIMD_THREADS), 1, 1 },
	};

	cmd_cdm_launch(cdm, &kernel, &grid);
}

struct asahi_command asahi_compute_finish(struct cmd_stream *cdm)
{
	return (struct asahi_command){
		.header = { DRM_ASAHI_CMD_COMPUTE, sizeof(struct drm_asahi_cmd_compute),
			    ASAHI_NO_BARRIER, ASAHI_NO_BARRIER },
		.compute = cmd_cdm_finish(cdm),
	};
}

struct asahi_command asahi_dispatch(struct asahi *gpu, struct cmd_usc kernel, struct cmd_grid grid)
{
	/* Room for one launch, and for what the GPU reads ahead. */
	struct cmd_stream cdm = stream_from(gpu, cmd_pool_alloc(&gpu->data, 2 * CMD_READ_AHEAD_B));

	cmd_cdm_launch(&cdm, &kernel, &grid);
	return asahi_compute_finish(&cdm);
}

static struct asahi_command one_thread(struct asahi *gpu, const char *text,
				       struct asahi_arguments arguments)
{
	return asahi_dispatch(
		gpu, asahi_kernel(gpu, text, arguments),
		(struct cmd_grid){ .threads = { 1, 1, 1 }, .workgroup = { 1, 1, 1 } });
}

struct asahi_command asahi_copy(struct asahi *gpu, enum asahi_engine engine, uint64_t to,
				uint64_t from)
{
	if (engine == ASAHI_COMPUTE)
		return one_thread(gpu, asahi_copy_text,
				  (struct asahi_arguments){ .to = to, .from = from });

	struct asahi_pass pass = asahi_pass_of_one_pixel(gpu, to, from);

	return asahi_pass_finish(&pass);
}

struct asahi_command asahi_store(struct asahi *gpu, enum asahi_engine engine, uint64_t to,
				 uint32_t value)
{
	return asahi_copy(gpu, engine, to, asahi_cell(gpu, value).va);
}

struct asahi_command asahi_increment(struct asahi *gpu, uint64_t counter)
{
	return one_thread(gpu, asahi_increment_text, (struct asahi_arguments){ .to = counter });
}

uint32_t asahi_spin_limit(const struct asahi *gpu)
{
	return gpu->backend == ASAHI_HARDWARE ? SPINS_ON_HARDWARE : SPINS_ON_MODEL;
}

struct asahi_command asahi_spin(struct asahi *gpu, struct asahi_cell release)
{
	return one_thread(
		gpu, spin_text,
		(struct asahi_arguments){ .to = release.va, .value = asahi_spin_limit(gpu) });
}

struct asahi_command asahi_fault(struct asahi *gpu, enum asahi_engine engine)
{
	asahi_require_faults(gpu);

	struct asahi_command command = asahi_store(gpu, engine, asahi_cell(gpu, 0).va, 1);
	uint64_t unbound = asahi_reserve(gpu, 1);

	if (engine == ASAHI_RENDER) {
		command.render.vdm_ctrl_stream_base = unbound;
	} else {
		command.compute.cdm_ctrl_stream_base = unbound;
		command.compute.cdm_ctrl_stream_end = unbound + G13_CDM_TERMINATE_SIZE_B;
	}
	return command;
}
