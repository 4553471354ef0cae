#include "slurmstepd/starter.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <uv.h>

#include "common/base/base.h"
#include "common/base/file.h"
#include "common/net/socket.h"
#include "common/wire/stepd_messages.h"

#define FILE_SIZE_MAX (4 * (size_t)MESSAGE_SIZE_MAX)
#define FIRST_OWN_DESCRIPTOR (STEPD_DESCRIPTOR_START + STEPD_DESCRIPTOR_COUNT)

/* What ps shows is the memory of the arguments, for which slurmd has left room. */
static void set_title(int argc, char **argv, const char *name, const char *label)
{
    size_t room = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]) + 1;
    memset(argv[0], 0, room);
    snprintf(argv[0], room, "%s%s%s", name, *label ? ": " : "", label);
    prctl(PR_SET_NAME, name);
}

int starter_read_file(int file, const struct record_type *type, void *record, struct error *err)
{
    AUTO(descriptor) int closed = file;
    AUTO(buffer) struct buffer encoded = { 0 };
    if (lseek(file, 0, SEEK_SET) < 0 || descriptor_read(file, FILE_SIZE_MAX, &encoded) < 0)
        return error_system(err, "cannot read what slurmd has sent");
    return record_decode(type, record, encoded.data, encoded.length, err);
}

static struct configuration *read_configuration(void)
{
    AUTO(starter_setup_value) struct starter_setup setup = { 0 };
    struct error err;
    struct configuration *configuration =
        starter_read_file(STARTER_DESCRIPTOR_SETUP, &starter_setup_type, &setup, &err) < 0
            ? NULL
            : configuration_from_settings(&setup.settings, &err);
    if (!configuration)
        log_fatal_failure(&err);
    return configuration;
}

/* The descriptors that arrive take the lowest free numbers in their order, so those are held until then. */
static void hold_places(void)
{
    for (int descriptor = STEPD_DESCRIPTOR_START; descriptor < FIRST_OWN_DESCRIPTOR; descriptor++)
        dup2(STDIN_FILENO, descriptor);
}

/* Exits if slurmd has gone. False if the step has come without all its descriptors. */
static bool receive_step(int channel, char *label)
{
    int descriptors[STEPD_DESCRIPTOR_COUNT];
    for (int descriptor = STEPD_DESCRIPTOR_START; descriptor < FIRST_OWN_DESCRIPTOR; descriptor++)
        close(descriptor);
    ssize_t got =
        socket_receive_descriptors(channel, label, STARTER_LABEL_SIZE, descriptors, STEPD_DESCRIPTOR_COUNT, 0);
    if (got <= 0)
        _exit(got < 0);
    return descriptors[STEPD_DESCRIPTOR_COUNT - 1] == STEPD_DESCRIPTOR_LINK;
}

/* Returns 0 in the child, -1 if there is none, and in the parent, once the child has its step. Without the handlers
 * that libraries have registered for a fork, which only cost time in a process with one thread. */
static pid_t fork_for_step(int channel, char *label)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    AUTO(descriptor) int listening = ends[0];
    AUTO(descriptor) int telling = ends[1];
    pid_t pid = _Fork();
    char taken = 1;
    if (pid == 0) {
        uv_default_loop(); /* while there is time */
        bool is_whole = receive_step(channel, label);
        if (write(telling, &taken, 1) < 0 && errno != EPIPE)
            log_fatal("cannot tell the starter of step %s: %s", label, strerror(errno));
        if (!is_whole)
            log_fatal("step %s has come without its descriptors", label);
    } else if (pid > 0) {
        descriptor_cleanup(&telling);
        if (read(listening, &taken, 1) != 1) /* slurmd has gone, or else will start another starter */
            exit(0);
    }
    return pid;
}

struct configuration *starter_serve(int argc, char **argv)
{
    AUTO(descriptor) int channel = fcntl(STARTER_DESCRIPTOR_CHANNEL, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    if (channel < 0)
        log_fatal("slurmstepd is started by slurmd, not by hand");
    program_invocation_short_name = "slurmstepd";
    set_title(argc, argv, "step-starter", "");
    struct configuration *configuration = read_configuration();
    hold_places();
    signal(SIGCHLD, SIG_IGN); /* so that the kernel reaps them */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, NULL);

    char label[STARTER_LABEL_SIZE + 1] = "";
    for (pid_t pid; (pid = fork_for_step(channel, label)) != 0;) {
        if (pid > 0)
            continue;
        /* A fork may work again by the time that a step comes. If not, slurmd learns so by the closing of its link. */
        socket_wait(channel, POLLIN, INT64_MAX);
        if ((pid = fork_for_step(channel, label)) == 0)
            break;
        if (pid < 0) {
            log_error("cannot start a step: %s", strerror(errno));
            receive_step(channel, (char[STARTER_LABEL_SIZE]){ 0 });
            hold_places();
        }
    }
    setsid();
    signal(SIGCHLD, SIG_DFL);
    set_title(argc, argv, "slurmstepd", label);
    return configuration;
}
