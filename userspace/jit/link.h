/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/error.h"

/*
 * Lays an ELF object's code and constants out in one piece, to free(). Gives NULL if the object
 * needs anything from outside itself, such as a function of libm.
 */
uint8_t *link_object(const uint8_t *object, size_t *size_B, struct error *error);
