// SPDX-License-Identifier: MIT
#include <strings.h>

#include "capture/ioctl_lex.h"
#include "util/tree.h"

#define FIELD(member, kind_, ...)                                                                  \
	{                                                                                          \
#member, offsetof(struct buffer_access, member),                                   \
			sizeof(((struct buffer_access *)0)->member), .kind = kind_, __VA_ARGS__    \
	}
#define ACCESS(name, role_)                                                                        \
	{                                                                                          \
		name, _IOWR(0, 0, struct buffer_access), .args = &(const struct uapi_struct)       \
		{                                                                                  \
			sizeof(struct buffer_access), 4, (const struct uapi_field[])               \
			{                                                                          \
				FIELD(handle, UAPI_HANDLE, .object = UAPI_BO),                     \
					FIELD(offset, UAPI_HEX), FIELD(count, UAPI_UINT),          \
					FIELD(words, UAPI_LIST, .role = role_, .item = &word,      \
					      .count = "count")                                    \
			}                                                                          \
		}                                                                                  \
	}

static const struct uapi_field any_word = { "", 0, sizeof(uint32_t), .kind = UAPI_HEX };
static const struct uapi_struct word = { sizeof(uint32_t), 1, &any_word };
const struct uapi_ioctl statement_write = ACCESS("WRITE", UAPI_IN);
const struct uapi_ioctl statement_read = ACCESS("READ", UAPI_OUT);

void parser_init(struct parser *parser, const char *text, struct error *error)
{
	*parser = (struct parser){ .at = text, .line = 1, .error = error };
	lex_next(parser);
}

static void free_symbol(void *symbol)
{
	free(((struct symbol *)symbol)->name);
	free(symbol);
}

void parser_free(struct parser *parser)
{
	tdestroy(parser->symbols, free_symbol);
	free(parser->word);
}

bool parser_is_done(struct parser *parser)
{
	while (lex_accept(parser, '\n'))
		;
	return !parser->token;
}

static bool no_such_field(struct parser *parser, const struct uapi_struct *type, bool is_result)
{
	char *wanted = xasprintf("one of the %s", is_result ? "results" : "fields");
	bool any = false;

	uapi_foreach(field, type) {
		if (is_result ? field->role == UAPI_OUT :
				field->role == UAPI_IN || uapi_is_pointer(field)) {
			char *longer = xasprintf("%s%s %s", wanted, any ? "," : "", field->name);

			free(wanted);
			wanted = longer;
			any = true;
		}
	}
	lex_unexpected(parser, any ? wanted : "an errno");
	free(wanted);
	return false;
}

static bool parse_key(struct parser *parser)
{
	return lex_accept(parser, 'w') && lex_expect(parser, '=', "'='");
}

static bool parse_scalar(struct parser *parser, const struct uapi_field *field, void *base)
{
	uint64_t value;

	if (!lex_value(parser, field, &value))
		return false;
	uapi_set(field, base, value);
	return true;
}

static bool parse_field(struct parser *parser, const struct uapi_struct *type, void *base)
{
	const struct uapi_field *field = uapi_field_find(type, parser->word);

	return field ? parse_key(parser) && parse_scalar(parser, field, base) :
		       no_such_field(parser, type, false);
}

static uint8_t *extend(struct parser *parser, byte_list *bytes, size_t size_B)
{
	if (!lex_check_list_size(parser, bytes->count + size_B))
		return NULL;
	vec_reserve(bytes, bytes->count + size_B + 1);
	bytes->count += size_B;
	return memset(bytes->items + bytes->count - size_B, 0, size_B);
}

static bool parse_list(struct parser *parser, const struct uapi_struct *item, byte_list *bytes)
{
	bool ok = lex_expect(parser, '[', "'['");

	while (ok && !lex_accept(parser, ']')) {
		uint8_t *base = extend(parser, bytes, item->size_B);

		if (!*item->fields->name) {
			ok = base && parse_scalar(parser, item->fields, base);
			continue;
		}
		ok = base && lex_expect(parser, '{', "'{' or ']'");
		while (ok && !lex_accept(parser, '}'))
			ok = parse_field(parser, item, base);
	}
	return ok;
}

