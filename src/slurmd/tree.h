/* Directories whose contents users may own, and may be changing. */
#pragma once

#include <stdbool.h>

/* Removes a file, or a directory and what is in it. It follows no link. */
void tree_remove(int parent, const char *name);
bool tree_is_empty(int parent, const char *name);
