/* The controllers' links. Their batches are gathered for a moment and stored in one transaction, or at once if someone
 * waits. If that fails, the link is closed: the controller still has them, and starts again from our position. */
#include "slurmdbd/server.h"

#define COMMIT_DELAY_MS 250
#define COMMIT_DELAY_MS_MAX 2000
#define REST_PER_WORK 3
#define BARRIER_TIMEOUT_MS 3000
#define RETURN_TIMEOUT_MS 2000 /* longer than a controller pauses between two attempts to connect */

struct feed {
    struct peer *peer;
    struct list_link member; /* in the server's `feeds`, from the welcome until the link closes */
    char *cluster;
    struct stream_position position; /* with the last batch that is stored */
    struct vector waiting;           /* of struct stream_batch */
    size_t waiting_bytes;
    bool is_writing;
    uint64_t write_began_ms, write_took_ms;
    struct vector passed; /* of struct barrier: those whose batches are not all stored yet */
    uint64_t settled_barrier;
    bool is_overdue; /* no one waits for it until it has settled a barrier again */
};

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    free(feed->cluster);
    stream_batch_list_cleanup(&feed->waiting);
    barrier_list_cleanup(&feed->passed);
    free(feed);
}

/* Barriers */

static void review_barriers(struct server *server);

static void on_barrier_timeout(uv_timer_t *timer)
{
    review_barriers(timer->data);
}

static bool is_settled(struct server *server, const struct task *waiter)
{
    if (server->awaited.count && uv_now(server->loop) < MIN(server->awaited_until_ms, waiter->deadline_ms))
        return false;
    LIST_EACH (struct feed, feed, &server->feeds, member) {
        if (feed->is_overdue || feed->settled_barrier >= waiter->barrier)
            continue;
        if (uv_now(server->loop) < waiter->deadline_ms)
            return false;
        log_warning("cluster %s is behind, so answers may lack its latest jobs", feed->cluster);
        feed->is_overdue = true;
    }
    return true;
}

static void review_barriers(struct server *server)
{
    struct task *waiter;
    while ((waiter = LIST_FIRST_ITEM(&server->barriers, struct task, queued)) && is_settled(server, waiter)) {
        list_remove(&server->barriers, &waiter->queued);
        waiter->next(waiter);
    }
    uint64_t now_ms = uv_now(server->loop), due_ms = waiter ? waiter->deadline_ms : 0;
    if (now_ms >= server->awaited_until_ms)
        strings_cleanup(&server->awaited);
    else
        due_ms = MIN(due_ms, server->awaited_until_ms);
    if (waiter)
        uv_timer_start(&server->barrier_timer, on_barrier_timeout, due_ms - now_ms, 0);
    else
        uv_timer_stop(&server->barrier_timer);
}

void feeds_expect(struct server *server, const char *cluster)
{
    uv_update_time(server->loop);
    names_insert(&server->awaited, cluster);
    server->awaited_until_ms = uv_now(server->loop) + RETURN_TIMEOUT_MS;
}

void feeds_await(struct task *task, task_stage *next)
{
    struct server *server = task->server;
    task->next = next;
    task->barrier = ++server->last_barrier;
    task->deadline_ms = uv_now(server->loop) + BARRIER_TIMEOUT_MS;
    list_append(&server->barriers, &task->queued);
    LIST_EACH (struct feed, feed, &server->feeds, member)
        if (!feed->is_overdue)
            link_send(feed->peer->link, &message_barrier, &(struct barrier){ task->barrier });
    review_barriers(server);
}

/* One that was overdue has missed later barriers, so it is sent the last. */
static void settle(struct feed *feed)
{
    struct server *server = feed->peer->server;
    while (feed->passed.count && ((struct barrier *)feed->passed.items[0])->sequence <= feed->position.sequence) {
        AUTO(barrier) struct barrier *barrier = vector_remove_at(&feed->passed, 0);
        feed->settled_barrier = barrier->number;
        if (STEAL(feed->is_overdue))
            link_send(feed->peer->link, &message_barrier, &(struct barrier){ server->last_barrier });
    }
    review_barriers(server);
}

/* Batches */

static void commit(struct feed *feed);

static int write_batches(struct task *task, struct sql *sql, struct error *err)
{
    return store_take_batches(sql, task->peer->feed->cluster, task->position, &task->batches, err);
}

static void on_commit_due(uv_timer_t *timer)
{
    LIST_EACH (struct feed, feed, &((struct server *)timer->data)->feeds, member)
        commit(feed);
}

static void commit_in_time(struct feed *feed)
{
    /* Jobs of one transaction share index pages and sums, so under load larger ones cost less a job. */
    uint64_t delay_ms = MIN(MAX(REST_PER_WORK * feed->write_took_ms, COMMIT_DELAY_MS), COMMIT_DELAY_MS_MAX);
    uv_timer_t *timer = &feed->peer->server->commit_timer;
    if (feed->passed.count || feed->waiting_bytes >= STREAM_WINDOW_BYTES / 2)
        commit(feed);
    else if (feed->waiting.count && !uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, on_commit_due, delay_ms, 0);
}

static void on_committed(struct task *task)
{
    struct peer *peer = task->peer;
    struct feed *feed = peer->feed;
    feed->is_writing = false;
    feed->write_took_ms = uv_now(task->server->loop) - feed->write_began_ms;
    if (task->failed && task->err.code != ERROR_DATABASE)
        log_failure(feed->cluster, &task->err);
    if (task->failed)
        peer_close(peer);
    if (peer->link) {
        feed->position.sequence = ((struct stream_batch *)task->batches.items[task->batches.count - 1])->sequence;
        link_send(peer->link, &message_stream_stored, &feed->position);
        settle(feed);
        commit_in_time(feed);
    }
    task_free(task);
}

