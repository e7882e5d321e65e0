// SPDX-License-Identifier: MIT
#include "glsl/declarations.h"

#include <ctype.h>

#include "glsl/private.h"
#include "util/tree.h"

static const char *const qualifier_words[] = {
	[Q_CONST] = "const",
	[Q_IN] = "in",
	[Q_OUT] = "out",
	[Q_UNIFORM] = "uniform",
	[Q_BUFFER] = "buffer",
	[Q_SMOOTH] = "smooth",
	[Q_FLAT] = "flat",
	[Q_NOPERSPECTIVE] = "noperspective",
	[Q_SAMPLE] = "sample",
	[Q_INVARIANT] = "invariant",
	[Q_LOWP] = "lowp",
	[Q_MEDIUMP] = "mediump",
	[Q_HIGHP] = "highp",
	[Q_ORIGIN_UPPER_LEFT] = "origin_upper_left",
	[Q_PIXEL_CENTER_INTEGER] = "pixel_center_integer",
	[Q_DEPTH_ANY] = "depth_any",
	[Q_DEPTH_GREATER] = "depth_greater",
	[Q_DEPTH_LESS] = "depth_less",
	[Q_DEPTH_UNCHANGED] = "depth_unchanged",
};

/* No rule here is about these. */
static const char *const other_qualifiers[] = { "centroid", "patch",    "precise",
						"shared",   "coherent", "volatile",
						"restrict", "readonly", "writeonly" };

struct reader {
	struct shader *shader;
	const struct token *at;
	uint32_t float_precision, int_precision;
};

static int compare_names(const void *a, const void *b)
{
	return token_compare(a, b);
}

static void add_name(void **tree, const struct token *name)
{
	if (!tsearch(name, tree, compare_names))
		out_of_memory();
}

static bool take(struct reader *r, const char *word)
{
	bool found = token_is(r->at, word);

	r->at += found;
	return found;
}

/* Passes one token, or a whole bracket. */
static void skip(struct reader *r)
{
	for (int depth = 0; r->at->length;) {
		depth += !!strchr("([{", *r->at->text) - !!strchr(")]}", *r->at->text);
		r->at++;
		if (depth <= 0)
			return;
	}
}

static void skip_sizes(struct reader *r)
{
	while (token_is(r->at, "["))
		skip(r);
}

/* Of the code from `first` up to the reader's place. Gives whether any name in it varies. */
static bool note_uses(struct reader *r, const struct token *first)
{
	bool varies = false;

	for (const struct token *token = first; token < r->at; token++) {
		if (!token_is_name(token) || token_is(token - 1, "."))
			continue;
		add_name(&r->shader->used, token);
		varies = varies || shader_defines(r->shader, token) ||
			 (!strncmp(token->text, "gl_", 3) && strncmp(token->text, "gl_M", 4) != 0);
	}
	return varies;
}

static uint32_t qualifier_bit(const struct token *word, unsigned first, unsigned last)
{
	for (unsigned i = first; i <= last; i++) {
		if (token_is(word, qualifier_words[i]))
			return BIT(i);
	}
	return 0;
}

static void read_layout(struct reader *r, struct declaration *d)
{
	const struct token *token = r->at;

	for (skip(r); token < r->at; token++) {
		d->qualifiers |= qualifier_bit(token, Q_ORIGIN_UPPER_LEFT, Q_DEPTH_UNCHANGED);
		if (token + 3 < r->at && token_is(token, "binding") &&
		    isdigit((unsigned char)*token[2].text) && strchr(",)", *token[3].text))
			d->binding = strtol(token[2].text, NULL, 0);
	}
}

static bool read_qualifier(struct reader *r, struct declaration *d)
{
	bool fragment = r->shader->source->stage == IR_STAGE_FRAGMENT;
	uint32_t bit = token_is(r->at, "attribute") ? BIT(Q_IN) :
		       token_is(r->at, "varying")   ? BIT(fragment ? Q_IN : Q_OUT) :
						      qualifier_bit(r->at, Q_CONST, Q_HIGHP);

	d->qualifiers |= bit;
	r->at += bit != 0;
	if (bit)
		return true;
	if (take(r, "layout")) {
		read_layout(r, d);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(other_qualifiers); i++) {
		if (take(r, other_qualifiers[i]))
			return true;
	}
	return false;
}

/* NULL for a type with no precision, or whose precision no rule looks at. */
static uint32_t *default_precision(struct reader *r, const struct token *type)
{
	bool is_integer = strchr("iu", *type->text);
	const char *shape = type->text + is_integer;

	if (token_is(type, "int") || token_is(type, "uint"))
		return &r->int_precision;
	if (token_is(type, "float") || !strncmp(shape, "vec", 3) || !strncmp(shape, "mat", 3))
		return is_integer ? &r->int_precision : &r->float_precision;
	return NULL;
}

static void read_variables(struct reader *r, struct declaration d)
{
	const uint32_t *precision = default_precision(r, d.type);

	if (precision && !(d.qualifiers & PRECISIONS))
		d.qualifiers |= *precision;
	while (token_is_name(r->at)) {
		d.name = r->at++;
		skip_sizes(r);
		d.initialiser = take(r, "=") ? r->at : NULL;
		while (d.initialiser && r->at->length && !strchr(",;", *r->at->text))
			skip(r);
		d.varies = d.initialiser && note_uses(r, d.initialiser);
		d.end = r->at;
		vec_push(&r->shader->declarations, d);
		if (!(d.qualifiers & BIT(Q_CONST)))
			add_name(&r->shader->defined, d.name);
		if (d.qualifiers & BIT(Q_INVARIANT))
			add_name(&r->shader->invariant, d.name);
		if (!take(r, ","))
			return;
	}
}

