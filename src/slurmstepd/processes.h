/* The step's processes. slurmstepd is a subreaper, so whatever its tasks start stays its descendant, however it
 * daemonizes. With cgroups they are read from the step's group, and otherwise found in /proc. */
#pragma once

#include "slurmstepd/stepd.h"

struct process {
    pid_t pid, parent, session;
    char state;
    char name[16];
    uint64_t cpu_ticks; /* these two with the children that it has reaped */
    uint64_t major_faults;
    uint64_t virtual_bytes;
    uint64_t resident_pages;
};

/* Of struct process, each parent before its children. Free it with processes_cleanup(). */
struct vector processes_list(const struct stepd *stepd);
void processes_cleanup(struct vector *processes);
/* Whether any is left, the MPI server included. It reads nothing. */
bool processes_remain(const struct stepd *stepd);
/* "1234 python3 D, 1240 ...". */
char *processes_describe(const struct stepd *stepd);

void processes_signal(const struct stepd *stepd, int signal);
void processes_signal_tasks(const struct stepd *stepd, int signal); /* without their children */
void processes_terminate(const struct stepd *stepd);                /* SIGTERM and SIGCONT */
void processes_kill(const struct stepd *stepd);
