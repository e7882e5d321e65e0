/* SPDX-License-Identifier: MIT */
/*
 * Starts loads and texture reads early, so that several are in flight at once and arithmetic runs
 * while they are. Each moves up with the arithmetic that computes its address. It stops where it
 * would need a register that the shader is not given anyway, since that would cost occupancy.
 */
#include "compiler/backend/mir.h"

#define MAX_DISTANCE 64 /* instructions */
#define MAX_BUNDLE 6

static bool uses(const struct mir_instr *instr, unsigned first_operand, uint32_t vreg)
{
	for (unsigned i = first_operand; vreg && i < MIR_OPERANDS; i++) {
		if (instr->refs[i].vreg == vreg)
			return true;
	}
	return false;
}

static bool must_precede(const struct mir_instr *earlier, const struct mir_instr *bundle,
			 unsigned count)
{
	for (const struct mir_instr *later = bundle; later < bundle + count; later++) {
		if (uses(later, 0, earlier->refs[0].vreg) ||
		    uses(earlier, 1, later->refs[0].vreg) ||
		    (later->reads_state && mir_changes_state(earlier)))
			return true;
	}
	return false;
}

static bool raise_load(struct mir_program *program, int *live, size_t load)
{
	struct mir_instr *code = program->code.items;
	int halves = code[load].refs[0].halves;
	unsigned count = 1;
	bool moved = false;

	for (size_t i = load; i-- && load - i <= MAX_DISTANCE;) {
		const struct mir_instr earlier = code[i];

		if (mir_is_pinned(program, &earlier) || mir_is_load(&earlier))
			break;
		if (must_precede(&earlier, &code[i + 1], count)) {
			if (count++ == MAX_BUNDLE || earlier.reads_state ||
			    mir_changes_state(&earlier))
				break;
			continue;
		}

		int needed = MAX(live[i], i ? live[i - 1] : 0) + halves;

		if (needed > (int)program->register_limit)
			break;
		memmove(&code[i], &code[i + 1], count * sizeof(*code));
		code[i + count] = earlier;
		for (unsigned k = 0; k <= count; k++)
			live[i + k] = needed;
		moved = true;
	}
	return moved;
}

bool mir_hide_latency(struct mir_program *program)
{
	bool moved = false;

	mir_find_live_ranges(program);

	int *live = mir_count_live(program);

	for (size_t i = 0; i < program->code.count; i++) {
		if (mir_is_load(&program->code.items[i]))
			moved |= raise_load(program, live, i);
	}
	free(live);
	return moved;
}
