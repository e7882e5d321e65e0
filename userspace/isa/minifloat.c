// SPDX-License-Identifier: MIT
/* Float immediates: a sign, 3 exponent bits and 4 mantissa bits, with subnormals. */
#include "isa/isa.h"

float isa_fimm_value(uint8_t bits)
{
	unsigned exponent = bits >> 4 & 7, mantissa = bits & 15;
	unsigned sixty_fourths = exponent ? (16 + mantissa) << (exponent - 1) : mantissa;

	return (bits & 0x80 ? -1.0f : 1.0f) * sixty_fourths / 64;
}

bool isa_fimm(float value, struct isa_operand *operand)
{
	for (unsigned bits = 0; bits <= UINT8_MAX; bits++) {
		if (float_bits(isa_fimm_value(bits)) == float_bits(value)) {
			*operand = (struct isa_operand){ .file = ISA_FIMM, .value = bits };
			return true;
		}
	}
	return false;
}
