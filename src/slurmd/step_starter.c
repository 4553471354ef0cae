/* slurmd's end of the process that forks each slurmstepd, and of those that wait for another step. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/daemon/program.h"
#include "common/net/socket.h"
#include "slurmd/slurmd.h"

#define IDLE_STEPDS_MAX 64
#define IDLE_PATIENCE_MS 5000

struct stepd_channel {
    int socket;
    uint32_t uid;     /* one user's steps leave nothing in the memory that another's tasks are forked from */
    uint64_t starter; /* the serial number of the one that forked it, whose configuration it has */
};

struct step_starter {
    struct slurmd *slurmd;
    uint64_t serial;
    pid_t pid;
    int channel;
    struct vector idle; /* of struct stepd_channel, the longest idle first */
    uv_timer_t idle_timer;
};

void stepd_channel_close(struct stepd_channel *channel)
{
    if (channel)
        close(channel->socket);
    free(channel);
}

static void dismiss_idle(uv_timer_t *timer)
{
    struct step_starter *starter = timer->data;
    VECTOR_EACH (struct stepd_channel, channel, &starter->idle)
        stepd_channel_close(channel);
    vector_cleanup(&starter->idle);
}

void step_starter_keep(struct slurmd *slurmd, struct stepd_channel *channel)
{
    struct step_starter *starter = slurmd->starter;
    if (!starter || channel->starter != starter->serial) {
        stepd_channel_close(channel);
        return;
    }
    if (starter->idle.count == IDLE_STEPDS_MAX)
        stepd_channel_close(vector_remove_at(&starter->idle, 0));
    vector_add(&starter->idle, channel);
    uv_timer_start(&starter->idle_timer, dismiss_idle, IDLE_PATIENCE_MS, 0);
}

void step_starter_retire(struct slurmd *slurmd)
{
    struct step_starter *starter = STEAL(slurmd->starter);
    if (!starter)
        return;
    descriptor_cleanup(&starter->channel);
    dismiss_idle(&starter->idle_timer);
}

void step_starter_stop(struct slurmd *slurmd)
{
    if (slurmd->starter && kill(-slurmd->starter->pid, SIGKILL) == 0)
        waitpid(slurmd->starter->pid, NULL, 0);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_exited(void *context, int status)
{
    struct step_starter *starter = context;
    if (starter->slurmd->starter == starter)
        step_starter_retire(starter->slurmd);
    uv_close((uv_handle_t *)&starter->idle_timer, on_timer_closed);
}

int step_starter_write_file(const struct record_type *type, const void *record, struct error *err)
{
    AUTO(buffer) struct buffer encoded = { 0 };
    record_encode(&encoded, type, record, 0);
    AUTO(descriptor) int file = memfd_create(type->name, MFD_CLOEXEC);
    if (file < 0 || descriptor_write(file, encoded.data, encoded.length) < 0)
        return error_system(err, "cannot hand the step to slurmstepd");
    return descriptor_take(&file);
}

static int make_channel(int ends[2], struct error *err)
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? error_system(err, "cannot make a socket")
                                                                           : 0;
}

static int replace_starter(struct slurmd *slurmd, struct error *err)
{
    AUTO(descriptor)
    int setup = step_starter_write_file(&starter_setup_type,
                                        &(struct starter_setup){ slurmd->setup->configuration->given }, err);
    if (setup < 0)
        return -1;
    int ends[2];
    if (make_channel(ends, err) < 0)
        return -1;
    AUTO(descriptor) int ours = ends[0];
    AUTO(descriptor) int theirs = ends[1];
    AUTO(memory) char *room_for_title = string_format("%*s", STARTER_LABEL_SIZE, "");
    const int descriptors[] = { -1, -1, daemon_logs_to_stderr() ? STDERR_FILENO : -1,
                                [STARTER_DESCRIPTOR_CHANNEL] = theirs, [STARTER_DESCRIPTOR_SETUP] = setup };
    pid_t pid = program_spawn((char *[]){ slurmd->stepd_path, room_for_title, NULL }, environ, descriptors,
                              LENGTH_OF(descriptors));
    if (pid < 0)
        return error_system(err, "cannot run %s", slurmd->stepd_path);
    step_starter_retire(slurmd);
    static uint64_t serial;
    struct step_starter *starter = slurmd->starter = NEW(struct step_starter);
    *starter = (struct step_starter){ slurmd, ++serial, pid, descriptor_take(&ours), .idle_timer.data = starter };
    uv_timer_init(slurmd->loop, &starter->idle_timer);
    program_watch(slurmd->loop, pid, on_exited, starter);
    return 0;
}

static bool send_step(int channel, const struct buffer *label, const int *descriptors, size_t count)
{
    return socket_send_descriptors(channel, label->data, label->length, descriptors, count, MSG_DONTWAIT) == 0;
}

/* One that has exited meanwhile has closed its end, so the sending fails. */
static struct stepd_channel *send_to_idle(struct step_starter *starter, uint32_t uid, const struct buffer *label,
                                          const int *descriptors)
{
    for (uint32_t index = starter ? starter->idle.count : 0; index-- > 0;) {
        if (((const struct stepd_channel *)starter->idle.items[index])->uid != uid)
            continue;
        struct stepd_channel *channel = vector_remove_at(&starter->idle, index);
        if (send_step(channel->socket, label, descriptors, STEPD_DESCRIPTOR_CHANNEL))
            return channel;
        stepd_channel_close(channel);
    }
    return NULL;
}

static int send_to_starter(struct slurmd *slurmd, const struct buffer *label, const int *descriptors, struct error *err)
{
    if (slurmd->starter && send_step(slurmd->starter->channel, label, descriptors, STEPD_DESCRIPTOR_COUNT))
        return 0;
    /* There is none yet, or it has died, or it is far behind. */
    if (replace_starter(slurmd, err) < 0)
        return -1;
    return send_step(slurmd->starter->channel, label, descriptors, STEPD_DESCRIPTOR_COUNT)
               ? 0
               : error_system(err, "cannot hand the step to %s", slurmd->stepd_path);
}

struct stepd_channel *step_starter_start(struct slurmd *slurmd, const struct claim *claim, const int *descriptors,
                                         struct error *err)
{
    AUTO(buffer) struct buffer label = { 0 };
    buffer_format(&label, "[%u.", claim->step.key.job_id);
    step_id_format(&label, claim->step.key.step_id);
    buffer_add(&label, "]");
    struct stepd_channel *idle = send_to_idle(slurmd->starter, claim->uid, &label, descriptors);
    if (idle)
        return idle;

    int ends[2];
    if (make_channel(ends, err) < 0)
        return NULL;
    AUTO(descriptor) int ours = ends[0];
    AUTO(descriptor) int theirs = ends[1];
    int all[STEPD_DESCRIPTOR_COUNT] = { [STEPD_DESCRIPTOR_CHANNEL] = theirs };
    memcpy(all, descriptors, STEPD_DESCRIPTOR_CHANNEL * sizeof *all);
    if (send_to_starter(slurmd, &label, all, err) < 0)
        return NULL;
    struct stepd_channel channel = { descriptor_take(&ours), claim->uid, slurmd->starter->serial };
    return memory_copy(&channel, sizeof channel);
}
