/* The states of jobs and steps. */
#pragma once

#include "common/base/error.h"

enum job_state {
    JOB_PENDING,
    JOB_RUNNING,
    JOB_SUSPENDED,
    /* Final states. */
    JOB_COMPLETED,
    JOB_CANCELLED,
    JOB_FAILED,
    JOB_TIMEOUT,
    JOB_NODE_FAIL,
    JOB_PREEMPTED,
    JOB_BOOT_FAIL,
    JOB_DEADLINE,
    JOB_OUT_OF_MEMORY,
    /* Only shown: a job is never stored in one of these. See job_shown_state(). */
    JOB_COMPLETING,
    JOB_CONFIGURING,
    JOB_REQUEUED,
    JOB_REQUEUE_HOLD,
    JOB_SPECIAL_EXIT,
    JOB_STOPPED,
    /* Names that filters accept and that no job has. */
    JOB_REQUEUE_FEDERATION,
    JOB_RESERVATION_DELETED,
    JOB_RESIZING,
    JOB_REVOKED,
    JOB_SIGNALING,
    JOB_STAGE_OUT,
    JOB_STATE_COUNT,
};

#define JOB_STATE_BIT(state) (UINT32_C(1) << (state))
#define JOB_STATES_ALL (JOB_STATE_BIT(JOB_STATE_COUNT) - 1)

static inline bool job_state_final(enum job_state state)
{
    return state >= JOB_COMPLETED && state <= JOB_OUT_OF_MEMORY;
}

const char *job_state_name(enum job_state state); /* "PENDING" */
const char *job_state_code(enum job_state state); /* "PD" */
/* A name or a code, in any case. */
int job_state_parse(const char *text, enum job_state *ret_state, struct error *err);
/* A list of them, or "all", as JOB_STATE_BITs. */
int job_states_parse(const char *text, uint32_t *ret_states, struct error *err);

/* An exit status is what wait() gives. These read it as the ExitCode=CODE:SIGNAL of scontrol and sacct. */
static inline uint32_t exit_status_code(uint32_t status)
{
    return status >> 8 & 0xff;
}

static inline uint32_t exit_status_signal(uint32_t status)
{
    return status & 0x7f;
}

static inline uint32_t exit_status_of_code(uint32_t code)
{
    return (code & 0xff) << 8;
}

/* As a shell would report it: the code, or 128 plus the signal. */
static inline uint32_t exit_status_for_shell(uint32_t status)
{
    return exit_status_signal(status) ? 128 + exit_status_signal(status) : exit_status_code(status);
}

static inline uint32_t exit_status_worse(uint32_t left, uint32_t right)
{
    return exit_status_for_shell(right) > exit_status_for_shell(left) ? right : left;
}
