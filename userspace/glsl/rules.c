// SPDX-License-Identifier: MIT
/*
 * The rules of linking that are about how things are written: qualifiers, redeclared built-ins and
 * what must be assigned. Where versions of GLSL differ, the program has its highest shader's. Where
 * the specifications leave room, these do as Mesa's linker does.
 */
#include <stdarg.h>

#include "glsl/declarations.h"
#include "glsl/private.h"

#define NOT_USED 0
#define NOT_REDECLARED UINT32_MAX

struct linker {
	struct {
		const struct shader *items;
		size_t count;
	} shaders;
	enum glsl_linkage linkage;
	unsigned version;
	bool es;
	struct error *error;
};

#define NAME(token) (int)MIN((token)->length, 64), (token)->text

/* At a token of the shader, or with NULL at its start. */
PRINTF_LIKE(4, 5)
static bool refuse(const struct linker *l, const struct shader *shader, const struct token *place,
		   const char *format, ...)
{
	const struct glsl_source *source = shader->source;
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return error_set(l->error, ERROR_INPUT, "%s:%u: %s", source->path,
			 place ? glsl_line_of(source, place->text) : source->first_line, text);
}

static enum ir_stage stage_of(const struct shader *shader)
{
	return shader->source->stage;
}

/* Whether `to` is of the stage that takes the outputs of `from`, in the same program. */
static bool feeds(const struct linker *l, const struct shader *from, const struct shader *to)
{
	bool is_next = stage_of(from) < stage_of(to) && l->linkage != GLSL_PROGRAM_PER_STAGE;

	vec_foreach(s, &l->shaders)
		is_next &= stage_of(s) <= stage_of(from) || stage_of(s) >= stage_of(to);
	return is_next;
}

static const struct shader *user_of(const struct linker *l, enum ir_stage stage,
				    const struct token *name)
{
	vec_foreach(s, &l->shaders) {
		if (stage_of(s) == stage && shader_uses(s, name))
			return s;
	}
	return NULL;
}

static bool is_invariant(const struct linker *l, enum ir_stage stage, const struct token *name)
{
	bool found = false;

	vec_foreach(s, &l->shaders)
		found |= stage_of(s) == stage && shader_has_invariant(s, name);
	return found;
}

/* The qualifier in which an output and its input must not differ but do, or NULL. */
static const char *mismatch(const struct linker *l, uint32_t output, uint32_t input)
{
	uint32_t differences = (output ^ input) & ~(l->es ? BIT(Q_SMOOTH) : 0);

	if (differences & INTERPOLATIONS && l->version < 440)
		return "interpolation";
	if (differences & BIT(Q_INVARIANT) && l->version < (l->es ? 300 : 420))
		return "invariant";
	return differences & BIT(Q_SAMPLE) && l->version < 430 ? "sample" : NULL;
}

static uint32_t all_qualifiers(const struct linker *l, const struct declaration *d)
{
	return d->qualifiers | is_invariant(l, stage_of(d->shader), d->name) << Q_INVARIANT;
}

static bool check_varying(const struct linker *l, const struct declaration *output,
			  const struct declaration *input)
{
	uint32_t ignored = output->shader->all_invariant << Q_INVARIANT;
	const char *qualifier = mismatch(l, all_qualifiers(l, output) & ~ignored,
					 all_qualifiers(l, input) & ~ignored);
	enum ir_stage producer = stage_of(output->shader);

	if (qualifier)
		return refuse(l, input->shader, input->name,
			      "input '%.*s' has another %s qualifier in the %s shader",
			      NAME(input->name), qualifier, ir_stage_name(producer));
	return l->es || l->version > 120 || !shader_uses(input->shader, input->name) ||
	       user_of(l, producer, output->name) ||
	       refuse(l, input->shader, input->name, "the %s shader does not write '%.*s'",
		      ir_stage_name(producer), NAME(input->name));
}

