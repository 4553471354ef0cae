/* Changing the registry. Changes take turns. Each is tried on the registry, stored, and only then applied and
 * announced, so no one sees what the database does not have. */
#include <time.h>

#include "common/net/socket.h"
#include "slurmdbd/server.h"

static int save_items(void *context, struct sql *sql, struct error *err)
{
    return store_save_registry(sql, context, &(struct vector){ 0 }, err);
}

static void apply(struct server *server, const struct vector *items)
{
    VECTOR_EACH (const struct registry_item, item, items)
        registry_apply(&server->registry, item, NULL); /* we have just encoded it */
}

int changes_load(struct server *server, struct sql *sql, struct error *err)
{
    if (store_load_registry(sql, &server->registry, err) < 0)
        return -1;
    AUTO(registry_item_list) struct vector items = { 0 };
    struct draft draft = { &server->registry };
    edit_add_foundations(&draft);
    draft_items(&draft, &items);
    draft_discard(&draft);
    if (items.count && sql_transaction(sql, true, save_items, &items, err) < 0)
        return -1;
    apply(server, &items);
    return 0;
}

/* Trying */

static int try_edits(struct task *task, struct draft *draft, struct error *err)
{
    const struct edit_request *request = task->body;
    struct edit_report *report = task->reply;
    const struct dbd_settings *settings = task->server->settings;
    struct editor editor = { task->peer->name, peer_level(task->peer), !settings->disable_coordinators,
                             settings->default_qos };
    if (edits_try(draft, &editor, &request->edits, err) < 0)
        return -1;
    draft_items(draft, &task->items);
    report->text = buffer_take(&draft->report);

    report->change_count = task->items.count;
    VECTOR_EACH (const struct edit, edit, &request->edits)
        if (task->items.count)
            vector_add(&task->transactions, edit_describe(edit, editor.name, time(NULL)));
    VECTOR_EACH (const struct revision, revision, &draft->revisions) {
        const struct association *gone =
            revision->entity == ENTITY_ASSOCIATION && !revision->after ? revision->before : NULL;
        if (gone && gone->user)
            vector_add(&task->removed, association_copy(gone));
    }
    return 0;
}

static int try_registration(struct task *task, struct draft *draft, struct error *err)
{
    AUTO(memory) char *address = task->peer->link ? socket_peer_address(link_socket(task->peer->link)) : NULL;
    if (edit_register_cluster(draft, task->body, address, task->server->settings->default_qos, err) < 0)
        return -1;
    draft_items(draft, &task->items);
    return 0;
}

/* Storing */

static int write_change(struct task *task, struct sql *sql, struct error *err)
{
    VECTOR_EACH (const struct association, association, &task->removed) {
        int64_t count;
        if (store_count_open_jobs(sql, association, &count, err) < 0)
            return -1;
        if (count)
            return error_set(
                err, ERROR_INVALID, NULL,
                "Error with request: Job(s) active, cancel job(s) before remove\n  C = %-10s A = %-10s U = %s",
                association->cluster, association->account, association->user);
    }
    if (task->type == &message_stream_hello &&
        store_read_position(sql, ((const struct stream_hello *)task->body)->cluster, &task->position, err) < 0)
        return -1;
    if (task->type == &message_edit && ((const struct edit_request *)task->body)->rehearsal)
        registry_item_list_cleanup(&task->items);
    return task->items.count ? store_save_registry(sql, &task->items, &task->transactions, err) : 0;
}

static void take_turn(struct server *server);

static void on_stored(struct task *task)
{
    struct server *server = task->server;
    if (!task->failed) {
        apply(server, &task->items);
        feeds_announce(server, &task->items);
    }
    list_remove(&server->changes, &task->queued);
    server->is_changing = false;
    task->after_change(task);
    take_turn(server);
}

static void take_turn(struct server *server)
{
    struct task *task;
    while (!server->is_changing && (task = LIST_FIRST_ITEM(&server->changes, struct task, queued))) {
        struct draft draft = { &server->registry };
        task->failed = (task->type == &message_edit ? try_edits : try_registration)(task, &draft, &task->err) < 0;
        draft_discard(&draft);
        if (task->failed) {
            list_remove(&server->changes, &task->queued);
            task->after_change(task);
        } else {
            server->is_changing = true;
            task_write(task, write_change, on_stored);
        }
    }
}

static void enqueue(struct task *task, task_stage *next)
{
    task->after_change = next;
    list_append(&task->server->changes, &task->queued);
    take_turn(task->server);
}

void changes_register(struct task *task, task_stage *next)
{
    enqueue(task, next);
}

static void answer_when_in_force(struct task *task)
{
    if (task->failed || !task->items.count)
        task_finish(task);
    else
        feeds_await(task, task_finish);
}

static void enqueue_edit(struct task *task)
{
    enqueue(task, answer_when_in_force);
}

/* What still has jobs is not deleted, so the database must first know of those that have just ended. */
void changes_take_edit(struct task *task)
{
    bool deletes = false;
    VECTOR_EACH (const struct edit, edit, &((const struct edit_request *)task->body)->edits)
        deletes |= edit->action == EDIT_DELETE;
    if (deletes)
        feeds_await(task, enqueue_edit);
    else
        enqueue_edit(task);
}
