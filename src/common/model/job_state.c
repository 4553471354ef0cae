#include "common/model/job_state.h"

#include "common/base/base.h"

static const struct {
    const char *name;
    const char *code;
} states[JOB_STATE_COUNT + 1] = {
    [JOB_PENDING] = { "PENDING", "PD" },
    [JOB_RUNNING] = { "RUNNING", "R" },
    [JOB_SUSPENDED] = { "SUSPENDED", "S" },
    [JOB_COMPLETED] = { "COMPLETED", "CD" },
    [JOB_CANCELLED] = { "CANCELLED", "CA" },
    [JOB_FAILED] = { "FAILED", "F" },
    [JOB_TIMEOUT] = { "TIMEOUT", "TO" },
    [JOB_NODE_FAIL] = { "NODE_FAIL", "NF" },
    [JOB_PREEMPTED] = { "PREEMPTED", "PR" },
    [JOB_BOOT_FAIL] = { "BOOT_FAIL", "BF" },
    [JOB_DEADLINE] = { "DEADLINE", "DL" },
    [JOB_OUT_OF_MEMORY] = { "OUT_OF_MEMORY", "OOM" },
    [JOB_COMPLETING] = { "COMPLETING", "CG" },
    [JOB_CONFIGURING] = { "CONFIGURING", "CF" },
    [JOB_REQUEUED] = { "REQUEUED", "RQ" },
    [JOB_REQUEUE_HOLD] = { "REQUEUE_HOLD", "RH" },
    [JOB_SPECIAL_EXIT] = { "SPECIAL_EXIT", "SE" },
    [JOB_REQUEUE_FEDERATION] = { "REQUEUE_FED", "RF" },
    [JOB_RESERVATION_DELETED] = { "RESV_DEL_HOLD", "RD" },
    [JOB_RESIZING] = { "RESIZING", "RS" },
    [JOB_REVOKED] = { "REVOKED", "RV" },
    [JOB_SIGNALING] = { "SIGNALING", "SI" },
    [JOB_STAGE_OUT] = { "STAGE_OUT", "SO" },
    [JOB_STOPPED] = { "STOPPED", "ST" },
    [JOB_STATE_COUNT] = { "UNKNOWN", "?" },
};

const char *job_state_name(enum job_state state)
{
    return states[MIN(state, JOB_STATE_COUNT)].name;
}

const char *job_state_code(enum job_state state)
{
    return states[MIN(state, JOB_STATE_COUNT)].code;
}

int job_state_parse(const char *text, enum job_state *ret_state, struct error *err)
{
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (string_equal_fold(text, states[state].name) || string_equal_fold(text, states[state].code)) {
            *ret_state = state;
            return 0;
        }
    }
    return error_set(err, ERROR_INVALID, "States include PENDING (PD), RUNNING (R), COMPLETED (CD) and FAILED (F).",
                     "Invalid job state specified: %s", text);
}

int job_states_parse(const char *text, uint32_t *ret_states, struct error *err)
{
    uint32_t bits = 0;
    AUTO(strings) struct vector words = strings_split(text, ",");
    VECTOR_EACH (const char, word, &words) {
        enum job_state state = JOB_PENDING;
        if (string_equal_fold(word, "all"))
            bits = JOB_STATES_ALL;
        else if (job_state_parse(word, &state, err) < 0)
            return -1;
        bits |= JOB_STATE_BIT(state);
    }
    *ret_states = bits;
    return 0;
}
