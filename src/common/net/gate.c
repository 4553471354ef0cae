#include "common/net/gate.h"

#include <sys/resource.h>

#include "common/base/base.h"
#include "common/base/list.h"
#include "common/net/listener.h"
#include "common/net/socket.h"

#define STRANGERS_MAX 4096
#define MUNGE_BACKLOG_MAX 256
#define MUNGE_BREATHER_MS 5
#define MUNGE_THREADS 4
#define COMPLAINT_INTERVAL_MS 1000

struct gate {
    struct gate_options options;
    struct listener *listener;
    struct worker *munge;
    struct list strangers; /* oldest first */
    uint32_t stranger_limit;
    uint64_t next_complaint_ms;
};

struct stranger {
    struct list_link place;
    struct gate *gate;
    struct link *link;
    char *address;
};

static void forget(struct stranger *stranger)
{
    list_remove(&stranger->gate->strangers, &stranger->place);
    free(stranger->address);
    free(stranger);
}

static void on_ready(void *context, struct link *link)
{
    const struct gate_options *options = &((struct stranger *)context)->gate->options;
    forget(context);
    options->admitted(options->context, link);
}

static void on_foreign(void *context, struct link *link, int socket)
{
    const struct gate_options *options = &((struct stranger *)context)->gate->options;
    forget(context);
    options->foreign(options->context, socket);
}

static void on_closed(void *context, struct link *link, const struct error *why)
{
    struct stranger *stranger = context;
    struct gate *gate = stranger->gate;
    if (why->code == ERROR_AUTHENTICATION && uv_now(gate->options.loop) >= gate->next_complaint_ms) {
        gate->next_complaint_ms = uv_now(gate->options.loop) + COMPLAINT_INTERVAL_MS;
        log_error("refused a connection from %s: %s", string_or(stranger->address, "an unknown address"), why->message);
    }
    forget(stranger);
}

static void turn_away_oldest(struct gate *gate)
{
    struct stranger *oldest = LIST_FIRST_ITEM(&gate->strangers, struct stranger, place);
    link_close(oldest->link);
    forget(oldest);
}

static void on_accepted(void *context, int socket)
{
    static const struct link_callbacks callbacks = { .ready = on_ready, .closed = on_closed, .foreign = on_foreign };
    struct gate *gate = context;
    if (gate->strangers.count >= gate->stranger_limit)
        turn_away_oldest(gate);
    struct stranger *stranger = NEW(struct stranger);
    struct link_options options = { gate->options.loop, &gate->options.trust,
                                    gate->munge,        gate->options.handshake_timeout_ms,
                                    &callbacks,         stranger };
    *stranger = (struct stranger){ .gate = gate,
                                   .address = socket_peer_address(socket),
                                   .link = link_accept(&options, socket) };
    list_append(&gate->strangers, &stranger->place);
    /* When a whole cluster connects at once, accepting faster than MUNGE checks would turn away honest peers. */
    if (worker_backlog(gate->munge) > MIN(MUNGE_BACKLOG_MAX, gate->stranger_limit / 2))
        listener_pause(gate->listener, MUNGE_BREATHER_MS);
    link_read_now(stranger->link);
}

struct gate *gate_new(const struct gate_options *options, int socket)
{
    struct rlimit descriptors = { 1024, 1024 };
    getrlimit(RLIMIT_NOFILE, &descriptors);
    struct gate *gate = NEW(struct gate);
    gate->options = *options;
    gate->stranger_limit = (uint32_t)MAX(MIN(descriptors.rlim_cur / 4, STRANGERS_MAX), 1);
    gate->munge = worker_new(options->loop, MUNGE_THREADS);
    socket_accept_with_data(socket);
    gate->listener = listener_new(options->loop, socket, on_accepted, gate);
    return gate;
}

void gate_free(struct gate *gate)
{
    if (!gate)
        return;
    listener_free(gate->listener);
    while (gate->strangers.count)
        turn_away_oldest(gate);
    worker_free(gate->munge);
    free(gate);
}
