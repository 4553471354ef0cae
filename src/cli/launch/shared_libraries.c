#include "cli/launch/shared_libraries.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/base/file.h"

#define LISTING_SIZE_MAX (1 << 20)

static int run_ldd(const char *program, struct buffer *listing, struct error *err)
{
    int ends[2], status = 0;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_system(err, "cannot make a pipe");
    AUTO(descriptor) int output = ends[0];
    AUTO(memory) char *path = path_join(".", program);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int failure = posix_spawnp(&pid, "ldd", &actions, NULL, (char *[]){ "ldd", path, NULL }, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure)
        return error_set(err, ERROR_SYSTEM, NULL, "cannot run ldd: %s", strerror(failure));
    descriptor_read(output, LISTING_SIZE_MAX, listing);
    close(descriptor_take(&output));
    waitpid(pid, &status, 0);
    return status ? error_set(err, ERROR_INVALID, NULL, "it is not a dynamically linked program") : 0;
}

static bool is_excluded(const char *path, const char *excluded)
{
    AUTO(strings) struct vector directories = strings_split(excluded, ",");
    VECTOR_EACH (const char, directory, &directories) {
        const char *rest = string_after(path, directory);
        if (rest && (!*rest || *rest == '/' || rest[-1] == '/'))
            return true;
    }
    return false;
}

/* A line is "NAME => PATH (ADDRESS)" or "NAME => not found". One without an arrow is the loader's own. */
int shared_libraries_find(const char *program, const char *excluded, struct vector *paths, struct error *err)
{
    AUTO(buffer) struct buffer listing = { 0 };
    if (run_ldd(program, &listing, err) < 0)
        return -1;
    AUTO(strings) struct vector lines = strings_split(listing.data, "\n");
    VECTOR_EACH (char, line, &lines) {
        char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
        if (!arrow)
            continue;
        *arrow = '\0';
        if (!address || address < arrow)
            return error_set(err, ERROR_NOT_FOUND, NULL, "%s is not found", string_trim(line));
        *address = '\0';
        const char *path = string_trim(arrow + strlen(" => "));
        if (*path && !is_excluded(path, excluded))
            strings_add(paths, path);
    }
    return 0;
}
