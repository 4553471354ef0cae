/* The paths of jobs. */
#include <time.h>

#include "common/base/identity.h"
#include "common/text/hostlist.h"
#include "common/text/signal_name.h"
#include "common/view/controller_answers.h"
#include "slurmrestd/input.h"

#define JOB_UMASK 022

static int add_next_page(struct call *call, struct error *err)
{
    AUTO(job_page_value) struct job_page page = { 0 };
    int result = client_call(&call->client, &message_job_query, &call->query, &page, err);
    answer_add_page(&call->answer, call->schema, &page);
    call->query.after_job_id = page.continue_after;
    call->more = page.continue_after ? add_next_page : NULL;
    if (!call->more)
        answer_end_jobs(&call->answer, time(NULL));
    return result;
}

int call_stream_jobs(struct call *call, const struct schema *schema, struct error *err)
{
    call->schema = schema;
    document_put_array(&call->answer.document, "jobs");
    return add_next_page(call, err);
}

static int select_jobs(const char *ids, struct job_filter *filter, struct error *err)
{
    if (job_selectors_parse(ids, &filter->selectors, NULL) < 0 || !filter->selectors.count)
        return error_refuse(err, ERROR_INVALID_JOB, "\"%.100s\" is not a job id.", ids);
    return 0;
}

int call_select_job(struct call *call, struct job_filter *filter, struct error *err)
{
    return select_jobs(call->parameter, filter, err);
}

int get_jobs(struct call *call, struct error *err)
{
    call->query.filter.states = JOB_STATES_ALL;
    call->query.hidden_partitions = strstr(string_or(call_argument(call, "flags"), ""), "ALL");
    return call_stream_jobs(call, &job_schema, err);
}

int get_job(struct call *call, struct error *err)
{
    return call_select_job(call, &call->query.filter, err) < 0 ? -1 : get_jobs(call, err);
}

int get_job_states(struct call *call, struct error *err)
{
    call->query = (struct job_query){ .filter.states = JOB_STATES_ALL, .brief = true };
    const char *ids = call_argument(call, "job_id");
    return ids && select_jobs(ids, &call->query.filter, err) < 0 ? -1 : call_stream_jobs(call, &job_state_schema, err);
}

static const char *text_of(struct json_object *object, const char *name)
{
    struct json_object *value = NULL;
    json_object_object_get_ex(object, name, &value);
    return string_or(json_object_get_string(value), NULL);
}

static struct vector texts_of(struct json_object *object, const char *name)
{
    AUTO(vector) struct vector values = input_list(object, name);
    struct vector texts = { 0 };
    VECTOR_EACH (struct json_object, value, &values)
        strings_add(&texts, string_or(json_object_get_string(value), ""));
    return texts;
}

static int check_owner(const struct call *call, const char *named, struct error *err)
{
    uint32_t uid = 0, own_uid = 0;
    if (!named || (identity_parse_user(named, &uid, NULL, NULL) == 0 &&
                   identity_parse_user(string_or(call->user, ""), &own_uid, NULL, NULL) == 0 && uid == own_uid))
        return 0;
    return error_refuse(err, ERROR_ACCESS_DENIED,
                        "user_id must be the caller; root names another in X-SLURM-USER-NAME.");
}

static int add_component(struct call *call, struct json_object *description, struct submit_request *submission,
                         struct error *err)
{
    struct job_request *request = NEW(struct job_request);
    vector_add(&submission->components, request);
    if (input_to_record(call, &job_inputs, description, request, err) < 0 ||
        check_owner(call, text_of(description, "user_id"), err) < 0)
        return -1;
    struct job_needs *needs = &request->needs;
    uint64_t cpus = strtoull(string_or(text_of(description, "minimum_cpus"), "0"), NULL, 10);
    if (!needs->task_count && cpus > job_needs_cpu_count(needs))
        needs->task_count = (uint32_t)MIN(DIVIDE_UP(cpus, MAX(needs->cpus_per_task, 1)), INT32_MAX);

    struct job_details *details = &request->details;
    if (!details->work_directory)
        string_replace(&details->work_directory,
                       ((const struct job_request *)submission->components.items[0])->details.work_directory);
    if (!string_after(details->work_directory, "/"))
        return error_set(err, ERROR_INVALID, NULL, "current_working_directory must be given, as an absolute path");
    if (!details->name)
        details->name = string_copy("sbatch");
    details->submit_host = identity_short_hostname();
    return 0;
}

