/* Starts a slurmstepd for each step, and follows it to its result. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/daemon/program.h"
#include "common/node/cgroup.h"
#include "slurmd/attempts.h"

#define LOCK_PATIENCE_MS 1000

struct local_step *local_step_add(struct attempt *attempt, uint32_t step_id)
{
    struct local_step *step = NEW(struct local_step);
    step->attempt = attempt;
    step->claim = attempt->claim;
    step->claim.step.key.step_id = step_id;
    vector_add(&attempt->steps, step);
    return step;
}

void local_step_free(struct local_step *step)
{
    spool_remove(step->attempt->slurmd->spool, &step->claim, !step->result || step->result->outcome == OUTCOME_LOST);
    vector_remove(&step->attempt->steps, step);
    step_launch_free(step->launch);
    job_order_list_cleanup(&step->held_orders);
    step_result_free(step->result);
    free(step->unkillable);
    free(step);
}

/* The end */

static void on_acknowledged(void *context, void *reply, const struct error *failure)
{
    if (!failure)
        local_step_free(context);
}

void local_step_report(struct local_step *step)
{
    struct slurmd *slurmd = step->attempt->slurmd;
    if (step->unkillable)
        controller_link_report(slurmd, &message_node_trouble,
                               &(struct node_trouble){ FAULT_UNKILLABLE, step->result ? NULL : step->unkillable }, NULL,
                               NULL);
    if (step->result)
        controller_link_report(slurmd, &message_step_ended, step->result, on_acknowledged, step);
}

static void take_result(struct local_step *step, struct step_result *result)
{
    result->key = step->claim.step.key;
    result->state_id = step->claim.step.state_id;
    step->result = memory_copy(result, sizeof *result);
    step_launch_free(STEAL(step->launch));
    if (result->failure)
        log_error("job %u: %s", result->key.job_id, result->failure);
    local_step_report(step);
}

void local_step_abandon(struct local_step *step, enum step_outcome outcome, const char *failure)
{
    take_result(step, &(struct step_result){ .outcome = outcome,
                                             .exit_status = failure ? 0 : SIGTERM,
                                             .failure = string_copy(failure),
                                             .end_time = clock_wall_ms() / 1000 });
}

/* A process closes its descriptors one after another as it dies, so the lock may outlast the socket by a moment. */
static enum claim_state inspect_ended(const struct local_step *step, struct step_result *result)
{
    enum claim_state state;
    int64_t deadline_ms = clock_steady_ms() + LOCK_PATIENCE_MS;
    while ((state = spool_inspect(step->attempt->slurmd->spool, &step->claim, true, result)) == CLAIM_HELD &&
           clock_steady_ms() < deadline_ms)
        clock_sleep_ms(1);
    return state;
}

static void conclude(struct local_step *step, enum claim_state state, struct step_result *result)
{
    if (state == CLAIM_FULFILLED) {
        take_result(step, result);
    } else if (state == CLAIM_UNUSED) {
        local_step_abandon(step, OUTCOME_NODE_FAULT,
                           "slurmstepd ended before it could start the step; see slurmd's log");
    } else {
        step->attempt->lost_a_step = true;
        cgroup_remove(step->attempt->slurmd->cgroup_home, step->claim.step.key, false);
        local_step_abandon(step, OUTCOME_LOST, "slurmstepd died while the step ran");
    }
}

static void on_closed(void *context, struct link *link, const struct error *why)
{
    struct local_step *step = context;
    struct attempt *attempt = step->attempt;
    struct step_result result = { 0 };
    step->link = NULL;
    conclude(step, inspect_ended(step, &result), &result);

    /* The job is over with its script. Cleaning up at once lets the controller store both facts with one sync. */
    if (step->claim.step.key.step_id == STEP_BATCH && attempt->share)
        attempt_terminate(attempt, JOB_COMPLETED);
    else if (attempt->terminating)
        attempt_advance(attempt);
}

static void on_message(void *context, struct link *link, const struct message *message)
{
    struct local_step *step = context;
    AUTO(node_trouble_value) struct node_trouble trouble = { 0 };
    if (message_get(message, &message_stepd_unkillable, &trouble, NULL) == 0 && trouble.reason) {
        if (!step->unkillable)
            node_programs_report_unkillable(step->attempt->slurmd, step->claim.step.key);
        string_replace(&step->unkillable, trouble.reason);
        local_step_report(step);
    }
}

static void follow(struct local_step *step, int socket)
{
    static const struct link_callbacks callbacks = { .message = on_message, .closed = on_closed };
    step->link = link_accept(
        &(struct link_options){ step->attempt->slurmd->loop, .callbacks = &callbacks, .context = step }, socket);
}

