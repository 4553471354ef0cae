/* Finds the name that a misspelt one was meant to be. */
#pragma once

#include "common/base/macros.h"

/* Start with { .word = WORD }, offer every known name, and read `nearest`: NULL if none was close. */
struct spelling {
    const char *word;
    const char *nearest;
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *name);