static int read_script_and_context(struct call *call, struct json_object *first, struct submit_request *submission,
                                   struct error *err)
{
    const char *script = string_or(text_of(first, "script"), text_of(call->body, "script"));
    if (!string_after(script, "#!"))
        return error_refuse(err, ERROR_SCRIPT_MISSING, "Give a script whose first line begins with #!.");
    if (strstr(script, "\n#SBATCH"))
        call_warn(call, "#SBATCH lines are not read here: give their options as fields of the job");
    buffer_add(&submission->script, script);

    AUTO(job_context_value)
    struct job_context context = { texts_of(first, "environment"), texts_of(first, "argv"), JOB_UMASK };
    if (!context.environment.count)
        return error_set(err, ERROR_INVALID, NULL, "environment must be given, as in [\"PATH=/usr/bin:/bin\"]");
    VECTOR_EACH (const char, assignment, &context.environment)
        if (!strchr(assignment, '='))
            return error_set(err, ERROR_INVALID, NULL, "environment: \"%.100s\" is not NAME=VALUE", assignment);
    if (context.arguments.count) /* the first is the script's name */
        free(vector_remove_at(&context.arguments, 0));
    context.submit_directory =
        string_copy(((const struct job_request *)submission->components.items[0])->details.work_directory);
    record_encode(&submission->context, &job_context_type, &context, 0);
    return 0;
}

int submit_job(struct call *call, struct error *err)
{
    AUTO(vector) struct vector single = input_list(call->body, "job");
    AUTO(vector) struct vector several = input_list(call->body, "jobs");
    const struct vector *descriptions = single.count ? &single : &several;
    if (!descriptions->count || descriptions->count > HET_COMPONENTS_MAX || (single.count && several.count))
        return error_set(err, ERROR_INVALID, NULL, "give either \"job\", or up to %d components in \"jobs\"",
                         HET_COMPONENTS_MAX);
    AUTO(submit_request_value) struct submit_request submission = { 0 };
    if (input_to_record(call, &submission_inputs, call->body, &submission, err) < 0)
        return -1;
    VECTOR_EACH (struct json_object, description, descriptions)
        if (add_component(call, description, &submission, err) < 0)
            return -1;
    AUTO(submit_reply_value) struct submit_reply reply = { 0 };
    if (read_script_and_context(call, descriptions->items[0], &submission, err) < 0 ||
        client_call(&call->client, &message_job_submit, &submission, &reply, err) < 0)
        return -1;
    document_put_number(&call->answer.document, "job_id", reply.job_id);
    document_put_text(&call->answer.document, "step_id", "batch");
    document_put_text(&call->answer.document, "job_submit_user_msg", reply.notice);
    return 0;
}

int call_act_on_job(struct call *call, struct job_action *action, struct error *err)
{
    AUTO(job_action_reply_value) struct job_action_reply reply = { 0 };
    if ((!action->filter.selectors.count && call_select_job(call, &action->filter, err) < 0) ||
        client_act_on_jobs(&call->client, action, &reply, err) < 0)
        return -1;
    return reply.refusals.count ? failure_to_error(&((const struct job_refusal *)reply.refusals.items[0])->failure, err)
                                : 0;
}

int update_job(struct call *call, struct error *err)
{
    AUTO(setting_list) struct vector settings = { 0 };
    AUTO(job_action_value) struct job_action action = { ACTION_UPDATE };
    document_put_array(&call->answer.document, "results");
    if (input_to_settings(call, &job_inputs, call->body, &settings, err) < 0)
        return -1;
    VECTOR_EACH (const struct setting, setting, &settings) {
        bool date = list_text_contains("StartTime,Deadline", setting->key);
        AUTO(memory) char *value = string_format("%s%s", date ? "uts" : "", string_or(setting->value, ""));
        if (!string_equal(setting->key, "Hold"))
            settings_add(&action.settings, setting->key, value);
    }
    if (action.settings.count && call_act_on_job(call, &action, err) < 0)
        return -1;
    const char *hold = settings_find(&settings, "Hold");
    if (!hold)
        return settings.count ? 0 : error_set(err, ERROR_INVALID, NULL, "No changes specified");
    action.kind = string_equal(hold, "1") ? ACTION_HOLD : ACTION_RELEASE;
    return call_act_on_job(call, &action, err);
}

static bool is_set(const struct call *call, const char *argument)
{
    return list_text_contains_fold("true,1,yes", string_or(call_argument(call, argument), "no"));
}

