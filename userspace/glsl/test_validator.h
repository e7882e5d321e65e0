/* SPDX-License-Identifier: MIT */
/* SPIRV-Tools' verdict on a module, which the tests take as their reference. */
#pragma once

#include <spirv-tools/libspirv.h>

#include "util/error.h"

static inline bool spirv_validate(const uint32_t *words, size_t word_count, struct error *error)
{
	spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
	spv_diagnostic diagnostic = NULL;
	bool ok = spvValidateBinary(context, words, word_count, &diagnostic) == SPV_SUCCESS ||
		  error_set(error, ERROR_INPUT, "invalid SPIR-V: %s",
			    diagnostic ? diagnostic->error : "no reason given");

	spvDiagnosticDestroy(diagnostic);
	spvContextDestroy(context);
	return ok;
}
