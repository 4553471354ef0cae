/* The files of steps that have ended, kept for the next ones. Making and freeing inodes is up to a fifth of what a
 * short job costs, and a rename is nearly free. Spares mean nothing to a later slurmd. */
#pragma once

#include "common/base/vector.h"

/* Of one kind. A zeroed struct, with `directory` set, is empty. */
struct spares {
    int directory; /* where they wait, on the file system where they are used */
    struct vector kept;
    bool are_unusable; /* the file system cannot rename without replacing */
};

/* Moves an entry of a directory among the spares, and with it a descriptor, which may be -1. `make_clean` then gets
 * its new place. If there are enough, or anything fails, the entry is removed and the descriptor closed.
 */
void spares_keep(struct spares *spares, int directory, const char *name, int descriptor,
                 bool (*make_clean)(int directory, const char *name, int descriptor));
/* Gives a spare that name, and returns its descriptor through `ret_descriptor`, which may be NULL. False if there is
 * none, or if the name is taken. */
bool spares_take(struct spares *spares, int directory, const char *name, int *ret_descriptor);
