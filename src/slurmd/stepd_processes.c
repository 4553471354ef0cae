/* Starts a slurmstepd for each step, and follows it to its end. */
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "slurmd/slurmd.h"

#define LOCK_PATIENCE_MS 1000

/* A process closes its descriptors one after another as it dies, so the lock may outlast the socket by a moment. */
enum claim_state machine_inspect_claim(const struct local_step *step, struct step_result *result)
{
    enum claim_state state;
    int64_t deadline_ms = clock_steady_ms() + LOCK_PATIENCE_MS;
    while ((state = spool_inspect(slurmd_of(step->attempt->core)->spool, &step->claim, true, result)) == CLAIM_HELD &&
           clock_steady_ms() < deadline_ms)
        clock_sleep_ms(1);
    return state;
}

static void on_closed(void *context, struct link *link, const struct error *why)
{
    local_step_note_exit(context);
}

static void on_message(void *context, struct link *link, const struct message *message)
{
    struct local_step *step = context;
    AUTO(node_trouble_value) struct node_trouble trouble = { 0 };
    if (message_get(message, &message_stepd_unkillable, &trouble, NULL) == 0 && trouble.reason) {
        if (!step->unkillable)
            node_programs_report_unkillable(slurmd_of(step->attempt->core), step->claim.step.key);
        local_step_note_unkillable(step, trouble.reason);
    }
}

static void follow(struct local_step *step, int socket)
{
    static const struct link_callbacks callbacks = { .message = on_message, .closed = on_closed };
    step->process = link_accept(
        &(struct link_options){ slurmd_of(step->attempt->core)->loop, .callbacks = &callbacks, .context = step },
        socket);
}

void machine_rejoin_step(struct local_step *step)
{
    int socket = spool_connect(slurmd_of(step->attempt->core)->spool, &step->claim, NULL);
    if (socket >= 0)
        follow(step, socket);
}

void machine_order_step(struct local_step *step, const struct job_order *order)
{
    link_send(step->process, &message_job_order, order);
}

/* The beginning */

static int write_start(const struct local_step *step, const struct identity *user, struct error *err)
{
    const struct slurmd *slurmd = slurmd_of(step->attempt->core);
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
    if (file < 0 || descriptor_write(file, encoded.data, encoded.length) < 0)
        return error_system(err, "cannot hand the step to slurmstepd");
    return descriptor_take(&file);
}

int machine_start_step(struct local_step *step, const struct identity *user, struct error *err)
{
    struct slurmd *slurmd = slurmd_of(step->attempt->core);
    if (geteuid() != 0 && user->uid != geteuid())
        return error_set(err, ERROR_ACCESS_DENIED, NULL,
                         "this slurmd is not root, so it runs only the jobs of its own user");
    AUTO(descriptor) int claim = spool_claim(slurmd->spool, &step->claim, err);
    AUTO(descriptor) int listener = claim < 0 ? -1 : spool_listen(slurmd->spool, &step->claim, err);
    AUTO(descriptor) int socket = listener < 0 ? -1 : spool_connect(slurmd->spool, &step->claim, err);
    AUTO(descriptor) int start = socket < 0 ? -1 : write_start(step, user, err);
    if (start < 0 || step_starter_start(slurmd, step->claim.step.key, (int[]){ start, claim, listener }, err) < 0)
        return -1;
    follow(step, descriptor_take(&socket));
    return 0;
}