static bool parse_command(struct parser *parser, byte_list *bytes)
{
	static const struct uapi_field type_field = {
		"", offsetof(struct drm_asahi_cmd_header, cmd_type), sizeof(uint16_t), UAPI_ENUM,
		.names = uapi_command_types
	};
	static const struct uapi_field size_field = { "",
						      offsetof(struct drm_asahi_cmd_header, size),
						      sizeof(uint16_t), .kind = UAPI_UINT };
	struct drm_asahi_cmd_header header = { 0 };
	byte_list payload = { 0 };
	bool has_size = false;
	bool ok = parse_scalar(parser, &type_field, &header) && lex_expect(parser, '{', "'{'");
	const struct uapi_struct *type = uapi_command_type(header.cmd_type);

	extend(parser, &payload, type ? type->size_B : 0);
	while (ok && !lex_accept(parser, '}')) {
		if (!strcasecmp(parser->word, "size"))
			ok = has_size =
				parse_key(parser) && parse_scalar(parser, &size_field, &header);
		else if (!type && !strcasecmp(parser->word, "attachments"))
			ok = parse_key(parser) && parse_list(parser, &uapi_attachment, &payload);
		else if (!type || uapi_field_find(&uapi_command_header, parser->word))
			ok = parse_field(parser, &uapi_command_header, &header);
		else
			ok = parse_field(parser, type, payload.items);
	}
	if (ok && !has_size && (header.size = payload.count) != payload.count)
		ok = error_set(parser->error, ERROR_INPUT, "a command cannot have %zu bytes",
			       payload.count);

	uint8_t *out = ok ? extend(parser, bytes, sizeof(header) + header.size) : NULL;

	if (out)
		memcpy(mempcpy(out, &header, sizeof(header)), payload.items,
		       MIN(header.size, payload.count));
	vec_free(&payload);
	return out;
}

static bool parse_text(struct parser *parser, const struct uapi_field *field, byte_list *bytes)
{
	if (lex_has_bytes(parser)) {
		if (!lex_bytes(parser, bytes))
			return false;
	} else if (parser->token != 'w') {
		return lex_unexpected(parser, "a word, or bytes");
	} else {
		size_t length = strlen(parser->word);
		uint8_t *room = extend(parser, bytes, length);

		if (!room)
			return false;
		memcpy(room, parser->word, length);
		lex_next(parser);
	}
	return field->count || bytes->count >= field->item->size_B ||
	       extend(parser, bytes, field->item->size_B - bytes->count);
}

static bool parse_pointer(struct parser *parser, const struct uapi_field *field,
			  struct field_text *text)
{
	if (lex_accept_word(parser, "NULL") || (text->is_bad = lex_accept_word(parser, "BAD")))
		return true;
	if (field->role != UAPI_IN)
		return lex_unexpected(parser, "NULL or BAD, as the driver writes there");

	text->has_bytes = true;
	if (field->kind == UAPI_TEXT)
		return parse_text(parser, field, &text->bytes);
	if (lex_has_bytes(parser))
		return lex_bytes(parser, &text->bytes);
	if (field->kind == UAPI_LIST)
		return parse_list(parser, field->item, &text->bytes);

	bool ok = lex_expect(parser, '[', "'['");

	while (ok && !lex_accept(parser, ']'))
		ok = parse_command(parser, &text->bytes);
	return ok;
}

static struct field_text *text_of(struct statement *statement, const struct uapi_field *field)
{
	return &statement->fields[field - statement->ioctl->args->fields];
}

static bool parse_input(struct parser *parser, struct statement *statement)
{
	const struct uapi_struct *type = statement->ioctl->args;
	const struct uapi_field *field = uapi_field_find(type, parser->word);

	if (!field || (field->role != UAPI_IN && !uapi_is_pointer(field)))
		return no_such_field(parser, type, false);

	struct field_text *text = text_of(statement, field);

	if (text->is_given)
		return error_set(parser->error, ERROR_INPUT, "%s is given twice", field->name);
	text->is_given = true;
	return parse_key(parser) &&
	       (uapi_is_pointer(field) ? parse_pointer(parser, field, text) :
					 parse_scalar(parser, field, statement->args));
}

static bool parse_result(struct parser *parser, struct statement *statement)
{
	const struct uapi_field *field = NULL;

	uapi_foreach(each, statement->ioctl->args) {
		if (each->role == UAPI_OUT && !strcasecmp(each->name, parser->word))
			field = each;
	}
	if (!field)
		return no_such_field(parser, statement->ioctl->args, true);

	struct field_text *text = text_of(statement, field);

	if (text->is_expected || text->new_name)
		return error_set(parser->error, ERROR_INPUT, "%s is given twice", field->name);
	if (!parse_key(parser))
		return false;
	if (field->kind == UAPI_HANDLE && parser->token == 'w' && !lex_is_number(parser)) {
		if (!strncasecmp(parser->word, "file", strlen("file")))
			return lex_unexpected(parser, "a name that does not start with 'file'");
		text->new_name = xasprintf("%s", parser->word);
		return lex_accept(parser, 'w');
	}
	text->is_expected = true;
	return field->kind == UAPI_LIST ? parse_list(parser, field->item, &text->bytes) :
					  lex_value(parser, field, &text->expected);
}

static void set_default(struct statement *statement, const char *name, uint64_t value)
{
	const struct uapi_field *field = uapi_field_find(statement->ioctl->args, name);

	if (!text_of(statement, field)->is_given)
		uapi_set(field, statement->args, value);
	text_of(statement, field)->is_given = true;
}

