// SPDX-License-Identifier: MIT
/*
 * What each instruction costs, as far as the code alone can tell. All of this was measured on an
 * M2 Max (figures.def has the sources):
 *
 * - A core has four schedulers, which each issue one instruction a cycle. A group issues in order.
 * - Multiplies, shifts, conversions and special functions share two units, each of which serves
 *   two schedulers. Such an instruction holds its scheduler for as long as it holds the unit.
 * - A core reads four 32-bit registers a cycle, and a scheduler waits for its share of them. A
 *   result that has just been made costs half a read. The `.cache` hint was found to save next to
 *   nothing, so it is ignored.
 * - A group's last few results are at hand. An older one is not, until it has been written back.
 *
 * The stalls are those of running straight through the program. A jump that is taken lasts longer
 * than any result takes, so it leaves few dependencies to get wrong.
 */
#include "observers/cost/demand.h"

#define COMPLEX_UNITS 2
#define FORWARDED_RESULTS 2
#define QUAD_REDUCE_SHARE 0.4 /* of the cost of a whole group's */

/* In cycles. */
struct timing {
	double interval; /* for which it holds its scheduler */
	double blocks;   /* for which it holds its group, if that is longer */
	double latency;  /* until its result can be used; 0 if a `wait` sees to that */
	enum cost_bound unit;
	double unit_cycles;
	bool reads_freely; /* its sources do not pass the arithmetic units' ports */
};

static struct timing on_complex_unit(double cycles, double latency)
{
	return (struct timing){ cycles * COMPLEX_UNITS, .latency = latency, .unit = COST_COMPLEX,
				.unit_cycles = cycles };
}

static struct timing classify(const struct cost_figures *f, const struct isa_instr *isa)
{
	const struct timing simple = { 1, .latency = f->simple_latency };
	double share = isa->simd ? 1 : QUAD_REDUCE_SHARE;

	switch (isa->op) {
	case ISA_OP_IADD:
	case ISA_OP_IMAD:
		if (isa->dest.size == ISA_64)
			return on_complex_unit(f->wide_cycles, f->special_latency);
		return isa->op == ISA_OP_IADD ?
			       simple :
			       on_complex_unit(f->complex_cycles, f->complex_latency);
	case ISA_OP_BFI:
	case ISA_OP_BFEIL:
	case ISA_OP_EXTR:
	case ISA_OP_ASR:
	case ISA_OP_ASRH:
	case ISA_OP_SHLHI:
	case ISA_OP_SHRHI:
	case ISA_OP_INTERLEAVE:
	case ISA_OP_BITREV:
	case ISA_OP_POPCOUNT:
	case ISA_OP_FIND_MSB:
	case ISA_OP_CONVERT:
	case ISA_OP_FLOOR:
	case ISA_OP_CEIL:
	case ISA_OP_TRUNC:
	case ISA_OP_RINT:
	case ISA_OP_SIN_FOLD:
		return on_complex_unit(f->complex_cycles, f->complex_latency);
	case ISA_OP_LOG2:
	case ISA_OP_EXP2:
	case ISA_OP_SIN_RATIO:
		return on_complex_unit(f->complex_cycles, f->special_latency);
	case ISA_OP_RCP:
		return on_complex_unit(f->rcp_cycles, f->special_latency);
	case ISA_OP_RSQRT:
	case ISA_OP_RSQRT_FINITE:
		return on_complex_unit(f->wide_cycles, f->special_latency + 1);
	case ISA_OP_SHUFFLE:
	case ISA_OP_ICMP_BALLOT:
	case ISA_OP_FCMP_BALLOT:
		return (struct timing){ isa->simd ? f->shuffle_interval : 1,
					.latency = f->special_latency };
	case ISA_OP_REDUCE:
	case ISA_OP_SCAN:
		return (struct timing){ 1, share * f->reduce_latency, .unit = COST_CROSS_LANE,
					.unit_cycles = share * f->reduce_cycles };
	case ISA_OP_MATRIX_FFMA:
	case ISA_OP_MATRIX_HFMA:
		return (struct timing){ f->matrix_interval, .reads_freely = true };
	case ISA_OP_IF_ICMP:
	case ISA_OP_ELSE_ICMP:
	case ISA_OP_WHILE_ICMP:
	case ISA_OP_IF_FCMP:
	case ISA_OP_ELSE_FCMP:
	case ISA_OP_WHILE_FCMP:
	case ISA_OP_POP_EXEC:
	case ISA_OP_JMP_NONE:
		return (struct timing){ .interval = f->mask_interval };
	case ISA_OP_DEVICE_LOAD:
	case ISA_OP_DEVICE_STORE:
	case ISA_OP_DEVICE_ATOMIC:
	case ISA_OP_STACK_LOAD:
	case ISA_OP_STACK_STORE:
		return (struct timing){ 1, .reads_freely = true };
	case ISA_OP_LOCAL_LOAD:
	case ISA_OP_LOCAL_STORE:
	case ISA_OP_LOCAL_ATOMIC:
		return (struct timing){ 1, f->local_latency, .reads_freely = true };

	/* The rest are assumed. */
	case ISA_OP_FENCE:
		return (struct timing){ 1, .blocks = f->l2_latency };
	case ISA_OP_TEXTURE_SAMPLE:
	case ISA_OP_TEXTURE_LOAD:
	case ISA_OP_IMAGE_STORE:
		return (struct timing){ 1, .unit = COST_TEXTURE, .unit_cycles = f->texture_cycles,
					.reads_freely = true };
	case ISA_OP_ITER:
	case ISA_OP_ITERPROJ:
	case ISA_OP_LDCF:
		return (struct timing){ isa->channels ?: 4, .latency = f->special_latency };
	default:
		return simple;
	}
}

