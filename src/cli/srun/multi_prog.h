/* The file of --multi-prog. Each line is RANKS PROGRAM [ARGUMENT...]: ranks as "0", "1-3,7" or "*" for all that are
 * left. In a word, %t is the rank and %o its position among the line's. */
#pragma once

#include "common/base/error.h"
#include "common/base/vector.h"

#define MULTI_PROG_FILE_SIZE_MAX (16 << 20)

/* Appends a struct task_program for each rank, with `extra_arguments` after its own. With a `task_count` of 0, there
 * are as many as the file names. `path` is for messages. */
int multi_prog_parse(const char *path, const char *text, uint32_t task_count, const struct vector *extra_arguments,
                     struct vector *programs, struct error *err);
