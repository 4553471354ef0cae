#include "slurmstepd/starter.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/net/socket.h"
#include "common/wire/stepd_messages.h"

/* What ps shows is the memory of the arguments, for which slurmd has left room. */
static void set_title(int argc, char **argv, const char *name, const char *label)
{
    size_t room = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]) + 1;
    memset(argv[0], 0, room);
    snprintf(argv[0], room, "%s%s%s", name, *label ? ": " : "", label);
    prctl(PR_SET_NAME, name);
}

/* Out of the way of the descriptors that arrive, which then take the lowest free numbers in their order. */
static int take_channel(void)
{
    int channel = fcntl(STARTER_DESCRIPTOR_CHANNEL, F_DUPFD_CLOEXEC, STEPD_DESCRIPTOR_START + STEPD_DESCRIPTOR_COUNT);
    if (channel < 0)
        log_fatal("slurmstepd is started by slurmd, not by hand");
    for (int descriptor = STEPD_DESCRIPTOR_START; descriptor < channel; descriptor++)
        close(descriptor);
    return channel;
}

void starter_serve(int argc, char **argv)
{
    int channel = take_channel();
    program_invocation_short_name = "slurmstepd";
    set_title(argc, argv, "step-starter", "");
    signal(SIGCHLD, SIG_IGN); /* so that the kernel reaps them */
    for (;;) {
        char label[STARTER_LABEL_SIZE + 1] = "";
        int descriptors[STEPD_DESCRIPTOR_COUNT];
        ssize_t got =
            socket_receive_descriptors(channel, label, STARTER_LABEL_SIZE, descriptors, STEPD_DESCRIPTOR_COUNT, 0);
        if (got <= 0)
            exit(got < 0);
        /* If there is no child, slurmd learns so by the closing of the step's socket. */
        pid_t pid = descriptors[STEPD_DESCRIPTOR_COUNT - 1] == STEPD_DESCRIPTOR_LINK ? fork() : -1;
        if (pid == 0) {
            close(channel);
            setsid();
            signal(SIGCHLD, SIG_DFL);
            set_title(argc, argv, "slurmstepd", label);
            return;
        }
        if (pid < 0)
            log_error("cannot start step %s: %s", label, strerror(errno));
        for (int index = 0; index < STEPD_DESCRIPTOR_COUNT; index++)
            close(descriptors[index]);
    }
}