/* Counts follow from the lists, unless they are given. */
static void set_defaults(struct statement *statement)
{
	const struct uapi_struct *type = statement->ioctl->args;

	uapi_foreach(field, type) {
		const struct field_text *text = text_of(statement, field);
		uint64_t count =
			text->bytes.count / (field->kind == UAPI_LIST ? field->item->size_B : 1);
		uint64_t more = field->more ? uapi_get(uapi_field_find(type, field->more),
						       statement->args) :
					      0;

		if (field->stride)
			set_default(statement, field->stride, field->item->size_B);
		if (field->kind == UAPI_STRUCT)
			set_default(statement, field->count, field->item->size_B);
		else if (text->bytes.count && field->count)
			set_default(statement, field->count, count - MIN(count, more));
	}
}

/* A trace leaves out what the driver did not take. Zeros stand for it. */
static bool complete_lists(struct parser *parser, struct statement *statement)
{
	const struct uapi_struct *type = statement->ioctl->args;

	uapi_foreach(field, type) {
		struct field_text *text = text_of(statement, field);
		uint64_t size_B =
			text->has_bytes ? uapi_array_size_B(type, field, statement->args) : 0;

		if (size_B > text->bytes.count &&
		    !extend(parser, &text->bytes, size_B - text->bytes.count))
			return false;
	}
	return true;
}

static char next_mark(const struct parser *parser)
{
	return parser->at[strspn(parser->at, " \t")];
}

static bool parse_target(struct parser *parser, struct statement *statement)
{
	static const struct uapi_field descriptor = { "", 0, sizeof(int), .kind = UAPI_INT };
	bool is_given = parser->token == 'w' && next_mark(parser) == ':';
	const char *name = is_given ? parser->word : "file1";

	if (is_given && lex_is_number(parser))
		return parse_scalar(parser, &descriptor, &statement->fd) && lex_accept(parser, ':');

	struct symbol *target = lex_symbol(parser, name);

	if (!target && !strncasecmp(name, "file", strlen("file"))) {
		target = parser_define(parser, name, UAPI_FILE);
		target->is_closed = true;
	}
	if (!target || target->object > UAPI_FD)
		return lex_unexpected(parser, "a file such as file2, or the name of a descriptor");
	statement->target = target;
	return !is_given || (lex_accept(parser, 'w') && lex_accept(parser, ':'));
}

static const struct uapi_ioctl *find_ioctl(const char *name)
{
	static const char *const prefixes[] = { "DRM_IOCTL_", "ASAHI_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		name += strncasecmp(name, prefixes[i], strlen(prefixes[i])) ? 0 :
									      strlen(prefixes[i]);
	for (const struct uapi_ioctl *known = uapi_ioctls; known->name; known++) {
		if (!strcasecmp(name, known->name))
			return known;
	}
	return !strcasecmp(name, statement_write.name) ? &statement_write :
	       !strcasecmp(name, statement_read.name)  ? &statement_read :
							 NULL;
}

static bool parse_name(struct parser *parser, struct statement *statement)
{
	if (lex_accept_word(parser, "CLOSE"))
		return statement->target || error_set(parser->error, ERROR_INPUT,
						      "only a named descriptor can be closed");
	if (lex_is_number(parser))
		return parse_scalar(parser, &any_word, &statement->request) &&
		       ((_IOC_TYPE(statement->request) == DRM_IOCTL_BASE && statement->target) ||
			error_set(parser->error, ERROR_INPUT, "%#x is not a DRM request to a file",
				  statement->request));
	if (!(statement->ioctl = find_ioctl(parser->word)))
		return lex_unexpected(parser, "an ioctl such as GEM_CREATE");
	statement->request = statement->ioctl->request;
	statement->fields =
		xcalloc(statement->ioctl->args->field_count, sizeof(*statement->fields));
	return lex_accept(parser, 'w');
}

bool parser_next(struct parser *parser, struct statement *statement)
{
	*statement = (struct statement){ .line = parser->line };

	bool ok = parse_target(parser, statement) && parse_name(parser, statement);
	bool is_partial = false;

	while (ok && statement->ioctl && parser->token == 'w') {
		if (lex_accept_word(parser, "partial"))
			is_partial = true;
		else
			ok = parse_input(parser, statement);
	}
	if (ok && lex_accept(parser, '>')) {
		if (!statement->ioctl || parser->token != 'w' || next_mark(parser) != '=')
			ok = lex_errno(parser, &statement->expected_error);
		while (ok && !statement->expected_error && parser->token == 'w')
			ok = parse_result(parser, statement);
	}
	if (ok && statement->ioctl)
		set_defaults(statement);
	ok = ok && (!is_partial || complete_lists(parser, statement));
	return ok && (!parser->token || parser->token == '\n' ||
		      lex_unexpected(parser, "the end of the line"));
}

void statement_free(struct statement *statement)
{
	for (unsigned i = 0; statement->fields && i < statement->ioctl->args->field_count; i++) {
		vec_free(&statement->fields[i].bytes);
		free(statement->fields[i].new_name);
	}
	free(statement->fields);
}
