/* A job's attempt on this node: its Prolog, its steps, and at the end its Epilog and the report that it is released. */
#pragma once

#include "common/base/identity.h"
#include "slurmd/slurmd.h"
#include "slurmd/spool.h"

enum attempt_phase {
    ATTEMPT_NEW,
    ATTEMPT_IN_PROLOG,
    ATTEMPT_READY,
    ATTEMPT_IN_EPILOG,
    ATTEMPT_RELEASED, /* until the controller has acknowledged that */
};

struct attempt {
    struct list_link link;
    struct slurmd *slurmd;
    struct claim claim;      /* with STEP_OF_ATTEMPT */
    struct job_share *share; /* NULL after a restart, until the controller sends one */
    enum attempt_phase phase;
    bool marked; /* its claim is in the spool */
    char *prolog_failure, *epilog_failure;
    struct vector steps; /* of struct local_step */
    bool terminating;
    bool lost_a_step; /* so it may have processes that no slurmstepd looks after */
    uint32_t cleanup_tries;
    uv_timer_t *retry;
};

/* A step is waiting, with `launch`; running, with `link`; or ended, with `result`, until that is acknowledged. */
struct local_step {
    struct attempt *attempt;
    struct claim claim;
    struct step_launch *launch;
    struct vector held_orders; /* of struct job_order: those that came while it waited */
    struct link *link;
    struct step_result *result;
    char *unkillable; /* why it has drained the node */
};

/* attempts.c */

void attempts_recover(struct slurmd *slurmd);
/* These take what they need out of their message. */
void attempts_launch(struct slurmd *slurmd, struct step_launch *launch);
void attempts_prepare(struct slurmd *slurmd, struct job_share *share);
void attempts_terminate(struct slurmd *slurmd, struct job_termination *termination);
void attempts_pass_order(struct slurmd *slurmd, const struct job_order *order);

/* Appends a struct step_presence for each attempt and each step. */
void attempts_list(const struct slurmd *slurmd, struct vector *presences);
void attempts_report_all(struct slurmd *slurmd);

/* Does whatever has become possible. */
void attempt_advance(struct attempt *attempt);
void attempt_terminate(struct attempt *attempt, enum job_state verdict);

/* local_steps.c */

struct local_step *local_step_add(struct attempt *attempt, uint32_t step_id);
void local_step_free(struct local_step *step);
void local_step_start(struct local_step *step, const struct identity *user);
/* Finds out how a step in the spool stands. It is freed if it never began. */
void local_step_adopt(struct local_step *step);
void local_step_order(struct local_step *step, const struct job_order *order);
/* For a step that is still waiting. */
void local_step_abandon(struct local_step *step, enum step_outcome outcome, const char *failure);
void local_step_report(struct local_step *step);

/* job_users.c */

/* The user, if a recent lookup is at hand. If not, one is begun, and all attempts are advanced when it has ended. */
const struct identity *job_users_get(struct slurmd *slurmd, uint32_t uid, uint32_t gid);

/* job_programs.c */

/* Runs each Prolog or Epilog in turn, up to the first that fails. False if there is none, and `done` is not called. */
bool job_programs_run(struct attempt *attempt, bool prolog, void (*done)(struct attempt *attempt, const char *failure));

/* orphans.c */

/* Kills what a dead slurmstepd has left of the attempt. False if there was anything to kill. */
bool orphans_kill(const struct attempt *attempt);
