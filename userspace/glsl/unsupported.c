// SPDX-License-Identifier: MIT
/* What a shader may use and this front end lacks. None of it depends on how compiling ends. */
#include "glsl/declarations.h"
#include "glsl/private.h"

bool glsl_check_uses(const struct shader *shader, struct error *error)
{
	const struct glsl_source *source = shader->source;
	bool has_subroutines = source->default_version >= 400 || shader->names_subroutines;

	vec_foreach(token, &shader->tokens) {
		if (has_subroutines && token_is(token, "subroutine"))
			return error_set(error, ERROR_UNSUPPORTED, "%s:%u: needs subroutines",
					 source->path, glsl_line_of(source, token->text));
	}
	return true;
}

/* glslang converts such an argument through a "tempArg", and finds its element after the call. */
bool glsl_indexes_after_call(const uint32_t *words, size_t count)
{
	VEC(uint32_t) temporaries = { 0 };
	bool loaded = false, found = false;

	spirv_foreach(w, words, count) {
		SpvOp op = *w & SpvOpCodeMask;

		if (op == SpvOpName && !strcmp((const char *)&w[2], "tempArg"))
			vec_push(&temporaries, w[1]);
		vec_foreach(id, &temporaries)
			found |= loaded && op == SpvOpLoad && w[3] == *id;
		loaded = op == SpvOpLoad || (loaded && op != SpvOpStore);
	}
	vec_free(&temporaries);
	return found;
}
