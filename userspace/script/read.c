// SPDX-License-Identifier: MIT
/* Splits a script into its sections. */
#include <ctype.h>
#include <strings.h>

#include "script/block.h"
#include "script/reader.h"

#define DEFAULT_SIZE_PX 250

/* piglit takes this for a comment. */
#define EXTENSION_MARK "#agxkit"

static const char passthrough_source[] = "#if __VERSION__ < 130\n"
					 "#define in attribute\n"
					 "#endif\n"
					 "in vec4 piglit_vertex;\n"
					 "void main() { gl_Position = piglit_vertex; }\n";

static const char fixed_vertex_source[] =
	"void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color;"
	"gl_TexCoord[0] = gl_MultiTexCoord0; }\n";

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

struct reader {
	struct script *script;
	const struct section *section; /* NULL before the first, where anything may stand */
	bool has_require;
	unsigned line;
	text_words words;
};

static const struct section *find_section(const char *line)
{
	for (const struct section *s = sections; s < sections + ARRAY_SIZE(sections); s++) {
		if (!strncasecmp(line, s->heading, strlen(s->heading)))
			return s;
	}
	return NULL;
}

/* A shader's text runs from `next` to wherever the next heading cuts it off. */
static bool start_section(struct reader *reader, const char *line, const char *next,
			  struct error *error)
{
	const struct section *section = find_section(line);

	if (!section &&
	    (strstr(line, " shader spirv]") || strstr(line, " shader specializations]")))
		section = &spirv_section;
	if (!section)
		return error_set(error, ERROR_INPUT, "unknown section %.64s", line);
	if (section->kind == SECTION_UNSUPPORTED)
		return error_set(error, ERROR_UNSUPPORTED, "needs %s sections", section->heading);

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
	if (!section || !section->read_line)
		return true;

	*end = '\0';
	if (section->read_line == read_command && is_extension(start))
		start++;
	text_split(start, &reader->words);
	if (!reader->script->in_comment && strncmp(start, "/*", 2) != 0 &&
	    !check_plain(&reader->words, line, error))
		return false;
	return !reader->words.count ||
	       section->read_line(reader->script, &reader->words, reader->line, error);
}

/* A fragment shader alone gets its inputs from fixed function. */
static void add_fixed_vertex_stage(struct script *script)
{
	vec_foreach(source, &script->sources) {
		if (source->stage != IR_STAGE_FRAGMENT)
			return;
	}
	if (script->sources.count)
		vec_push(&script->sources,
			 (struct glsl_source){ IR_STAGE_VERTEX, fixed_vertex_source, script->path,
					       script->sources.items[0].first_line, 0 });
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

	if (!ok)
		return error_prefix(error, "%s:%u: ", path, reader.line);
	if (!reader.has_require)
		return error_set(error, ERROR_INPUT, "%s:1: there is no [require] section", path);

	vec_foreach(source, &script->sources)
		source->default_version = script->glsl_version;
	add_fixed_vertex_stage(script);
	return blocks_check(script, error);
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
