/* SPDX-License-Identifier: MIT */
#pragma once

#include <argp.h>

#include "query/query.h"

/* For cli_syntax.shared, with a zeroed struct query_settings: --strict, --timeout and --threads. */
extern const struct argp cli_query_argp;
