// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sync_file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/ioctl_jobs.h"
#include "capture/ioctl_parse.h"
#include "util/clock.h"

struct run {
	struct ioctl_script *script;
	struct parser parser;
	struct uapi_handles handles;
	struct ioctl_jobs jobs;
	bool has_written;
	VEC(struct guarded) arrays;
};

/* An array ends where a page that cannot be touched begins, so a wrong count gives EFAULT. */
struct guarded {
	void *map;
	size_t map_B;
};

static void *guarded_array(struct run *run, size_t size_B)
{
	size_t page_B = getpagesize(), usable_B = ALIGN_UP(size_B, page_B);
	uint8_t *map = mmap(NULL, usable_B + page_B, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || mprotect(map, usable_B, PROT_READ | PROT_WRITE) != 0)
		out_of_memory();
	vec_push(&run->arrays, (struct guarded){ map, usable_B + page_B });
	return map + usable_B - size_B;
}

static void place_arrays(struct run *run, struct statement *statement, struct uapi_call *call)
{
	const struct uapi_struct *type = statement->ioctl->args;

	uapi_foreach(field, type) {
		const struct field_text *text = &statement->fields[field - type->fields];

		if (text->is_bad)
			uapi_set(field, statement->args, (uintptr_t)guarded_array(run, 0));
		if (!uapi_is_pointer(field) || (field->role ? text->is_given : !text->has_bytes))
			continue;

		uint64_t wanted_B = uapi_array_size_B(type, field, statement->args);
		size_t size_B = field->role ? MIN(wanted_B, UAPI_MAX_ARRAY_B) : text->bytes.count;
		void *array = guarded_array(run, size_B);

		if (!field->role && size_B)
			memcpy(array, text->bytes.items, size_B);
		uapi_set(field, statement->args, (uintptr_t)array);
		if (wanted_B <= size_B)
			call->arrays[call->array_count++] =
				(struct uapi_array){ field->offset_B, wanted_B, array };
	}
}

static int access_buffer(int fd, const struct uapi_call *call, bool writes)
{
	const struct buffer_access *access = call->before;
	struct drm_asahi_gem_mmap_offset offset = { .handle = access->handle };
	uint64_t size_B = access->count * (uint64_t)sizeof(uint32_t),
		 end_B = access->offset + size_B;

	if (!call->array_count)
		return EFAULT;
	if (ioctl(fd, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &offset) != 0)
		return errno;

	/* A mapping that passes the end of the buffer is refused. */
	uint8_t *map = end_B < size_B ? MAP_FAILED :
					mmap(NULL, end_B, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
					     offset.offset);

	if (map == MAP_FAILED)
		return EINVAL;
	if (writes)
		memcpy(map + access->offset, call->arrays->bytes, size_B);
	else
		memcpy((void *)call->arrays->bytes, map + access->offset, size_B);
	munmap(map, end_B);
	return 0;
}

static bool is_job(const struct statement *statement)
{
	return statement->request == DRM_IOCTL_ASAHI_SUBMIT && !statement->expected_error;
}

static int make_call(struct run *run, struct statement *statement, const struct uapi_call *call)
{
	if (statement->ioctl == &statement_write || statement->ioctl == &statement_read)
		return access_buffer(call->fd, call, statement->ioctl == &statement_write);
	if (is_job(statement))
		return ioctl_jobs_submit(&run->jobs, call, statement->line);
	if (statement->ioctl && statement->ioctl->is_direct)
		return ioctl(call->fd, statement->request, *(void *const *)call->before) < 0 ?
			       errno :
			       0;
	if (statement->request)
		return ioctl(call->fd, statement->request, statement->args) < 0 ? errno : 0;

	/* Its number may be reused, and must not be closed again. */
	statement->target->is_closed = true;
	statement->target->value = -1;
	return close(call->fd) < 0 ? errno : 0;
}

static void fail(struct run *run, const struct statement *statement, const char *what,
		 const char *expected, const char *got)
{
	char *text = xasprintf("%s:%u: %s: expected %s, got %s", run->script->path, statement->line,
			       what, expected, got);

	run->script->failures++;
	run->script->report(run->script, text);
	free(text);
}

static void check_value(struct run *run, const struct statement *statement, const char *what,
			const struct uapi_field *field, uint64_t expected, uint64_t got)
{
	char texts[2][32];

	for (unsigned i = 0; i < 2; i++) {
		uint64_t value = i ? got : expected;

		if (field->kind == UAPI_INT)
			snprintf(texts[i], sizeof(texts[i]), "%" PRId64,
				 sign_extend(value, 8 * field->size_B));
		else
			snprintf(texts[i], sizeof(texts[i]),
				 field->kind == UAPI_HEX ? "%#" PRIx64 : "%" PRIu64, value);
	}
	if (expected != got)
		fail(run, statement, what, texts[0], texts[1]);
}

static void check_list(struct run *run, const struct statement *statement,
		       const struct uapi_field *field, const byte_list *expected,
		       const struct uapi_call *call)
{
	const struct uapi_array *got = &call->arrays[MAX(call->array_count, 1) - 1];
	const struct uapi_struct *item = field->item;
	char what[64];

	if (got->pointer_offset_B != field->offset_B || got->size_B != expected->count) {
		fail(run, statement, field->name, "a list of one length", "another");
		return;
	}
	for (size_t at = 0, before = run->script->failures;
	     at < got->size_B && run->script->failures == before; at += item->size_B) {
		snprintf(what, sizeof(what), "%s[%zu]", field->name, at / item->size_B);
		check_value(run, statement, what, item->fields,
			    uapi_get(item->fields, expected->items + at),
			    uapi_get(item->fields, (const uint8_t *)got->bytes + at));
	}
}

