/* Requests about one run of a job, which are for its owner, its account's coordinators and operators. */
#include <time.h>

#include "common/text/number.h"
#include "slurmdbd/server.h"

#define COMMENT_LENGTH_MAX 65536

static struct job_record *read_own_run(const struct task *task, struct sql *sql, struct error *err)
{
    AUTO(job_record) struct job_record *job = store_read_run(sql, task->body, err);
    if (!job || privacy_allows(&task->privacy, job->user, job->account))
        return STEAL(job);
    error_refuse(err, ERROR_ACCESS_DENIED, "Job %u is another user's.", job->job_id);
    return NULL;
}

static void restrict_unless_operator(struct task *task)
{
    if (peer_level(task->peer) == ADMIN_LEVEL_NONE)
        task_restrict_to_caller(task);
}

static int read_text(struct task *task, struct sql *sql, struct error *err)
{
    const struct run_request *request = task->body;
    AUTO(job_record) struct job_record *job = read_own_run(task, sql, err);
    if (!job)
        return -1;
    return store_read_text(sql, request->wants_context ? &job->context : &job->script,
                           &((struct job_text *)task->reply)->contents, err);
}

void run_query_text(struct task *task)
{
    restrict_unless_operator(task);
    task_read(task, read_text, task_finish);
}

static int amend(struct job_record *job, const struct setting *setting, bool is_operator, struct error *err)
{
    const struct {
        const char *key;
        char **text;
        bool is_the_owners;
    } texts[] = { { "Comment", &job->comment, true },
                  { "DerivedExitString", &job->comment, true },
                  { "Extra", &job->extra, true },
                  { "AdminComment", &job->admin_comment },
                  { "SystemComment", &job->system_comment } };
    const char *key = string_or(setting->key, "?"), *value = string_or(setting->value, "");
    uint64_t code;
    if (string_abbreviates(key, "DerivedExitCode", 12) || string_equal_fold(key, "DerivedEC")) {
        if (number_parse(value, UINT16_MAX, &code, err) < 0)
            return error_prefix(err, "%s", key);
        job->worst_step_status = (uint32_t)code;
        return 0;
    }
    for (size_t index = 0; index < LENGTH_OF(texts); index++) {
        if (!string_abbreviates(key, texts[index].key, 1))
            continue;
        if (!texts[index].is_the_owners && !is_operator)
            return error_refuse(err, ERROR_ACCESS_DENIED, "Only an operator may set %s.", texts[index].key);
        if (strlen(value) > COMMENT_LENGTH_MAX)
            return error_set(err, ERROR_TOO_LARGE, NULL, "%s is above %d bytes", key, COMMENT_LENGTH_MAX);
        string_replace(texts[index].text, value);
        return 0;
    }
    return error_set(err, ERROR_INVALID, "A job's record takes DerivedExitCode, Extra and its three comments.",
                     "Unknown option: %s=%s", key, value);
}

static int write_amendment(struct task *task, struct sql *sql, struct error *err)
{
    const struct run_request *request = task->body;
    AUTO(job_record) struct job_record *job = read_own_run(task, sql, err);
    if (!job)
        return -1;
    if (!job->end_time)
        return error_set(err, ERROR_INVALID, "Change it with `scontrol update job`.", "Job %u has not ended",
                         job->job_id);
    VECTOR_EACH (const struct setting, setting, &request->settings)
        if (amend(job, setting, !task->privacy.user, err) < 0)
            return -1;
    if (store_write_jobs(sql, job->cluster, &(struct vector){ (void *[]){ job }, 1, 1 }, NULL, err) < 0)
        return -1;
    return store_save_registry(sql, &task->items, &task->transactions, err);
}

void run_amend(struct task *task)
{
    const struct run_request *request = task->body;
    struct transaction *transaction =
        edit_describe(&(struct edit){ EDIT_MODIFY, .settings = request->settings }, task->peer->name, time(NULL));
    string_replace(&transaction->action, "Modify Job");
    transaction->subject = string_format("Cluster=%s JobID=%u", string_or(request->cluster, ""), request->job_id);
    vector_add(&task->transactions, transaction);
    restrict_unless_operator(task);
    task_write(task, write_amendment, task_finish);
}
