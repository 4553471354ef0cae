/* The paths below /slurmdb/. */
#include <time.h>

#include "common/base/clock.h"
#include "common/text/date.h"
#include "common/text/hostlist.h"
#include "common/text/number.h"
#include "common/view/accounting_schemas.h"
#include "common/view/controller_schemas.h"
#include "slurmrestd/input.h"

static int add_history(struct call *call, const struct message_type *type, const struct history_filter *filter,
                       struct error *err);

static int add_more_history(struct call *call, struct error *err)
{
    return add_history(call, &message_history_more, NULL, err);
}

static int add_history(struct call *call, const struct message_type *type, const struct history_filter *filter,
                       struct error *err)
{
    AUTO(history_page_value) struct history_page page = { 0 };
    if (database_call(&call->database, type, filter, &page, err) < 0)
        return -1;
    VECTOR_EACH (const struct job_record, record, &page.jobs)
        answer_add_job_record(&call->answer, record, page.now);
    if (filter && !page.jobs.count && !page.more)
        call_warn(call, "No jobs were found");
    call->more = page.more ? add_more_history : NULL;
    return 0;
}

/* Unix seconds, or a date as sacct takes it. */
static int read_time(const struct call *call, const char *name, int64_t *time_out, struct error *err)
{
    const char *text = call_argument(call, name);
    if (!text || number_parse_signed(text, 0, INT64_MAX, time_out, NULL) == 0)
        return 0;
    return date_parse(text, time(NULL), DATE_BEHIND, time_out, err) < 0 ? error_prefix(err, "%s", name) : 0;
}

static struct vector list_argument(const struct call *call, const char *name)
{
    return strings_split(call_argument(call, name), ",");
}

static int get_history(struct call *call, struct error *err)
{
    AUTO(history_filter_value)
    struct history_filter filter = {
        .clusters = strings_split(string_or(call_argument(call, "cluster"), call->answer.cluster), ","),
        .users = list_argument(call, "users"),
        .accounts = list_argument(call, "account"),
        .partitions = list_argument(call, "partition"),
        .qos = list_argument(call, "qos"),
        .names = list_argument(call, "job_name"),
        .wckeys = list_argument(call, "wckey"),
        .reservations = list_argument(call, "reservation"),
        .every_run = string_equal(call_argument(call, "show_duplicates"), "true"),
        .without_steps = string_equal(call_argument(call, "skip_steps"), "true"),
    };
    const char *ids = string_or(call->parameter, call_argument(call, "step")), *states = call_argument(call, "state");
    document_put_array(&call->answer.document, "jobs");
    if (job_selectors_parse(ids, &filter.selectors, err) < 0 ||
        (states && job_states_parse(states, &filter.states, err) < 0) ||
        hostlist_expand(call_argument(call, "node"), &filter.nodes, err) < 0 ||
        (!filter.selectors.count && date_parse("today", time(NULL), DATE_BEHIND, &filter.since, err) < 0) ||
        read_time(call, "start_time", &filter.since, err) < 0 || read_time(call, "end_time", &filter.until, err) < 0)
        return -1;
    return add_history(call, &message_history_query, &filter, err);
}

static bool argument_admits(const struct call *call, const char *name, const char *value)
{
    return !call_argument(call, name) || list_text_contains(call_argument(call, name), string_or(value, ""));
}

static bool entity_wanted(const struct call *call, enum entity entity, const void *record)
{
    const struct association *association = record;
    if (entity == ENTITY_ASSOCIATION)
        return argument_admits(call, "account", association->account) &&
               argument_admits(call, "user", association->user) &&
               argument_admits(call, "cluster", association->cluster) &&
               argument_admits(call, "partition", association->partition);
    struct registry_key key = registry_key_of(entity, record);
    return call->parameter ? string_equal(key.text, call->parameter) : argument_admits(call, "name", key.text);
}

/* The route's result names the kind of record. */
static enum entity entity_of(const struct call *call)
{
    return (enum entity)call->route->result.argument;
}

static int get_entities(struct call *call, struct error *err)
{
    AUTO(registry) struct registry registry = { 0 };
    int result = database_load_registry(&call->database, ENTITIES_ALL, &registry, err);
    AUTO(vector) struct vector all = registry_list(&registry, entity_of(call));
    AUTO(vector) struct vector chosen = { 0 };
    VECTOR_EACH (void, record, &all)
        if (entity_wanted(call, entity_of(call), record))
            vector_add(&chosen, record);
    answer_put_entities(&call->answer, &registry, entity_of(call), &chosen);
    if (result == 0 && !chosen.count)
        call_warn(call, "Nothing was found");
    return result;
}

static int apply_edits(struct call *call, const struct edit_request *request, uint32_t *ret_count, struct error *err)
{
    AUTO(edit_report_value) struct edit_report report = { 0 };
    if (database_call(&call->database, &message_edit, request, &report, err) < 0)
        return -1;
    if (report.warnings)
        call_warn(call, "%s", report.warnings);
    *ret_count = report.change_count;
    return 0;
}

