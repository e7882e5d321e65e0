// SPDX-License-Identifier: MIT
/* Each trial keeps one of the cost model's bounds far above the others. */
#include "cli/doctor/trials.h"

#define LANES 32
#define LINE_B 64
#define STEPS 64 /* in each trip of a loop */
#define CHAINS 8

#define REQUIRE "[require]\nGL >= 4.3\nGLSL >= 4.30\nSIZE %u %u\n"

static unsigned scaled(const struct trial_script *script, unsigned count)
{
	return script->is_longer ? 2 * count : count;
}

/* r1 is the thread's index, and r2 is 16 times that. du0 points to `data_B` bytes of zeros. */
static void begin_kernel(const struct trial_script *script, size_t data_B, unsigned trips)
{
	fprintf(script->blocks,
		"#agxkit [words data %zu]\n#agxkit [code kernel]\n"
		"get_sr r1, sr=global_x\nimad r2, r1, 16, 0\nmov_imm16 r0l, 0\nmov_imm32 r3, %u\n",
		data_B, trips);
	for (unsigned chain = 0; chain < CHAINS; chain++)
		fprintf(script->blocks, "mov_imm32 r%u, 0\n", CHAINS + chain);
	fputs("if_icmp 0, 0, icond=eq, nest=1\ntop:\n", script->blocks);
}

static void end_kernel(const struct trial_script *script, unsigned threads, unsigned workgroup)
{
	fprintf(script->blocks,
		"iadd r3, r3, 1.neg\nwhile_icmp r3, 0, icond=ne, nest=1\njmp_any distance=top\n"
		"pop_exec nest=1\nstop\n" REQUIRE,
		1, 1);
	fprintf(script->commands, "#agxkit dispatch @kernel %u %u @data\n", threads, workgroup);
}

/* In the trial's text, `$` stands for a chain's register and `^` for the step's number. */
static void add_steps(const struct trial_script *script, unsigned chains)
{
	for (unsigned step = 0; step < scaled(script, STEPS); step++) {
		for (const char *c = script->trial->text; *c; c++) {
			if (*c == '$')
				fprintf(script->blocks, "r%u", CHAINS + step % chains);
			else if (*c == '^')
				fprintf(script->blocks, "%u", step);
			else
				fputc(*c, script->blocks);
		}
		fputc('\n', script->blocks);
	}
}

/* One SIMD group, in which each step waits for the last. */
static double chain(const struct trial_script *script)
{
	const unsigned trips = 1000;

	begin_kernel(script, LINE_B, trips);
	add_steps(script, 1);
	end_kernel(script, LANES, LANES);
	return trips * STEPS;
}

/* Enough groups to keep every core busy. They fill each cluster's cores alike. */
static double flood(const struct trial_script *script)
{
	const unsigned groups = 256, trips = 4;

	begin_kernel(script, (size_t)script->cores * groups * LANES * sizeof(uint32_t), trips);
	add_steps(script, CHAINS);
	end_kernel(script, script->cores * groups * LANES, 4 * LANES);
	return groups * trips * STEPS;
}

static double hot_word(const struct trial_script *script)
{
	const unsigned threads = 4096;

	begin_kernel(script, LINE_B, 1);
	add_steps(script, 1);
	end_kernel(script, threads, 4 * LANES);
	return threads * STEPS;
}

/* Each load's address depends on the last one's result, and `lanes` lines follow the last ones. */
static double chase(const struct trial_script *script, size_t size_B, unsigned lanes,
		    unsigned loads)
{
	const size_t words = size_B / sizeof(uint32_t);

	begin_kernel(script, size_B, scaled(script, loads) / STEPS);
	fprintf(script->blocks, "mov_imm32 r4, %u\nmov_imm32 r5, %zu\n",
		lanes * LINE_B / (unsigned)sizeof(uint32_t), words - 1);
	for (unsigned step = 0; step < STEPS; step++)
		fputs("device_load r6, du0, r2, format=i32, mask=1\nwait\n"
		      "iadd r2, r2, r4\nbitop r2, r2, r5, logic=and\n",
		      script->blocks);
	end_kernel(script, lanes, lanes);
	return loads;
}

/* A power of two, and far more than the caches hold. */
static size_t past_caches_B(const struct trial_script *script)
{
	return (size_t)4 << 20 << (31 - __builtin_clz(script->cores));
}

static double chase_l1(const struct trial_script *script)
{
	return chase(script, 2 << 10, 1, 1 << 14);
}

static double chase_l2(const struct trial_script *script)
{
	return chase(script, 64 << 10, 1, 1 << 14);
}

static double chase_dram(const struct trial_script *script)
{
	return chase(script, past_caches_B(script), LANES,
		     past_caches_B(script) / 2 / LANES / LINE_B);
}

static double stream(const struct trial_script *script)
{
	const unsigned half_B = past_caches_B(script) / 2, thread_B = 4 * sizeof(uint32_t);

	fprintf(script->blocks,
		"#agxkit [words data %u]\n#agxkit [code kernel]\nget_sr r1, sr=global_x\n"
		"device_load r4, du0, r1, format=i32, mask=15, shift=2\nwait\nstop\n" REQUIRE,
		2 * half_B, 1, 1);
	fprintf(script->commands, "#agxkit dispatch @kernel %u 256 @data\n",
		scaled(script, half_B) / thread_B);
	return half_B;
}

