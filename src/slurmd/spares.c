#include "slurmd/spares.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/base/base.h"
#include "common/base/file.h"
#include "slurmd/tree.h"

#define SPARES_MAX 64

struct spare {
    char name[24];
    int descriptor;
};

static void discard(struct spare *spare, int directory, const char *name)
{
    tree_remove(directory, name);
    descriptor_cleanup(&spare->descriptor);
    free(spare);
}

void spares_keep(struct spares *spares, int directory, const char *name, int descriptor,
                 bool (*make_clean)(int directory, const char *name, int descriptor))
{
    static uint64_t serial;
    struct spare *spare = NEW(struct spare);
    snprintf(spare->name, sizeof spare->name, "%" PRIu64, ++serial);
    spare->descriptor = descriptor;
    if (spares->are_unusable || spares->kept.count >= SPARES_MAX ||
        renameat(directory, name, spares->directory, spare->name) < 0)
        discard(spare, directory, name);
    else if (!make_clean(spares->directory, spare->name, descriptor))
        discard(spare, spares->directory, spare->name);
    else
        vector_add(&spares->kept, spare);
}

bool spares_take(struct spares *spares, int directory, const char *name, int *ret_descriptor)
{
    if (!spares->kept.count)
        return false;
    struct spare *spare = vector_remove_at(&spares->kept, spares->kept.count - 1);
    if (renameat2(spares->directory, spare->name, directory, name, RENAME_NOREPLACE) < 0) {
        spares->are_unusable |= errno == EINVAL || errno == ENOSYS;
        discard(spare, spares->directory, spare->name);
        return false;
    }
    if (ret_descriptor)
        *ret_descriptor = spare->descriptor;
    free(spare);
    return true;
}
