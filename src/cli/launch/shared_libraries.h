/* The shared libraries that a program loads, as ldd finds them with this process's environment. */
#pragma once

#include "common/base/error.h"
#include "common/base/vector.h"

/* Appends their paths, except for those below a directory of the list `excluded`. Fails for a file that is not a
 * dynamically linked program, or if a library cannot be found. */
int shared_libraries_find(const char *program, const char *excluded, struct vector *paths, struct error *err);
