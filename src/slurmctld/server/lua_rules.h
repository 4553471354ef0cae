/* job_submit.lua, with the interface that Slurm gives it: slurm_job_submit(job, partitions, uid) and
 * slurm_job_modify(request, job, partitions, uid). Use one instance from one thread at a time. */
#pragma once

#include "common/model/partition.h"
#include "common/wire/job_messages.h"

#define MISSING_TIME_LIMIT_MESSAGE "Time limit specification required, but not provided"

/* Copies of what a rule may look at, as it runs outside the core. */
struct rule_context {
    uint32_t uid, gid;
    char *user_name;
    char *default_account, *default_qos; /* NULL without accounting */
    struct vector partitions;            /* of struct partition: those that the user may use */
    struct job *job;                     /* the one being changed, or NULL */
    struct buffer notice;                /* what slurm.log_user() has said */
};

void rule_context_cleanup(struct rule_context *context);

struct lua_rules;

/* The file is read again whenever it has changed. If it is broken then, the last good one stays in force. */
struct lua_rules *lua_rules_load(const char *path, struct error *err);
void lua_rules_free(struct lua_rules *rules);

int lua_rules_review_submission(struct lua_rules *rules, struct submit_request *submission, uint32_t component,
                                struct rule_context *context, struct error *err);
int lua_rules_review_update(struct lua_rules *rules, struct job_action *action, struct rule_context *context,
                            struct error *err);
