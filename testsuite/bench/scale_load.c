/* The load for testsuite/bench/scale, on the real wire. It finds the controller as any command does.
 *
 *     scale-load nodes FIRST COUNT SECONDS   nodes nFIRST..., on which each job ends after about SECONDS
 *     scale-load submit USERS JOBS NODES     that many jobs, from users of their own if it runs as root
 *     scale-load poll CLIENTS JOBS           clients that each ask about some job ten times a second */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/net/client.h"
#include "common/net/uplink.h"
#include "common/text/number.h"
#include "common/wire/node_messages.h"

#define GPUS_PER_NODE 8
#define CPUS_PER_NODE 64
#define MEMORY_PER_NODE_MIB 512000
#define HEARTBEAT_MS 30000
#define POLL_MS 100
#define FIRST_UID 20000
#define SUBMITTERS_AT_ONCE 4
#define CALLS_IN_FLIGHT 64
#define SCRIPT "#!/bin/sh\n"

static struct configuration *configuration;

static void fail_on(const struct error *failure)
{
    if (failure)
        log_fatal_failure(failure);
}

/* Nodes */

struct emulated_node {
    char name[16];
    struct uplink *uplink;
    uv_timer_t heartbeat;
    struct vector steps; /* of struct emulated_step: running, or ended and not yet acknowledged */
    uint32_t run_ms;
};

struct emulated_step {
    struct step_presence presence;
    struct emulated_node *node;
    uv_timer_t timer;
    bool ended;
};

static void free_step(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_result_answered(void *context, void *reply, const struct error *failure)
{
    struct emulated_step *step = context;
    if (failure)
        return; /* it is reported again after the next registration */
    vector_remove(&step->node->steps, step);
    uv_close((uv_handle_t *)&step->timer, free_step);
}

static void report_end(uv_timer_t *timer)
{
    struct emulated_step *step = timer->data;
    step->ended = true;
    uv_timer_stop(timer);
    if (uplink_link(step->node->uplink))
        uplink_call(step->node->uplink, &message_step_ended,
                    &(struct step_result){ step->presence.key, step->presence.state_id, .end_time = time(NULL) },
                    on_result_answered, step);
}

static void take_launch(struct emulated_node *node, const struct message *message)
{
    AUTO(step_launch_value) struct step_launch launch = { 0 };
    if (message_get(message, &message_step_launch, &launch, NULL) < 0)
        return;
    struct emulated_step *step = NEW(struct emulated_step);
    *step = (struct emulated_step){ { launch.step->key, launch.state_id }, node };
    vector_add(&node->steps, step);
    uv_timer_init(uv_default_loop(), &step->timer);
    step->timer.data = step;
    uv_timer_start(&step->timer, report_end, node->run_ms / 2 + (uint64_t)random() % (node->run_ms + 1), 0);
}

static void take_termination(struct emulated_node *node, const struct message *message)
{
    AUTO(job_termination_value) struct job_termination order = { 0 };
    if (message_get(message, &message_job_terminate, &order, NULL) < 0)
        return;
    VECTOR_EACH (struct emulated_step, step, &node->steps)
        if (step->presence.key.job_id == order.key.job_id && !step->ended)
            report_end(&step->timer);
    uplink_call(node->uplink, &message_job_released, &(struct job_released){ order.key, order.state_id }, NULL, NULL);
}

static void on_connected(void *context)
{
    struct emulated_node *node = context;
    AUTO(node_registration_value)
    struct node_registration registration = {
        string_copy(node->name),
        string_copy(node->name),
        { CPUS_PER_NODE, 1, 2, CPUS_PER_NODE / 2, 1, MEMORY_PER_NODE_MIB, .boot_time = 1, .start_time = 1,
          .incarnation = 1 },
    };
    for (int gpu = 0; gpu < GPUS_PER_NODE; gpu++) {
        AUTO(memory) char *path = string_format("/dev/nvidia%d", gpu);
        vector_add(&registration.report.devices, gres_device_copy(&(struct gres_device){ "gpu", NULL, 1, path }));
    }
    VECTOR_EACH (const struct emulated_step, step, &node->steps)
        vector_add(&registration.steps, step_presence_copy(&step->presence));
    uplink_call(node->uplink, &message_node_register, &registration, NULL, NULL);
    VECTOR_EACH (struct emulated_step, step, &node->steps)
        if (step->ended)
            report_end(&step->timer);
}

static void on_order(void *context, const struct message *message)
{
    if (message->number == message_step_launch.number)
        take_launch(context, message);
    else if (message->number == message_job_terminate.number)
        take_termination(context, message);
    else if (message->number == message_node_order.number)
        uplink_redial(((struct emulated_node *)context)->uplink,
                      &(struct error){ ERROR_CONNECTION, "told to register again" });
}

static void send_heartbeat(uv_timer_t *timer)
{
    struct link *link = uplink_link(((const struct emulated_node *)timer->data)->uplink);
    if (link)
        link_send(link, &message_node_heartbeat, NULL);
}

static void start_nodes(uint32_t first, uint32_t count, uint32_t seconds)
{
    log_set_level(LEVEL_FATAL); /* thousands of links break at each restart */
    for (uint32_t number = first; number < first + count; number++) {
        struct emulated_node *node = NEW(struct emulated_node);
        snprintf(node->name, sizeof node->name, "n%u", number);
        node->run_ms = seconds * 1000;
        node->uplink =
            uplink_new(&(struct uplink_options){ uv_default_loop(), configuration, ROLE_NODE, .drops_calls = true,
                                                 .connected = on_connected, .message = on_order, .context = node });
        uv_timer_init(uv_default_loop(), &node->heartbeat);
        node->heartbeat.data = node;
        uv_timer_start(&node->heartbeat, send_heartbeat, (uint64_t)random() % HEARTBEAT_MS, HEARTBEAT_MS);
    }
}

/* Submitting */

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
    fail_on(failure);
    if (++submitter->answered == submitter->total)
        _exit(0);
    if (submitter->sent < submitter->total)
        submit_next(submitter);
}