int requeue_job(struct call *call, struct error *err)
{
    AUTO(job_action_value)
    struct job_action action = { is_set(call, "SpecialExit") ? ACTION_REQUEUE_SPECIAL_EXIT
                                 : is_set(call, "Hold")      ? ACTION_REQUEUE_HOLD
                                                             : ACTION_REQUEUE };
    if (is_set(call, "Incomplete"))
        action.filter.states = JOB_STATES_ALL & ~JOB_STATE_BIT(JOB_COMPLETED);
    return call_act_on_job(call, &action, err);
}

static void add_status(struct call *call, const struct job_refusal *refusal)
{
    struct document *document = &call->answer.document;
    document_begin_object(document);
    document_put_object(document, "error");
    document_put_text(document, "string", error_code_text(refusal->failure.code));
    document_put_number(document, "code", refusal->failure.code);
    document_put_text(document, "message", string_or(refusal->failure.hint, refusal->failure.message));
    document_end(document);
    document_put_text(document, "step_id", refusal->job);
    answer_put_wrapped(&call->answer, "job_id", strtol(refusal->job, NULL, 10));
    document_put_object(document, "federation");
    document_put_text(document, "sibling", "");
    document_end(document);
    document_end(document);
}

/* A job that has ended already is reported in `status`, and is no failure. */
static int cancel(struct call *call, struct job_action *action, const char *signal, const char *flags,
                  struct error *err)
{
    action->kind = signal ? ACTION_SIGNAL : ACTION_CANCEL;
    action->target = list_text_contains(flags, "FULL_JOB")    ? SIGNAL_EVERYTHING
                     : list_text_contains(flags, "BATCH_JOB") ? SIGNAL_BATCH_SHELL
                                                              : SIGNAL_STEPS;
    AUTO(job_action_reply_value) struct job_action_reply reply = { 0 };
    document_put_array(&call->answer.document, "status");
    if ((signal && signal_parse(signal, &action->signal, err) < 0) ||
        client_act_on_jobs(&call->client, action, &reply, err) < 0)
        return -1;
    int result = 0;
    VECTOR_EACH (const struct job_refusal, refusal, &reply.refusals) {
        add_status(call, refusal);
        if (!reply.done_count && refusal->failure.code != ERROR_ALREADY_DONE)
            result = failure_to_error(&refusal->failure, err);
    }
    return result;
}

int cancel_job(struct call *call, struct error *err)
{
    AUTO(job_action_value) struct job_action action = { 0 };
    if (call_select_job(call, &action.filter, err) < 0)
        return -1;
    return cancel(call, &action, call_argument(call, "signal"), call_argument(call, "flags"), err);
}

static int add_to_filter(struct job_filter *filter, const char *key, const char *value, struct error *err)
{
    const struct {
        const char *key;
        struct vector *names;
    } lists[] = {
        { "account", &filter->accounts },         { "name", &filter->names }, { "partition", &filter->partitions },
        { "reservation", &filter->reservations }, { "qos", &filter->qos },    { "wckey", &filter->wckeys }
    };
    for (size_t index = 0; index < LENGTH_OF(lists); index++)
        if (string_equal(key, lists[index].key))
            strings_add(lists[index].names, value);
    if (string_equal(key, "jobs"))
        return select_jobs(value, filter, err);
    if (string_equal(key, "state"))
        return job_states_parse(value, &filter->states, err);
    if (string_equal(key, "nodes"))
        return hostlist_expand(value, &filter->nodes, err);
    if (!string_equal(key, "user"))
        return 0;
    numbers_add(&filter->uids, 0);
    return identity_parse_user(value, &filter->uids.items[filter->uids.count - 1], NULL, err);
}

int cancel_jobs(struct call *call, struct error *err)
{
    AUTO(setting_list) struct vector settings = { 0 };
    AUTO(job_action_value) struct job_action action = { 0 };
    if (input_to_settings(call, &cancellation_inputs, call->body, &settings, err) < 0)
        return -1;
    VECTOR_EACH (const struct setting, setting, &settings)
        if (!string_empty(setting->value) && add_to_filter(&action.filter, setting->key, setting->value, err) < 0)
            return -1;
    /* A filter that is missing or misspelt would take in more jobs than were meant. */
    if (call->answer.warnings.count || record_equal(&job_filter_type, &action.filter, &(struct job_filter){ 0 }))
        return error_set(err, ERROR_INVALID, NULL, "say which jobs to cancel, with known fields only");
    return cancel(call, &action, string_or(settings_find(&settings, "signal"), NULL), settings_find(&settings, "flags"),
                  err);
}
