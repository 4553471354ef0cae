#include "slurmstepd/broadcast.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/base/file.h"

static int copy_input(const struct broadcast *broadcast, int file, struct error *err)
{
    static char block[1 << 16];
    uint64_t size = 0;
    for (ssize_t got; (got = read(STDIN_FILENO, block, sizeof block)) > 0; size += (uint64_t)got)
        if (descriptor_write(file, block, (size_t)got) < 0)
            return error_system(err, "cannot write %s", broadcast->path);
    if (size != broadcast->size)
        return error_set(err, ERROR_CONNECTION, NULL, "got %" PRIu64 " of the %" PRIu64 " bytes of %s", size,
                         broadcast->size, broadcast->path);
    mode_t mask = umask(0);
    struct timespec times[] = { { broadcast->access_time }, { broadcast->modify_time } };
    if (fchmod(file, broadcast->mode & (broadcast->preserve ? 07777 : 0777 & ~mask)) < 0 ||
        (broadcast->preserve && futimens(file, times) < 0))
        return error_system(err, "cannot set the mode and times of %s", broadcast->path);
    return 0;
}

int broadcast_receive(const struct broadcast *broadcast, struct error *err)
{
    const char *path = string_or(broadcast->path, "");
    if (!broadcast->force && access(path, F_OK) == 0)
        return error_set(err, ERROR_EXISTS, NULL, "cannot write %s: %s", path, strerror(EEXIST));
    AUTO(memory) char *partial = string_format("%s.XXXXXX", path);
    AUTO(descriptor) int file = mkstemp(partial);
    if (file < 0)
        return error_system(err, "cannot write %s", path);
    int result = copy_input(broadcast, file, err);
    if (result == 0 && (close(descriptor_take(&file)) < 0 || rename(partial, path) < 0))
        result = error_system(err, "cannot write %s", path);
    if (result < 0)
        unlink(partial);
    return result;
}