static void launch_nothing(const struct trial_script *script, unsigned launches, unsigned threads,
			   unsigned workgroup, unsigned flush)
{
	fputs("#agxkit [code kernel]\nstop\n#agxkit [usc usc]\n"
	      "usc_shared layout=no_tile size_B=65536\nusc_shader code=@kernel unknown_10=3\n"
	      "usc_registers register_halves=8\nusc_no_preshader\n#agxkit [words cdm]\n",
	      script->blocks);
	for (unsigned i = 0; i < launches; i++)
		fprintf(script->blocks,
			"cdm_launch pipeline=@usc\ncdm_size x=%u y=1 z=1\ncdm_size x=%u y=1 z=1\n"
			"cdm_barrier flush=%#x\n",
			threads, workgroup, flush);
	fprintf(script->blocks, "cdm_terminate\n" REQUIRE, 1, 1);
	fputs("#agxkit submit compute @cdm\n", script->commands);
}

#define FULL_BARRIER 0xfffff
#define FREE_BARRIER 0x80 /* measured on an M1, an M1 Max and an M1 Ultra */
#define LAUNCHES 1000
#define WORKGROUPS 1024 /* for each core */

static double one_launch(const struct trial_script *script)
{
	launch_nothing(script, 1, 1, 1, FULL_BARRIER);
	return 1;
}

static double launches(const struct trial_script *script)
{
	launch_nothing(script, scaled(script, LAUNCHES), 1, 1, FREE_BARRIER);
	return LAUNCHES;
}

static double barriers(const struct trial_script *script)
{
	launch_nothing(script, LAUNCHES, 1, 1, script->is_longer ? FULL_BARRIER : FREE_BARRIER);
	return LAUNCHES;
}

static double small_workgroups(const struct trial_script *script)
{
	launch_nothing(script, 1, scaled(script, WORKGROUPS) * script->cores * LANES, LANES,
		       FULL_BARRIER);
	return WORKGROUPS;
}

static double large_workgroups(const struct trial_script *script)
{
	const unsigned groups = 4 * WORKGROUPS;

	launch_nothing(script, 1, scaled(script, groups) * script->cores * LANES, LANES * LANES,
		       FULL_BARRIER);
	return groups;
}

/*
 * Each sample is at a place that depends on the last. The longer script has more in each trip, and
 * not more trips, so that the loop's own cost drops out. Gives how many more a thread takes.
 */
static double sample(const struct trial_script *script, unsigned workgroups, unsigned workgroup,
		     unsigned trips)
{
	const unsigned samples = 8;

	fprintf(script->blocks,
		REQUIRE "[compute shader]\nlayout(local_size_x = %u) in;\n"
			"layout(binding = 0) buffer Result { vec4 result; };\n"
			"uniform sampler2D image;\nuniform int trips;\n"
			"void main() {\nvec4 sum = vec4(0);\n"
			"for (int i = 0; i < trips; i++) {\n",
		1, 1, workgroup);
	for (unsigned i = 0; i < scaled(script, samples); i++)
		fputs("sum.x += textureLod(image, sum.xx, 0.0).x;\n", script->blocks);
	fputs("}\nif (sum.x < 0.0)\nresult = sum;\n}\n", script->blocks);
	fprintf(script->set_up, "ssbo 0 16\ntexture rgbw 0 (8, 8)\nuniform int trips %u\n", trips);
	fprintf(script->commands, "compute %u 1 1\n#agxkit flush\n", workgroups);
	return trips * samples;
}

static double sample_chain(const struct trial_script *script)
{
	return sample(script, 1, LANES, 250);
}

static double sample_flood(const struct trial_script *script)
{
	const unsigned groups = 256;

	return groups * sample(script, script->cores * groups / 4, 4 * LANES, 4);
}

/*
 * Every vertex is at one point, so nothing is rasterised, and only the clear makes the tiles run.
 * The words follow a draw, for its state.
 */
static void draw_nothing(const struct trial_script *script, unsigned width, unsigned height,
			 const char *words, unsigned copies)
{
	fputs("#agxkit [words vdm]\n", script->blocks);
	for (unsigned i = 0; i < copies; i++)
		fputs(words, script->blocks);
	fprintf(script->blocks,
		"vdm_terminate\n" REQUIRE
		"[vertex shader]\nvoid main() { gl_Position = vec4(0, 0, 0, 1); }\n"
		"[fragment shader]\nout vec4 colour;\nvoid main() { colour = vec4(1); }\n",
		width, height);
	fputs("clear color 0 0 0 1\nclear\ndraw arrays GL_TRIANGLES 0 3\n#agxkit submit render @vdm\n",
	      script->commands);
}

#define INDEX_LIST(primitive)                                                                      \
	"vdm_index_list primitive=" primitive " has_count has_instances has_start\n"
