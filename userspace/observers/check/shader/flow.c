// SPDX-License-Identifier: MIT
/*
 * Carries facts forward through a program until they stop changing, and keeps what that proves.
 *
 * A SIMD group has one program counter, so the paths are those of its jumps, and both sides of an
 * `if` lie on one path. Facts only ever get worse, so a breach can be recorded as soon as it is
 * seen. They have a fixed number of bits, which bounds how often an instruction is visited: once if
 * it is in no loop, and two or three times in a usual one.
 *
 * A function is followed once, with the facts of all its callers. Each caller then keeps those of
 * its own facts that reach a return, and gains those that the function made. The target of an
 * indirect call is not known, so no facts pass through one in either direction.
 */
#include <inttypes.h>
#include <stdarg.h>

#include "observers/check/shader/proof.h"

struct point {
	struct facts
		*facts; /* only at the start and where a jump lands; NULL until it is reached */
	bool is_target, is_masked, has_changed;

	struct point *function;    /* the first of the function that this one lies in */
	struct point *next_caller; /* of a call: the next one to the same function */

	/* Of a function's first point. */
	struct point *first_caller;
	struct facts *returned; /* NULL until a return is reached */
};

/* Points are taken in order, but a loop is settled before the code that follows it. */
struct flow {
	struct worker *worker;
	struct step step;     /* it owns its proof until that is done */
	struct point *points; /* one for each instruction */
	size_t frontier;      /* the first that has not been taken */
	VEC(size_t) revisits; /* a stack of earlier ones */
};

bool step_has_broken(const struct step *step, enum rule_id rule)
{
	for (unsigned i = 0; i < step->proof->breach_count; i++)
		if (step->proof->breaches[i].rule == rule)
			return true;
	return false;
}

void step_add_breach(struct step *step, enum rule_id rule, const struct insn *other,
		     const char *format, ...)
{
	struct breach *breach = &step->proof->breaches[step->proof->breach_count++];
	va_list arguments;

	*breach = (struct breach){ rule, step->insn, .other = other };
	va_start(arguments, format);
	vsnprintf(breach->text, sizeof(breach->text), format, arguments);
	va_end(arguments);
}

const char *insn_describe(const struct insn *insn, char *text, size_t size_B)
{
	char assembly[ISA_MAX_TEXT];

	if (!insn)
		return NULL;
	snprintf(text, size_B, "the instruction at PC %#" PRIx64 " (%s)", insn->pc,
		 isa_print(&insn->isa, assembly));
	return text;
}

/* The largest constant that a move or a select puts in r0l, which is how a break is written. */
static unsigned counter_constant(const struct isa_instr *isa)
{
	bool selects = isa->op == ISA_OP_ICMPSEL || isa->op == ISA_OP_FCMPSEL;
	bool moves = isa->op == ISA_OP_MOV_IMM16 || isa->op == ISA_OP_MOV_IMM32;
	unsigned most = moves ? isa->src[0].value & UINT16_MAX : 0;

	for (unsigned i = 2; selects && i < 4; i++)
		if (isa->src[i].file == ISA_IMM)
			most = MAX(most, isa->src[i].value);
	return most;
}

static bool is_call(const struct insn *insn)
{
	return insn->isa.op == ISA_OP_CALL || insn->isa.op == ISA_OP_CALL_INDIRECT;
}

/* Gives whether the program goes to an address that only a register holds. */
static bool find_callers(const struct program *program, struct point *points)
{
	bool is_indirect = false;

	points[0].function = points;
	for (size_t i = 0; i < program->insn_count; i++) {
		const struct insn *insn = &program->insns[i];

		is_indirect |= insn->isa.op == ISA_OP_CALL_INDIRECT;
		if (!is_call(insn) || !insn->target)
			continue;

		struct point *callee = &points[insn->target - program->insns];

		points[i].is_target = true; /* so that it keeps its facts */
		points[i].next_caller = callee->first_caller;
		callee->first_caller = &points[i];
		callee->function = callee;
	}
	return is_indirect;
}

/* Whether the instruction after it can be reached only by a jump or a call. */
static bool is_end(const struct insn *insn, const struct point *point)
{
	enum isa_op op = insn->isa.op;

	return op == ISA_OP_TRAP || (!point->is_masked && (op == ISA_OP_STOP || op == ISA_OP_RET));
}

