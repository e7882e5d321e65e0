// SPDX-License-Identifier: MIT
#include "cli/conform/profile.h"

#include <json.h>
#include <libxml/xmlreader.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_DEPTH 8

char *piglit_name(const char *name)
{
	char *copy = text_copy(name);

	for (char *comma = copy; (comma = strchr(comma, ','));)
		*comma = '-';
	return copy;
}

static bool is_element(const xmlNode *node, const char *name)
{
	return node->type == XML_ELEMENT_NODE && !strcmp((const char *)node->name, name);
}

/* The text belongs to the node. */
static const char *attribute(const xmlNode *node, const char *name)
{
	const xmlAttr *found = xmlHasProp(node, (const xmlChar *)name);

	return found && found->type == XML_ATTRIBUTE_NODE && found->children &&
			       found->children->content ?
		       (const char *)found->children->content :
		       "";
}

static const char *option(const xmlNode *test, const char *name)
{
	for (const xmlNode *node = test->children; node; node = node->next) {
		if (is_element(node, "option") && !strcmp(attribute(node, "name"), name))
			return attribute(node, "value");
	}
	return "";
}

/* The value is a Python string or a list of them, and json-c takes single quotes too. */
static bool add_words(word_list *words, const xmlNode *test, const char *name)
{
	json_object *value = json_tokener_parse(option(test, name));
	bool is_list = json_object_is_type(value, json_type_array);
	size_t count = is_list ? json_object_array_length(value) : !!value;

	for (size_t i = 0; i < count; i++) {
		json_object *item = is_list ? json_object_array_get_idx(value, i) : value;

		vec_push(words, text_copy(json_object_get_string(item) ?: ""));
	}
	json_object_put(value);
	return count;
}

static bool read_command(struct piglit_test *test, const xmlNode *node)
{
	static const char *const programs[][2] = {
		{ "asm_parser", "asmparsertest" },
		{ "cl_prog", "cl-program-tester" },
		{ "vkrunner", "vkrunner" },
	};
	const char *type = attribute(node, "type");

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		if (!strcmp(type, programs[i][0])) {
			vec_push(&test->words, text_copy(programs[i][1]));
			add_words(&test->words, node, "type_");
			return add_words(&test->words, node, "filename");
		}
	}
	if (!add_words(&test->words, node, "command"))
		return false;
	if (!strcmp(type, "gl_builtin") && test->words.count > 1) {
		char *file = test->words.items[1];

		test->words.items[1] = xasprintf("tests/%s", file);
		free(file);
	}
	test->is_gl = strcmp(type, "cl") != 0 && strcmp(type, "glsl_parser") != 0;
	test->is_script =
		!strcmp(type, "shader") && test->words.count == 2 && !test->variables.count;
	return true;
}

static bool read_test(struct piglit *piglit, const xmlNode *node, struct error *error)
{
	struct piglit_test *test =
		vec_push(&piglit->tests,
			 (struct piglit_test){ .name = piglit_name(attribute(node, "name")) });
	char *platform = xasprintf("'%s'", piglit->platform);
	const char *required = option(node, "require_platforms");

	test->needs_other_platform = (strchr(required, '\'') && !strstr(required, platform)) ||
				     strstr(option(node, "exclude_platforms"), platform);
	free(platform);

	/* With no windows, every case draws into a framebuffer object. */
	test->uses_fbo = !strcmp(piglit->platform, SURFACELESS) ||
			 !strcmp(option(node, "run_concurrent"), "True");
	for (const xmlNode *group = node->children; group; group = group->next) {
		for (const xmlNode *env = group->children; env; env = env->next) {
			if (is_element(env, "env"))
				vec_push(&test->variables,
					 xasprintf("%s=%s", attribute(env, "name"),
						   attribute(env, "value")));
		}
	}
	return (*test->name && read_command(test, node)) ||
	       error_set(error, ERROR_INPUT, "the case '%s' has no name or no command", test->name);
}

static int read_compressed(void *file, char *buffer, int size_B)
{
	return gzread(file, buffer, size_B);
}

static char *find_profile(const char *folder, const char *name)
{
	static const char *const suffixes[] = { "meta.xml", "xml.gz", "xml" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *path = xasprintf("%s/tests/%s.%s", folder, name, suffixes[i]);

		if (access(path, F_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}

static bool read_nested(struct piglit *piglit, const char *name, unsigned depth,
			struct error *error);

static bool read_nodes(struct piglit *piglit, xmlTextReader *reader, unsigned depth,
		       struct error *error)
{
	int more;

	while ((more = xmlTextReaderRead(reader)) > 0) {
		if (xmlTextReaderNodeType(reader) != XML_READER_TYPE_ELEMENT ||
		    xmlTextReaderDepth(reader) != 1)
			continue;

		const xmlNode *node = xmlTextReaderExpand(reader);

		if (!node)
			break;
		if (is_element(node, "Test") && !read_test(piglit, node, error))
			return false;
		if (is_element(node, "Profile") && node->children && node->children->content &&
		    !read_nested(piglit, (const char *)node->children->content, depth + 1, error))
			return false;
	}
	return !more || error_set(error, ERROR_INPUT, "the XML is damaged or cut short");
}

static bool read_nested(struct piglit *piglit, const char *name, unsigned depth,
			struct error *error)
{
	if (depth > MAX_DEPTH)
		return error_set(error, ERROR_INPUT, "the profile '%s' includes itself", name);

	char *path = find_profile(piglit->folder, name) ?: find_profile(piglit->source, name);

	if (!path)
		return error_set(
			error, ERROR_INPUT,
			"%s has no tests/%s.xml.gz; --piglit takes the folder that holds bin/ and tests/",
			piglit->folder, name);

	gzFile file = gzopen(path, "rbe");
	xmlTextReader *reader =
		file ? xmlReaderForIO(read_compressed, NULL, file, path, NULL,
				      XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING) :
		       NULL;
	bool ok = reader ? read_nodes(piglit, reader, depth, error) :
			   error_set(error, ERROR_INPUT, "it cannot be read");

	if (!ok)
		error_prefix(error, "%s: ", path);
	xmlFreeTextReader(reader);
	gzclose(file);
	free(path);
	return ok;
}

bool profile_read(struct piglit *piglit, const char *name, struct error *error)
{
	return read_nested(piglit, name, 0, error);
}
