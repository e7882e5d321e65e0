/* SPDX-License-Identifier: MIT */
/* Reads what ir_print() writes. Names may be any word, and `;` may stand for a new line. */
#include "compiler/passes.h"

struct named {
	const char *name;
	struct ir_instr *instr;
};

struct parser {
	struct ir_builder b;
	VEC(struct named) names, targets;
	VEC(struct ir_instr *) open;
	struct error *error;
};

static bool look_up(struct parser *p, const char *name, ir_value *value)
{
	vec_foreach(named, &p->names) {
		if (!strcmp(named->name, name)) {
			*value = named->instr;
			return true;
		}
	}
	return error_set(p->error, ERROR_INPUT, "%s is not defined", name);
}

static bool parse_source(struct parser *p, const char *word, ir_value *value)
{
	const char *width = strchr(word, ':');
	unsigned bits = width ? atoi(width + 1) : 32;
	char *end;

	if (word[0] == '%')
		return look_up(p, word, value);
	if (!strcmp(word, "_"))
		return true;
	*value = ir_const(&p->b, bits,
			  strchr(word, '.') ? ir_float_bits(strtod(word, &end), bits) :
					      strtoull(word, &end, 0));
	return !*end || end == width || error_set(p->error, ERROR_INPUT, "%s is no number", word);
}

static bool parse_field(struct parser *p, struct ir_instr *instr, const char *name, uint32_t value)
{
	if (!strcmp(name, "base"))
		instr->base = value;
	else if (!strcmp(name, "range"))
		instr->range = value;
	else if (!strcmp(name, "mode"))
		instr->mode = value;
	else if (!strcmp(name, "format"))
		instr->format = value;
	else if (!strcmp(name, "mask"))
		instr->mask = value;
	else if (!strcmp(name, "flags"))
		instr->flags = value;
	else
		return error_set(p->error, ERROR_INPUT, "there is no field %s", name);
	return true;
}

static bool parse_opcode(struct parser *p, char *word, bool named, struct ir_instr *instr)
{
	const char *name = strsep(&word, ".");

	while (instr->op < IR_OP_COUNT && strcmp(ir_ops[instr->op].name, name) != 0)
		instr->op++;
	if (instr->op == IR_OP_COUNT)
		return error_set(p->error, ERROR_INPUT, "there is no operation %s", name);
	if (word)
		sscanf(word, "%hhux%hhu", &instr->bits, &instr->comps);
	else if (named && !ir_is_construct(instr))
		instr->bits = ir_ops[instr->op].flags & IR_BOOLEAN ? 1 : 32;
	if (instr->op != IR_ELSE && instr->op != IR_END)
		return true;
	if (!p->open.count)
		return error_set(p->error, ERROR_INPUT, "nothing is open");
	instr->target = p->open.items[p->open.count - 1];
	p->open.count -= instr->op == IR_END;
	return true;
}

static bool parse_line(struct parser *p, char *line)
{
	static const char separators[] = " \t,";
	struct ir_shader *shader = p->b.shader;
	char *rest, *word = strtok_r(line, separators, &rest);
	const char *name = NULL, *target = NULL;
	struct ir_instr model = {};
	unsigned count = 0;

	if (word && word[0] == '%') {
		name = word;
		word = strtok_r(NULL, " \t=", &rest);
	}
	if (!word)
		return !name || error_set(p->error, ERROR_INPUT, "%s has no operation", name);
	if (!parse_opcode(p, word, name, &model))
		return false;
	while ((word = strtok_r(NULL, separators, &rest))) {
		const char *key = strsep(&word, "=");

		if (word && !strcmp(key, "to"))
			target = word;
		else if (!word && count == IR_MAX_SOURCES)
			return error_set(p->error, ERROR_INPUT, "too many sources");
		else if (word ? !parse_field(p, &model, key, strtoul(word, NULL, 0)) :
				!parse_source(p, key, &model.src[count++]))
			return false;
	}

	struct ir_instr *instr = ir_insert(&p->b, &model);

	if (name)
		vec_push(&p->names, (struct named){ name, instr });
	if (target)
		vec_push(&p->targets, (struct named){ target, instr });
	if (ir_is_construct(instr))
		vec_push(&p->open, instr);
	if (instr->op == IR_LOAD_VAR || instr->op == IR_STORE_VAR)
		shader->variable_count = MAX(shader->variable_count, instr->base + 1);
	if (instr->op == IR_PRIVATE)
		shader->private_count = MAX(shader->private_count, instr->base + 1);
	return true;
}

struct ir_shader *ir_parse(enum ir_stage stage, const char *text, struct error *error)
{
	struct ir_shader *shader = ir_shader_create(stage, "main");
	struct parser p = { .b = ir_at_end(shader), .error = error };
	char *copy = xasprintf("%s", text), *rest = copy;
	bool ok = true;

	for (unsigned line = 1; ok && rest; line++)
		ok = parse_line(&p, strsep(&rest, "\n;")) || error_prefix(error, "line %u: ", line);
	vec_foreach(target, &p.targets)
		ok = ok && look_up(&p, target->name, &target->instr->target);
	ok = ok && ir_validate(shader, error);

	vec_free(&p.names);
	vec_free(&p.targets);
	vec_free(&p.open);
	free(copy);
	if (ok)
		return shader;
	ir_shader_destroy(shader);
	return NULL;
}
