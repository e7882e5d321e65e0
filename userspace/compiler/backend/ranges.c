/* SPDX-License-Identifier: MIT */
/*
 * Sets of disjoint ranges of time. One that grows by small steps, as the input of a switch's phi
 * does, is not sorted anew for each. It has a sorted run for each bit of its count, the longest
 * first, and runs are merged as a binary counter carries. A sorted set is such a set too.
 */
#include "compiler/backend/mir.h"
#include "util/tree.h"

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct mir_range *)a)->start, ((const struct mir_range *)b)->start);
}

static int compare_apart(const void *a, const void *b)
{
	const struct mir_range *x = a, *y = b;

	return (x->start >= y->end) - (x->end <= y->start);
}

static void sort(struct mir_range *ranges, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (ranges[i].start < ranges[i - 1].start) {
			qsort(ranges, count, sizeof(*ranges), compare_ranges);
			return;
		}
	}
}

static size_t last_run(size_t count)
{
	return count & -count;
}

void mir_ranges_sort(mir_ranges *ranges)
{
	struct mir_range *last = ranges->items;

	if (!ranges->count)
		return;
	sort(ranges->items, ranges->count);
	vec_foreach(range, ranges) {
		if (range->start <= last->end)
			last->end = MAX(last->end, range->end);
		else
			*++last = *range;
	}
	ranges->count = last + 1 - ranges->items;
}

void mir_ranges_take(mir_ranges *to, mir_ranges *from)
{
	if (from->count > to->count) {
		mir_ranges larger = *from;

		*from = *to;
		*to = larger;
	}
	vec_foreach(range, from) {
		vec_push(to, *range);
		sort(to->items + to->count - last_run(to->count), last_run(to->count));
	}
	vec_free(from);
}

bool mir_ranges_overlap(const mir_ranges *ranges, struct mir_range other)
{
	for (size_t end = ranges->count; end; end -= last_run(end)) {
		if (bsearch(&other, ranges->items + end - last_run(end), last_run(end),
			    sizeof(other), compare_apart))
			return true;
	}
	return false;
}