static void read_block(struct reader *r, struct declaration d)
{
	d.name = d.type;
	d.members = r->at;
	skip(r);
	d.end = r->at;
	vec_push(&r->shader->declarations, d);
	if (token_is_name(r->at)) {
		add_name(&r->shader->defined, r->at++);
		skip_sizes(r);
		return;
	}
	for (const struct token *member = d.members; member < d.end; member++) {
		if (token_is_name(member) && member[1].length && strchr(",;[", *member[1].text))
			add_name(&r->shader->defined, member);
	}
}

static void read_function(struct reader *r)
{
	add_name(&r->shader->defined, r->at++);
	skip(r);
	if (token_is(r->at, "{")) {
		const struct token *body = r->at;

		skip(r);
		note_uses(r, body);
	}
}

/* It may leave the end of the statement, which is then read as another. */
static void read_statement(struct reader *r)
{
	struct declaration d = { .shader = r->shader, .start = r->at, .binding = NO_BINDING };
	bool sets_precision = take(r, "precision");

	while (read_qualifier(r, &d))
		continue;

	bool is_struct = take(r, "struct");

	d.type = r->at;
	r->at += token_is_name(r->at);
	skip_sizes(r);
	d.type_end = r->at;
	if (is_struct)
		skip(r);

	if (sets_precision) {
		if (d.type->length && default_precision(r, d.type))
			*default_precision(r, d.type) = d.qualifiers & PRECISIONS;
	} else if (!is_struct && !token_is_name(d.type)) {
		skip(r);
	} else if (token_is(r->at, "{")) {
		read_block(r, d);
	} else if (token_is_name(r->at) && token_is(r->at + 1, "(")) {
		read_function(r);
	} else if (token_is_name(r->at)) {
		read_variables(r, d);
	} else if (d.qualifiers & BIT(Q_INVARIANT)) {
		add_name(&r->shader->invariant, d.type);
		while (take(r, ",") && token_is_name(r->at))
			add_name(&r->shader->invariant, r->at++);
	}
}

void shader_read(struct shader *shader, const struct glsl_source *source)
{
	bool fragment = source->stage == IR_STAGE_FRAGMENT;
	size_t kept = 0;

	*shader = (struct shader){ .source = source, .tokens = tokens_read(source->text) };
	vec_foreach(token, &shader->tokens) {
		if (!token->in_directive) {
			shader->tokens.items[kept++] = *token;
			continue;
		}
		shader->all_invariant |= token_is(token, "(") && token_is(token + 1, "all");
		shader->names_subroutines |= token_is(token, "GL_ARB_shader_subroutine");
	}
	shader->tokens.count = kept;

	struct reader r = {
		.shader = shader,
		.at = shader->tokens.items,
		.float_precision = fragment ? 0 : BIT(Q_HIGHP),
		.int_precision = BIT(fragment ? Q_MEDIUMP : Q_HIGHP),
	};

	while (r.at->length)
		read_statement(&r);
}

void shader_free(struct shader *shader)
{
	tree_forget(&shader->defined);
	tree_forget(&shader->used);
	tree_forget(&shader->invariant);
	vec_free(&shader->declarations);
	vec_free(&shader->tokens);
}

bool shader_defines(const struct shader *shader, const struct token *name)
{
	return tree_find(&shader->defined, name, compare_names);
}

bool shader_uses(const struct shader *shader, const struct token *name)
{
	return tree_find(&shader->used, name, compare_names);
}

bool shader_has_invariant(const struct shader *shader, const struct token *name)
{
	return tree_find(&shader->invariant, name, compare_names);
}

const struct declaration *shader_find(const struct shader *shader, const struct token *name,
				      uint32_t qualifiers)
{
	vec_foreach(d, &shader->declarations) {
		if (!token_compare(d->name, name) && (d->qualifiers & qualifiers) == qualifiers)
			return d;
	}
	return NULL;
}

static int compare_declarations(const void *a, const void *b)
{
	const struct declaration *x = *(const struct declaration *const *)a,
				 *y = *(const struct declaration *const *)b;

	return token_compare(x->name, y->name) ?:
		       x->shader != y->shader  ? x->shader - y->shader :
						 x - y;
}

declarations declarations_sorted(const struct shader *shaders, size_t count)
{
	declarations all = { 0 };

	for (const struct shader *shader = shaders; shader < shaders + count; shader++) {
		vec_foreach(d, &shader->declarations)
			vec_push(&all, d);
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), compare_declarations);
	return all;
}

size_t declarations_run_end(const declarations *all, size_t first)
{
	size_t end = first + 1;

	while (end < all->count && !token_compare(all->items[end]->name, all->items[first]->name))
		end++;
	return end;
}

static bool is_type_of(const struct token *type, enum ir_scalar scalar)
{
	bool is_bool = scalar == IR_SCALAR_BOOL;

	return token_is(type, is_bool ? "bool" : "uint") ||
	       (type->length == strlen("bvec2") &&
		!strncmp(type->text, is_bool ? "bvec" : "uvec", 4));
}

bool glsl_declares(const struct glsl_source *sources, size_t count, const char *name,
		   enum ir_scalar scalar)
{
	bool found = false;

	for (size_t i = 0; !found && i < count; i++) {
		tokens list = tokens_read(sources[i].text);
		bool in_declaration = false;

		vec_foreach(token, &list) {
			found |= in_declaration && token_is(token, name);
			in_declaration = is_type_of(token, scalar) ||
					 (in_declaration && !strchr(";(){=", *token->text));
		}
		vec_free(&list);
	}
	return found;
}
