// SPDX-License-Identifier: MIT
/* Splits a script into its sections. */
#include <ctype.h>
#include <strings.h>

#include "script/block.h"
#include "script/reader.h"

#define DEFAULT_SIZE_PX 250
#define DIGITS "0123456789"

/* piglit takes this for a comment. */
#define EXTENSION_MARK "#agxkit"

static const char passthrough_source[] = "#if __VERSION__ < 130\n"
					 "#define in attribute\n"
					 "#endif\n"
					 "in vec4 piglit_vertex;\n"
					 "void main() { gl_Position = piglit_vertex; }\n";

enum section_kind {
	SECTION_LINES,
	SECTION_SHADER,
	SECTION_PASSTHROUGH,
	SECTION_SPIRV, /* the twin of a GLSL section, which we take instead */
	SECTION_UNSUPPORTED,
};

static const struct section {
	const char *heading;
	enum section_kind kind;
	enum ir_stage stage;
	bool (*read_line)(struct script *, const text_words *, unsigned, struct error *);
} sections[] = {
	{ "[require]", .read_line = read_requirement },
	{ "[vertex data]", .read_line = read_vertex_row },
	{ "[elements]", .read_line = read_elements },
	{ "[test]", .read_line = read_command },
	{ "[vertex shader]", SECTION_SHADER, .stage = IR_STAGE_VERTEX },
	{ "[tessellation control shader]", SECTION_SHADER, .stage = IR_STAGE_TESS_CONTROL },
	{ "[tessellation evaluation shader]", SECTION_SHADER, .stage = IR_STAGE_TESS_EVAL },
	{ "[geometry shader]", SECTION_SHADER, .stage = IR_STAGE_GEOMETRY },
	{ "[fragment shader]", SECTION_SHADER, .stage = IR_STAGE_FRAGMENT },
	{ "[compute shader]", SECTION_SHADER, .stage = IR_STAGE_COMPUTE },
	{ "[vertex shader passthrough]", SECTION_PASSTHROUGH, .stage = IR_STAGE_VERTEX },
	{ "[vertex program]", .kind = SECTION_UNSUPPORTED },
	{ "[fragment program]", .kind = SECTION_UNSUPPORTED },
	{ "[geometry layout]", .kind = SECTION_UNSUPPORTED },
	{ "[shader include]", .kind = SECTION_UNSUPPORTED },
	{ "[shader include paths]", .kind = SECTION_UNSUPPORTED },
};

static const struct section spirv_section = { .kind = SECTION_SPIRV };
static const char *const spirv_endings[] = { " spirv]", " specializations]" };

struct reader {
	struct script *script;
	const struct section *section; /* NULL before the first, where anything may stand */
	bool has_require;
	unsigned line;
	text_words words;

	unsigned spirv_lines[IR_STAGE_COUNT]; /* of each stage's SPIR-V section */
	struct error lack; /* the first in a section; a mistake further on matters more */
};

static const struct section *find_section(const char *line)
{
	for (const struct section *s = sections; s < sections + ARRAY_SIZE(sections); s++) {
		if (!strncasecmp(line, s->heading, strlen(s->heading)))
			return s;
	}
	return NULL;
}

/* "[vertex shader spirv]" and the like. */
static const struct section *find_spirv_section(struct reader *reader, const char *line)
{
	for (const struct section *s = sections; s < sections + ARRAY_SIZE(sections); s++) {
		size_t length = strlen(s->heading) - 1;

		if (s->kind != SECTION_SHADER || strncasecmp(line, s->heading, length) != 0)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(spirv_endings); i++) {
			if (!strncasecmp(line + length, spirv_endings[i],
					 strlen(spirv_endings[i]))) {
				reader->spirv_lines[s->stage] = reader->line;
				return &spirv_section;
			}
		}
	}
	return NULL;
}

static bool is_blank_or_comment(const char *text)
{
	text += strspn(text, " \t\f\v");
	return !*text || *text == '#' || !strncmp(text, "//", 2);
}