static _Noreturn void submit_as_user(struct submitter submitter)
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

static int submit_all(uint32_t users, uint32_t jobs, uint32_t cluster_size)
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
                (struct submitter){ .user = user, .cluster_size = cluster_size, .total = DIVIDE_UP(jobs, users) });
    }
    return status != 0;
}

/* Polling */

struct poller {
    struct uplink *uplink;
    uv_timer_t timer;
    uint32_t jobs;
};

static void poll_once(uv_timer_t *timer);

static void on_polled(void *context, void *reply, const struct error *failure)
{
    uv_timer_start(&((struct poller *)context)->timer, poll_once, POLL_MS, 0);
}

static void poll_once(uv_timer_t *timer)
{
    struct poller *poller = timer->data;
    struct job_selector selector = { 1 + (uint32_t)random() % poller->jobs };
    struct job_query query = { { .selectors = { (void *[]){ &selector }, 1 } }, .brief = true };
    uplink_call(poller->uplink, &message_job_query, &query, on_polled, poller);
}

static void start_pollers(uint32_t count, uint32_t jobs)
{
    while (count--) {
        struct poller *poller = NEW(struct poller);
        poller->uplink = uplink_new(&(struct uplink_options){ uv_default_loop(), configuration, ROLE_USER });
        poller->jobs = jobs;
        uv_timer_init(uv_default_loop(), &poller->timer);
        poller->timer.data = poller;
        uv_timer_start(&poller->timer, poll_once, (uint64_t)random() % POLL_MS, 0);
    }
}

int main(int argc, char **argv)
{
    uint32_t numbers[3] = { 0 };
    bool polls = argc == 4 && string_equal(argv[1], "poll");
    bool valid = polls || (argc == 5 && list_text_contains("nodes,submit", argv[1]));
    for (int index = 2; valid && index < argc; index++)
        valid = number_parse_u32(argv[index], &numbers[index - 2], NULL) == 0 && numbers[index - 2];
    if (!valid)
        log_fatal("usage: scale-load nodes FIRST COUNT SECONDS | submit USERS JOBS NODES | poll CLIENTS JOBS");
    signal(SIGPIPE, SIG_IGN);
    configuration = client_load_configuration();
    if (string_equal(argv[1], "submit"))
        return submit_all(numbers[0], numbers[1], numbers[2]);
    if (polls)
        start_pollers(numbers[0], numbers[1]);
    else
        start_nodes(numbers[0], numbers[1], numbers[2]);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
