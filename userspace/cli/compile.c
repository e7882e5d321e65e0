// SPDX-License-Identifier: MIT
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/json_report.h"
#include "cli/common/paths.h"
#include "cli/common/progress.h"
#include "compiler/compiler.h"
#include "isa/isa.h"
#include "script/script.h"
#include "util/file.h"

#define MAX_SPIRV_B (64 << 20)

struct compile {
	const char *path;
	bool stats, ir, json;
	VEC(char *) includes;
	json_object *shaders;
};

static void take_include(void *to, char *folder)
{
	vec_push(&((struct compile *)to)->includes, folder);
}

static void parse(struct compile *compile, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_FLAG("stats", &compile->stats,
			 "Print each shader's size and needs, instead of its code"),
		CLI_FLAG("json", &compile->json, "The same, as JSON"),
		CLI_FLAG("ir", &compile->ir, "Print the optimised IR instead"),
		{ NULL, "FOLDER", "Look here for OpenCL C headers", take_include, compile, 'I' },
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "FILE",
		.doc = "Compiles shaders to G13 code, and disassembles it.\v"
		       "FILE is SPIR-V (.spv), OpenCL C (.cl), GLSL (.vert, .tesc, .tese, .geom, .frag, .comp) or a .shader_test script. "
		       "Each GLSL stage is compiled alone, with stand-ins for its inputs and outputs.",
		.options = options,
	};

	compile->path = cli_one_file(cli_parse(&syntax, argc, argv), "name a file to compile");
	compile->stats |= compile->json;
	if (compile->ir && compile->stats)
		cli_usage_error("--ir does not go with --stats or --json");
}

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

	cli_json_add_text(entry, "name", name);
	json_object_array_add(compile->shaders, entry);
	for (size_t i = 0; i < ARRAY_SIZE(stats); i++)
		cli_json_add_number(entry, stats[i].name, stats[i].value);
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

	cli_progress_clear();
	if (!compile->stats)
		printf("# %s\n", name);
	if (compile->ir) {
		ir_print(shader, stdout);
		return true;
	}
	cli_progress("compiling %s", name);
	if (!compiler_compile_standalone(shader, &binary, error))
		return error_prefix(error, "%s: ", name);

	cli_progress_clear();
	if (compile->stats)
		report_stats(compile, name, &binary);
	else
		isa_disassemble(binary.code, binary.size_B, stdout);
	compiler_binary_free(&binary);
	cli_progress("compiling");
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

static bool compile_spirv(struct compile *compile, const char *path, struct error *error)
{
	size_t size_B;
	uint32_t *words = (void *)file_read(path, MAX_SPIRV_B, &size_B, error);
	bool ok = words;

	if (ok && size_B % sizeof(*words))
		ok = error_set(error, ERROR_INPUT,
			       "%s: invalid SPIR-V: %zu bytes are not whole words", path, size_B);
	ok = ok && compile_module(compile, words, size_B / sizeof(*words), error);
	free(words);
	return ok;
}

/* Through the build's own script, so that kernels come out as they do there. */
static bool compile_opencl(struct compile *compile, struct error *error)
{
	if (access(compile->path, R_OK) != 0)
		return error_set(error, ERROR_INPUT, "%s: %m", compile->path);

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
			 const struct glsl_options *options, struct error *error)
{
	struct glsl_program program;
	bool ok = glsl_build(sources, count, options, &program, error) == GLSL_LINKED;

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
					  1, &(struct glsl_options){ 0 }, error);
		free(text);
	} else {
		ok = script_read(&script, path, error) &&
		     compile_glsl(compile, script.sources.items, script.sources.count, &script.glsl,
				  error);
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
	parse(&compile, argc, argv);
	cli_progress("compiling");

	bool ok = compile_file(&compile, &error);

	cli_progress_clear();
	if (ok && compile.json)
		puts(cli_json_text(report));
	json_object_put(report);
	vec_free(&compile.includes);
	return ok ? CLI_PASS : cli_report(&error);
}

CLI_COMMAND("compile", "compile shaders to G13 code", compile_main);