static struct edit *add_edit(struct edit_request *request, enum edit_action action, enum entity entity)
{
    struct edit *edit = memory_copy(&(struct edit){ action, entity }, sizeof *edit);
    vector_add(&request->edits, edit);
    return edit;
}

static int delete_entity(struct call *call, struct error *err)
{
    AUTO(edit_request_value) struct edit_request request = { 0 };
    settings_add(&add_edit(&request, EDIT_DELETE, entity_of(call))->conditions, "Name", call->parameter);
    uint32_t count = 0;
    document_put_array(&call->answer.document, call->route->result.path);
    if (apply_edits(call, &request, &count, err) < 0)
        return -1;
    if (count)
        document_text(&call->answer.document, call->parameter);
    return 0;
}

/* An association is its user's, or without one, its account's. Other records name themselves. */
static void fill_edit(struct edit *edit, const struct vector *settings)
{
    bool of_user = !string_empty(settings_find(settings, "User"));
    if (edit->entity == ENTITY_ASSOCIATION)
        edit->entity = of_user ? ENTITY_USER : ENTITY_ACCOUNT;
    VECTOR_EACH (const struct setting, setting, settings) {
        if (string_empty(setting->value))
            continue;
        if (string_equal(setting->key, of_user ? "User" : "Account"))
            settings_add(&edit->conditions, "Name", setting->value);
        else
            settings_add(list_text_contains("Name,Account,Cluster,Partition", setting->key) ? &edit->conditions
                                                                                            : &edit->settings,
                         setting->key, string_equal(setting->value, "UNLIMITED") ? "-1" : setting->value);
    }
}

static int put_entities(struct call *call, struct error *err)
{
    const struct input *list = &call->route->input->inputs[0];
    AUTO(vector) struct vector objects = input_list(call->body, list->path);
    if (!objects.count)
        return error_set(err, ERROR_INVALID, NULL, "\"%s\" is missing or empty", list->path);
    AUTO(edit_request_value) struct edit_request request = { 0 };
    VECTOR_EACH (struct json_object, object, &objects) {
        AUTO(setting_list) struct vector settings = { 0 };
        if (input_to_settings(call, list->nested, object, &settings, err) < 0)
            return -1;
        fill_edit(add_edit(&request, EDIT_ENSURE, entity_of(call)), &settings);
    }
    return apply_edits(call, &request, &(uint32_t){ 0 }, err);
}

static int ping_database(struct call *call, struct error *err)
{
    int64_t start_us = clock_read_us(CLOCK_MONOTONIC);
    bool responding = database_call(&call->database, &message_database_ping, NULL, NULL, NULL) == 0;
    struct ping ping = { call->gateway->configuration->accounting_host, true, responding, responding,
                         (uint64_t)(clock_read_us(CLOCK_MONOTONIC) - start_us) };
    document_put_array(&call->answer.document, "pings");
    answer_add_record(&call->answer, &ping_schema, &(struct row){ { &ping } });
    return 0;
}

/* The keys are sacctmgr's. */
static const struct input account_rows[] = {
    { "description", MEMBER_TEXT, "Description" },
    { "name", MEMBER_TEXT, "Name" },
    { "organization", MEMBER_TEXT, "Organization" },
};

static const struct input user_rows[] = {
    { "administrator_level", MEMBER_WORDS, "AdminLevel" },
    { "default/account", MEMBER_TEXT, "DefaultAccount" },
    { "default/wckey", MEMBER_TEXT, "DefaultWCKey" },
    { "name", MEMBER_TEXT, "Name" },
};

static const struct input association_rows[] = {
    { "account", MEMBER_TEXT, "Account" },
    { "cluster", MEMBER_TEXT, "Cluster" },
    { "comment", MEMBER_TEXT, "Comment" },
    { "default/qos", MEMBER_TEXT, "DefaultQOS" },
    { "max/jobs/active", MEMBER_WRAPPED, "MaxJobs" },
    { "max/jobs/total", MEMBER_WRAPPED, "MaxSubmitJobs" },
    { "max/jobs/per/count", MEMBER_WRAPPED, "GrpJobs" },
    { "max/jobs/per/submitted", MEMBER_WRAPPED, "GrpSubmitJobs" },
    { "max/jobs/per/wall_clock", MEMBER_WRAPPED, "MaxWall" },
    { "parent_account", MEMBER_TEXT, "Parent" },
    { "partition", MEMBER_TEXT, "Partition" },
    { "priority", MEMBER_WRAPPED, "Priority" },
    { "qos", MEMBER_WORDS, "QOS" },
    { "shares_raw", MEMBER_NUMBER, "Fairshare" },
    { "user", MEMBER_TEXT, "User" },
};

