#include <sys/wait.h>
#include <unistd.h>

#include "common/wire/job_messages.h"
#include "load.h"

#define SUBMITTERS_AT_ONCE 100
#define CALLS_IN_FLIGHT 4
#define SCRIPT "#!/bin/sh\n"

struct submitter {
    struct uplink *uplink;
    uint32_t user, cluster_size;
    uint32_t sent, answered, total;
};

/* Each user has three shapes. One job in a hundred takes several whole nodes, and so needs a plan. */
static struct job_needs needs_of(const struct submitter *submitter)
{
    static char *const gpus[] = { "gpu:1", "gpu:1", "gpu:2", "gpu:4" };
    uint32_t user = submitter->user, kind = submitter->sent % 2;
    if (submitter->sent % 100 == 99)
        return (struct job_needs){ .min_nodes = MIN(2U << user % 5, submitter->cluster_size),
                                   .gres_per_node = "gpu:8",
                                   .time_limit_minutes = 60 };
    return (struct job_needs){ .gres_per_node = gpus[kind * (1 + user % 3)],
                               .cpus_per_task = 1 + user % 8,
                               .memory_per_node_mib = 8000U << user % 3,
                               .time_limit_minutes = 10 + kind + user % 200 };
}

static void on_submitted(void *context, void *reply, const struct error *failure);

static void submit_next(struct submitter *submitter)
{
    struct job_request request = { needs_of(submitter), { .name = "load", .work_directory = "/" } };
    submitter->sent++;
    uplink_call(submitter->uplink, &message_job_submit,
                &(struct submit_request){ { (void *[]){ &request }, 1 }, { SCRIPT, strlen(SCRIPT) } }, on_submitted,
                submitter);
}

static void on_submitted(void *context, void *reply, const struct error *failure)
{
    struct submitter *submitter = context;
    if (failure)
        log_fatal_failure(failure);
    if (++submitter->answered == submitter->total)
        _exit(0);
    if (submitter->sent < submitter->total)
        submit_next(submitter);
}

static _Noreturn void submit_as_user(const struct configuration *configuration, struct submitter submitter)
{
    uint32_t uid = FIRST_UID + submitter.user;
    if (geteuid() == 0 && (setgid(uid) < 0 || setuid(uid) < 0))
        log_fatal("cannot become user %u: %s", uid, strerror(errno));
    submitter.uplink =
        uplink_new(&(struct uplink_options){ uv_default_loop(), configuration, ROLE_USER, .patience_ms = 60000 });
    while (submitter.sent < MIN(submitter.total, CALLS_IN_FLIGHT))
        submit_next(&submitter);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    _exit(1);
}

int submitters_run(const struct configuration *configuration, uint32_t users, uint32_t jobs, uint32_t cluster_size)
{
    int status = 0;
    for (uint32_t user = 0; user < users + SUBMITTERS_AT_ONCE && !status; user++) {
        if (user >= SUBMITTERS_AT_ONCE)
            wait(&status);
        pid_t child = user < users ? fork() : 1;
        if (child < 0)
            log_fatal("cannot fork: %s", strerror(errno));
        if (!child)
            submit_as_user(
                configuration,
                (struct submitter){ .user = user, .cluster_size = cluster_size, .total = DIVIDE_UP(jobs, users) });
    }
    return status != 0;
}
