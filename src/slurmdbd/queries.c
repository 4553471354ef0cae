/* Answering questions, within PrivateData. */
#include <time.h>

#include "slurmdbd/server.h"

static bool is_private(const struct task *task, const char *subject)
{
    return peer_level(task->peer) == ADMIN_LEVEL_NONE &&
           list_text_contains_fold(task->server->settings->private_data, subject);
}

void task_restrict_to_caller(struct task *task)
{
    const struct registry *registry = &task->server->registry;
    const struct user *user = registry_get(registry, ENTITY_USER, task->peer->name);
    task->privacy.user = string_copy(task->peer->name);
    MAP_EACH (const struct registry_entry, entry, &registry->entries[ENTITY_ASSOCIATION]) {
        const struct association *association = entry->record;
        if (!association->user && registry_coordinates(registry, user, association->cluster, association->account))
            strings_add(&task->privacy.accounts, association->account);
    }
}

/* The registry */

/* The caller's own associations and those that they coordinate, by address; with their users and accounts; and the
 * accounts' associations above them, from which they inherit. */
static void mark_visible(const struct task *task, struct map *visible)
{
    const struct registry *registry = &task->server->registry;
    MAP_EACH (const struct registry_entry, entry, &registry->entries[ENTITY_ASSOCIATION]) {
        const struct association *association = entry->record;
        if (!privacy_allows(&task->privacy, association->user, association->account))
            continue;
        const void *related[] = { registry_get(registry, ENTITY_USER, association->user),
                                  registry_get(registry, ENTITY_ACCOUNT, association->account) };
        for (size_t index = 0; index < LENGTH_OF(related); index++)
            if (related[index])
                map_put(visible, (uintptr_t)related[index], (void *)related[index]);
        for (; association; association = association_parent(registry, association))
            map_put(visible, (uintptr_t)association, (void *)association);
    }
}

void query_registry(struct task *task)
{
    const struct registry_query *query = task->body;
    struct registry_update *reply = task->reply;
    uint32_t hidden = (is_private(task, "users") ? ENTITY_BIT(ENTITY_USER) | ENTITY_BIT(ENTITY_ASSOCIATION) : 0) |
                      (is_private(task, "accounts") ? ENTITY_BIT(ENTITY_ACCOUNT) : 0);
    AUTO(map) struct map visible = { 0 };
    if (hidden) {
        task_restrict_to_caller(task);
        mark_visible(task, &visible);
    }
    for (enum entity entity = 0; entity < ENTITY_COUNT; entity++)
        MAP_EACH (const struct registry_entry, entry, &task->server->registry.entries[entity])
            if (query->entities & ENTITY_BIT(entity) &&
                (!(hidden & ENTITY_BIT(entity)) || map_get(&visible, (uintptr_t)entry->record)))
                vector_add(&reply->items, registry_item_new(entity, entry->key, entry->record));
    task_finish(task);
}

/* Jobs */

static int read_page(struct task *task, struct sql *sql, struct error *err)
{
    struct peer *peer = task->peer;
    struct history_page *page = task->reply;
    if (task->body) {
        cursor_free(peer->cursor);
        peer->cursor = cursor_open(sql, task->body, &task->privacy, err);
    }
    if (!peer->cursor || cursor_read(peer->cursor, sql, &task->encoded_reply, err) < 0)
        return -1;
    page->now = time(NULL);
    page->more = cursor_has_more(peer->cursor);
    if (!page->more)
        cursor_free(STEAL(peer->cursor));
    return 0;
}

static void start_page(struct task *task)
{
    task_read(task, read_page, task_finish);
}

void query_history(struct task *task)
{
    if (is_private(task, "jobs"))
        task_restrict_to_caller(task);
    feeds_await(task, start_page);
}

void query_more_history(struct task *task)
{
    if (task->peer->cursor) {
        start_page(task);
        return;
    }
    error_set(&task->err, ERROR_PROTOCOL, NULL, "no query is open on this connection");
    task_fail(task);
}

/* Events, transactions and usage */

static int read_events(struct task *task, struct sql *sql, struct error *err)
{
    struct event_log *log = task->reply;
    if (store_read_events(sql, task->body, log, err) < 0)
        return -1;
    if (task->privacy.user)
        reservation_record_list_cleanup(&log->reservations);
    return 0;
}

static void start_events(struct task *task)
{
    task_read(task, read_events, task_finish);
}

static void refuse_as_private(struct task *task)
{
    error_refuse(&task->err, ERROR_ACCESS_DENIED, "PrivateData in slurmdbd.conf keeps these for operators.");
    task_fail(task);
}

void query_events(struct task *task)
{
    if (is_private(task, "reservations"))
        task_restrict_to_caller(task);
    if (is_private(task, "events"))
        refuse_as_private(task);
    else
        feeds_await(task, start_events);
}

static int read_transactions(struct task *task, struct sql *sql, struct error *err)
{
    return store_read_transactions(sql, task->body, &((struct transaction_log *)task->reply)->transactions, err);
}

void query_transactions(struct task *task)
{
    if (is_private(task, "users") || is_private(task, "accounts"))
        refuse_as_private(task);
    else
        task_read(task, read_transactions, task_finish);
}

static int read_usage(struct task *task, struct sql *sql, struct error *err)
{
    AUTO(usage_row_list) struct vector rows = { 0 };
    if (store_read_usage(sql, task->body, time(NULL), &rows, err) < 0)
        return -1;
    VECTOR_EACH (const struct usage_row, row, &rows)
        if (privacy_allows(&task->privacy, row->user, row->account))
            record_encode_nested(&task->encoded_reply, USAGE_REPORT_TAG_ROWS, &usage_row_type, row, 0);
    return 0;
}

static void start_usage(struct task *task)
{
    task_read(task, read_usage, task_finish);
}

void query_usage(struct task *task)
{
    if (is_private(task, "usage") || (is_private(task, "jobs") && ((const struct period_query *)task->body)->by_size))
        task_restrict_to_caller(task);
    feeds_await(task, start_usage);
}

static int read_load(struct task *task, struct sql *sql, struct error *err)
{
    return store_read_load(sql, task->body, time(NULL), &((struct load_report *)task->reply)->hours, err);
}

static void start_load(struct task *task)
{
    task_read(task, read_load, task_finish);
}

void query_load(struct task *task)
{
    if (is_private(task, "usage"))
        refuse_as_private(task);
    else
        feeds_await(task, start_load);
}
