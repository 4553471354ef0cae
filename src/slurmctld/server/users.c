#include "slurmctld/server/users.h"

#define FRESH_MS 60000
#define LOOKUP_THREADS 4
#define CONNECTIONS_PER_USER_MAX 8192
/* Far above what a loop of sbatch reaches. SlurmctldParameters=rl_bucket_size and rl_refill_rate change them. */
#define DEFAULT_BURST 20000
#define DEFAULT_REQUESTS_PER_SECOND 5000
#define LONGEST_PAUSE_MS 2000 /* below MessageTimeout, so that the flooder's commands are slow but do not fail */

struct known_user {
    struct server *server;
    uint32_t uid, gid;
    struct identity *identity; /* NULL until the first lookup ends */
    struct identity *found;    /* the worker's */
    bool looking;
    uint64_t looked_up_ms;
    struct vector peers;
    double tokens;
    uint64_t refilled_ms;
};

struct users {
    struct map known; /* by uid and gid */
    struct worker *names;
};

struct pause {
    uv_timer_t timer;
    struct server *server;
    uint64_t peer;
};

struct users *users_new(struct server *server)
{
    struct users *users = NEW(struct users);
    users->names = worker_new(server->loop, LOOKUP_THREADS);
    return users;
}

static void look_up(void *context)
{
    struct known_user *user = context;
    user->found = identity_lookup(user->uid, user->gid);
}

static void on_looked_up(void *context)
{
    struct known_user *user = context;
    AUTO(identity) struct identity *before = user->identity;
    user->identity = STEAL(user->found);
    user->looking = false;
    user->looked_up_ms = uv_now(user->server->loop);
    VECTOR_EACH (struct peer, peer, &user->peers) {
        bool waited = !peer->caller.user;
        peer->caller.user = user->identity;
        if (waited)
            peer_resume(peer);
    }
}

static bool is_trusted(const struct peer *peer, uint32_t uid)
{
    return peer->caller.role != ROLE_USER || uid == 0 || uid == peer->server->trust.slurm_uid;
}

static void on_pause_closed(uv_handle_t *timer)
{
    free(timer);
}

static void on_pause_over(uv_timer_t *timer)
{
    struct pause *pause = (struct pause *)timer;
    struct peer *peer = peer_find(pause->server, pause->peer);
    if (peer)
        peer_resume(peer);
    uv_close((uv_handle_t *)timer, on_pause_closed);
}

static void slow_down(struct peer *peer, double cost)
{
    struct known_user *user = peer->user;
    struct server *server = peer->server;
    if (is_trusted(peer, user->uid))
        return;
    const char *parameters = server->configuration->controller_parameters;
    double per_ms = (double)MAX(list_text_number(parameters, "rl_refill_rate", DEFAULT_REQUESTS_PER_SECOND), 1) /
                    (double)MAX(list_text_number(parameters, "rl_refill_period", 1), 1) / 1000;
    double burst = (double)list_text_number(parameters, "rl_bucket_size", DEFAULT_BURST);
    uint64_t now_ms = uv_now(server->loop);
    double refilled = user->refilled_ms ? user->tokens + (double)(now_ms - user->refilled_ms) * per_ms : burst;
    user->tokens = MAX(MIN(refilled, burst) - cost, -LONGEST_PAUSE_MS * per_ms);
    user->refilled_ms = now_ms;
    if (user->tokens >= 0)
        return;

    struct pause *pause = NEW(struct pause);
    *pause = (struct pause){ .server = server, .peer = peer->caller.peer };
    uv_timer_init(server->loop, &pause->timer);
    uv_timer_start(&pause->timer, on_pause_over, (uint64_t)(-user->tokens / per_ms) + 1, 0);
    peer_pause(peer);
}

void users_charge(struct peer *peer)
{
    slow_down(peer, 1);
}

int users_attach(struct peer *peer, uint32_t uid, uint32_t gid, struct error *err)
{
    struct server *server = peer->server;
    uint64_t key = (uint64_t)uid << 32 | gid;
    struct known_user *user = map_get(&server->users->known, key);
    if (!user) {
        user = memory_copy(&(struct known_user){ server, uid, gid }, sizeof *user);
        map_put(&server->users->known, key, user);
    }
    if (user->peers.count >= CONNECTIONS_PER_USER_MAX && !is_trusted(peer, uid))
        return error_set(err, ERROR_TOO_LARGE, NULL, "uid %u has %d connections already", uid,
                         CONNECTIONS_PER_USER_MAX);

    /* An old entry is still good enough for a daemon, or for root: they must not wait for a directory server. */
    bool stale = !user->identity || uv_now(server->loop) - user->looked_up_ms > FRESH_MS;
    peer->user = user;
    peer->caller.user = stale && !is_trusted(peer, uid) ? NULL : user->identity;
    vector_add(&user->peers, peer);
    if (!peer->caller.user)
        peer_pause(peer);
    if (stale && !user->looking) {
        user->looking = true;
        worker_submit(server->users->names, look_up, on_looked_up, user);
    }
    slow_down(peer, 0);
    return 0;
}

void users_detach(struct peer *peer)
{
    struct vector *peers = peer->user ? &STEAL(peer->user)->peers : NULL;
    for (uint32_t index = peers ? peers->count : 0; index-- > 0;) { /* short connections are near the end */
        if (peers->items[index] == peer) {
            vector_remove_at(peers, index);
            break;
        }
    }
    peer->caller.user = NULL;
}