static bool check_uniform(const struct linker *l, const struct declaration *a,
			  const struct declaration *b)
{
	bool both_used = shader_uses(a->shader, a->name) && shader_uses(b->shader, b->name);
	uint32_t precision = a->qualifiers & PRECISIONS, other = b->qualifiers & PRECISIONS;

	if (a->binding != NO_BINDING && b->binding != NO_BINDING && a->binding != b->binding)
		return refuse(l, b->shader, b->name, "'%.*s' has another binding in the %s shader",
			      NAME(b->name), ir_stage_name(stage_of(a->shader)));
	if (l->es && precision && other && precision != other && (l->version >= 300 || both_used))
		return refuse(l, b->shader, b->name,
			      "'%.*s' has another precision in the %s shader", NAME(b->name),
			      ir_stage_name(stage_of(a->shader)));
	return true;
}

/* Two declarations of one name, in either order. */
static bool check_pair(const struct linker *l, const struct declaration *a,
		       const struct declaration *b)
{
	bool same_stage = stage_of(a->shader) == stage_of(b->shader);

	if (a->shader == b->shader || !a->members != !b->members)
		return true;
	if (a->qualifiers & BIT(Q_OUT) && b->qualifiers & BIT(Q_IN) && !a->members &&
	    strncmp(a->name->text, "gl_", 3) != 0 && feeds(l, a->shader, b->shader))
		return check_varying(l, a, b);
	if (a->shader > b->shader || (!same_stage && l->linkage == GLSL_PROGRAM_PER_STAGE))
		return true;
	if (a->qualifiers & b->qualifiers & (BIT(Q_UNIFORM) | BIT(Q_BUFFER)))
		return check_uniform(l, a, b);
	if (same_stage && a->initialiser && b->initialiser && (a->varies || b->varies))
		return refuse(l, b->shader, b->name,
			      "two shaders initialise '%.*s', and not both with constants",
			      NAME(b->name));
	return true;
}

/* The compiler has refused more than a few declarations of one name in a shader, but for arrays. */
static bool check_names(const struct linker *l)
{
	declarations all = declarations_sorted(l->shaders.items, l->shaders.count), run = { 0 };
	bool ok = true;

	for (size_t first = 0, end; ok && first < all.count; first = end) {
		end = declarations_run_end(&all, first);
		run.count = 0;
		for (size_t i = first; i < end; i++) {
			if (i == first || all.items[i]->shader != all.items[i - 1]->shader ||
			    all.items[i]->members)
				vec_push(&run, all.items[i]);
		}
		vec_foreach(a, &run) {
			vec_foreach(b, &run)
				ok = ok && check_pair(l, *a, *b);
		}
	}
	vec_free(&run);
	vec_free(&all);
	return ok;
}

static bool check_storage_blocks(const struct linker *l, const struct shader *shader)
{
	vec_foreach(d, &shader->declarations) {
		const struct token *unsized = NULL;

		if (!d->members || !(d->qualifiers & BIT(Q_BUFFER)))
			continue;
		for (const struct token *t = d->members; t + 2 < d->end; t++) {
			if (token_is(t, "[") && token_is(t + 1, "]"))
				unsized = t;
			if (unsized && (token_is(t, ";") || token_is(t, ",")))
				return refuse(l, shader, unsized,
					      "only the last member of '%.*s' may have no size",
					      NAME(d->name));
		}
	}
	return true;
}

/* gl_FragCoord or gl_FragDepth. A shader that uses it must redeclare it as the others do. */
static bool check_fragment_layout(const struct linker *l, const struct token *name)
{
	const struct shader *first = NULL;
	uint32_t layout = 0;

	vec_foreach(s, &l->shaders) {
		const struct declaration *d = shader_find(s, name, 0);
		uint32_t own = d ? d->qualifiers & FRAGMENT_LAYOUTS : NOT_REDECLARED;

		if (!d && !shader_uses(s, name))
			continue;
		if (first && own != layout)
			return refuse(l, s, d ? d->name : NULL,
				      "%s has another layout in the fragment shader on line %u",
				      name->text, first->source->first_line);
		first = s;
		layout = own;
	}
	return true;
}

