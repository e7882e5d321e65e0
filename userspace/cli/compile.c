// SPDX-License-Identifier: MIT
#include <json.h>
#include <spawn.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/paths.h"
#include "compiler/compiler.h"
#include "isa/isa.h"
#include "script/script.h"
#include "util/file.h"

#define MAX_SPIRV_B (64 << 20)
#define SPIRV_HEADER_WORDS 5

struct compile {
	const char *path;
	bool stats, ir, json;
	VEC(char *) includes;
	json_object *shaders;
};

enum {
	OPTION_STATS = 0x100,
	OPTION_IR,
	OPTION_JSON,
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct compile *compile = state->input;

	switch (key) {
	case OPTION_JSON:
		compile->json = compile->stats = true;
		return 0;
	case OPTION_STATS:
		compile->stats = true;
		return 0;
	case OPTION_IR:
		compile->ir = true;
		return 0;
	case 'I':
		vec_push(&compile->includes, argument);
		return 0;
	case ARGP_KEY_ARG:
		if (compile->path)
			argp_error(state, "name one file");
		compile->path = argument;
		return 0;
	case ARGP_KEY_END:
		if (!compile->path)
			argp_error(state, "name a file to compile");
		if (compile->ir && compile->stats)
			argp_error(state, "--ir does not go with --stats or --json");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "stats", OPTION_STATS,
			  .doc = "Print each shader's size and needs, instead of its code" },
			{ "json", OPTION_JSON, .doc = "The same, as JSON" },
			{ "ir", OPTION_IR, .doc = "Print the optimised IR instead" },
			{ NULL, 'I', "FOLDER", .doc = "Look here for OpenCL C headers" },
			{ 0 },
		},
	.parser = parse,
	.args_doc = "FILE",
	.doc = "Compiles shaders to G13 code, and disassembles it.\v"
	       "FILE is SPIR-V (.spv), OpenCL C (.cl), GLSL (.vert, .tesc, .tese, .geom, .frag, .comp) or a .shader_test script. "
	       "Each GLSL stage is compiled alone, with stand-ins for its inputs and outputs.",
};

static void report_stats(struct compile *compile, const char *name,
			 const struct compiler_binary *binary)
{
	const struct {
		const char *name;
		size_t value;
	} stats[] = {
		{ "instructions", binary->stats.instructions },
		{ "code_bytes", binary->size_B },
		{ "half_registers", binary->register_halves },
		{ "half_uniforms", binary->uniform_halves },
		{ "scratch_bytes", binary->scratch_size_B },
		{ "spills", binary->stats.spills },
		{ "fills", binary->stats.fills },
		{ "loops", binary->stats.loops },
	};
	json_object *entry = json_object_new_object();

	json_object_object_add(entry, "name", json_object_new_string(name));
	json_object_array_add(compile->shaders, entry);
	for (size_t i = 0; i < ARRAY_SIZE(stats); i++)
		json_object_object_add(entry, stats[i].name,
				       json_object_new_uint64(stats[i].value));
	if (compile->json)
		return;

	printf("%s:", name);
	for (size_t i = 0; i < ARRAY_SIZE(stats); i++)
		printf(" %s=%zu", stats[i].name, stats[i].value);
	putchar('\n');
}

static bool compile_shader(struct compile *compile, struct ir_shader *shader, struct error *error)
{
	const char *name = strcmp(shader->info.name, "main") ? shader->info.name :
							       ir_stage_name(shader->info.stage);
	struct compiler_binary binary;

	if (!compile->stats)
		printf("# %s\n", name);
	if (compile->ir) {
		ir_print(shader, stdout);
		return true;
	}
	if (!compiler_compile_alone(shader, &binary, error))
		return error_prefix(error, "%s: ", name);

	if (compile->stats)
		report_stats(compile, name, &binary);
	else
		isa_disassemble(binary.code, binary.size_B, stdout);
	compiler_binary_free(&binary);
	return true;
}

static bool compile_module(struct compile *compile, const uint32_t *words, size_t count,
			   struct error *error)
{
	spirv_names entries = { 0 };
	bool ok = spirv_entry_points(words, count, &entries, error);

	vec_foreach(entry, &entries) {
		struct ir_shader *shader = ok ? spirv_to_ir(words, count, *entry, error) : NULL;

		ok = shader && compile_shader(compile, shader, error);
		if (shader)
			ir_shader_destroy(shader);
		free(*entry);
	}
	vec_free(&entries);
	return ok || error_prefix(error, "%s: ", compile->path);
}

/* The validator refuses the loops that llvm-spirv writes. Our reader checks what it reads. */
static bool is_opencl(const uint32_t *words, size_t count)
{
	for (size_t i = SPIRV_HEADER_WORDS;
	     i + 1 < count && (words[i] & SpvOpCodeMask) == SpvOpCapability; i += 2) {
		if (words[i + 1] == SpvCapabilityKernel)
			return true;
	}
	return false;
}

