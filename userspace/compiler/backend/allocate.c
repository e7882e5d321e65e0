/* SPDX-License-Identifier: MIT */
/*
 * Register allocation. The two sides of a copy join one group where their lives allow it, a scalar
 * inside a vector included. Groups then take the lowest free place, the widest first.
 *
 * Registers are counted in 16-bit halves, and a vector takes consecutive ones. Low places matter
 * because a core's SIMD groups share one register file, so the highest register that a shader uses
 * decides how many can be resident (measured on an M2 Max).
 */
#include "compiler/backend/mir.h"

#define SPILL_STEP_HALVES 8
#define FEW_RANGES 64
#define PATIENCE_PER_INSTRUCTION 16
#define FIXED_RANK UINT32_MAX

/* The larger a shader is, the fewer times its placement is tried again. */
#define MAX_RETRIES 24
#define RETRIED_INSTRUCTIONS 8192

struct member {
	uint32_t leader; /* the widest virtual register of the group */
	uint8_t offset;  /* from the leader's start, in halves */
};

struct order {
	uint32_t vreg, rank, start, half;
};

typedef VEC(struct order) order_list;

/* The size, rounded up to a power of two, as in Mesa. The hardware may need less. */
static unsigned alignment(const struct mir_vreg *vreg)
{
	return vreg->halves == 1 ? 1 : 2u << (31 - __builtin_clz(vreg->halves - 1));
}

static struct member find(struct member *members, uint32_t vreg)
{
	struct member found = { vreg, 0 };

	while (members[found.leader].leader) {
		struct member *link = &members[found.leader], next = members[link->leader];

		/* Halves the path for the next search. */
		if (next.leader)
			*link = (struct member){ next.leader, link->offset + next.offset };
		found = (struct member){ link->leader, found.offset + link->offset };
	}
	return found;
}

/*
 * Each range of the side that has fewer is looked up in the other. Where they join, that pays for
 * itself, but two large groups may be refused again and again. So refusals use up `patience`.
 */
static bool may_share(const mir_ranges *a, const mir_ranges *b, size_t *patience)
{
	const mir_ranges *few = a->count < b->count ? a : b, *many = few == a ? b : a;

	if (few->count > FEW_RANGES + *patience)
		return false;
	for (size_t i = 0; i < few->count; i++) {
		if (mir_ranges_overlap(many, few->items[i])) {
			*patience -= MIN(i, *patience);
			return false;
		}
	}
	return true;
}

static bool coalesce_into(struct mir_program *program, struct member *members, struct member outer,
			  struct member inner, size_t *patience)
{
	struct mir_vreg *big = &program->vregs.items[outer.leader];
	struct mir_vreg *small = &program->vregs.items[inner.leader];
	int offset = outer.offset - inner.offset;

	if (small->fixed || offset < 0 || offset + small->halves > big->halves ||
	    offset % alignment(small))
		return false;
	for (unsigned i = 0; i < small->halves; i++) {
		if (!may_share(&big->live[offset + i], &small->live[i], patience))
			return false;
	}
	for (unsigned i = 0; i < small->halves; i++)
		mir_ranges_take(&big->live[offset + i], &small->live[i]);
	members[inner.leader] = (struct member){ outer.leader, offset };
	return true;
}

static void coalesce_copy(struct mir_program *program, struct member *members,
			  const struct mir_instr *copy, size_t *patience)
{
	struct member to = find(members, copy->refs[0].vreg);
	struct member from = find(members, copy->refs[1].vreg);

	to.offset += copy->isa.dest.value;
	from.offset += copy->isa.src[0].value;
	if (to.leader != from.leader && !coalesce_into(program, members, from, to, patience))
		coalesce_into(program, members, to, from, patience);
}

/* The copies in the deepest loops go first, since those that come later may be refused. */
static void coalesce(struct mir_program *program, struct member *members)
{
	enum {
		DEEPEST = 3
	};
	bool *is_loop = xcalloc(program->label_count + 1, sizeof(bool));
	size_t patience = PATIENCE_PER_INSTRUCTION * program->code.count;

	for (unsigned wanted = DEEPEST + 1; wanted--;) {
		unsigned depth = 0;

		vec_foreach(instr, &program->code) {
			is_loop[instr->label] |= instr->kind == MIR_LOOP;
			depth += instr->kind == MIR_LOOP;
			depth -= instr->kind == MIR_END && is_loop[instr->label];
			if (instr->kind == MIR_COPY && MIN(depth, DEEPEST) == wanted &&
			    instr->refs[0].vreg && instr->refs[1].vreg)
				coalesce_copy(program, members, instr, &patience);
		}
	}
	vec_foreach(vreg, &program->vregs) {
		for (unsigned half = 0; half < vreg->halves; half++)
			mir_ranges_sort(&vreg->live[half]);
	}
	free(is_loop);
}

/* Tests, or with `take` sets, the bits of a register's timeline that the ranges cover. */
static bool timeline_busy(uint64_t *timeline, const mir_ranges *ranges, bool take)
{
	vec_foreach(range, ranges) {
		for (uint32_t word = range->start / 64; word * 64 < range->end; word++) {
			uint64_t mask = BIT_MASK(range->end - word * 64);

			if (range->start > word * 64)
				mask &= ~BIT_MASK(range->start % 64);
			if (take)
				timeline[word] |= mask;
			else if (timeline[word] & mask)
				return true;
		}
	}
	return false;
}

