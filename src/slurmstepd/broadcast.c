#include "slurmstepd/broadcast.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/base/compression.h"
#include "common/base/file.h"

#define READ_SIZE 65536

static int copy_input(const struct broadcast *broadcast, int file, struct error *err)
{
    AUTO(buffer) struct buffer packed = { 0 };
    AUTO(buffer) struct buffer plain = { 0 };
    struct buffer *input = broadcast->compressed ? &packed : &plain;
    uint64_t size = 0;
    if (broadcast->compressed && compression_start(err) < 0)
        return -1;
    for (ssize_t got; (got = read(STDIN_FILENO, buffer_reserve(input, READ_SIZE), READ_SIZE)) > 0;) {
        buffer_commit(input, (size_t)got);
        if (broadcast->compressed && compression_unpack(&packed, &plain, err) < 0)
            return -1;
        if (descriptor_write(file, plain.data, plain.length) < 0)
            return error_system(err, "cannot write %s", broadcast->path);
        size += plain.length;
        buffer_truncate(&plain, 0);
    }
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
    AUTO(memory) char *directory = path_directory(path);
    if (broadcast->makes_directory && mkdir(directory, 0700) < 0 && errno != EEXIST)
        return error_system(err, "cannot make %s", directory);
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
