// SPDX-License-Identifier: MIT
/*
 * Reads of registers that keep their value on the model, but not on the hardware.
 *
 * - `.discard` drops a register from the cache without writing it back, in inactive lanes too
 *   (applegpu). So it belongs only on a last use:
 *
 *      wrong:  fadd r2, r1.discard, u0       right:  fadd r2, r1, u0
 *              fmul r3, r1, u1                       fmul r3, r1.discard, u1
 *
 * - A texture read spoils four components, whatever its mask (implied by Mesa's agx_validate.c).
 * - `iter` has two bits that skip the usual ordering (applegpu).
 * - Nothing zeroes r0l, which the mask instructions count in (implied by Mesa's agx_compile.c).
 *
 * A write under any mask counts as giving the register a value, because the other lanes may have no
 * use for one.
 */
#include "observers/check/shader/proof.h"

#define TEXTURE_COMPONENTS 4

/* A fragment shader hands its colours to an epilog from r4 on (Mesa's compiler/README.md). */
#define FIRST_COLOUR_HALF 8

struct register_set insn_overwrites(const struct insn *insn)
{
	struct register_set set = insn->writes;

	if (insn_is_texture_read(insn))
		set_add_range(&set, insn->isa.dest.value,
			      TEXTURE_COMPONENTS << insn->isa.dest.size);
	return set;
}

static struct register_set find_discards(const struct insn *insn)
{
	struct register_set set = { 0 };

	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
		if (insn->isa.src[i].discard)
			set_add_range(&set, insn->isa.src[i].value, insn_source_halves(insn, i));
	return set;
}

static bool discards(const struct insn *insn, unsigned half)
{
	struct register_set set = find_discards(insn);

	return set_has(&set, half);
}

static bool overwrites(const struct insn *insn, unsigned half)
{
	struct register_set set = insn_overwrites(insn);

	return set_has(&set, half);
}

/* An image may lack the later channels, and a layer, a least LOD or a stencil has only 16 bits. */
static bool may_be_padding(const struct insn *insn, unsigned source, unsigned offset)
{
	enum isa_op op = insn->isa.op;
	enum isa_size size = insn->isa.src[source].size;

	if (op == ISA_OP_IMAGE_STORE && source == 4)
		return offset >> size;
	return size == ISA_32 && offset % 2 &&
	       (insn_is_texture_read(insn) || op == ISA_OP_IMAGE_STORE ||
		op == ISA_OP_BLOCK_STORE || op == ISA_OP_ZS_EMIT);
}

/*
 * Gives the first half of `spoiled` whose value the instruction needs, or -1. The APIs let a shader
 * leave channels of a colour unwritten, and its epilog then reads whatever is there.
 */
static int find_needed(const struct step *step, const struct register_set *spoiled)
{
	const struct insn *insn = step->insn;
	bool may_be_epilog =
		step->proof->stage == MODEL_STAGE_FRAGMENT && insn >= step->colour_tail;

	if (likely(set_first_common(&insn->reads, spoiled) < 0))
		return -1;

	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++) {
		const struct isa_operand *source = &insn->isa.src[i];
		unsigned count = source->file == ISA_REG ? insn_source_halves(insn, i) : 0;

		for (unsigned half = source->value; half < source->value + count; half++)
			if (set_has(spoiled, half) &&
			    !may_be_padding(insn, i, half - source->value) &&
			    !(may_be_epilog && half >= FIRST_COLOUR_HALF))
				return half;
	}
	return -1;
}

static void check_discards(struct step *step)
{
	int half = find_needed(step, &step->facts.lanes.discarded);

	if (half >= 0)
		step_breach(step, RULE_DISCARDED_REGISTER,
			    step_find_earlier(step, use, discards(use, half)),
			    HALF_FORMAT " is read after a .discard of it", HALF_NAME(half));

	half = step->is_masked ? -1 : find_needed(step, &step->facts.lanes.lost);
	if (half >= 0)
		step_breach(step, RULE_DISCARDED_REGISTER,
			    step_find_earlier(step, use, discards(use, half)),
			    HALF_FORMAT " is read in lanes that were inactive at a .discard of it",
			    HALF_NAME(half));
}