static bool compile_spirv(struct compile *compile, const char *path, struct error *error)
{
	size_t size_B;
	uint32_t *words = (void *)file_read(path, MAX_SPIRV_B, &size_B, error);
	bool ok = words;

	if (ok && !is_opencl(words, size_B / sizeof(*words)) &&
	    !spirv_validate(words, size_B / sizeof(*words), error))
		ok = error_prefix(error, "%s: ", path);
	ok = ok && compile_module(compile, words, size_B / sizeof(*words), error);
	free(words);
	return ok;
}

/* Through the build's own script, so that kernels come out as they do there. */
static bool compile_opencl(struct compile *compile, struct error *error)
{
	VEC(char *) argv = { 0 };
	int fd = memfd_create("spirv", 0), status = 0;
	char *output = xasprintf("/dev/fd/%d", fd);
	char *tool = cli_path_tool("cl-to-spirv");
	char *sources = cli_path_sources(), *generated = cli_path_generated();
	pid_t child;

	vec_push(&argv, tool);
	vec_push(&argv, (char *)compile->path);
	vec_push(&argv, output);
	vec_push(&compile->includes, sources);
	vec_push(&compile->includes, generated);
	vec_foreach(folder, &compile->includes) {
		vec_push(&argv, (char *)"-I");
		vec_push(&argv, *folder);
	}
	vec_push(&argv, NULL);

	int failure = posix_spawn(&child, argv.items[0], NULL, NULL, argv.items, environ);
	bool ok;

	if (failure)
		ok = error_set(error, ERROR_FAILED, "%s: %s", argv.items[0], strerror(failure));
	else if (waitpid(child, &status, 0) < 0 || status != 0)
		ok = error_set(error, ERROR_INPUT, "%s: does not compile as OpenCL C",
			       compile->path);
	else
		ok = compile_spirv(compile, output, error);

	close(fd);
	free(generated);
	free(sources);
	free(tool);
	free(output);
	vec_free(&argv);
	return ok;
}

static bool compile_glsl(struct compile *compile, const struct glsl_source *sources, size_t count,
			 struct error *error)
{
	struct glsl_program program;
	bool ok = glsl_compile(sources, count, &program, error);

	for (unsigned stage = 0; ok && stage < IR_STAGE_COUNT; stage++)
		ok = !program.spirv[stage].count ||
		     compile_module(compile, program.spirv[stage].items, program.spirv[stage].count,
				    error);
	glsl_program_free(&program);
	return ok;
}

static bool compile_file(struct compile *compile, struct error *error)
{
	static const char *const suffixes[] = {
		[IR_STAGE_VERTEX] = ".vert",
		[IR_STAGE_TESS_CONTROL] = ".tesc",
		[IR_STAGE_TESS_EVAL] = ".tese",
		[IR_STAGE_GEOMETRY] = ".geom",
		[IR_STAGE_FRAGMENT] = ".frag",
		[IR_STAGE_COMPUTE] = ".comp",
		".spv",
		".cl",
		".shader_test",
	};
	const char *path = compile->path;
	struct script script;
	unsigned kind;
	bool ok;

	if (!TEXT_CHOOSE(strrchr(path, '.') ?: "", suffixes, &kind, error))
		return error_prefix(error, "%s: the suffix ", path);
	if (!strcmp(suffixes[kind], ".spv"))
		return compile_spirv(compile, path, error);
	if (!strcmp(suffixes[kind], ".cl"))
		return compile_opencl(compile, error);

	if (kind < IR_STAGE_COUNT) {
		char *text = text_read(path, error);

		ok = text && compile_glsl(compile, &(struct glsl_source){ kind, text, path, 1, 0 },
					  1, error);
		free(text);
	} else {
		ok = script_read(&script, path, error) &&
		     compile_glsl(compile, script.sources.items, script.sources.count, error);
		script_free(&script);
	}
	return ok;
}

static enum cli_status compile_main(int argc, char **argv)
{
	struct compile compile = { .shaders = json_object_new_array() };
	json_object *report = json_object_new_object();
	struct error error;

	json_object_object_add(report, "shaders", compile.shaders);
	argp_parse(&argp, argc, argv, 0, NULL, &compile);

	bool ok = compile_file(&compile, &error);

	if (ok && compile.json)
		puts(json_object_to_json_string_ext(report, JSON_C_TO_STRING_PRETTY));
	json_object_put(report);
	vec_free(&compile.includes);
	return ok ? CLI_PASS : cli_report(&error);
}

CLI_COMMAND("compile", "compile shaders to G13 code", compile_main);
