// SPDX-License-Identifier: MIT
/*
 * A thread that reads back what it wrote to an image. The write leaves through the PBE or as an
 * atomic, and the read comes through the texture cache, so not even one thread's accesses stay in
 * order by themselves (implied by Mesa's compiler/agx_nir_lower_texture.c):
 *
 *    wrong:  image_store ...               right:  image_store ...
 *            texture_load ...                      fence image_1, image_2, image_3, image_4
 *                                                  texture_load ..., writable=1
 *
 * Two images may differ, so the code alone proves only that a load is safe. Where it does not, the
 * addresses of each lane's last writes are kept and compared.
 */
#include "model/core/exec.h"
#include "observers/check/shader/proof.h"

#define KEPT_WRITES 256

struct image_writes {
	unsigned count, room; /* the second grows to KEPT_WRITES */
	struct image_write {
		const struct insn *insn;
		uint32_t lanes;
		unsigned fences_owed, size_B;
		uint64_t least, most; /* of the addresses */
		uint64_t addresses[LANES];
	} ring[];
};

/*
 * Mesa's runs of fences were found by trial. A store is held to the first three, which all of its
 * runs have. An atomic has failed on hardware without the others.
 */
static const struct {
	enum isa_fence fence;
	const char *name;
} fences[] = {
	{ ISA_FENCE_IMAGE_1, "image_1" },   { ISA_FENCE_IMAGE_2, "image_2" },
	{ ISA_FENCE_IMAGE_3, "image_3" },   { ISA_FENCE_MEMORY, "memory" },
	{ ISA_FENCE_MEMORY_2, "memory_2" }, { ISA_FENCE_TO_TEXTURE, "to_texture" },
};

/* Of those, the ones with which Mesa ends a shader that stores to a spilled target. */
#define PIXEL_FENCES (BIT_MASK(3) | BIT(5))

static unsigned fences_after(const struct insn *insn)
{
	if (insn->isa.op == ISA_OP_IMAGE_STORE)
		return BIT_MASK(3);
	return insn->isa.op == ISA_OP_DEVICE_ATOMIC ? BIT_MASK(ARRAY_SIZE(fences)) : 0;
}

static unsigned fences_paid(const struct insn *insn)
{
	for (unsigned i = 0; insn->isa.op == ISA_OP_FENCE && i < ARRAY_SIZE(fences); i++)
		if (fences[i].fence == insn->isa.fence)
			return BIT(i);
	return 0;
}

/* An image that is stored behind a pixel wait stands in for the tile buffer: the pixel's next
 * fragment may load it. */
static void step_pixel_order(struct step *step)
{
	const struct insn *insn = step->insn;
	struct group_facts *group = &step->facts.group;

	group->pixel_fences_owed &= ~fences_paid(insn);
	if (insn->isa.op == ISA_OP_IMAGE_STORE && !(group->unwaited & WAIT_TO_STORE))
		group->pixel_fences_owed = PIXEL_FENCES;
	if (step->is_last && group->pixel_fences_owed)
		step_breach(
			step, RULE_IMAGE_READ_BACK,
			step_find_earlier(step, store, store->isa.op == ISA_OP_IMAGE_STORE),
			"the pixel's next fragment may read what this one stored behind a pixel wait, with no fence %s",
			fences[__builtin_ctz(group->pixel_fences_owed)].name);
}

void step_images(struct step *step)
{
	const struct insn *insn = step->insn;
	struct group_facts *group = &step->facts.group;

	if (insn->isa.op == ISA_OP_TEXTURE_LOAD &&
	    (group->fences_owed || (group->wrote_image && !insn->isa.writable))) {
		step->proof->may_read_back = true;
		insn_watch(insn, 0);
	}
	group->fences_owed = (group->fences_owed & ~fences_paid(insn)) | fences_after(insn);
	group->wrote_image |= group->fences_owed != 0;
	step_pixel_order(step);
}

