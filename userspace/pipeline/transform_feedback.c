/* SPDX-License-Identifier: MIT */
/* Which output words transform feedback captures, and where they go. */
#include "pipeline/program.h"

#define MAX_STRIDE_B 2048

/* Captures `count` elements. Gives the offset after them. */
static unsigned xfb_add_field(struct pipe_program *program, const struct ir_field *field,
			      unsigned element, unsigned count, unsigned buffer, unsigned offset_B)
{
	unsigned element_words = field->rows * field->columns;

	for (unsigned i = 0; i < count * element_words; i++, offset_B += sizeof(uint32_t)) {
		unsigned from_B = field->offset_B +
				  (element + i / element_words) * field->array_stride_B +
				  i % element_words / field->rows * field->matrix_stride_B;

		vec_push(&program->captured,
			 (struct captured_word){ from_B / sizeof(uint32_t) + i % field->rows,
						 field->stream, buffer, offset_B });
	}
	program->xfb_stride_B[buffer] = MAX(program->xfb_stride_B[buffer], offset_B);
	return offset_B;
}

static void xfb_clear(struct pipe_program *program)
{
	program_drop_variants(program);
	vec_free(&program->captured);
	memset(program->xfb_stride_B, 0, sizeof(program->xfb_stride_B));
}

static bool check_captured(const struct pipe_program *program, struct error *error)
{
	unsigned streams[PIPE_MAX_XFB_BUFFERS] = { 0 };

	vec_foreach(word, &program->captured) {
		if (word->stream >= PIPE_MAX_STREAMS || word->word >= VERTEX_WORDS ||
		    word->offset_B % sizeof(uint32_t) || word->offset_B >= MAX_STRIDE_B ||
		    program->xfb_stride_B[word->buffer] % sizeof(uint32_t) ||
		    program->xfb_stride_B[word->buffer] > MAX_STRIDE_B)
			return error_set(
				error, ERROR_INPUT,
				"transform feedback has %u streams, and strides of whole words up to %u bytes",
				PIPE_MAX_STREAMS, MAX_STRIDE_B);
		streams[word->buffer] |= BIT(word->stream);
		if (streams[word->buffer] != BIT(word->stream))
			return error_set(error, ERROR_INPUT,
					 "transform feedback buffer %u has outputs of two streams",
					 word->buffer);
	}
	return true;
}

static bool too_many_buffers(struct error *error)
{
	return error_set(error, ERROR_INPUT, "transform feedback has only %u buffers",
			 PIPE_MAX_XFB_BUFFERS);
}

bool program_set_declared_xfb(struct pipe_program *program, struct error *error)
{
	vec_foreach(field, &program_last_info(program)->outputs) {
		if (field->xfb_buffer < 0)
			continue;
		if (field->xfb_buffer >= PIPE_MAX_XFB_BUFFERS)
			return too_many_buffers(error);
		program->xfb_stride_B[field->xfb_buffer] =
			MAX(program->xfb_stride_B[field->xfb_buffer], field->xfb_stride_B);
		xfb_add_field(program, field, 0, MAX(field->length, 1), field->xfb_buffer,
			      field->xfb_offset_B);
	}
	return check_captured(program, error);
}

unsigned pipe_program_xfb_buffers(const struct pipe_program *program)
{
	unsigned buffers = 0;

	vec_foreach(word, &program->captured)
		buffers |= BIT(word->buffer);
	return buffers;
}

static unsigned skipped_words(const char *name)
{
	static const char *const names[] = { "gl_SkipComponents1", "gl_SkipComponents2",
					     "gl_SkipComponents3", "gl_SkipComponents4" };

	for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return i + 1;
	}
	return 0;
}

static bool xfb_add_names(struct pipe_program *program, const char *const *names, unsigned count,
			  bool separate_buffers, struct error *error)
{
	const ir_fields *outputs = &program_last_info(program)->outputs;
	unsigned buffer = 0, element;
	bool is_indexed;

	for (unsigned i = 0; i < count; i++) {
		const struct ir_field *field =
			fields_find(outputs, names[i], &element, &is_indexed);

		if (buffer >= PIPE_MAX_XFB_BUFFERS)
			return too_many_buffers(error);
		if (field)
			xfb_add_field(program, field, element,
				      is_indexed ? 1 : MAX(field->length, 1), buffer,
				      program->xfb_stride_B[buffer]);
		else if (skipped_words(names[i]))
			program->xfb_stride_B[buffer] += skipped_words(names[i]) * sizeof(uint32_t);
		else if (!strcmp(names[i], "gl_NextBuffer"))
			buffer++;
		else
			return error_set(error, ERROR_INPUT,
					 "there is no output named %s to capture", names[i]);
		buffer += separate_buffers;
	}
	return check_captured(program, error);
}

bool pipe_program_set_xfb(struct pipe_program *program, const char *const *names, unsigned count,
			  bool separate_buffers, struct error *error)
{
	if (program->stages[IR_STAGE_COMPUTE])
		return error_set(error, ERROR_INPUT, "a compute program has nothing to capture");

	xfb_clear(program);
	if (xfb_add_names(program, names, count, separate_buffers, error))
		return true;
	xfb_clear(program);
	return false;
}
