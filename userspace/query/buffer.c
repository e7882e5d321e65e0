// SPDX-License-Identifier: MIT
/* Mappings, and memory as typed tables. */
#include <inttypes.h>

#include "query/usage.h"
#include "util/float_formats.h"

#define MAX_COLUMNS 64
#define MAX_RAW_B BIT(30)

static void put_mapping(json_object *json, const struct mapping *mapping)
{
	put_address(json, "address", mapping->start);
	put_number(json, "size", mapping->end - mapping->start);
	put_number(json, "buffer", buffer_of(mapping)->id);
	put_format(json, "access", "%s%s", mapping->flags & DRM_ASAHI_BIND_READ ? "r" : "",
		   mapping->flags & DRM_ASAHI_BIND_WRITE ? "w" : "");
}

#define foreach_mapping(mapping, memory)                                                           \
	for (const struct mapping *mapping = submit_memory_next(memory, 0); mapping;               \
	     mapping = submit_memory_next(memory, mapping->end))

bool query_mappings(struct call *call)
{
	const struct submit_memory *memory = &call->replayer->memory;
	size_t count = 0, index = 0;
	struct place place;

	if (!call_place(call, PLACE_ANY, &place))
		return false;

	/* They are the same throughout a submit. */
	place = (struct place){ { .submit = place.id.submit }, .submit = place.submit };
	if (call->replayer->held_event.submit != place.id.submit &&
	    !usage_run_to(call, &place, MOMENT_BEFORE))
		return false;

	foreach_mapping(mapping, memory) count++;

	struct range range = call_range(call, count, PAGE_DEFAULT);
	json_object *list = put_list(call->json, "mappings");

	foreach_mapping(mapping, memory)
	{
		if (index >= range.first && index < range.end)
			put_mapping(put_object(list, NULL), mapping);
		index++;
	}
	return true;
}

struct value_type call_value_type(struct call *call, const char *name, bool only_registers)
{
	static const struct value_type types[] = {
		{ 'x', 4 }, { 'u', 4 }, { 'i', 4 }, { 'f', 4 }, { 'f', 2 },
		{ 'x', 2 }, { 'u', 2 }, { 'i', 2 }, { 'x', 1 }, { 'u', 1 },
		{ 'i', 1 }, { 'x', 8 }, { 'u', 8 }, { 'i', 8 }, { 'f', 8 },
	};

#define REGISTER_TYPES "x32|u32|i32|f32|f16|x16|u16|i16"
	return types[call_choice(call, name,
				 only_registers ? REGISTER_TYPES :
						  REGISTER_TYPES "|x8|u8|i8|x64|u64|i64|f64")];
}

/* JSON's readers round a number to 53 bits, so a wider one is text. */
void put_typed(json_object *to, const char *key, struct value_type type, uint64_t bits)
{
	int64_t with_sign = sign_extend(bits, 8 * type.size_B);
	double wide;

	memcpy(&wide, &bits, sizeof(wide));
	if (type.kind == 'x')
		put_format(to, key, "0x%0*" PRIx64, 2 * type.size_B, bits);
	else if (type.kind == 'f')
		put_real(to, key,
			 type.size_B == 8 ? wide :
			 type.size_B == 4 ? bits_float(bits) :
					    half_to_float(bits));
	else if (type.size_B < 8)
		put_real(to, key, type.kind == 'i' ? with_sign : (int64_t)bits);
	else if (type.kind == 'i')
		put_format(to, key, "%" PRId64, with_sign);
	else
		put_format(to, key, "%" PRIu64, bits);
}

static bool give_raw(struct call *call, uint64_t address, size_t size_B)
{
	call->bytes = (struct query_answer){ xcalloc(size_B + 1, 1), .size_B = size_B };

	size_t read_B =
		submit_memory_read(&call->replayer->memory, address, call->bytes.bytes, size_B);

	return read_B == size_B || error_set(call->error, ERROR_UNSUPPORTED,
					     "%#" PRIx64 " is not mapped", address + read_B);
}

/* False if the row is not all mapped. */
static bool put_row(json_object *rows, struct submit_memory *memory, uint64_t address,
		    struct value_type type, unsigned columns, bool is_text)
{
	uint8_t bytes[MAX_COLUMNS * sizeof(uint64_t)];
	unsigned mapped =
		submit_memory_read(memory, address, bytes, columns * type.size_B) / type.size_B;

	if (!mapped)
		return false;

	json_object *row = put_object(rows, NULL);

	put_address(row, "address", address);

	json_object *values = is_text ? row : put_list(row, "values");
	json_object *written = is_text ? NULL : put_list(row, "gpu_written");

	for (unsigned i = 0; i < mapped; i++) {
		uint64_t bits = 0;
		char offset[16];

		sprintf(offset, "+%u", i * type.size_B);
		memcpy(&bits, bytes + i * type.size_B, type.size_B);
		put_typed(values, is_text ? offset : NULL, type, bits);
		if (!is_text)
			put_bool(written, NULL,
				 submit_memory_gpu_wrote(memory, address + i * type.size_B,
							 type.size_B));
	}
	if (is_text && submit_memory_gpu_wrote(memory, address, mapped * type.size_B))
		put_bool(row, "gpu_written", true);
	return mapped == columns;
}

bool query_memory(struct call *call)
{
	struct submit_memory *memory = &call->replayer->memory;
	struct value_type type = call_value_type(call, "type", false);
	uint64_t address = call_number(call, "address", 0, UINT64_MAX);
	unsigned columns = call_number(call, "columns", 4, MAX_COLUMNS) ?: 1;
	uint64_t stride_B = call_number(call, "stride", columns * type.size_B, UINT32_MAX) ?: 1;
	uint64_t size_B = call_number(call, "size", 64 * stride_B, MAX_RAW_B);
	uint64_t rows = call_number(call, "rows", MIN(DIV_ROUND_UP(size_B, stride_B), PAGE_MOST),
				    PAGE_MOST);
	enum moment moment = call_moment(call);
	struct place place;

	call_require(call, "address");
	if (call->request->format == QUERY_RAW)
		call_require(call, "size");
	if (!call_place(call, PLACE_ANY, &place) || !usage_run_to(call, &place, moment))
		return false;
	if (call->request->format == QUERY_RAW)
		return give_raw(call, address, size_B);

	const struct mapping *mapping = submit_memory_find(memory, address);

	if (!mapping)
		return error_set(call->error, ERROR_UNSUPPORTED, "%#" PRIx64 " is not mapped",
				 address);
	put_mapping(put_object(call->json, "mapping"), mapping);

	json_object *list = put_list(call->json, "rows");

	for (; rows &&
	       put_row(list, memory, address, type, columns, call->request->format == QUERY_TEXT);
	     rows--)
		address += stride_B;
	return true;
}