static void commit(struct feed *feed)
{
    if (feed->is_writing || !feed->waiting.count || !feed->peer->link)
        return;
    feed->is_writing = true;
    feed->write_began_ms = uv_now(feed->peer->server->loop);
    struct task *task = task_new(feed->peer->server, feed->peer, NULL);
    task->batches = STEAL(feed->waiting);
    feed->waiting_bytes = 0;
    task->position = feed->position;
    task_write_freely(task, write_batches, on_committed);
}

static struct feed *welcomed_feed(const struct task *task)
{
    struct feed *feed = task->peer->feed;
    return feed && list_linked(&feed->member) ? feed : NULL;
}

void feed_take_batch(struct task *task)
{
    struct feed *feed = welcomed_feed(task);
    if (feed) {
        feed->waiting_bytes += ((const struct stream_batch *)task->body)->records.length;
        vector_add(&feed->waiting, STEAL(task->body));
        commit_in_time(feed);
    }
    task_free(task);
}

void feed_take_barrier(struct task *task)
{
    struct feed *feed = welcomed_feed(task);
    if (feed) {
        vector_add(&feed->passed, STEAL(task->body));
        settle(feed);
        commit_in_time(feed);
    }
    task_free(task);
}

/* The registry */

static bool concerns(const struct feed *feed, enum entity entity, const char *key)
{
    struct registry_key prefix = association_key(feed->cluster, NULL, NULL, NULL);
    prefix.text[strlen(feed->cluster) + 1] = '\0';
    return entity == ENTITY_ASSOCIATION ? string_after(key, prefix.text) != NULL
                                        : entity != ENTITY_CLUSTER && entity != ENTITY_ACCOUNT;
}

void feeds_announce(struct server *server, const struct vector *items)
{
    LIST_EACH (struct feed, feed, &server->feeds, member) {
        AUTO(vector) struct vector relevant = { 0 };
        VECTOR_EACH (struct registry_item, item, items)
            if (concerns(feed, item->entity, item->key))
                vector_add(&relevant, item);
        if (relevant.count)
            link_send(feed->peer->link, &message_registry_update, &(struct registry_update){ relevant });
    }
}

static void send_registry(const struct feed *feed)
{
    const struct registry *registry = &feed->peer->server->registry;
    AUTO(registry_update_value) struct registry_update update = { .whole = true };
    for (enum entity entity = 0; entity < ENTITY_COUNT; entity++)
        MAP_EACH (const struct registry_entry, entry, &registry->entries[entity])
            if (concerns(feed, entity, entry->key))
                vector_add(&update.items, registry_item_new(entity, entry->key, entry->record));
    link_send(feed->peer->link, &message_registry_update, &update);
}

/* Coming and going */

void feed_close(struct peer *peer)
{
    if (!peer->feed || !list_linked(&peer->feed->member))
        return;
    log_info("cluster %s has disconnected", peer->feed->cluster);
    list_remove(&peer->server->feeds, &peer->feed->member);
    feeds_expect(peer->server, peer->feed->cluster);
    review_barriers(peer->server);
}

/* A cluster has one link. That of a controller that was replaced may linger, or it may wake and call again. */
static int displace_rival(const struct feed *feed, struct error *err)
{
    LIST_EACH (struct feed, rival, &feed->peer->server->feeds, member) {
        if (!string_equal(rival->cluster, feed->cluster))
            continue;
        if (rival->position.state_id == feed->position.state_id && rival->position.epoch > feed->position.epoch)
            return error_set(err, ERROR_STANDBY, NULL, "its epoch %" PRIu64 " has been succeeded by %" PRIu64,
                             feed->position.epoch, rival->position.epoch);
        peer_close(rival->peer);
        break;
    }
    return 0;
}

static void on_registered(struct task *task)
{
    struct peer *peer = task->peer;
    struct feed *feed = peer->feed;
    if (peer->link && !list_linked(&feed->member) && (task->failed || displace_rival(feed, &task->err) < 0)) {
        if (task->err.code != ERROR_DATABASE)
            log_failure("a controller is refused", &task->err);
        peer_close(peer);
    }
    if (peer->link && !list_linked(&feed->member)) {
        const struct stream_position *stored = &task->position;
        bool continues = stored->state_id == feed->position.state_id && stored->epoch <= feed->position.epoch;
        feed->position.sequence = continues ? stored->sequence : 0;
        log_info("cluster %s has connected, and its records are stored up to batch %" PRIu64, feed->cluster,
                 feed->position.sequence);
        list_append(&task->server->feeds, &feed->member);
        names_remove(&task->server->awaited, feed->cluster);
        send_registry(feed);
        link_send(peer->link, &message_stream_welcome, stored);
        link_send(peer->link, &message_barrier, &(struct barrier){ task->server->last_barrier });
    }
    task_free(task);
}

/* A controller says hello again when it is reconfigured. */
void feed_take_hello(struct task *task)
{
    const struct stream_hello *hello = task->body;
    struct peer *peer = task->peer;
    if (!peer->feed) {
        peer->feed = NEW(struct feed);
        *peer->feed = (struct feed){ peer, .cluster = string_copy(hello->cluster),
                                     .position = { hello->state_id, hello->epoch } };
    }
    changes_register(task, on_registered);
}