static bool check_comment_closed(const struct reader *reader, struct error *error)
{
	return !reader->script->in_comment ||
	       error_set(error, ERROR_INPUT, "a comment in [require] has no */ at a line's end");
}

/* A shader's text runs from `next` to wherever the next heading cuts it off. */
static bool start_section(struct reader *reader, const char *line, const char *next,
			  struct error *error)
{
	const struct section *section = find_section(line) ?: find_spirv_section(reader, line);

	if (!check_comment_closed(reader, error))
		return false;
	if (!section)
		return error_set(error, ERROR_INPUT, "unknown section %.64s", line);
	if (section->kind == SECTION_UNSUPPORTED)
		return error_set(error, ERROR_UNSUPPORTED, "needs %s sections", section->heading);
	if (!is_blank_or_comment(strchr(line, ']') + 1))
		return error_set(error, ERROR_INPUT, "a heading must have a line to itself");

	if (section->kind == SECTION_SHADER || section->kind == SECTION_PASSTHROUGH) {
		vec_push(
			&reader->script->sources,
			(struct glsl_source){
				.stage = section->stage,
				.text = section->kind == SECTION_SHADER ? next : passthrough_source,
				.path = reader->script->path,
				.first_line = reader->line + 1,
			});
	}
	reader->has_require |= section->read_line == read_requirement;
	reader->script->has_test |= section->read_line == read_command;
	reader->section = section;
	return true;
}

static bool is_extension(const char *line)
{
	size_t mark_B = strlen(EXTENSION_MARK);

	return !strncasecmp(line, EXTENSION_MARK, mark_B) && isblank((unsigned char)line[mark_B]);
}

static bool is_block_heading(const char *line)
{
	size_t mark_B = strlen(EXTENSION_MARK);

	return is_extension(line) && line[mark_B + strspn(line + mark_B, " \t")] == '[';
}

static bool check_plain(const text_words *words, const char *line, struct error *error)
{
	vec_foreach(word, words) {
		for (const char *at = *word; *at; at++) {
			if (*at < '!' || *at > '~')
				return error_set(
					error, ERROR_INPUT,
					"byte %td of the line is 0x%02x, %s; only a comment may have one",
					at - line + 1, *at & UINT8_MAX,
					*at & 0x80 ? "part of a character outside ASCII" :
						     "a control character");
		}
	}
	return true;
}

/* Commas part numbers, so "0,5" would be two. Between parentheses that is what is meant. */
static bool check_no_decimal_comma(const char *line, struct error *error)
{
	for (const char *at = line; *at && !strchr("(#", *at) && strncmp(at, "//", 2) != 0; at++) {
		if (!isblank((unsigned char)*at))
			continue;

		const char *word = at + 1, *comma = word + strspn(word, "-" DIGITS);
		const char *end = *comma == ',' ? comma + 1 + strspn(comma + 1, DIGITS) : comma;

		if (comma > word && end > comma + 1 && (!*end || isblank((unsigned char)*end)))
			return error_set(error, ERROR_INPUT,
					 "'%.*s' has a decimal comma; write a point",
					 (int)MIN(end - word, 64), word);
	}
	return true;
}

/* Nothing that looks like work may stand where it is not read. */
static bool check_outside_test(struct reader *reader, const char *start, const char *end,
			       struct error *error)
{
	const struct section *section = reader->section;
	char *copy = xasprintf("%.*s", (int)(end - start), start);
	bool ok = true;

	if (is_extension(copy)) {
		text_split(copy + 1, &reader->words);
		ok = !is_command(&reader->words) ||
		     error_set(error, ERROR_INPUT, "this command must be in [test]");
	} else if (section && section->kind == SECTION_PASSTHROUGH && !is_blank_or_comment(copy)) {
		ok = error_set(error, ERROR_INPUT, "%s takes no text", section->heading);
	}
	free(copy);
	return ok;
}