static const struct input qos_rows[] = {
    { "description", MEMBER_TEXT, "Description" },
    { "limits/grace_time", MEMBER_NUMBER, "GraceTime" },
    { "limits/max/active_jobs/count", MEMBER_WRAPPED, "GrpJobs" },
    { "limits/max/jobs/active_jobs/per/user", MEMBER_WRAPPED, "MaxJobsPerUser" },
    { "limits/max/jobs/per/user", MEMBER_WRAPPED, "MaxSubmitJobsPerUser" },
    { "limits/max/wall_clock/per/job", MEMBER_WRAPPED, "MaxWall" },
    { "name", MEMBER_TEXT, "Name" },
    { "preempt/list", MEMBER_WORDS, "Preempt" },
    { "priority", MEMBER_WRAPPED, "Priority" },
    { "usage_factor", MEMBER_WRAPPED, "UsageFactor" },
};

/* Defines NAME_list_inputs, for a body whose only member is a list of them. */
#define DEFINE_LIST_INPUTS(name, key)                                                                                  \
    static DEFINE_INPUTS(name, #name "_update");                                                                       \
    static const struct input name##_list_rows[] = { { key, MEMBER_OBJECTS, .nested = &name##_inputs } };              \
    static DEFINE_INPUTS(name##_list, #name "_updates")

DEFINE_LIST_INPUTS(account, "accounts");
DEFINE_LIST_INPUTS(user, "users");
DEFINE_LIST_INPUTS(association, "associations");
DEFINE_LIST_INPUTS(qos, "qos");

/* clang-format off */
#define LIST(key, name, entity) { key, MEMBER_OBJECTS, .schema = &name##_schema, .argument = (entity) }
#define REMOVED(key, entity) { key, MEMBER_WORDS, .argument = (entity) }
#define WITH "with_assocs,with_coords"

const struct route database_routes[] = {
    { "GET", "ping", ping_database, "get_ping", "Ask whether slurmdbd answers", LIST("pings", ping, 0) },
    { "GET", "jobs", get_history, "get_jobs", "List past and present jobs, by default since midnight",
      LIST("jobs", job_record, 0),
      .arguments = "account,cluster,end_time,job_name,node,partition,qos,reservation,show_duplicates,skip_steps,"
                   "start_time,state,step,users,wckey" },
    { "GET", "job/{job_id}", get_history, "get_job", "Get a job's record", LIST("jobs", job_record, 0) },
    { "GET", "clusters", get_entities, "get_clusters", "List clusters", LIST("clusters", cluster, ENTITY_CLUSTER) },
    { "GET", "cluster/{cluster_name}", get_entities, "get_cluster", "Get a cluster",
      LIST("clusters", cluster, ENTITY_CLUSTER) },
    { "GET", "tres", get_entities, "get_tres", "List trackable resources", LIST("TRES", tres, ENTITY_TRES) },

    { "GET", "accounts", get_entities, "get_accounts", "List accounts",
      LIST("accounts", account, ENTITY_ACCOUNT), .arguments = "WithAssociations,WithCoordinators" },
    { "POST", "accounts", put_entities, "post_accounts", "Add or change accounts",
      { .argument = ENTITY_ACCOUNT }, &account_list_inputs },
    { "GET", "account/{account_name}", get_entities, "get_account", "Get an account",
      LIST("accounts", account, ENTITY_ACCOUNT), .arguments = WITH },
    { "DELETE", "account/{account_name}", delete_entity, "delete_account", "Delete an account",
      REMOVED("removed_accounts", ENTITY_ACCOUNT) },

    { "GET", "users", get_entities, "get_users", "List users", LIST("users", user, ENTITY_USER), .arguments = WITH },
    { "POST", "users", put_entities, "post_users", "Add or change users", { .argument = ENTITY_USER }, &user_list_inputs },
    { "GET", "user/{name}", get_entities, "get_user", "Get a user", LIST("users", user, ENTITY_USER), .arguments = WITH },
    { "DELETE", "user/{name}", delete_entity, "delete_user", "Delete a user", REMOVED("removed_users", ENTITY_USER) },

    { "GET", "associations", get_entities, "get_associations", "List associations",
      LIST("associations", association, ENTITY_ASSOCIATION), .arguments = "account,cluster,partition,user" },
    { "GET", "association", get_entities, "get_association", "Get an association",
      LIST("associations", association, ENTITY_ASSOCIATION), .arguments = "account,cluster,partition,user" },
    { "POST", "associations", put_entities, "post_associations", "Add or change associations",
      { .argument = ENTITY_ASSOCIATION }, &association_list_inputs },

    { "GET", "qos", get_entities, "get_qos", "List qualities of service",
      LIST("qos", qos, ENTITY_QOS), .arguments = "name" },
    { "POST", "qos", put_entities, "post_qos", "Add or change them", { .argument = ENTITY_QOS }, &qos_list_inputs },
    { "GET", "qos/{qos}", get_entities, "get_single_qos", "Get one", LIST("qos", qos, ENTITY_QOS) },
    { "DELETE", "qos/{qos}", delete_entity, "delete_single_qos", "Delete one", REMOVED("removed_qos", ENTITY_QOS) },
    { 0 },
};
/* clang-format on */
