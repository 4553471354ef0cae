#include "cli/launch/feeder.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "cli/launch/command_loop.h"
#include "common/base/base.h"
#include "common/base/compression.h"
#include "common/base/map.h"
#include "common/wire/task_messages.h"

#define PIECE_SIZE (256 << 10)
#define INPUT_CALL 2
/* Nothing tells a process in the background that it has been brought to the foreground. */
#define BACKGROUND_RETRY_MS 500

struct feeder {
    int descriptor;
    uv_poll_t *poll; /* NULL for a file, which is always ready */
    uv_timer_t *timer;
    uint32_t absent_count;
    struct feeding feeding;
    struct map readers, busy; /* of struct link */
    bool ended;
};

static void want_more(struct feeder *feeder);

static void on_timer(uv_timer_t *timer)
{
    want_more(timer->data);
}

/* Another process that shares the pipe may have taken what was ready. Where the kernel can, it says so at once. */
static ssize_t read_ready(const struct feeder *feeder, char *room)
{
    ssize_t got =
        feeder->poll ? preadv2(feeder->descriptor, &(struct iovec){ room, PIECE_SIZE }, 1, -1, RWF_NOWAIT) : -1;
    return got >= 0 || (feeder->poll && errno == EAGAIN) ? got : read(feeder->descriptor, room, PIECE_SIZE);
}

static void send_piece(struct feeder *feeder)
{
    AUTO(task_input_value)
    struct task_input input = { .one_rank = feeder->feeding.one_rank, .rank = feeder->feeding.rank };
    ssize_t got = read_ready(feeder, buffer_reserve(&input.data, PIECE_SIZE));
    if (got < 0 && (errno == EAGAIN || errno == EINTR || (errno == EIO && isatty(feeder->descriptor)))) {
        uv_timer_start(feeder->timer, on_timer, errno == EIO ? BACKGROUND_RETRY_MS : 0, 0);
        return;
    }
    if (got < 0 && errno != EBADF) /* nohup leaves an input that cannot be read */
        log_error("cannot read the input: %s", strerror(errno));
    buffer_commit(&input.data, (size_t)MAX(got, 0));
    feeder->ended = got <= 0;
    if (feeder->ended && feeder->feeding.guest)
        return;
    if (!feeder->ended && feeder->feeding.compresses)
        compression_pack(&input.data);
    AUTO(buffer) struct buffer message = { 0 };
    message_put(&message, &message_task_input, INPUT_CALL, 0, &input);
    MAP_EACH (struct link, link, &feeder->readers) {
        link_send_encoded(link, message.data, message.length);
        map_put(&feeder->busy, (uintptr_t)link, link);
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    uv_poll_stop(poll);
    send_piece(poll->data);
}

static void want_more(struct feeder *feeder)
{
    bool wanted = !feeder->ended && !feeder->absent_count && feeder->readers.count && !feeder->busy.count;
    if (feeder->poll)
        uv_poll_start(feeder->poll, wanted ? UV_READABLE : 0, on_readable);
    else if (wanted)
        send_piece(feeder);
}

struct feeder *feeder_new(uv_loop_t *loop, int descriptor, uint32_t node_count, struct feeding feeding)
{
    struct feeder *feeder = NEW(struct feeder);
    *feeder = (struct feeder){ descriptor, NEW(uv_poll_t), timer_new(loop, feeder), node_count, feeding };
    int flags = fcntl(descriptor, F_GETFL);
    if (uv_poll_init(loop, feeder->poll, descriptor) < 0)
        free(STEAL(feeder->poll));
    else
        feeder->poll->data = feeder;
    fcntl(descriptor, F_SETFL, flags); /* libuv made it non-blocking, and other processes share it */
    return feeder;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void feeder_free(struct feeder *feeder)
{
    if (!feeder)
        return;
    if (feeder->poll)
        uv_close((uv_handle_t *)feeder->poll, free_handle);
    timer_free(feeder->timer);
    map_cleanup(&feeder->readers);
    map_cleanup(&feeder->busy);
    free(feeder);
}

void feeder_add(struct feeder *feeder, struct link *link)
{
    if (!feeder)
        return;
    if (link)
        map_put(&feeder->readers, (uintptr_t)link, link);
    feeder->absent_count--;
    want_more(feeder);
}

void feeder_remove(struct feeder *feeder, const struct link *link)
{
    if (!feeder || !map_remove(&feeder->readers, (uintptr_t)link))
        return;
    map_remove(&feeder->busy, (uintptr_t)link);
    want_more(feeder);
}

void feeder_take_answer(struct feeder *feeder, struct link *link, const struct message *answer)
{
    struct task_input_taken taken = { 0 };
    if (!feeder || answer->call != INPUT_CALL || !map_remove(&feeder->busy, (uintptr_t)link))
        return;
    if (message_get_reply(answer, &message_task_input, &taken, NULL) < 0 || !taken.wants_more)
        map_remove(&feeder->readers, (uintptr_t)link);
    want_more(feeder);
}