#define foreach_half(half, set)                                                                    \
	for (unsigned word_ = 0; word_ < ARRAY_SIZE((set).words); word_++)                         \
		for (uint64_t left_ = (set).words[word_], half;                                    \
		     left_ && (half = 64 * word_ + __builtin_ctzll(left_), true);                  \
		     left_ &= left_ - 1)

/* The last write of a register's half. */
struct result {
	double issued, ready;
	size_t serial; /* counts the instructions that write, from 1 */
};

static double count_reads(const struct insn *insn, const struct result *results, size_t serial)
{
	double reads = 0;

	foreach_half(half, insn->reads) {
		const struct result *result = &results[half];
		bool is_whole =
			half % 2 == 0 && insn->reads.words[half / 64] >> (half + 1) % 64 & 1;

		if (is_whole)
			reads += result->serial && serial - result->serial < FORWARDED_RESULTS ?
					 0.5 :
					 1;
	}
	return reads;
}

void schedule_program(const struct cost_figures *f, const struct program *program,
		      struct insn_cost *costs)
{
	struct result results[ISA_REGISTERS] = { 0 };
	size_t serial = 0;
	double now = 0;

	for (size_t i = 0; i < program->insn_count; i++) {
		const struct insn *insn = &program->insns[i];
		struct timing timing = classify(f, &insn->isa);
		double reads = timing.reads_freely ? 0 : count_reads(insn, results, serial);
		double issued = now, end;
		bool writes = false;

		foreach_half(half, insn->reads) {
			const struct result *result = &results[half];

			issued = MAX(issued, result->ready);
			if (result->serial && serial - result->serial >= f->cached_results)
				issued = MAX(issued, result->issued + f->writeback_latency);
		}
		foreach_half(half, insn->writes) {
			results[half] =
				(struct result){ issued, issued + timing.latency, serial + 1 };
			writes = true;
		}
		serial += writes;

		/* A group that is alone has its neighbour's port too. */
		end = issued + MAX(MAX(timing.interval, timing.blocks), reads > 2 ? 2 : 1);
		timing.interval = MAX(timing.interval, reads * f->register_cycles * f->schedulers);
		costs[i] = (struct insn_cost){ .ticks = to_ticks(end - now),
					       .interval = to_ticks(timing.interval) };
		costs[i].units[timing.unit] = to_ticks(timing.unit_cycles);
		costs[i].units[COST_ISSUE] = to_ticks(timing.interval / f->schedulers);
		now = end;
	}
}
