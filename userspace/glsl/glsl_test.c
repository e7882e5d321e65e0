// SPDX-License-Identifier: MIT
#include "glsl/private.h"
#include "glsl/test_validator.h"
#include "util/test.h"

#define FRAGMENT_LINE 100

static struct glsl_program program;
static struct error error;

static bool compile(const char *vertex, const char *fragment)
{
	const struct glsl_source sources[] = {
		{ IR_STAGE_VERTEX, vertex, "file", 1, 150 },
		{ IR_STAGE_FRAGMENT, fragment, "file", FRAGMENT_LINE, 150 },
	};

	glsl_program_free(&program);
	return glsl_compile(sources, ARRAY_SIZE(sources), &program, &error);
}

/* Gives -1 if there is no such variable, or it has no location. */
static int location(enum ir_stage stage, const char *name)
{
	const uint32_t *words = program.spirv[stage].items;
	size_t count = program.spirv[stage].count;
	uint32_t id = 0;

	assert_true(spirv_validate(words, count, &error));
	spirv_foreach(w, words, count) {
		if ((*w & SpvOpCodeMask) == SpvOpName && !strcmp((const char *)&w[2], name))
			id = w[1];
		if ((*w & SpvOpCodeMask) == SpvOpDecorate && w[1] == id &&
		    w[2] == SpvDecorationLocation)
			return w[3];
	}
	return -1;
}

static void assert_refused(enum error_kind kind, const char *vertex, const char *fragment,
			   const char *start)
{
	assert_false(compile(vertex, fragment));
	assert_int_equal(error.kind, kind);
	error.text[strlen(start)] = '\0';
	assert_string_equal(error.text, start);
}

TEST(varyings_match_by_name_around_explicit_locations)
{
	assert_true(compile(
		"out mat3 m; out Block { float f[2]; } mine; layout(location = 1) out vec4 pinned; void main() {}",
		"in vec4 pinned; in Block { float f[2]; } yours; in mat3 m; void main() {}"));
	assert_int_equal(location(IR_STAGE_FRAGMENT, "pinned"), 1);
	assert_int_equal(location(IR_STAGE_FRAGMENT, "yours"), 2);
	assert_int_equal(location(IR_STAGE_VERTEX, "mine"), 2);
	assert_int_equal(location(IR_STAGE_FRAGMENT, "m"), 4);
	assert_int_equal(location(IR_STAGE_VERTEX, "m"), 4);
}

TEST(stages_must_agree)
{
	assert_refused(ERROR_INPUT, "out vec3 v; void main() {}", "in vec4 v; void main() {}",
		       "file:100: input 'v' has another type");
	assert_refused(ERROR_INPUT, "void main() {}",
		       "in vec4 v; void main() { gl_FragColor = v; }",
		       "file:100: no earlier stage writes input 'v'");
	assert_refused(ERROR_UNSUPPORTED, "out float v[49]; void main() {}", "void main() {}",
		       "file:1: 'v' needs more than");
	assert_true(compile("void main() {}", "in vec4 unread; void main() {}"));
}

TEST(old_glsl_is_rewritten)
{
	assert_true(compile(
		"#version 110\nattribute float sample; varying vec4 gl_TexCoord[2];\n"
		"void main() { gl_Position = ftransform(); gl_TexCoord[1] = vec4(sample); }",
		"#version 110\nuniform sampler2D texture;\n"
		"void main() { gl_FragColor = texture2D(texture, gl_TexCoord[1].xy); }"));
	assert_int_not_equal(location(IR_STAGE_VERTEX, "piglit_vertex"), -1);
	assert_int_equal(location(IR_STAGE_FRAGMENT, "legacy_FragColor"), 0);
}

/* The version that glslang was given, from OpSource. */
static unsigned version_of(enum ir_stage stage)
{
	spirv_foreach(w, program.spirv[stage].items, program.spirv[stage].count) {
		if ((*w & SpvOpCodeMask) == SpvOpSource)
			return w[2];
	}
	return 0;
}

TEST(a_program_needs_the_built_ins_of_one_version)
{
	assert_true(compile(
		"#version 460\nvoid main() { gl_PointSize = mix(gl_DrawID, gl_BaseVertex, gl_BaseInstance > 0); }",
		"#version 450\nout float f; void main() { f = dFdxFine(gl_FragCoord.x); }"));
	assert_int_equal(version_of(IR_STAGE_VERTEX), GLSL_QUICK);
	assert_int_equal(version_of(IR_STAGE_FRAGMENT), GLSL_QUICK);
	assert_true(compile(
		"void main() {}",
		"#version 450\nout float f; void main() { f = float(gl_HelperInvocation); }"));
	assert_int_equal(version_of(IR_STAGE_VERTEX), GLSL_LATEST);
}

TEST(errors_keep_their_lines)
{
	assert_refused(
		ERROR_INPUT, "void main() {}",
		"/* a\ncomment */\n#version 130\nvarying vec4\ngl_TexCoord[];\nvoid main() { oops; }",
		"file:105: 'oops'");
	assert_refused(ERROR_UNSUPPORTED, "#version 400\nsubroutine void s();", "void main() {}",
		       "file:2: needs subroutines");
}

TEST(any_prefix_of_a_shader_is_safe)
{
	const char *text =
		"#version 150 core\n#extension GL_ARB_x : require\n/* */ out gl_PerVertex { vec4 gl_ClipVertex; };\n"
		"layout(shared) uniform U { float f; }; invariant gl_Position; void main() { gl_in[0].gl_ClipVertex; }";

	for (int length = 0; text[length]; length++) {
		char *prefix = xasprintf("%.*s", length, text);

		assert_false(compile(prefix, prefix));
		free(prefix);
	}
}

static bool compile_repeated(const char *start, const char *repeated, unsigned count,
			     const char *end)
{
	char *text = xcalloc(strlen(start) + count * strlen(repeated) + strlen(end) + 1, 1);
	char *to = stpcpy(text, start);

	while (count--)
		to = stpcpy(to, repeated);
	stpcpy(to, end);

	bool ok = compile(text, "void main() {}");

	free(text);
	return ok;
}

TEST(long_chains_of_operators_are_refused_but_long_tables_are_not)
{
	const char *start = "uniform float u; void main() { gl_PointSize = (";

	assert_true(compile_repeated(start, "u + ", 4000, "u); }"));
	assert_false(compile_repeated(start, "u + ", 100000, "u); }"));
	assert_false(compile_repeated(start, "1.0, ", 100000, "u); }"));
	assert_non_null(strstr(error.text, "the limit is"));
	assert_true(compile_repeated("const float table[] = float[](", "-1.5, ", 10000,
				     "0.0); void main() {}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(varyings_match_by_name_around_explicit_locations),
		cmocka_unit_test(stages_must_agree),
		cmocka_unit_test(old_glsl_is_rewritten),
		cmocka_unit_test(a_program_needs_the_built_ins_of_one_version),
		cmocka_unit_test(errors_keep_their_lines),
		cmocka_unit_test(any_prefix_of_a_shader_is_safe),
		cmocka_unit_test(long_chains_of_operators_are_refused_but_long_tables_are_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