static bool read_line(struct reader *reader, char *line, char *end, struct error *error)
{
	const struct section *section = reader->section;
	char *start = line + strspn(line, " \t"), *next = end + (*end == '\n');

	if (is_block_heading(start)) {
		*end = '\0';

		bool ok =
			section ?
				error_set(
					error, ERROR_INPUT,
					"blocks must come before the first section, where piglit ignores them") :
				block_start(reader->script, strchr(start, '['), next, reader->line,
					    error);

		*line = '\0';
		return ok;
	}
	if (*line == '[' || (*start == '[' && find_section(start))) {
		*end = '\0';

		bool ok = start_section(reader, start, next, error);

		*line = '\0';
		return ok;
	}

	bool in_test = section && section->read_line == read_command;

	if (!in_test && !check_outside_test(reader, start, end, error))
		return false;
	if (!section || !section->read_line)
		return true;

	*end = '\0';
	if (in_test && is_extension(start))
		start++;
	if (in_test && !check_no_decimal_comma(start, error))
		return false;
	text_split(start, &reader->words);
	if (!reader->script->in_comment && strncmp(start, "/*", 2) != 0 &&
	    !check_plain(&reader->words, line, error))
		return false;
	if (!reader->words.count ||
	    section->read_line(reader->script, &reader->words, reader->line, error))
		return true;
	if (!in_test || error->kind != ERROR_UNSUPPORTED)
		return false;
	if (!reader->lack.kind)
		error_set(&reader->lack, error->kind, "%s:%u: %s", reader->script->path,
			  reader->line, error->text);
	return true;
}

static bool check_spirv_has_glsl(const struct reader *reader, struct error *error)
{
	uint32_t stages = 0;

	vec_foreach(source, &reader->script->sources)
		stages |= BIT(source->stage);
	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (reader->spirv_lines[stage] && !(stages & BIT(stage)))
			return error_set(error, ERROR_UNSUPPORTED,
					 "%s:%u: needs shaders in SPIR-V assembly",
					 reader->script->path, reader->spirv_lines[stage]);
	}
	return true;
}

static bool read_text(struct script *script, const char *path, char *text, struct error *error)
{
	struct reader reader = { .script = script };
	bool ok = true;

	*script = (struct script){
		.path = path,
		.text = text,
		.width_px = DEFAULT_SIZE_PX,
		.height_px = DEFAULT_SIZE_PX,
		.glsl.fixed_vertex_stage = true,
	};
	if (!script->text)
		return false;

	for (char *line = script->text, *next; ok && *line; line = next) {
		char *end = strchrnul(line, '\n');

		next = end + (*end == '\n');
		reader.line++;
		ok = read_line(&reader, line, end, error);
	}
	vec_free(&reader.words);
	script->line_count = reader.line;

	if (!ok || !check_comment_closed(&reader, error))
		return error_prefix(error, "%s:%u: ", path, reader.line);
	if (!reader.has_require)
		return error_set(error, ERROR_INPUT, "%s:1: there is no [require] section", path);
	if (reader.lack.kind) {
		*error = reader.lack;
		return false;
	}

	vec_foreach(source, &script->sources)
		source->default_version = script->glsl_version;
	return check_spirv_has_glsl(&reader, error) && blocks_check(script, error);
}

bool script_read(struct script *script, const char *path, struct error *error)
{
	return read_text(script, path, text_read(path, error), error);
}

bool script_parse(struct script *script, const char *name, const char *text, size_t size_B,
		  struct error *error)
{
	return read_text(script, name, text_clean(name, text, size_B, error), error);
}

void script_free(struct script *script)
{
	free(script->text);
	vec_free(&script->sources);
	vec_free(&script->vertices.columns);
	vec_free(&script->vertices.values);
	vec_free(&script->elements);
	vec_free(&script->blocks);
	vec_free(&script->commands);
	vec_free(&script->arguments);
	vec_free(&script->values);
}
