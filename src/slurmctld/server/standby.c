#include "slurmctld/server/standby.h"

#include "common/base/clock.h"
#include "common/net/connection.h"

#define ROUND_INTERVAL_MS 250
#define PROBE_TIMEOUT_MS 2000
#define REFUSAL_PATIENCE_MS 2000
#define HANDOVER_TIMEOUT_MS 60000

enum sighting {
    SIGHTED_LEADING,
    SIGHTED_WAITING,
    SIGHTED_REFUSING,
    SIGHTED_SILENT,
};

struct other {
    struct controller_host *host;
    struct connection *connection;
    enum sighting sighting;
    int64_t last_answer_ms;
    int64_t refusing_since_ms;
};

/* During a round, the worker owns all but `takeover_asked`. */
struct standby {
    uv_timer_t timer;
    struct server *server;
    struct worker *worker;
    struct trust trust;
    uint32_t own_index, count;
    int64_t timeout_ms;
    struct other *others;
    bool deposed, takeover_asked, taking_over, should_lead;
};

static void probe(const struct standby *standby, struct other *other)
{
    AUTO(ping_reply_value) struct ping_reply reply = { 0 };
    bool fresh = !other->connection;
    errno = 0;
    if (fresh)
        other->connection =
            connection_open(other->host->address, other->host->port, &standby->trust, PROBE_TIMEOUT_MS, NULL);
    bool refused = !other->connection && errno == ECONNREFUSED;
    int64_t now_ms = clock_steady_ms();
    if (other->connection && connection_call(other->connection, &message_ping, 0, NULL, &reply, NULL) == 0) {
        other->sighting = reply.leading ? SIGHTED_LEADING : SIGHTED_WAITING;
        other->last_answer_ms = now_ms;
        return;
    }
    connection_free(STEAL(other->connection));
    if (refused && other->sighting != SIGHTED_REFUSING)
        other->refusing_since_ms = now_ms;
    other->sighting = refused ? SIGHTED_REFUSING : SIGHTED_SILENT;
}

static bool given_up(const struct standby *standby, const struct other *other)
{
    int64_t now_ms = clock_steady_ms();
    return (other->sighting == SIGHTED_REFUSING && now_ms - other->refusing_since_ms >= REFUSAL_PATIENCE_MS) ||
           (other->sighting >= SIGHTED_REFUSING && now_ms - other->last_answer_ms >= standby->timeout_ms);
}

static bool ask_to_step_down(struct other *other, bool and_exit)
{
    struct error err;
    connection_set_timeout(other->connection, HANDOVER_TIMEOUT_MS);
    if (connection_call(other->connection, &message_step_down, 0, &(struct shutdown_request){ and_exit }, NULL, &err) ==
        0)
        return true;
    log_error("the controller on %s did not step down: %s", other->host->name, err.message);
    connection_free(STEAL(other->connection));
    return false;
}

static void run_round(void *context)
{
    struct standby *standby = context;
    bool own_turn = true;
    for (uint32_t index = 0; index < standby->count; index++) {
        struct other *other = &standby->others[index];
        if (index == standby->own_index)
            continue;
        probe(standby, other);
        bool ahead = index < standby->own_index, answers = other->sighting < SIGHTED_REFUSING;
        if (answers ? ahead : (ahead || standby->deposed) && !given_up(standby, other))
            own_turn = false;
    }
    standby->should_lead = own_turn || standby->taking_over;
    for (uint32_t index = 0; index < standby->count && standby->should_lead; index++) {
        struct other *other = &standby->others[index];
        bool ahead = index < standby->own_index; /* it would take the lead back, so it has to go */
        if (other->connection && (ahead || other->sighting == SIGHTED_LEADING))
            standby->should_lead = ask_to_step_down(other, ahead) || standby->taking_over;
    }
}

static void start_round(uv_timer_t *timer);

static void on_round_over(void *context)
{
    struct standby *standby = context;
    struct server *server = standby->server;
    if (!standby->should_lead) {
        uv_timer_start(&standby->timer, start_round, standby->takeover_asked ? 0 : ROUND_INTERVAL_MS, 0);
        return;
    }
    standby_end(server);
    server_lead(server);
}

static void start_round(uv_timer_t *timer)
{
    struct standby *standby = timer->data;
    standby->taking_over = standby->takeover_asked;
    worker_submit(standby->worker, run_round, on_round_over, standby);
}

void standby_begin(struct server *server, bool deposed)
{
    const struct configuration *configuration = server->configuration;
    struct standby *standby = NEW(struct standby);
    *standby = (struct standby){ .server = server,
                                 .worker = worker_new(server->loop, 1),
                                 .trust = server->trust,
                                 .own_index = server->host_index,
                                 .count = configuration->controllers.count,
                                 .timeout_ms = configuration->controller_timeout_seconds * INT64_C(1000),
                                 .others = NEW_ARRAY(struct other, configuration->controllers.count),
                                 .deposed = deposed };
    for (uint32_t index = 0; index < standby->count; index++)
        standby->others[index] = (struct other){ controller_host_copy(configuration->controllers.items[index]), NULL,
                                                 SIGHTED_SILENT, clock_steady_ms() };
    uv_timer_init(server->loop, &standby->timer);
    standby->timer.data = standby;
    server->standby = standby;
    start_round(&standby->timer);
}

void standby_take_over(struct server *server)
{
    if (server->standby)
        server->standby->takeover_asked = true;
}

static void release(uv_handle_t *timer)
{
    free(timer->data);
}

void standby_end(struct server *server)
{
    struct standby *standby = STEAL(server->standby);
    if (!standby)
        return;
    worker_free(standby->worker);
    for (uint32_t index = 0; index < standby->count; index++) {
        controller_host_free(standby->others[index].host);
        connection_free(standby->others[index].connection);
    }
    free(standby->others);
    uv_close((uv_handle_t *)&standby->timer, release);
}
