#include "cli/launch/file_broadcast.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/launch/launch.h"
#include "common/base/base.h"
#include "common/base/file.h"
#include "common/model/file_pattern.h"

char *file_broadcast_path(const struct configuration *configuration, const struct job *job,
                          const struct file_broadcast *broadcast)
{
    const char *destination = broadcast->destination;
    AUTO(memory) char *configured = list_text_value(configuration->broadcast_parameters, "DestDir");
    AUTO(memory)
    char *path = file_pattern_expand(destination, string_or(configured, broadcast->directory),
                                     &(struct file_pattern_values){ job, STEP_BATCH });
    return string_format("%s%s", path, path[strlen(path) - 1] == '/' ? path_name(broadcast->source) : "");
}

static void describe_tasks(struct task_launch *tasks, const struct file_broadcast *broadcast, const struct stat *source,
                           char *path)
{
    tasks->broadcast =
        broadcast_copy(&(struct broadcast){ path, (uint64_t)source->st_size, source->st_mode, broadcast->force,
                                            broadcast->preserve, source->st_atime, source->st_mtime });
    tasks->context.umask = umask(0);
    umask(tasks->context.umask);
    tasks->cpu_bind = string_copy("none");
}

int file_broadcast_run(struct command_loop *loop, const struct job *job, const struct file_broadcast *broadcast,
                       struct error *err)
{
    struct stat source;
    AUTO(descriptor) int file = open(broadcast->source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || fstat(file, &source) < 0)
        return error_system(err, "Can't open `%s`", broadcast->source);
    if (!S_ISREG(source.st_mode))
        return error_set(err, ERROR_INVALID, "Pack a directory with tar first.", "`%s` is not a regular file",
                         broadcast->source);

    struct step_request request = { job->id, "sbcast", .needs.required_nodes = (char *)broadcast->nodes,
                                    .needs.max_nodes = broadcast->nodes ? 0 : job->node_count, .hidden = true };
    AUTO(launch_parts) struct vector parts = { 0 };
    struct launch_part *part = launch_create(loop, &request, 0, err);
    if (!part)
        return -1;
    vector_add(&parts, part);
    AUTO(memory) char *path = file_broadcast_path(loop->configuration, job, broadcast);
    describe_tasks(&part->tasks, broadcast, &source, path);
    struct launch_options options = { file, STDOUT_FILENO, STDERR_FILENO, .interrupt = INTERRUPT_KILLS,
                                      .silent = true };
    if (launch_run(loop, &parts, &options).exit_code)
        return error_set(err, ERROR_UNSPECIFIED, NULL, "%s has not reached all nodes", broadcast->source);
    return 0;
}
