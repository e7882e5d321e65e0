// SPDX-License-Identifier: MIT
/*
 * A handler's loads and stores. Its variables and its instruction exist only here, as lists of what
 * was stored. So the code that is built touches memory in three ways alone:
 *
 * - It reads and writes the wave, at constant offsets that the handler uses too.
 * - It reads what the wave points to, at constant offsets, where the handler always does.
 * - It reads its own copy of a constant table, at an offset that is clamped to the table.
 *
 * No value of a GPU program becomes an address in it. GPU memory is left to called handlers.
 */
#include "jit/handler.h"

#define REGISTER_B (JIT_LANES * sizeof(uint32_t))

struct object *memory_new(struct evaluator *e, struct object object)
{
	object.lane_loop = e->lane_loop;
	return *vec_push(&e->objects, memcpy(xcalloc(1, sizeof(object)), &object, sizeof(object)));
}

void memory_fill(struct evaluator *e, struct object *global, LLVMValueRef constant,
		 int64_t offset_B)
{
	LLVMTypeRef type = LLVMTypeOf(constant);
	LLVMTypeKind kind = LLVMGetTypeKind(type);
	struct cell cell = { offset_B, LLVMABISizeOfType(e->data, type), .kind = CELL_ZEROS };
	LLVMValueRef part;

	if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && !LLVMIsUndef(constant)) {
		cell.kind = CELL_SCALAR;
		cell.value = value_of(e, constant);
		global->has_pointers |= kind == LLVMPointerTypeKind;
	}
	vec_push(&global->cells, cell);
	for (unsigned i = 0;
	     cell.kind == CELL_ZEROS && !LLVMIsNull(constant) && !LLVMIsUndef(constant) &&
	     (part = LLVMGetAggregateElement(constant, i));
	     i++)
		memory_fill(e, global, part,
			    offset_B + (kind == LLVMStructTypeKind ?
						LLVMOffsetOfElement(e->data, type, i) :
						i * LLVMABISizeOfType(e->data, LLVMTypeOf(part))));
}

/* What an access of this type covers. */
static struct cell place_of(struct evaluator *e, struct value pointer, LLVMTypeRef type)
{
	unsigned size_B = LLVMABISizeOfType(e->data, type);
	LLVMTypeKind kind = LLVMGetTypeKind(type);

