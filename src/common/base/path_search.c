#include "common/base/path_search.h"

#include <unistd.h>

#include "common/base/base.h"
#include "common/base/file.h"

char *path_search(const char *directories, const char *name, int access_mode)
{
    AUTO(strings) struct vector list = strings_split(strchr(name, '/') ? NULL : directories, ":");
    VECTOR_EACH (const char, directory, &list) {
        AUTO(memory) char *path = path_join(directory, name);
        if (access(path, access_mode) == 0)
            return STEAL(path);
    }
    return NULL;
}
