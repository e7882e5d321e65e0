// SPDX-License-Identifier: MIT
/* Matches a line of [test] with the form of a command. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "script/runner.h"

/*
 * piglit's commands for which we have no counterpart: scripts that use them are skipped. Each has
 * all its fixed words, so that a misspelt command of ours matches none.
 */
static const struct command_type missing_commands[] = {
	{ .form = "active shader program" },
	{ .form = "blend barrier" },
	{ .form = "blit" },
	{ .form = "block binding" },
	{ .form = "block matrix stride" },
	{ .form = "block offset" },
	{ .form = "block row major" },
	{ .form = "compute group size" },
	{ .form = "fb draw ms" },
	{ .form = "fb draw tex" },
	{ .form = "fb ms" },
	{ .form = "fb read ms" },
	{ .form = "fb read tex" },
	{ .form = "fb tex slice 1darray" },
	{ .form = "fb tex slice 3d" },
	{ .form = "fb tex slice cube" },
	{ .form = "fb tex slice cubearray" },
	{ .form = "fbfetch barrier" },
	{ .form = "hint" },
	{ .form = "image texture" },
	{ .form = "light" },
	{ .form = "multidraw arrays" },
	{ .form = "parameter" },
	{ .form = "probe warn all rgba" },
	{ .form = "probe xfb buffer double" },
	{ .form = "program binary save restore" },
	{ .form = "relative probe rect rgba int" },
	{ .form = "resident image texture" },
	{ .form = "resident texture" },
	{ .form = "shade model flat" },
	{ .form = "subuniform" },
	{ .form = "texcoord" },
	{ .form = "texture integer" },
	{ .form = "texture storage" },
	{ .form = "verify program_interface_query" },
	{ .form = "verify program_query" },
	{ .form = "vertex attrib" },
	{ .form = "viewport swizzle" },
	{ 0 },
};

static const struct command_type *const tables[] = {
	bare_commands,        buffer_commands, control_commands, draw_commands,    field_commands,
	framebuffer_commands, legacy_commands, probe_commands,   program_commands, query_commands,
	sampler_commands,     state_commands,  texture_commands, uniform_commands, missing_commands,
};

struct part {
	const char *text;
	size_t length;
};

static bool next_part(struct part *part)
{
	part->text += part->length + (part->text[part->length] == ' ');
	part->length = strcspn(part->text, " ");
	return part->length;
}

static bool is_argument(struct part part)
{
	return isupper((unsigned char)*part.text) || *part.text == '[';
}

/* How many fixed words the form has, if the line has them all. Otherwise 0. */
static unsigned match(const char *form, const text_words *words)
{
	unsigned fixed = 0;
	size_t at = 0;

	if (*form != tolower((unsigned char)*words->items[0]))
		return 0;
	for (struct part part = { form, 0 }; next_part(&part); at++) {
		if (is_argument(part))
			continue;
		if (at >= words->count ||
		    strncasecmp(words->items[at], part.text, part.length) != 0 ||
		    words->items[at][part.length])
			return 0;
		fixed++;
	}
	return fixed;
}

static bool wrong_count(const char *form, struct error *error)
{
	char usage[256], *to = usage;

	for (; *form && to < usage + sizeof(usage) - 1; form++) {
		if (*form == ':')
			form++;
		else
			*to++ = *form;
	}
	*to = '\0';
	return error_set(error, ERROR_INPUT, "expected: %s", usage);
}

static bool read_argument(struct script *script, char *word, char type, struct error *error)
{
	union script_value *value = vec_push(&script->values, (union script_value){ 0 });

	vec_push(&script->arguments, word);
	switch (type) {
	case 'f':
		return text_to_float(word, &value->f, error);
	case 'i':
		return text_to_int(word, &value->i, error);
	case 'u':
		return text_to_uint(word, &value->u, error);
	default:
		return true;
	}
}

static bool read_arguments(struct script *script, const char *form, const text_words *words,
			   struct error *error)
{
	size_t at = 0;

	for (struct part part = { form, 0 }; next_part(&part); at++) {
		char type = part.text[part.length - 1];

		if (type == '.') {
			for (; at < words->count; at++)
				read_argument(script, words->items[at], type, error);
			return true;
		}
		if (at == words->count && type == ']')
			return true;
		if (type == ']')
			type = part.text[part.length - 2];
		if (at == words->count)
			return wrong_count(form, error);
		if (is_argument(part) && !read_argument(script, words->items[at], type, error))
			return false;
	}
	return at == words->count || wrong_count(form, error);
}

static bool refuse(const text_words *words, enum error_kind kind, const char *why,
		   struct error *error)
{
	return error_set(error, kind, "%s '%.32s%s%.32s'", why, words->items[0],
			 words->count > 1 ? " " : "", words->count > 1 ? words->items[1] : "");
}

/* The form with the most fixed words that the line has, or NULL. */
static const struct command_type *find_command(const text_words *words)
{
	const struct command_type *found = NULL;
	unsigned best = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct command_type *type = tables[i]; type->form; type++) {
			unsigned fixed = match(type->form, words);

			if (fixed > best) {
				best = fixed;
				found = type;
			}
		}
	}
	return found;
}

bool is_command(const text_words *words)
{
	return find_command(words);
}

bool read_command(struct script *script, const text_words *words, unsigned line,
		  struct error *error)
{
	struct script_command command = { .type = find_command(words),
					  .line = line,
					  .first_argument = script->arguments.count };

	if (!command.type)
		return refuse(words, ERROR_INPUT, "unknown command", error);
	if (!command.type->run)
		return refuse(words, ERROR_UNSUPPORTED, "needs the command", error);
	if (!read_arguments(script, command.type->form, words, error))
		return false;

	command.argument_count = script->arguments.count - command.first_argument;
	vec_push(&script->commands, command);
	return true;
}