	if (!pointer.object || pointer.llvm ||
	    (pointer.lane_stride_B && pointer.lane_stride_B != size_B))
		refuse(e, "an address is not known");
	if (kind == LLVMVectorTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
		refuse(e, "an access is not to a scalar");
	if (pointer.lane_stride_B)
		return (struct cell){ pointer.offset_B, size_B * JIT_LANES, .kind = CELL_LANES };
	return (struct cell){ pointer.offset_B, size_B, .kind = CELL_SCALAR };
}

static bool overlaps(const struct cell *cell, int64_t offset_B, int64_t size_B)
{
	return cell->offset_B < offset_B + size_B && offset_B < cell->offset_B + cell->size_B;
}

static bool contains(const struct cell *cell, int64_t offset_B, int64_t size_B)
{
	return cell->offset_B <= offset_B && offset_B + size_B <= cell->offset_B + cell->size_B;
}

static const struct cell *newest(const struct object *object, int64_t offset_B, int64_t size_B)
{
	for (size_t i = object->cells.count; i--;)
		if (overlaps(&object->cells.items[i], offset_B, size_B))
			return &object->cells.items[i];
	return NULL;
}

/* For a constant that is loaded in other pieces than it was stored in. */
static uint64_t piece_together(struct evaluator *e, const struct object *object, struct cell place)
{
	uint64_t bits = 0;

	for (int64_t at = place.offset_B + place.size_B; at-- > place.offset_B;) {
		const struct cell *cell = newest(object, at, 1);

		bits <<= 8;
		if (cell && cell->kind == CELL_ZEROS)
			continue;
		if (!cell || cell->kind != CELL_SCALAR || place.kind != CELL_SCALAR ||
		    cell->value.object || !LLVMIsAConstantInt(cell->value.llvm))
			refuse(e, "a load does not match a store");
		bits |= LLVMConstIntGetZExtValue(cell->value.llvm) >> 8 * (at - cell->offset_B) &
			UINT8_MAX;
	}
	return bits;
}

static struct value load_cells(struct evaluator *e, const struct object *object, struct cell place,
			       LLVMTypeRef type)
{
	const struct cell *cell = newest(object, place.offset_B, place.size_B);
	struct value value = { 0 };

	if (cell && cell->kind == place.kind && cell->offset_B == place.offset_B &&
	    cell->size_B == place.size_B)
		value = cell->value;
	else if (cell && cell->kind == CELL_ZEROS && contains(cell, place.offset_B, place.size_B))
		value.llvm = LLVMConstNull(type);
	else
		value.llvm =
			number(LLVMIntType(8 * place.size_B), piece_together(e, object, place));

	if ((value.object || LLVMTypeOf(value.llvm) == POINTER) != (type == POINTER))
		refuse(e, "a pointer is used as a number");
	if (type != POINTER)
		value.llvm = build_cast(e->build, value.llvm, type);
	return value;
}

static LLVMValueRef copy_of_table(struct evaluator *e, LLVMValueRef global)
{
	const char *name = LLVMGetValueName2(global, &(size_t){ 0 });
	LLVMValueRef copy = LLVMGetNamedGlobal(e->build->module, name);

	if (!copy) {
		copy = LLVMAddGlobal(e->build->module, LLVMGlobalGetValueType(global), name);
		LLVMSetInitializer(copy, LLVMGetInitializer(global));
		LLVMSetGlobalConstant(copy, true);
		LLVMSetLinkage(copy, LLVMPrivateLinkage);
		LLVMSetAlignment(copy, sizeof(uint64_t));
	}
	return copy;
}

static LLVMValueRef load_table(struct evaluator *e, struct value pointer, LLVMTypeRef type)
{
	const struct build *b = e->build;
	const struct object *table = pointer.object;
	int64_t last_B = table->cells.count ? table->cells.items->size_B -
						      (int64_t)LLVMABISizeOfType(e->data, type) :
					      -1;

	if (last_B < 0 || table->has_pointers)
		refuse(e, "a table is not of numbers");

	LLVMValueRef offset = number(I32, pointer.offset_B);

	if (pointer.llvm)
		offset = build_binary(b, LLVMAdd, pointer.llvm, offset);
	if (pointer.lane_stride_B)
		offset = build_binary(b, LLVMAdd, offset,
				      build_binary(b, LLVMMul, e->registers->lane_numbers,
						   number(I32, pointer.lane_stride_B)));

	/* Lanes that did not come this way have any offset. */
	LLVMValueRef limits[] = { LLVMBuildFreeze(b->at, offset, ""), number(I32, last_B) };

	build_match(b, limits, 2);
	offset = build_intrinsic(b, "llvm.umin", limits, 2);

	LLVMValueRef at = LLVMBuildGEP2(b->at, I8, copy_of_table(e, table->llvm), &offset, 1, "");

	if (!is_varying(at))
		return build_load(b, type, at, 0);
	return build_overloaded(
		b, "llvm.masked.gather", (LLVMTypeRef[]){ lanes_of(type), LLVMTypeOf(at) }, 2,
		(LLVMValueRef[]){ at, number(I32, 1), LLVMConstAllOnes(lanes_of(I1)),
				  LLVMGetPoison(lanes_of(type)) },
		4);
}

/* The number of the register that is there, or -1. */
static int register_at(struct evaluator *e, struct cell place)
{
	int64_t offset_B = place.offset_B - e->layout.wave.registers;

	if (!overlaps(&place, e->layout.wave.registers, JIT_REGISTERS * REGISTER_B))
		return -1;
	if (place.kind != CELL_LANES || place.size_B != REGISTER_B || offset_B % REGISTER_B)
		refuse(e, "a register is not used lane by lane");
	return offset_B / REGISTER_B;
}

static bool is_scratch(const struct evaluator *e, const struct cell *place)
{
	const uint32_t *range = e->layout.wave.scratch;

	return overlaps(place, range[0], range[1] - range[0]);
}

static bool is_active(const struct evaluator *e, const struct cell *place)
{
	return place->offset_B == e->layout.wave.active && place->size_B == sizeof(uint32_t);
}

static bool is_active_lanes(const struct evaluator *e, const struct cell *place)
{
	return place->offset_B == e->layout.wave.active_lanes && place->size_B == REGISTER_B;
}

static struct value load_host(struct evaluator *e, LLVMValueRef base, struct cell place,
			      LLVMTypeRef type)
{
	bool varies = place.kind == CELL_LANES;
	LLVMValueRef loaded = build_load(
		e->build, varies ? lanes_of(type) : type,
		varies ? registers_part_of(e->registers, base, type) : base, place.offset_B);

	if (type != POINTER)
		return (struct value){ .llvm = loaded };
	if (varies)
		refuse(e, "each lane has a pointer");
	return (struct value){ .object = memory_new(
				       e, (struct object){ OBJECT_HOST, .llvm = loaded }) };
}

static struct value load_wave(struct evaluator *e, struct cell place, LLVMTypeRef type)
{
	const struct jit_layout *layout = &e->layout;
	int n = register_at(e, place);