/* A register allocator may move or spill all four components, with no use for the spoiled ones. */
static void check_clobbers(struct step *step)
{
	const struct isa_instr *isa = &step->insn->isa;
	bool copies = isa->op == ISA_OP_STACK_STORE ||
		      (isa->op == ISA_OP_BITOP && isa->logic != ISA_LOGIC_AND &&
		       isa->logic != ISA_LOGIC_OR);
	int half = copies ? -1 : find_needed(step, &step->facts.lanes.clobbered);

	if (half >= 0)
		step_breach(step, RULE_CLOBBERED_REGISTER,
			    step_find_earlier(step, read,
					      insn_is_texture_read(read) && overwrites(read, half)),
			    HALF_FORMAT " is read after a texture read spoiled it, as it does all "
					"four components whatever its mask",
			    HALF_NAME(half));
}

static void check_forwarding(struct step *step)
{
	const struct insn *insn = step->insn;
	struct register_set *forwarded = &step->facts.lanes.forwarded;

	if (insn->isa.op == ISA_OP_TEXTURE_SAMPLE) {
		struct register_set coordinates = { 0 };

		set_add_range(&coordinates, insn->isa.src[0].value, insn_source_halves(insn, 0));
		set_remove(forwarded, &coordinates);
	}

	int half = set_first_common(forwarded, &insn->reads);

	if (half >= 0)
		step_breach(step, RULE_ITER_FORWARDING,
			    step_find_earlier(step, iter,
					      iter->isa.forward && set_has(&iter->writes, half)),
			    HALF_FORMAT
			    " was forwarded, so only a texture_sample's coordinates can "
			    "take it",
			    HALF_NAME(half));
	if (insn->isa.forward && insn->isa.elide)
		step_breach(step, RULE_ITER_FORWARDING, NULL, "it has both forward and elide");
}

static bool uses(const struct insn *insn, unsigned half)
{
	return set_has(&insn->reads, half) || set_has(&insn->writes, half);
}

/* No source says which hazards `elide` leaves safe, so only an iter without it parts two uses. */
static void check_elision(struct step *step)
{
	const struct insn *insn = step->insn;
	struct lane_facts *lanes = &step->facts.lanes;
	struct register_set used = insn->reads;

	set_add(&used, &insn->writes);

	int half = set_first_common(&lanes->elided, &used);

	if (half < 0 && insn->isa.elide)
		half = set_first_common(&lanes->touched, &insn->writes);
	if (half >= 0)
		step_breach(step, RULE_ITER_FORWARDING,
			    step_find_earlier(step, use, uses(use, half)),
			    "both use " HALF_FORMAT ", and nothing orders them, since an iter has "
			    "elide, the forwarding bit",
			    HALF_NAME(half));

	if (insn->isa.elide)
		set_add(&lanes->elided, &insn->writes);
	else if (insn_is_iter(insn) || insn->isa.op == ISA_OP_LDCF)
		lanes->elided = lanes->touched = (struct register_set){ 0 };
	set_add(&lanes->touched, &used);
}

static void update(struct step *step)
{
	const struct insn *insn = step->insn;
	struct lane_facts *lanes = &step->facts.lanes;
	struct register_set dropped = find_discards(insn), overwritten = insn_overwrites(insn);

	set_add(&lanes->discarded, &dropped);
	set_remove(&lanes->discarded, &overwritten);
	set_add(&lanes->clobbered, &overwritten);
	set_remove(&lanes->clobbered, &insn->writes);

	set_remove(&lanes->lost, &overwritten);
	if (step->is_masked)
		set_add(&lanes->losing, &dropped);
	if (insn->isa.op == ISA_OP_ELSE_ICMP || insn->isa.op == ISA_OP_ELSE_FCMP)
		set_add(&lanes->discarded, &lanes->losing);
	if (insn_sets_mask(insn)) {
		set_add(&lanes->lost, &lanes->losing);
		lanes->losing = (struct register_set){ 0 };
	}

	set_remove(&lanes->forwarded, &overwritten);
	if (insn->isa.forward)
		set_add(&lanes->forwarded, &insn->writes);
	lanes->counter_unset &= !set_has(&insn->writes, 0);
}

void step_registers(struct step *step)
{
	if (step->facts.lanes.counter_unset && insn_sets_mask(step->insn))
		step_breach(step, RULE_NESTING_COUNTER_UNSET, NULL,
			    "the mask is changed before r0l has been zeroed");
	check_discards(step);
	check_clobbers(step);
	check_forwarding(step);
	check_elision(step);
	update(step);
}