void local_step_adopt(struct local_step *step)
{
    struct step_result result = { 0 };
    int socket = spool_connect(step->attempt->slurmd->spool, &step->claim, NULL);
    enum claim_state state = socket >= 0 ? CLAIM_HELD : inspect_ended(step, &result);
    if (socket >= 0)
        follow(step, socket);
    else if (state == CLAIM_UNUSED)
        local_step_free(step);
    else
        conclude(step, state, &result);
}

void local_step_order(struct local_step *step, const struct job_order *order)
{
    if (step->link)
        link_send(step->link, &message_job_order, order);
    else if (step->launch && order->kind == ORDER_KILL)
        local_step_abandon(step, OUTCOME_EXITED, NULL);
    else if (step->launch)
        vector_add(&step->held_orders, job_order_copy(order));
}

/* The beginning */

static int write_start(const struct local_step *step, const struct identity *user, struct error *err)
{
    const struct slurmd *slurmd = step->attempt->slurmd;
    const struct node_setup *setup = slurmd->setup;
    AUTO(memory) char *scratch_prefix = spool_scratch_prefix(slurmd->spool, &step->claim);
    struct stepd_start start = { .launch = *step->launch,
                                 .node = setup->definition,
                                 .devices = setup->report.devices,
                                 .settings = setup->configuration->given,
                                 .cgroup_settings = slurmd->cgroup_settings,
                                 .configuration_path = setup->configuration->path,
                                 .topology = string_equal(setup->configuration->task_plugins, "task/none")
                                                 ? NULL
                                                 : setup->cpu_map,
                                 .cgroup_home = slurmd->cgroup_home,
                                 .scratch_prefix = scratch_prefix,
                                 .log_path = (char *)daemon_log_path(),
                                 .log_level = log_get_level(),
                                 .log_to_stderr = daemon_logs_to_stderr(),
                                 .groups = user->groups,
                                 .home = user->home,
                                 .shell = user->shell };
    AUTO(buffer) struct buffer encoded = { 0 };
    record_encode(&encoded, &stepd_start_type, &start, 0);
    AUTO(descriptor) int file = memfd_create("step", MFD_CLOEXEC);
    if (file < 0 || descriptor_write(file, encoded.data, encoded.length) < 0 || lseek(file, 0, SEEK_SET) < 0)
        return error_system(err, "cannot hand the step to slurmstepd");
    return descriptor_take(&file);
}

static int spawn_stepd(struct local_step *step, const struct identity *user, struct error *err)
{
    struct slurmd *slurmd = step->attempt->slurmd;
    AUTO(descriptor) int claim = spool_claim(slurmd->spool, &step->claim, err);
    AUTO(descriptor) int listener = claim < 0 ? -1 : spool_listen(slurmd->spool, &step->claim, err);
    AUTO(descriptor) int socket = listener < 0 ? -1 : spool_connect(slurmd->spool, &step->claim, err);
    AUTO(descriptor) int start = socket < 0 ? -1 : write_start(step, user, err);
    if (start < 0)
        return -1;

    AUTO(buffer) struct buffer label = { 0 };
    buffer_format(&label, "[%u.", step->claim.step.key.job_id);
    step_id_format(&label, step->claim.step.key.step_id);
    buffer_add(&label, "]");
    const int descriptors[] = { -1,
                                -1,
                                daemon_logs_to_stderr() ? STDERR_FILENO : -1,
                                [STEPD_DESCRIPTOR_START] = start,
                                [STEPD_DESCRIPTOR_CLAIM] = claim,
                                [STEPD_DESCRIPTOR_LISTENER] = listener };
    pid_t pid =
        program_spawn((char *[]){ slurmd->stepd_path, label.data, NULL }, environ, descriptors, LENGTH_OF(descriptors));
    if (pid < 0)
        return error_system(err, "cannot run %s", slurmd->stepd_path);
    program_watch(slurmd->loop, pid, NULL, NULL);
    follow(step, descriptor_take(&socket));
    return 0;
}

void local_step_start(struct local_step *step, const struct identity *user)
{
    struct error err;
    if (geteuid() != 0 && user->uid != geteuid()) {
        local_step_abandon(step, OUTCOME_NOT_STARTED,
                           "this slurmd is not root, so it runs only the jobs of its own user");
    } else if (step->claim.step.key.step_id == STEP_BATCH && !step->launch->script.length) {
        local_step_abandon(step, OUTCOME_NOT_STARTED, "the controller could not read the job's script from its state");
    } else if (spawn_stepd(step, user, &err) < 0) {
        local_step_abandon(step, OUTCOME_NODE_FAULT, err.message);
    } else {
        step_launch_free(STEAL(step->launch));
        VECTOR_EACH (const struct job_order, order, &step->held_orders)
            link_send(step->link, &message_job_order, order);
    }
}
