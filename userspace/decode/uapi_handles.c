// SPDX-License-Identifier: MIT
/* Names for handles. Numbers are reused and belong to one file; a name is for one object. */

#include "decode/uapi.h"
#include "util/tree.h"

struct scope {
	uint32_t process, file; /* file 0 holds the process's descriptors and files */
	void *handles;
};

struct handle {
	enum uapi_object object;
	uint32_t id;
	char *name;
};

static int compare_scopes(const void *a, const void *b)
{
	const struct scope *x = a, *y = b;

	return COMPARE(x->process, y->process) ?: COMPARE(x->file, y->file);
}

static int compare_processes(const void *a, const void *b)
{
	return COMPARE(((const struct scope *)a)->process, ((const struct scope *)b)->process);
}

static int compare_handles(const void *a, const void *b)
{
	const struct handle *x = a, *y = b;

	return COMPARE(x->object, y->object) ?: COMPARE(x->id, y->id);
}

static struct scope scope_key(const struct uapi_call *call, enum uapi_object object)
{
	return (struct scope){ .process = call->process,
			       .file = object > UAPI_FD ? call->file : 0 };
}

const char *uapi_handles_find(const struct uapi_handles *handles, const struct uapi_call *call,
			      enum uapi_object object, uint32_t id)
{
	struct scope key = scope_key(call, object);
	const struct scope *scope = tree_find(&handles->scopes, &key, compare_scopes);
	const struct handle *handle =
		scope ? tree_find(&scope->handles, &(struct handle){ object, id, NULL },
				  compare_handles) :
			NULL;

	return handle ? handle->name : NULL;
}

void uapi_handles_name(struct uapi_handles *handles, const struct uapi_call *call,
		       enum uapi_object object, uint32_t id, const char *name)
{
	struct scope key = scope_key(call, object);
	struct scope *scope = tree_intern(&handles->scopes, &key, sizeof(key), compare_scopes);
	struct handle *handle = tree_intern(&scope->handles, &(struct handle){ object, id, NULL },
					    sizeof(*handle), compare_handles);

	free(handle->name);
	handle->name = name ? xasprintf("%s", name) : NULL;
}

const char *uapi_handles_invent(struct uapi_handles *handles, const struct uapi_call *call,
				enum uapi_object object, uint32_t id)
{
	static const char *const stems[UAPI_OBJECTS] = {
		[UAPI_FILE] = "file", [UAPI_FD] = "fd",       [UAPI_VM] = "vm",
		[UAPI_BO] = "bo",     [UAPI_QUEUE] = "queue", [UAPI_STAMPS] = "stamps",
		[UAPI_SYNC] = "sync",
	};
	char name[32];

	if (!handles->manual) {
		snprintf(name, sizeof(name), "%s%u", stems[object], ++handles->counts[object]);
		uapi_handles_name(handles, call, object, id, name);
	}
	return uapi_handles_find(handles, call, object, id);
}

static void free_handle(void *handle)
{
	free(((struct handle *)handle)->name);
	free(handle);
}

static void free_scope(void *scope)
{
	tdestroy(((struct scope *)scope)->handles, free_handle);
	free(scope);
}

void uapi_handles_forget(struct uapi_handles *handles, uint32_t process, uint32_t file)
{
	const struct scope key = { .process = process, .file = file };
	struct scope *scope;

	while ((scope = tree_find(&handles->scopes, &key,
				  file == UAPI_ALL_FILES ? compare_processes : compare_scopes))) {
		tdelete(scope, &handles->scopes, compare_scopes);
		free_scope(scope);
	}
}

void uapi_handles_free(struct uapi_handles *handles)
{
	tdestroy(handles->scopes, free_scope);
	handles->scopes = NULL;
}
