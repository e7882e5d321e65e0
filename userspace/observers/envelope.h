/* SPDX-License-Identifier: MIT */
/* Tells the job's report_feature() which instruction forms and control word values are used. */
#pragma once

#include "genxml/g13.h"
#include "model/worker.h"

struct program;

void envelope_note_program(struct worker *worker, const struct program *program);
void envelope_note_stream(struct worker *worker, uint64_t start);
void envelope_note_word(struct worker *worker, const struct g13_layout *layout, const void *packed);