static const char *const per_vertex[] = {
	"gl_Position",     "gl_PointSize",           "gl_ClipDistance",       "gl_CullDistance",
	"gl_ClipVertex",   "gl_FrontColor",          "gl_BackColor",          "gl_TexCoord",
	"gl_FogFragCoord", "gl_FrontSecondaryColor", "gl_BackSecondaryColor",
};

/* The members of a shader's input or output gl_PerVertex, as a mask. */
static uint32_t per_vertex_members(const struct shader *shader, enum qualifier storage)
{
	const struct declaration *d = shader_find(shader, WORD("gl_PerVertex"), BIT(storage));
	bool used = shader_uses(shader, storage == Q_IN ? WORD("gl_in") : WORD("gl_out"));
	uint32_t members = 0;

	if (stage_of(shader) >= IR_STAGE_FRAGMENT)
		return NOT_USED;
	for (size_t i = 0; i < ARRAY_SIZE(per_vertex); i++) {
		used |= storage == Q_OUT && shader_uses(shader, WORD(per_vertex[i]));
		for (const struct token *t = d ? d->members : NULL; t && t < d->end; t++)
			members |= token_is(t, per_vertex[i]) << i;
	}
	return d ? members : used ? NOT_REDECLARED : NOT_USED;
}

static bool differ(uint32_t members, uint32_t others)
{
	return members != NOT_USED && others != NOT_USED && members != others;
}

static bool check_per_vertex(const struct linker *l, const struct shader *shader)
{
	uint32_t inputs = per_vertex_members(shader, Q_IN),
		 outputs = per_vertex_members(shader, Q_OUT);
	bool must_redeclare = l->linkage == GLSL_SEPARABLE_PROGRAM && !l->es && l->version >= 150;

	vec_foreach(other, &l->shaders) {
		bool is_next = feeds(l, shader, other);
		bool is_sibling = other > shader && stage_of(other) == stage_of(shader);

		if (!is_next && !is_sibling)
			continue;

		uint32_t other_inputs = per_vertex_members(other, Q_IN);

		if (is_next ? differ(outputs, other_inputs) :
			      differ(inputs, other_inputs) ||
				      differ(outputs, per_vertex_members(other, Q_OUT)))
			return refuse(l, other, NULL,
				      "gl_PerVertex has other members in the %s shader on line %u",
				      ir_stage_name(stage_of(shader)), shader->source->first_line);
		if (is_next && must_redeclare &&
		    (outputs == NOT_REDECLARED || other_inputs == NOT_REDECLARED))
			return refuse(l, outputs == NOT_REDECLARED ? shader : other, NULL,
				      "a separable program must redeclare gl_PerVertex");
	}
	return true;
}

static uint32_t colour_qualifiers(const struct shader *shader, const struct token *name)
{
	const struct declaration *d = shader_find(shader, name, 0);

	return d ? d->qualifiers & INTERPOLATIONS : 0;
}