#define TRIANGLE INDEX_LIST("triangles") "u32 3 1 0\n"
#define RESTART_STATE "vdm_state has_restart_index\nu32 0xffffffff\n"

static double one_pass(const struct trial_script *script)
{
	draw_nothing(script, 1, 1, "", 0);
	return 1;
}

static double lists(const struct trial_script *script)
{
	const unsigned count = 4000;

	draw_nothing(script, 1, 1, script->trial->text, scaled(script, count));
	return count;
}

/* The same triangles, as one instance or each as its own. */
static double instances(const struct trial_script *script)
{
	draw_nothing(script, 1, 1,
		     script->is_longer ? INDEX_LIST("triangles") "u32 3 30000 0\n" :
					 INDEX_LIST("triangles") "u32 90000 1 0\n",
		     1);
	return 30000.0 / script->clusters;
}

/* The same vertices, as a list or a strip. */
static double primitives(const struct trial_script *script)
{
	draw_nothing(script, 1, 1,
		     script->is_longer ? INDEX_LIST("triangle_strip") "u32 150000 1 0\n" :
					 INDEX_LIST("triangles") "u32 150000 1 0\n",
		     1);
	return 100000.0 / script->clusters;
}

/* A row of tiles for each core. The colour and depth of both targets fit in the caches. */
static double tiles(const struct trial_script *script)
{
	const unsigned tile = 32, few = 4, many = 16;

	draw_nothing(script, tile * (script->is_longer ? many : few), tile * script->cores, "", 0);
	return many - few;
}

const struct trial doctor_trials[] = {
	{ "simple_latency", TIMED_COMPUTE, TRIAL_CYCLES, chain, "iadd $, $, 1" },
	{ "complex_latency", TIMED_COMPUTE, TRIAL_CYCLES, chain, "imad $, $, 3, 1" },
	{ "special_latency", TIMED_COMPUTE, TRIAL_CYCLES, chain, "log2 $, $" },
	{ "reduce_latency", TIMED_COMPUTE, TRIAL_CYCLES, chain,
	  "reduce $, $, reduce=iadd, simd=1" },
	{ "jump_latency", TIMED_COMPUTE, TRIAL_CYCLES, chain,
	  "jmp_any distance=over^\niadd $, $, 1\nover^:" },
	{ "complex_cycles", TIMED_COMPUTE, TRIAL_CYCLES, flood, "imad $, $, 3, 1" },
	{ "rcp_cycles", TIMED_COMPUTE, TRIAL_CYCLES, flood, "rcp $, $" },
	{ "wide_cycles", TIMED_COMPUTE, TRIAL_CYCLES, flood, "rsqrt $, $" },
	{ "reduce_cycles", TIMED_COMPUTE, TRIAL_CYCLES, flood, "reduce $, $, reduce=iadd, simd=1" },

	{ "l1_latency", TIMED_COMPUTE, TRIAL_CYCLES, chase_l1, NULL },
	{ "l2_latency", TIMED_COMPUTE, TRIAL_CYCLES, chase_l2, NULL },
	{ "dram_ns", TIMED_COMPUTE, TRIAL_NS, chase_dram, NULL },
	{ "dram_gb_s", TIMED_COMPUTE, TRIAL_PER_NS, stream, NULL },
	{ "contention_ns", TIMED_COMPUTE, TRIAL_NS, hot_word,
	  "device_atomic _, r1, du0, 0, atomic=add, coherent=1\nwait" },
	{ "texture_latency", TIMED_COMPUTE, TRIAL_CYCLES, sample_chain, NULL },
	{ "texture_cycles", TIMED_COMPUTE, TRIAL_CYCLES, sample_flood, NULL },

	{ "compute_ns", TIMED_COMPUTE, TRIAL_FIXED_NS, one_launch, NULL },
	{ "launch_ns", TIMED_COMPUTE, TRIAL_NS, launches, NULL },
	{ "barrier_ns", TIMED_COMPUTE, TRIAL_NS, barriers, NULL },
	{ "workgroup_cycles", TIMED_COMPUTE, TRIAL_CYCLES, small_workgroups, NULL },
	{ "group_cycles", TIMED_COMPUTE, TRIAL_CYCLES, large_workgroups, NULL },

	{ "vertex_ns", TIMED_VERTEX, TRIAL_FIXED_NS, one_pass, NULL },
	{ "draw_ns", TIMED_VERTEX, TRIAL_NS, lists, RESTART_STATE TRIANGLE },
	{ "index_list_ns", TIMED_VERTEX, TRIAL_NS, lists, TRIANGLE },
	{ "instance_cycles", TIMED_VERTEX, TRIAL_CYCLES, instances, NULL },
	{ "primitive_cycles", TIMED_VERTEX, TRIAL_CYCLES, primitives, NULL },
	{ "fragment_ns", TIMED_FRAGMENT, TRIAL_FIXED_NS, one_pass, NULL },
	{ "tile_cycles", TIMED_FRAGMENT, TRIAL_CYCLES, tiles, NULL },
};

const size_t doctor_trial_count = ARRAY_SIZE(doctor_trials);