/*
 * Control flow is nested, so one pass bounds r0l. The start of a loop is taken as on its first
 * turn, and that of a function as if every lane called it.
 */
static void find_masks(const struct program *program, struct point *points)
{
	unsigned counter = 0;
	bool is_masked = false;

	for (size_t i = 0; i < program->insn_count; i++) {
		const struct insn *insn = &program->insns[i];
		enum isa_op op = insn->isa.op;
		unsigned nest = insn->isa.nest;

		if (!points[i].function)
			points[i].function =
				is_end(insn - 1, &points[i - 1]) && !points[i].is_target ?
					&points[i] :
					points[i - 1].function;
		if (points[i].function == &points[i])
			counter = is_masked = false;

		points[i].is_masked = is_masked;
		if (insn->target)
			points[insn->target - program->insns].is_target = true;
		if (set_has(&insn->writes, 0))
			counter = MAX(is_masked ? counter : 0, counter_constant(&insn->isa));
		if (op == ISA_OP_RET || !(insn_sets_mask(insn) || is_call(insn)))
			continue;

		if (is_call(insn))
			counter = MAX(counter, (unsigned)RETURNED_DEPTH);
		else if (op == ISA_OP_POP_EXEC)
			counter -= MIN(counter, nest);
		else if (op == ISA_OP_IF_ICMP || op == ISA_OP_IF_FCMP)
			counter = MAX(counter + nest, 1u);
		else
			counter = MAX(counter, nest);
		is_masked = counter;
	}
}

/* An epilog only turns colours into stores, so it has none of these. */
static const struct insn *find_colour_tail(const struct program *program)
{
	const struct insn *insn = program->insns + program->insn_count;

	while (insn > program->insns && !insn_is_iter(insn - 1) && insn[-1].isa.op != ISA_OP_LDCF &&
	       insn[-1].isa.op != ISA_OP_TEXTURE_SAMPLE && insn[-1].isa.op != ISA_OP_DEVICE_STORE &&
	       insn[-1].isa.op != ISA_OP_DEVICE_ATOMIC)
		insn--;
	return insn;
}

/* Gives whether that added any. */
static bool add_facts(struct facts **kept, const struct facts *facts)
{
	const uint8_t *restrict from = (const uint8_t *)facts;
	uint8_t added = !*kept;

	if (!*kept)
		*kept = xcalloc(1, sizeof(*facts));

	uint8_t *restrict to = (uint8_t *)*kept;

	for (size_t i = 0; i < sizeof(*facts); i++) {
		added |= from[i] & ~to[i];
		to[i] |= from[i];
	}
	return added;
}

static void revisit(struct flow *flow, size_t at)
{
	flow->points[at].has_changed = true;
	if (at < flow->frontier)
		vec_push(&flow->revisits, at);
}

static void merge(struct flow *flow, size_t at, const struct facts *facts)
{
	if (add_facts(&flow->points[at].facts, facts) || flow->points[at].has_changed)
		revisit(flow, at);
}

/* Gives false until the function is known to return. */
static bool take_call(struct flow *flow, struct step *step)
{
	const struct insn *target = step->insn->target;

	if (!target) {
		memset(&step->facts, 0, sizeof(step->facts));
		return true;
	}

	size_t at = target - step->program->insns;

	merge(flow, at, &step->facts);

	uint8_t *own = (uint8_t *)&step->facts;
	const uint8_t *entered = (const uint8_t *)flow->points[at].facts;
	const uint8_t *returned = (const uint8_t *)flow->points[at].returned;

	for (size_t i = 0; returned && i < sizeof(step->facts); i++)
		own[i] = returned[i] & (own[i] | ~entered[i]);
	return returned;
}

static void take_return(struct flow *flow, struct point *function, const struct facts *facts)
{
	if (!add_facts(&function->returned, facts))
		return;
	for (struct point *caller = function->first_caller; caller; caller = caller->next_caller)
		if (caller->facts)
			revisit(flow, caller - flow->points);
}