static struct image_write *add_write(struct check *check, const struct wave *wave,
				     const struct insn *insn)
{
	struct image_writes **writes = &check->image_writes[wave->index];

	if (!*writes)
		*writes = xcalloc(1, sizeof(**writes));
	if ((*writes)->count == (*writes)->room && (*writes)->room < KEPT_WRITES) {
		unsigned room = MAX(2 * (*writes)->room, 1u);

		*writes = xreallocarray(*writes, 1,
					sizeof(**writes) + room * sizeof(struct image_write));
		(*writes)->room = room;
	}

	struct image_write *write = &(*writes)->ring[(*writes)->count++ % KEPT_WRITES];

	*write = (struct image_write){ insn, .fences_owed = fences_after(insn),
				       .least = UINT64_MAX };
	return write;
}

static void add_addresses(struct image_write *write, const uint64_t *addresses, uint32_t lanes,
			  unsigned size_B)
{
	foreach_bit(i, lanes) {
		write->addresses[i] = addresses[i];
		write->least = MIN(write->least, addresses[i]);
		write->most = MAX(write->most, addresses[i]);
	}
	write->lanes |= lanes;
	write->size_B = size_B;
}

static void add_atomic(struct image_write *write, const struct wave *wave)
{
	int64_t bases[LANES], indices[LANES];
	uint64_t addresses[LANES];

	read_wide(wave, &write->insn->isa.src[1], bases);
	read_wide(wave, &write->insn->isa.src[2], indices);
	foreach_lane(i)
		addresses[i] = bases[i] + (uint64_t)indices[i] * sizeof(uint32_t);
	add_addresses(write, addresses, wave->active, sizeof(uint32_t));
}

void check_image_watch(struct check *check, struct wave *wave, const struct insn *insn)
{
	struct image_writes *writes = check->image_writes[wave->index];
	enum isa_op op = insn->isa.op;
	uint32_t lanes_left = 0;

	if (op == ISA_OP_IMAGE_STORE && wave->active)
		add_write(check, wave, insn);
	else if (op == ISA_OP_DEVICE_ATOMIC && wave->active)
		add_atomic(add_write(check, wave, insn), wave);
	if (!writes || (op != ISA_OP_FENCE && op != ISA_OP_STOP))
		return;

	for (unsigned i = 0; i < MIN(writes->count, KEPT_WRITES); i++) {
		writes->ring[i].fences_owed &= ~fences_paid(insn);
		if (op == ISA_OP_STOP)
			writes->ring[i].lanes &= insn[1].isa.op == ISA_OP_TRAP ? 0 : ~wave->active;
		lanes_left |= writes->ring[i].lanes;
	}
	if (!lanes_left)
		writes->count = 0;
}

static void report_read_back(struct check *check, const struct image_write *write, unsigned lane)
{
	struct worker *worker = check->worker;
	unsigned owed = write->fences_owed;

	worker->lane = lane;
	check_breach_with(check, RULE_IMAGE_READ_BACK, write->addresses[lane],
			  insn_name(write->insn), "a thread reads a texel that it wrote, %s%s",
			  owed ? "with no fence " : "without writable=1",
			  owed ? fences[__builtin_ctz(owed)].name : "");
	worker->lane = NO_LANE;
}

void check_texels(struct check *check, const struct unit_transfer *transfer)
{
	const struct insn *insn = check->worker->insn;
	const uint64_t *addresses = transfer->addresses;
	uint32_t lanes = transfer->lanes, size_B = transfer->size_B;
	bool stores = insn && insn->isa.op == ISA_OP_IMAGE_STORE;

	if (!insn || !insn->watched || !(stores || insn->isa.op == ISA_OP_TEXTURE_LOAD))
		return;

	struct image_writes *writes = check->image_writes[check->worker->wave->index];

	if (!writes)
		return;
	if (stores)
		return add_addresses(&writes->ring[(writes->count - 1) % KEPT_WRITES], addresses,
				     lanes, size_B);

	uint64_t least = UINT64_MAX, most = 0;

	foreach_bit(i, lanes) {
		least = MIN(least, addresses[i]);
		most = MAX(most, addresses[i]);
	}
	for (unsigned w = 0; w < MIN(writes->count, KEPT_WRITES); w++) {
		const struct image_write *write = &writes->ring[w];

		if ((!write->fences_owed && insn->isa.writable) ||
		    least >= write->most + write->size_B || write->least >= most + size_B)
			continue;
		foreach_bit(i, write->lanes & lanes)
			if (addresses[i] < write->addresses[i] + write->size_B &&
			    write->addresses[i] < addresses[i] + size_B)
				return report_read_back(check, write, i);
	}
}