static void check_results(struct run *run, const struct statement *statement,
			  const struct uapi_call *call)
{
	if (call->error != statement->expected_error) {
		char *expected = xasprintf("%s", statement->expected_error ?
							 errno_name(statement->expected_error) :
							 "success");

		fail(run, statement, statement->ioctl ? statement->ioctl->name : "the call",
		     expected, call->error ? errno_name(call->error) : "success");
		free(expected);
		return;
	}
	for (unsigned i = 0; statement->ioctl && i < statement->ioctl->args->field_count; i++) {
		const struct uapi_field *field = &statement->ioctl->args->fields[i];
		const struct field_text *text = &statement->fields[i];

		if (text->is_expected && field->kind == UAPI_LIST)
			check_list(run, statement, field, &text->bytes, call);
		else if (text->is_expected)
			check_value(run, statement, field->name, field, text->expected,
				    uapi_get(field, call->after));

		if (text->is_expected && call->request == SYNC_IOC_FILE_INFO &&
		    ((const struct sync_file_info *)call->after)->status < 0)
			failure_times_add(&run->jobs.checked, call->fd);
	}
}

/* SUBMIT and a wait both succeed for a job that faults. */
static void check_jobs(struct run *run)
{
	ioctl_jobs_finish(&run->jobs);
	if (run->script->allow_faults)
		return;
	vec_foreach(job, &run->jobs.all) {
		char *text = xasprintf(
			"%s:%u: SUBMIT: its job failed with %s, and the script does not check that",
			run->script->path, job->line, errno_name(-job->status));

		run->script->failures++;
		run->script->report(run->script, text);
		free(text);
	}
}

/* `call` is NULL when the text is only being checked. */
static void name_handles(struct run *run, const struct statement *statement,
			 const struct uapi_call *call)
{
	for (unsigned i = 0; statement->ioctl && i < statement->ioctl->args->field_count; i++) {
		const struct uapi_field *field = &statement->ioctl->args->fields[i];
		const char *name = statement->fields[i].new_name;
		bool exists = call && !call->error && field->kind == UAPI_HANDLE &&
			      field->role == UAPI_OUT;
		uint32_t value = exists ? uapi_get(field, call->after) : UINT32_MAX;
		bool is_input = exists &&
				uapi_field_find(statement->ioctl->args, field->name) != field &&
				uapi_get(field, call->before) == value;

		if (name)
			parser_define(&run->parser, name, field->object)->value = value;
		if (exists && (name || !is_input))
			uapi_handles_name(&run->handles, call, field->object, value, name);
	}
}

static void survey_statement(struct run *run, const struct statement *statement)
{
	name_handles(run, statement, NULL);
	run->has_written |= statement->ioctl == &statement_write;
	if (is_job(statement) && !run->has_written && !run->script->line_of_empty_submit)
		run->script->line_of_empty_submit = statement->line;
}

static bool run_statement(struct run *run, struct statement *statement, struct error *error)
{
	struct symbol *target = statement->target;
	bool is_file = target && target->object == UAPI_FILE;
	uint8_t before[STATEMENT_MAX_ARGS_B] __attribute__((aligned(8)));

	if (is_file && target->is_closed) {
		int fd = open(run->script->node, O_RDWR | O_CLOEXEC);

		if (fd < 0)
			return error_set(error, ERROR_FAILED, "%s: %m", run->script->node);
		target->value = fd;
		target->is_closed = false;
	}

	struct uapi_call call = { .file = is_file ? target->value + 1 : 0,
				  .fd = target ? (int)target->value : statement->fd,
				  .request = statement->request,
				  .described = statement->ioctl,
				  .time_ns = run->parser.now_ns,
				  .before = before,
				  .after = statement->args };

	if (is_file)
		uapi_handles_name(&run->handles, &call, UAPI_FILE, call.file, target->name);
	if (statement->ioctl)
		place_arrays(run, statement, &call);
	memcpy(before, statement->args, _IOC_SIZE(call.request));
	call.error = make_call(run, statement, &call);

	name_handles(run, statement, &call);
	uapi_print_call(run->script->printer, &run->handles, &call, 0);
	check_results(run, statement, &call);
	vec_foreach(array, &run->arrays)
		munmap(array->map, array->map_B);
	run->arrays.count = 0;
	return true;
}

bool ioctl_script_run(struct ioctl_script *script, struct error *error)
{
	struct run run = { .script = script, .handles.manual = true };

	parser_init(&run.parser, script->text, error);

	bool ok = !parser_is_done(&run.parser) ||
		  error_set(error, ERROR_INPUT, "%s: there is no ioctl in it", script->path);

	while (ok && (!script->failures || script->keep_going) && !parser_is_done(&run.parser)) {
		struct statement statement;

		run.parser.now_ns = clock_now_ns();
		ok = parser_next(&run.parser, &statement) &&
		     (!script->node || run_statement(&run, &statement, error));
		if (!ok)
			error_prefix(error, "%s:%u: ", script->path,
				     run.parser.token ? run.parser.line : statement.line);
		else if (!script->node)
			survey_statement(&run, &statement);
		statement_free(&statement);
	}
	check_jobs(&run);
	ioctl_jobs_free(&run.jobs);
	parser_free(&run.parser);
	uapi_handles_free(&run.handles);
	vec_free(&run.arrays);
	return ok;
}