/* `jmp_none` is taken with no lane active, so what it skips would have changed no register. */
static void take_jump(struct flow *flow, const struct step *step)
{
	struct facts facts;

	memcpy(&facts, &step->facts, sizeof(facts));
	if (step->insn->isa.op == ISA_OP_JMP_NONE)
		memset(&facts.lanes, 0, sizeof(facts.lanes));
	if (step->insn->target <= step->insn)
		scoreboard_forget_stores(&facts.group, step->proof->stage);
	merge(flow, step->insn->target - step->program->insns, &facts);
}

/* Goes from a point with facts to the next. */
static void follow(struct flow *flow, struct step *step, size_t at)
{
	const struct insn *insns = step->program->insns;
	struct point *points = flow->points;

	points[at].has_changed = false;
	memcpy(&step->facts, points[at].facts, sizeof(step->facts));
	for (; insns[at].isa.op != ISA_OP_TRAP; at++) {
		const struct insn *insn = step->insn = &insns[at];
		enum isa_op op = insn->isa.op;

		worker_poll(flow->worker);
		step->is_masked = points[at].is_masked;
		step->is_last =
			op == ISA_OP_STOP && (!step->is_masked || insn[1].isa.op == ISA_OP_TRAP);
		step_scoreboard(step);
		step_registers(step);
		step_stage(step);
		step_needs(step);
		step_images(step);

		if (is_call(insn) && !take_call(flow, step))
			return;
		if (op == ISA_OP_RET)
			take_return(flow, points[at].function, &step->facts);
		if (insn->target && !is_call(insn) && (step->is_masked || op == ISA_OP_JMP_ANY))
			take_jump(flow, step);
		if (step->is_last ||
		    ((op == ISA_OP_JMP_ANY || op == ISA_OP_RET) && !step->is_masked))
			return;
		if (points[at + 1].is_target)
			return merge(flow, at + 1, &step->facts);
	}
}

void flow_destroy(struct flow *flow)
{
	if (!flow)
		return;
	for (size_t i = 0; i < flow->step.program->insn_count; i++) {
		free(flow->points[i].facts);
		free(flow->points[i].returned);
	}
	free(flow->points);
	free(flow->step.proof);
	vec_free(&flow->revisits);
	free(flow);
}

static void settle(struct flow *flow)
{
	struct step *step = &flow->step;
	const struct program *program = step->program;
	bool is_indirect = find_callers(program, flow->points);

	step->facts.group.unwaited = UINT16_MAX;
	step->facts.group.outputs_open = true;
	step->facts.lanes.counter_unset = true;

	find_masks(program, flow->points);
	merge(flow, 0, &step->facts);
	for (size_t i = 1; is_indirect && i < program->insn_count; i++)
		if (flow->points[i].function == &flow->points[i])
			merge(flow, i, &(struct facts){ 0 });
	while (flow->revisits.count || flow->frontier < program->insn_count) {
		size_t at = flow->revisits.count ? flow->revisits.items[--flow->revisits.count] :
						   flow->frontier++;

		if (flow->points[at].has_changed)
			follow(flow, step, at);
	}
}

static size_t proof_size_B(unsigned breaches)
{
	return sizeof(struct proof) + breaches * sizeof(struct breach);
}

/*
 * Steps hold pointers into the proof, so it has room for every rule until the last is done. The job
 * may time out or be cancelled in the middle, and its end then frees the flow.
 */
static struct proof *prove(struct check *check, const struct program *program,
			   enum model_stage stage)
{
	struct flow *flow = check->flow = xcalloc(1, sizeof(*flow));

	flow->worker = check->worker;
	flow->points = xcalloc(program->insn_count, sizeof(struct point));
	flow->step.program = program;
	flow->step.colour_tail = find_colour_tail(program);
	flow->step.proof = xcalloc(1, proof_size_B(RULE_COUNT));
	flow->step.proof->stage = stage;
	settle(flow);

	struct proof *proof = flow->step.proof;

	flow->step.proof = NULL;
	flow_destroy(flow);
	check->flow = NULL;
	watch_program(program, proof);
	return xreallocarray(proof, 1, proof_size_B(proof->breach_count));
}

const struct proof *proof_get(struct check *check, const struct program *program,
			      enum model_stage stage)
{
	void **kept = &((struct program *)program)->proofs[stage];

	if (!*kept)
		*kept = prove(check, program, stage);
	return *kept;
}
