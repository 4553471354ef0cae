/* A node: slurmd's real core, on a machine that only pretends to run jobs. */
#pragma once

#include "slurmd/core/machine.h"
#include "world.h"

/* A claim in the spool, and the slurmstepd that holds it. Both outlive slurmd. */
struct spooled {
    struct claim claim;
    enum claim_state state;
    uint64_t busy_cores; /* as bits, while it has processes */
    int64_t end_ms;
    bool killed;
    struct local_step *follower; /* NULL if no slurmd is connected to it */
};

struct node_host {
    struct endpoint endpoint;
    char name[16];
    bool has_programs; /* a Prolog and an Epilog */
    uint64_t incarnation;
    int64_t boot_time;
    struct vector spool; /* of struct spooled */

    /* slurmd's process. */
    struct node_core core;
    bool running;
    bool doomed; /* it has been killed within its turn, and nothing that it still does has any effect */
    bool starts_clean;
    uint64_t run;
    int64_t start_time;
    int64_t next_heartbeat_ms;
    uint32_t last_call;
    struct map calls;     /* of struct open_call, on the present link */
    struct vector chores; /* of struct chore */
    int64_t user_known_until_ms;
};

struct open_call {
    report_answered *answered;
    void *context;
};

/* machine.c */

/* Lets steps and programs end when they are due, and tells a running slurmd. */
void machine_pass_time(struct node_host *node);
void machine_forget_calls(struct node_host *node);
/* Drops all that ends with slurmd's process. */
void machine_forget_slurmd(struct node_host *node);
void machine_kill_a_stepd(struct node_host *node);
/* Ends every process, and empties the spool or, as a disk would, keeps it. */
void machine_halt(struct node_host *node, bool keep_spool);