static bool place(struct mir_program *program, struct order *order, unsigned limit,
		  uint64_t *timelines, size_t words)
{
	const struct mir_vreg *vreg = &program->vregs.items[order->vreg];
	unsigned step = alignment(vreg);

	for (unsigned half = vreg->fixed ? vreg->half : ALIGN_UP(program->reserved_halves, step);
	     half + vreg->halves <= limit; half += step) {
		unsigned i = 0;

		while (i < vreg->halves &&
		       !timeline_busy(timelines + (half + i) * words, &vreg->live[i], false))
			i++;
		if (i < vreg->halves)
			continue;
		while (i--)
			timeline_busy(timelines + (half + i) * words, &vreg->live[i], true);
		order->half = half;
		return true;
	}
	return false;
}

static int compare_order(const void *a, const void *b)
{
	const struct order *x = a, *y = b;

	if (x->rank != y->rank)
		return x->rank > y->rank ? -1 : 1;
	return x->start != y->start ? (x->start < y->start ? -1 : 1) : (int)(x->vreg - y->vreg);
}

static order_list list_groups(const struct mir_program *program, const struct member *members)
{
	order_list orders = {};

	for (uint32_t i = 1; i < program->vregs.count; i++) {
		const struct mir_vreg *vreg = &program->vregs.items[i];
		struct order order = { i, vreg->fixed ? FIXED_RANK : alignment(vreg), UINT32_MAX,
				       0 };

		for (unsigned half = 0; half < vreg->halves; half++) {
			if (vreg->live[half].count)
				order.start = MIN(order.start, vreg->live[half].items[0].start);
		}
		if (!members[i].leader && order.start != UINT32_MAX)
			vec_push(&orders, order);
	}
	if (orders.count)
		qsort(orders.items, orders.count, sizeof(*orders.items), compare_order);
	return orders;
}

/* Gives the first group that finds no place, or NULL. */
static struct order *place_in_order(struct mir_program *program, order_list *orders, unsigned limit)
{
	size_t words = DIV_ROUND_UP(2 * program->code.count, 64), placed = 0;
	uint64_t *timelines = xcalloc(limit * words, sizeof(uint64_t));

	while (placed < orders->count &&
	       place(program, &orders->items[placed], limit, timelines, words))
		placed++;
	free(timelines);
	return placed < orders->count ? &orders->items[placed] : NULL;
}

/* Gives the halves that it used, or 0. A group that finds no place goes first in the next try. */
static unsigned place_all(struct mir_program *program, order_list *orders, unsigned limit)
{
	unsigned retries = MIN(MAX_RETRIES, RETRIED_INSTRUCTIONS / program->code.count), used = 1;

	for (struct order *at; (at = place_in_order(program, orders, limit));) {
		struct order failed = *at;

		if (!retries-- || failed.rank == FIXED_RANK)
			return 0;
		for (; at > orders->items && at[-1].rank != FIXED_RANK; at--)
			at[0] = at[-1];
		*at = failed;
	}
	vec_foreach(order, orders) {
		program->vregs.items[order->vreg].half = order->half;
		used = MAX(used, order->half + program->vregs.items[order->vreg].halves);
	}
	return used;
}

/* Alignment leaves holes, so this tries for each smaller count that would hold the live values. */
static bool place_tightly(struct mir_program *program, const struct member *members)
{
	order_list orders = list_groups(program, members);
	int *live = mir_count_live(program), least = MAX(program->binary->register_halves, 1);
	bool ok = false;

	for (size_t i = 0; i < program->code.count; i++)
		least = MAX(least, live[i]);
	for (int limit = program->register_limit, used;
	     limit >= least && (used = place_all(program, &orders, limit));
	     limit = ALIGN_UP(used, MIR_STEP_HALVES) - MIR_STEP_HALVES)
		ok = true;
	free(live);
	vec_free(&orders);
	return ok;
}

static void rewrite(struct mir_program *program, struct member *members)
{
	unsigned *used = &program->binary->register_halves;
	struct mir_instr *kept = program->code.items;

	*used = MAX(*used, MAX(program->reserved_halves, 2));
	vec_foreach(instr, &program->code) {
		for (unsigned i = 0; i < MIR_OPERANDS; i++) {
			if (!instr->refs[i].vreg)
				continue;

			struct member member = find(members, instr->refs[i].vreg);
			struct isa_operand *operand = mir_operand_at(instr, i);

			operand->value += program->vregs.items[member.leader].half + member.offset;
			*used = MAX(*used, operand->value + instr->refs[i].halves);
		}
		if (instr->kind != MIR_DEFINE && instr->kind != MIR_FENCE &&
		    !(instr->kind == MIR_COPY && instr->isa.src[0].file == ISA_REG &&
		      instr->isa.src[0].value == instr->isa.dest.value))
			*kept++ = *instr;
	}
	program->code.count = kept - program->code.items;
}

static bool try_allocate(struct mir_program *program)
{
	struct member *members = xcalloc(program->vregs.count, sizeof(*members));

	mir_find_live_ranges(program);
	coalesce(program, members);

	bool ok = place_tightly(program, members);

	if (ok)
		rewrite(program, members);
	free(members);
	return ok;
}

bool mir_allocate(struct mir_program *program, struct error *error)
{
	/* Alignment leaves holes, so fewer than the limit may have to be live. */
	int live_halves = program->register_limit;

	while (!try_allocate(program)) {
		do {
			live_halves -= SPILL_STEP_HALVES;
			if (!program->may_spill || live_halves <= 0)
				return error_set(error, ERROR_UNSUPPORTED,
						 "the shader does not fit in %u registers",
						 program->register_limit / 2);
		} while (!mir_spill(program, live_halves));
	}
	return program->binary->scratch_size_B <= COMPILER_MAX_SCRATCH_B ||
	       error_set(error, ERROR_UNSUPPORTED, "the shader needs more than %u bytes of scratch",
			 COMPILER_MAX_SCRATCH_B);
}