/* Either side's colour may become the fragment's. */
static bool check_colours(const struct linker *l, const struct shader *producer)
{
	static const char *const colours[][2] = {
		{ "gl_FrontColor", "gl_Color" },
		{ "gl_BackColor", "gl_Color" },
		{ "gl_FrontSecondaryColor", "gl_SecondaryColor" },
		{ "gl_BackSecondaryColor", "gl_SecondaryColor" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(colours); i++) {
		const struct token *output = WORD(colours[i][0]), *input = WORD(colours[i][1]);
		const struct shader *consumer = user_of(l, IR_STAGE_FRAGMENT, input);

		if (consumer && shader_uses(producer, output) && feeds(l, producer, consumer) &&
		    mismatch(l, colour_qualifiers(producer, output),
			     colour_qualifiers(consumer, input)))
			return refuse(l, consumer, NULL,
				      "%s has another interpolation qualifier than %s", input->text,
				      output->text);
	}
	return true;
}

/* In GLSL ES 1.00, a fragment's built-in is invariant only if what it comes from is. */
static bool check_follows(const struct linker *l, const struct shader *shader,
			  const struct token *input, const struct token *output)
{
	return l->version != 100 || !shader_has_invariant(shader, input) ||
	       is_invariant(l, IR_STAGE_VERTEX, output) ||
	       refuse(l, shader, NULL, "%s is invariant, but %s is not", input->text, output->text);
}

static bool has_own_output(const struct shader *shader)
{
	vec_foreach(d, &shader->declarations) {
		if (d->qualifiers & BIT(Q_OUT) && strncmp(d->name->text, "gl_", 3) != 0 &&
		    shader_uses(shader, d->name))
			return true;
	}
	return false;
}

bool glsl_check_colour_outputs(const struct shader *shader, struct error *error)
{
	const struct glsl_source *source = shader->source;
	unsigned kinds = has_own_output(shader) + shader_uses(shader, WORD("gl_FragColor")) +
			 shader_uses(shader, WORD("gl_FragData"));

	return source->stage != IR_STAGE_FRAGMENT || kinds < 2 ||
	       error_set(
		       error, ERROR_INPUT,
		       "%s:%u: a shader may write gl_FragColor, gl_FragData or its own outputs, but only one kind",
		       source->path, source->first_line);
}

static bool check_built_ins(const struct linker *l, const struct shader *shader)
{
	enum ir_stage stage = stage_of(shader);

	if (stage == IR_STAGE_VERTEX && !l->es && l->version < 140 &&
	    !user_of(l, stage, WORD("gl_Position")))
		return refuse(l, shader, NULL,
			      "before GLSL 1.40, a vertex shader must write gl_Position");
	if (shader_uses(shader, WORD("gl_ClipVertex")) &&
	    (user_of(l, stage, WORD("gl_ClipDistance")) ||
	     user_of(l, stage, WORD("gl_CullDistance"))))
		return refuse(l, shader, NULL,
			      "a stage that writes gl_ClipVertex cannot write distances too");
	if (shader_uses(shader, WORD("gl_FragColor")) && user_of(l, stage, WORD("gl_FragData")))
		return refuse(l, shader, NULL, "gl_FragColor and gl_FragData are both written");
	return check_follows(l, shader, WORD("gl_FragCoord"), WORD("gl_Position")) &&
	       check_follows(l, shader, WORD("gl_PointCoord"), WORD("gl_PointSize"));
}

static bool check_local_size(const struct linker *l)
{
	const struct shader *first = NULL;

	vec_foreach(s, &l->shaders) {
		if (stage_of(s) != IR_STAGE_COMPUTE)
			continue;
		vec_foreach(token, &s->tokens) {
			if (!strncmp(token->text, "local_size_", strlen("local_size_")))
				return true;
		}
		first = first ?: s;
	}
	return !first || refuse(l, first, NULL, "no compute shader gives a local_size");
}

bool glsl_check_rules(const struct shader *shaders, size_t count, enum glsl_linkage linkage,
		      struct error *error)
{
	struct linker l = { { shaders, count }, linkage, .error = error };

	vec_foreach(s, &l.shaders)
		l.version = MAX(l.version, s->source->default_version);
	l.es = glsl_is_es(l.version);

	vec_foreach(s, &l.shaders) {
		if (!check_storage_blocks(&l, s) || !check_per_vertex(&l, s) ||
		    !check_colours(&l, s) || !check_built_ins(&l, s))
			return false;
	}
	return check_fragment_layout(&l, WORD("gl_FragCoord")) &&
	       check_fragment_layout(&l, WORD("gl_FragDepth")) && check_local_size(&l) &&
	       check_names(&l);
}
