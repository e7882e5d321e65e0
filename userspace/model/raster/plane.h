/* SPDX-License-Identifier: MIT */
/*
 * The value of a plane equation, for part of a wave. An M2 Max is measured to give the exact value,
 * rounded toward zero. In doubles the products are exact, and so is their sum unless one term is
 * some 2^19 times another.
 */
#pragma once

#include <float.h>

#include "model/simd.h"

/* A part, in doubles. */
struct wide {
	vdouble halves[2];
};

INLINE struct wide wide_of(vfloat values)
{
	return (struct wide){ { v_widen(values, 0), v_widen(values, 1) } };
}

INLINE struct wide wide_all(float value)
{
	return (struct wide){ { v_doubles(value), v_doubles(value) } };
}

INLINE vfloat plane_at(struct wide a, struct wide b, struct wide c, struct wide x, struct wide y)
{
	for (unsigned h = 0; h < 2; h++) {
		vdouble sum = v_multiply_add(a.halves[h], x.halves[h],
					     v_multiply_add(b.halves[h], y.halves[h], c.halves[h]));

		c.halves[h] = (vdouble)((vlong)sum & -(1 << (DBL_MANT_DIG - FLT_MANT_DIG)));
	}
	return v_narrow(c.halves[0], c.halves[1]);
}
