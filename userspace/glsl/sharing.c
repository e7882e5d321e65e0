// SPDX-License-Identifier: MIT
/*
 * Helps glslang with a stage that has several shaders. Some declarations need stand in only one of
 * them, but glslang wants them in all. And it compares the initialisers only of constants.
 */
#include <ctype.h>

#include "glsl/declarations.h"
#include "glsl/private.h"

static void print_span(FILE *out, const struct token *first, const struct token *end)
{
	fprintf(out, "%.*s", (int)(end[-1].text + end[-1].length - first->text), first->text);
}

/* `layout(triangles) in;` or `layout(vertices = 3) out;`, which gives arrays their size. */
static bool print_array_layout(FILE *out, const struct shader *shader)
{
	bool geometry = shader->source->stage == IR_STAGE_GEOMETRY;

	for (size_t i = 0; i + 6 < shader->tokens.count; i++) {
		const struct token *t = &shader->tokens.items[i];

		if (!token_is(t, "layout"))
			continue;
		if (geometry && token_is(t + 4, "in") && token_is(t + 5, ";"))
			return fprintf(out, "layout(%.*s) in;", t[2].length, t[2].text);
		if (!geometry && token_is(t + 2, "vertices") && token_is(t + 5, ")") &&
		    isdigit((unsigned char)*t[4].text))
			return fprintf(out, "layout(vertices = %.*s) out;", t[4].length, t[4].text);
	}
	return false;
}

static bool is_sibling(const struct shader *a, const struct shader *b)
{
	return a != b && a->source->stage == b->source->stage;
}

static void print_redeclaration(FILE *out, const struct shader *shaders, size_t count,
				const struct shader *shader, const struct token *name)
{
	if (shader_find(shader, name, 0) || shader_uses(shader, name))
		return;
	for (const struct shader *other = shaders; other < shaders + count; other++) {
		const struct declaration *d = shader_find(other, name, 0);

		if (d && is_sibling(shader, other)) {
			print_span(out, d->start, d->end);
			fputc(';', out);
			return;
		}
	}
}

static bool has_constant_initialiser(const struct declaration *d)
{
	return d->initialiser && !d->varies && d->type < d->type_end &&
	       !(d->qualifiers & (BIT(Q_CONST) | BIT(Q_UNIFORM)));
}

/* A constant twin of each variable that another shader initialises too. */
static void print_initial_values(FILE *out, const declarations *all, const struct shader *shader)
{
	for (size_t first = 0, end; first < all->count; first = end) {
		const struct declaration *own = NULL;
		bool is_shared = false;

		end = declarations_run_end(all, first);
		for (size_t i = first; i < end; i++) {
			const struct declaration *d = all->items[i];

			own = d->shader == shader && has_constant_initialiser(d) ? d : own;
			is_shared |= is_sibling(d->shader, shader) && has_constant_initialiser(d);
		}
		if (own && is_shared) {
			fputs("const ", out);
			print_span(out, own->type, own->type_end);
			fputs(" initial_value_of_", out);
			print_span(out, own->name, own->end);
			fputc(';', out);
		}
	}
}

char *glsl_share(const struct shader *shaders, size_t count, size_t index)
{
	const struct shader *shader = &shaders[index];
	enum ir_stage stage = shader->source->stage;
	bool has_arrays = stage == IR_STAGE_GEOMETRY || stage == IR_STAGE_TESS_CONTROL;
	bool has_sibling = false;

	for (size_t i = 0; i < count; i++)
		has_sibling |= is_sibling(shader, &shaders[i]);
	if (!has_sibling)
		return NULL;

	declarations all = declarations_sorted(shaders, count);
	char *text;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		out_of_memory();
	for (size_t i = 0; has_arrays && i < count; i++) {
		if (is_sibling(shader, &shaders[i]) && print_array_layout(out, &shaders[i]))
			break;
	}
	print_redeclaration(out, shaders, count, shader, WORD("gl_FragCoord"));
	print_redeclaration(out, shaders, count, shader, WORD("gl_FragDepth"));
	fprintf(out, "\n%s\n", shader->source->text);
	print_initial_values(out, &all, shader);
	if (fclose(out) != 0)
		out_of_memory();
	vec_free(&all);
	return text;
}
