#include "slurmctld/server/submit_rules.h"

#include "common/wire/administration_messages.h"
#include "slurmctld/server/lua_rules.h"

struct submit_rules {
    struct server *server;
    struct worker *worker; /* one thread, which alone touches the script once it is loaded */
    struct lua_rules *script;
    bool all_partitions, require_time_limit;
    uint32_t references;
};

struct review {
    struct submit_rules *rules;
    uint64_t peer;
    uint32_t call;
    uint64_t nonce;
    const struct message_type *type;
    void *body;
    struct rule_context context;
    int result;
    struct error failure;
};

static bool names_plugin(const struct configuration *configuration, const char *name)
{
    AUTO(memory) char *prefixed = string_format("job_submit/%s", name);
    return list_text_contains(configuration->job_submit_plugins, name) ||
           list_text_contains(configuration->job_submit_plugins, prefixed);
}

int submit_rules_load(struct server *server, const struct configuration *configuration, struct submit_rules **ret_rules,
                      struct error *err)
{
    *ret_rules = NULL;
    if (!configuration->job_submit_plugins)
        return 0;
    AUTO(memory) char *path = configuration_sibling(configuration, "job_submit.lua");
    struct lua_rules *script = NULL;
    if (names_plugin(configuration, "lua") && !(script = lua_rules_load(path, err)))
        return -1;
    struct submit_rules rules = { server,
                                  worker_new(server->loop, 1),
                                  script,
                                  names_plugin(configuration, "all_partitions"),
                                  names_plugin(configuration, "require_timelimit"),
                                  1 };
    *ret_rules = memory_copy(&rules, sizeof rules);
    return 0;
}

void submit_rules_free(struct submit_rules *rules)
{
    if (!rules || --rules->references)
        return;
    worker_free(rules->worker);
    lua_rules_free(rules->script);
    free(rules);
}

static void offer_all_partitions(struct job_needs *needs, const struct vector *partitions)
{
    AUTO(vector) struct vector names = { 0 };
    VECTOR_EACH (const struct partition, partition, partitions)
        if (partition->state == PARTITION_UP || partition->state == PARTITION_DOWN)
            vector_add(&names, partition->name);
    needs->partition = strings_join(&names, ",");
}

static int review_submission(const struct submit_rules *rules, struct submit_request *submission,
                             struct rule_context *context, struct error *err)
{
    for (uint32_t index = 0; index < submission->components.count; index++) {
        struct job_request *request = submission->components.items[index];
        if (rules->script && lua_rules_review_submission(rules->script, submission, index, context, err) < 0)
            return -1;
        if (rules->all_partitions && !request->needs.partition)
            offer_all_partitions(&request->needs, &context->partitions);
        if (rules->require_time_limit &&
            (!request->needs.time_limit_minutes || request->needs.time_limit_minutes == UNLIMITED))
            return error_set(err, ERROR_INVALID_TIME_LIMIT, "Give one with --time.", MISSING_TIME_LIMIT_MESSAGE);
    }
    string_replace(&submission->notice, context->notice.data);
    return 0;
}

static int review_crontab(const struct submit_rules *rules, struct crontab *crontab, struct rule_context *context,
                          struct error *err)
{
    for (uint32_t index = 0; index < crontab->entries.count; index++)
        if (review_submission(rules, crontab->entries.items[index], context, err) < 0)
            return error_prefix(err, "entry %u", index + 1);
    return 0;
}

static void run_review(void *context)
{
    struct review *review = context;
    const struct submit_rules *rules = review->rules;
    if (review->type == &message_job_submit)
        review->result = review_submission(rules, review->body, &review->context, &review->failure);
    else if (review->type == &message_crontab_set)
        review->result = review_crontab(rules, review->body, &review->context, &review->failure);
    else
        review->result = lua_rules_review_update(rules->script, review->body, &review->context, &review->failure);
}

static void on_reviewed(void *context)
{
    AUTO(memory) struct review *review = context;
    struct peer *peer = peer_find(review->rules->server, review->peer);
    if (peer && review->result < 0) {
        error_notice(&review->failure, "%s", buffer_text(&review->context.notice));
        link_fail(peer->link, review->call, &review->failure);
    } else if (peer) {
        AUTO(buffer) struct buffer body = { 0 };
        record_encode(&body, review->type->body, review->body, 0);
        peer_pass_to_core(
            peer, &(struct message){ review->type->number, review->call, review->nonce, body.data, body.length });
    }
    if (peer)
        peer_resume(peer);
    record_free(review->type->body, review->body);
    rule_context_cleanup(&review->context);
    submit_rules_free(review->rules);
}

bool submit_rules_take(struct submit_rules *rules, struct peer *peer, const struct message *message)
{
    const struct message_type *type = message->number == message_job_submit.number    ? &message_job_submit
                                      : message->number == message_crontab_set.number ? &message_crontab_set
                                                                                      : &message_job_action;
    const struct controller *core = peer->server->core;
    if (!rules || !core || message->number != type->number)
        return false;
    void *body = record_new(type->body);
    const struct job_action *action = type == &message_job_action ? body : NULL;
    /* The core refuses what does not decode, and a crontab that is too long to be worth a review. */
    if (message_get(message, type, body, NULL) < 0 || (action && (action->kind != ACTION_UPDATE || !rules->script)) ||
        (type == &message_crontab_set && ((const struct crontab *)body)->entries.count > CRONTAB_ENTRIES_MAX)) {
        record_free(type->body, body);
        return false;
    }
    struct review *review = NEW(struct review);
    *review = (struct review){ rules, peer->caller.peer, message->call, message->nonce, type, body };
    review->context.uid = peer->caller.user->uid;
    review->context.gid = peer->caller.user->gid;
    review->context.user_name = string_copy(peer->caller.user->name);
    review->context.partitions = controller_copy_partitions(core, peer->caller.user);
    controller_copy_defaults(peer->server->core, peer->caller.user, &review->context.default_account,
                             &review->context.default_qos);
    if (action)
        review->context.job = controller_copy_job(core, &action->filter);
    rules->references++;
    peer_pause(peer);
    worker_submit(rules->worker, run_review, on_reviewed, review);
    return true;
}
