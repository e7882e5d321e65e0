// SPDX-License-Identifier: MIT
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
	va_list args;

	error->kind = kind;
	error->detail = NULL;
	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
	struct error cause = *error;
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);

	size_t used = strlen(error->text);

	snprintf(error->text + used, sizeof(error->text) - used, "%.*s",
		 (int)(sizeof(error->text) - used - 1), cause.text);
	return false;
}

bool error_attach(struct error *error, char *detail)
{
	static _Thread_local char *last;

	free(last);
	error->detail = last = detail;
	return false;
}
