/* SPDX-License-Identifier: MIT */
/* The steps that dump whole functions. They run only if asked to, and are too large to trace. */
#pragma once

#include "cli/doctor/doctor.h"

void doctor_add_table_steps(doctor_steps *steps);
bool doctor_is_table(const struct doctor_step *step);