	if (is_scratch(e, &place) || newest(e->wave, place.offset_B, place.size_B))
		return load_cells(e, e->wave, place, type);
	if (n >= 0)
		return (struct value){
			.llvm = build_cast(e->build, registers_read(e->registers, n, e->is_exact),
					   type)
		};
	if (overlaps(&place, layout->wave.next, sizeof(void *)) ||
	    overlaps(&place, layout->wave.worker, sizeof(void *)))
		refuse(e, "it needs the interpreter's state");
	if (overlaps(&place, layout->wave.active, sizeof(uint32_t)) ||
	    overlaps(&place, layout->wave.active_lanes, REGISTER_B))
		refuse(e, "it reads the mask");
	return load_host(e, e->registers->wave, place, type);
}

struct value memory_load(struct evaluator *e, struct value pointer, LLVMTypeRef type)
{
	const struct object *object = pointer.object;

	if (object && object->kind == OBJECT_GLOBAL && (pointer.llvm || pointer.lane_stride_B)) {
		place_of(e, (struct value){ .object = pointer.object }, type);
		return (struct value){ .llvm = load_table(e, pointer, type) };
	}

	struct cell place = place_of(e, pointer, type);

	if (object->kind == OBJECT_WAVE)
		return load_wave(e, place, type);
	if (object->kind != OBJECT_HOST)
		return load_cells(e, object, place, type);
	if (e->divergence)
		refuse(e, "a load from the host is conditional");
	return load_host(e, object->llvm, place, type);
}

static void add_cell(struct evaluator *e, struct object *object, struct cell cell)
{
	if (e->divergence)
		refuse(e, "a store is conditional");
	if (object->kind == OBJECT_GLOBAL || object->kind == OBJECT_HOST)
		refuse(e, "it writes outside the wave");
	if (cell.kind != CELL_LANES && e->lane_loop != object->lane_loop && e->lane_loop)
		refuse(e, "one lane passes something to the next");

	if (object->kind == OBJECT_WAVE && !is_scratch(e, &cell)) {
		bool is_register = register_at(e, cell) >= 0;

		if (!is_register && !is_active(e, &cell) && !is_active_lanes(e, &cell))
			refuse(e, "it changes more of the wave than registers and masks");
		if (cell.kind == CELL_ZEROS || cell.kind == CELL_TORN ||
		    !cell.value.object == is_active(e, &cell))
			refuse(e, "it writes the wave in pieces");
		if (is_register ? !e->is_masked && !e->is_exact : e->is_masked || !e->is_exact)
			refuse(e, "it writes inactive lanes");
	}
	vec_push(&object->cells, cell);
}

void memory_store(struct evaluator *e, struct value pointer, LLVMTypeRef type, struct value value)
{
	struct cell cell = place_of(e, pointer, type);

	if (cell.kind == CELL_LANES && type == POINTER)
		refuse(e, "each lane has a pointer");
	cell.value = value;
	add_cell(e, pointer.object, cell);
}

void memory_clear(struct evaluator *e, struct value to, int64_t size_B)
{
	if (place_of(e, to, I8).kind != CELL_SCALAR)
		refuse(e, "each lane clears memory");
	add_cell(e, to.object, (struct cell){ to.offset_B, size_B, .kind = CELL_ZEROS });
}

void memory_copy(struct evaluator *e, struct value to, struct value from, int64_t size_B)
{
	if (place_of(e, to, I8).kind != CELL_SCALAR || place_of(e, from, I8).kind != CELL_SCALAR)
		refuse(e, "each lane copies memory");

	if (from.object->kind == OBJECT_WAVE && size_B == REGISTER_B && !e->lane_loop) {
		to.lane_stride_B = from.lane_stride_B = sizeof(uint32_t);
		return memory_store(e, to, I32, memory_load(e, from, I32));
	}
	if (from.object->kind == OBJECT_WAVE || from.object->kind == OBJECT_HOST ||
	    from.object == to.object)
		refuse(e, "it copies what is not known");

	add_cell(e, to.object, (struct cell){ to.offset_B, size_B, .kind = CELL_TORN });
	vec_foreach(cell, &from.object->cells) {
		int64_t first_B = MAX(cell->offset_B, from.offset_B);
		int64_t part_B =
			MIN(cell->offset_B + cell->size_B, from.offset_B + size_B) - first_B;
		bool is_whole = part_B == cell->size_B || cell->kind == CELL_ZEROS;

		if (part_B > 0)
			add_cell(e, to.object,
				 (struct cell){ first_B - from.offset_B + to.offset_B, part_B,
						is_whole ? cell->kind : CELL_TORN, cell->value });
	}
}

void memory_commit(struct evaluator *e)
{
	const struct cell *active = newest(e->wave, e->layout.wave.active, sizeof(uint32_t));
	const struct cell *lanes = newest(e->wave, e->layout.wave.active_lanes, REGISTER_B);

	if (!active != !lanes)
		refuse(e, "it changes half of the mask");
	vec_foreach(cell, &e->wave->cells)
		if (register_at(e, *cell) >= 0)
			registers_write(e->registers, register_at(e, *cell),
					build_cast(e->build, cell->value.llvm, I32), !e->is_masked);
	if (active)
		registers_set_active(e->registers, lanes->value.llvm);
}
