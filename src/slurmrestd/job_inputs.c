/* What a request may say of a job. */

#include "common/model/gres.h"
#include "common/text/number.h"
#include "common/text/signal_name.h"
#include "slurmrestd/input.h"

#define PARSER(name) static int name(void *record, const struct input *input, const char *text, struct error *err)
#define REQUEST ((struct job_request *)record)
#define MEMBER(type) ((type *)(void *)((char *)record + input->cell.offset))

PARSER(parse_nodes)
{
    AUTO(strings) struct vector bounds = strings_split(text, "-");
    if (!bounds.count || bounds.count > 2)
        return error_set(err, ERROR_INVALID, NULL, "\"%s\" is not MIN or MIN-MAX", text);
    if (number_parse_u32(bounds.items[0], &REQUEST->needs.min_nodes, err) < 0)
        return -1;
    return number_parse_u32(bounds.items[bounds.count - 1], &REQUEST->needs.max_nodes, err);
}

PARSER(parse_memory)
{
    uint64_t mib = 0;
    if (!string_equal(text, "UNLIMITED") && size_parse_mib(text, &mib, err) < 0)
        return -1;
    if (REQUEST->needs.memory_per_node_mib || REQUEST->needs.memory_per_cpu_mib || REQUEST->needs.memory_per_gpu_mib)
        return error_set(err, ERROR_INVALID, NULL, "memory may be asked for in only one way");
    *(mib ? MEMBER(uint64_t) : &REQUEST->needs.memory_per_node_mib) = mib ? mib : MEMORY_ALL;
    return 0;
}

static const char *amount_per_gpu(const char *text)
{
    const char *rest =
        string_after(string_or(string_after(text, "gres/"), string_or(string_after(text, "gres:"), text)), "gpu");
    return rest && *rest ? rest + 1 : text;
}

PARSER(parse_memory_per_gpu)
{
    return parse_memory(record, input, amount_per_gpu(text), err);
}

PARSER(parse_cpus_per_gpu)
{
    return number_parse_u32(amount_per_gpu(text), &REQUEST->needs.cpus_per_gpu, err);
}

PARSER(parse_tres)
{
    AUTO(gres_list) struct vector list = { 0 };
    if (gres_parse(text, &list, err) < 0)
        return -1;
    for (uint32_t index = list.count; index-- > 0;) {
        const struct gres *item = list.items[index];
        if (string_equal(item->name, "cpu") && MEMBER(char *) == &REQUEST->needs.gres_per_task) {
            REQUEST->needs.cpus_per_task = (uint32_t)MIN(item->count, INT32_MAX);
            gres_free(vector_remove_at(&list, index));
        }
    }
    AUTO(buffer) struct buffer gres = { 0 };
    gres_format(&gres, &list, false);
    string_replace(MEMBER(char *), gres.data);
    return 0;
}

PARSER(parse_choice)
{
    bool truth = string_equal_fold(text, "APPEND");
    if (!truth && !string_equal_fold(text, "TRUNCATE") && truth_parse(text, &truth, err) < 0)
        return -1;
    *MEMBER(enum choice) = truth ? CHOICE_YES : CHOICE_NO;
    return 0;
}

PARSER(parse_kill_on_node_failure)
{
    REQUEST->details.survive_node_failure = string_equal(text, "0");
    return 0;
}

PARSER(parse_sharing)
{
    static const char *const names[] = { [SHARING_EXCLUSIVE] = "none",
                                         [SHARING_EXCLUSIVE_USER] = "user",
                                         [SHARING_OVERSUBSCRIBE] = "oversubscribe",
                                         [SHARING_EXCLUSIVE_TOPOLOGY] = "topo" };
    for (enum sharing sharing = SHARING_EXCLUSIVE; sharing < LENGTH_OF(names); sharing++) {
        if (string_equal_fold(text, names[sharing])) {
            REQUEST->needs.sharing = sharing;
            return 0;
        }
    }
    return error_set(err, ERROR_INVALID, NULL, "\"%s\" is not none, oversubscribe, user or topo", text);
}

PARSER(parse_mail_types)
{
    static const char *const renamed[][2] = { { "TIME=100%", "TIME_LIMIT" },
                                              { "TIME=90%", "TIME_LIMIT_90" },
                                              { "TIME=80%", "TIME_LIMIT_80" },
                                              { "TIME=50%", "TIME_LIMIT_50" },
                                              { "INVALID_DEPENDENCY", "INVALID_DEPEND" } };
    AUTO(strings) struct vector words = strings_split(text, ",");
    VECTOR_EACH (const char, word, &words) {
        const char *name = word;
        for (size_t index = 0; index < LENGTH_OF(renamed); index++)
            name = string_equal(name, renamed[index][0]) ? renamed[index][1] : name;
        uint32_t events = 0;
        if (mail_events_parse(name, &events, err) < 0)
            return -1;
        REQUEST->details.mail_events |= events;
    }
    return 0;
}

PARSER(parse_flags)
{
    AUTO(strings) struct vector words = strings_split(text, ",");
    VECTOR_EACH (const char, word, &words) {
        if (string_equal(word, "SPREAD_JOB"))
            REQUEST->needs.spread = true;
        else if (string_equal(word, "PREFER_MINIMUM_NODE_COUNT"))
            REQUEST->needs.use_min_nodes = true;
        else if (list_text_contains("KILL_INVALID_DEPENDENCY,NO_KILL_INVALID_DEPENDENCY", word))
            REQUEST->details.kill_on_invalid_dependency = *word == 'K' ? CHOICE_YES : CHOICE_NO;
        else if (list_text_contains("GRES_BINDING_ENFORCED,GRES_BINDING_DISABLED", word))
            string_replace(&REQUEST->needs.gres_flags,
                           strstr(word, "ENFORCED") ? "enforce-binding" : "disable-binding");
        else if (string_equal(word, "BATCH_JOB"))
            REQUEST->details.warn_batch_shell = true;
        else
            return error_set(err, ERROR_NOT_SUPPORTED, NULL, "%s is not supported", word);
    }
    return 0;
}

PARSER(parse_signal)
{
    return signal_parse(text, MEMBER(uint32_t), err);
}

#define AT(member)                                                                                                     \
    {                                                                                                                  \
        STORED(0, job_request, member)                                                                                 \
    }
#define REFUSED .support = SUPPORT_REFUSED
#define NO_EFFECT .support = SUPPORT_NO_EFFECT

/* The keys are those of `scontrol update job`. Rows with neither a key nor a place are the handler's to read. */
/* clang-format off */
static const struct input job_rows[] = {
    { "account", MEMBER_TEXT, "Account", AT(needs.account) },
    { "account_gather_frequency", MEMBER_TEXT, NULL, AT(details.gather_frequency) },
    { "admin_comment", MEMBER_TEXT, "AdminComment", AT(details.admin_comment) },
    { "argv", MEMBER_WORDS },
    { "array", MEMBER_TEXT, NULL, AT(array) },
    { "begin_time", MEMBER_WRAPPED, "StartTime", AT(begin_time) },
    { "burst_buffer", MEMBER_TEXT, REFUSED },
    { "comment", MEMBER_TEXT, "Comment", AT(details.comment) },
    { "constraints", MEMBER_TEXT, "Features", AT(needs.features) },
    { "container", MEMBER_TEXT, REFUSED },
    { "contiguous", MEMBER_TRUTH, "Contiguous", AT(needs.contiguous) },
    { "core_specification", MEMBER_NUMBER, "CoreSpec", AT(needs.specialized_cores) },
    { "cores_per_socket", MEMBER_NUMBER, "ReqCores", AT(needs.cores_per_socket) },
    { "cpu_binding", MEMBER_TEXT, NULL, AT(details.cpu_bind) },
    { "cpus_per_task", MEMBER_NUMBER, "CPUsPerTask", AT(needs.cpus_per_task) },
    { "cpus_per_tres", MEMBER_TEXT, .parse = parse_cpus_per_gpu },
    { "current_working_directory", MEMBER_TEXT, "WorkDir", AT(details.work_directory) },
    { "deadline", MEMBER_NUMBER, "Deadline", AT(needs.deadline) },
    { "dependency", MEMBER_TEXT, "Dependency", AT(dependency) },
    { "distribution", MEMBER_TEXT, NULL, AT(needs.distribution) },
    { "environment", MEMBER_WORDS },
    { "excluded_nodes", MEMBER_WORDS, "ExcNodeList", AT(needs.excluded_nodes) },
    { "extra", MEMBER_TEXT, "Extra", AT(needs.extra) },
    { "flags", MEMBER_WORDS, .parse = parse_flags },
    { "hold", MEMBER_TRUTH, "Hold", AT(hold) },
    { "kill_on_node_fail", MEMBER_TRUTH, .parse = parse_kill_on_node_failure },
    { "kill_warning_delay", MEMBER_WRAPPED, NULL, AT(details.warning_seconds) },
    { "kill_warning_flags", MEMBER_WORDS, .parse = parse_flags },
    { "kill_warning_signal", MEMBER_TEXT, NULL, AT(details.warning_signal), parse_signal },
    { "licenses", MEMBER_TEXT, "Licenses", AT(needs.licenses) },
    { "mail_type", MEMBER_WORDS, "MailType", .parse = parse_mail_types },
    { "mail_user", MEMBER_TEXT, "MailUser", AT(details.mail_user) },
    { "maximum_nodes", MEMBER_NUMBER, NULL, AT(needs.max_nodes) },
    { "mcs_label", MEMBER_TEXT, REFUSED },
    { "memory_binding", MEMBER_TEXT, NULL, AT(details.memory_bind) },
    { "memory_per_cpu", MEMBER_WRAPPED, "MinMemoryCPU", AT(needs.memory_per_cpu_mib), parse_memory },
    { "memory_per_node", MEMBER_WRAPPED, "MinMemoryNode", AT(needs.memory_per_node_mib), parse_memory },
    { "memory_per_tres", MEMBER_TEXT, NULL, AT(needs.memory_per_gpu_mib), parse_memory_per_gpu },
    { "minimum_cpus", MEMBER_NUMBER, "NumCPUs" },
    { "minimum_cpus_per_node", MEMBER_NUMBER, "MinCPUsNode", AT(needs.min_cpus_per_node) },
    { "minimum_nodes", MEMBER_NUMBER, "NumNodes", AT(needs.min_nodes) },
    { "name", MEMBER_TEXT, "JobName", AT(details.name) },
    { "network", MEMBER_TEXT, NO_EFFECT },
    { "nice", MEMBER_NUMBER, "Nice", AT(needs.nice) },
    { "nodes", MEMBER_TEXT, "NumNodes", .parse = parse_nodes },
    { "ntasks_per_tres", MEMBER_NUMBER, NULL, AT(needs.tasks_per_gpu) },
    { "open_mode", MEMBER_WORDS, NULL, AT(details.append), parse_choice },
    { "overcommit", MEMBER_TRUTH, NULL, AT(needs.overcommit) },
    { "partition", MEMBER_TEXT, "Partition", AT(needs.partition) },
    { "prefer", MEMBER_TEXT, "Prefer", AT(needs.preferred_features) },
    { "priority", MEMBER_WRAPPED, "Priority", AT(needs.priority) },
    { "qos", MEMBER_TEXT, "QOS", AT(needs.qos) },
    { "reboot", MEMBER_TRUTH, "Reboot", AT(details.reboot) },
    { "requeue", MEMBER_TRUTH, "Requeue", AT(details.requeue), parse_choice },
    { "required_nodes", MEMBER_WORDS, "ReqNodeList", AT(needs.required_nodes) },
    { "required_switches", MEMBER_WRAPPED, "Switches", AT(needs.switches) },
    { "reservation", MEMBER_TEXT, "Reservation", AT(needs.reservation) },
    { "script", MEMBER_TEXT },
    { "segment_size", MEMBER_WRAPPED, NULL, AT(needs.segment_size) },
    { "shared", MEMBER_WORDS, .parse = parse_sharing },
    { "sockets_per_node", MEMBER_NUMBER, "ReqSockets", AT(needs.sockets_per_node) },
    { "standard_error", MEMBER_TEXT, "StdErr", AT(details.error) },
    { "standard_input", MEMBER_TEXT, "StdIn", AT(details.input) },
    { "standard_output", MEMBER_TEXT, "StdOut", AT(details.output) },
    { "tasks", MEMBER_NUMBER, "NumTasks", AT(needs.task_count) },
    { "tasks_per_core", MEMBER_NUMBER, NULL, AT(needs.tasks_per_core) },
    { "tasks_per_node", MEMBER_NUMBER, "TasksPerNode", AT(needs.tasks_per_node) },
    { "tasks_per_socket", MEMBER_NUMBER, NULL, AT(needs.tasks_per_socket) },
    { "temporary_disk_per_node", MEMBER_NUMBER, "MinTmpDiskNode", AT(needs.tmp_disk_mib) },
    { "threads_per_core", MEMBER_NUMBER, "ReqThreads", AT(needs.threads_per_core) },
    { "time_limit", MEMBER_WRAPPED, "TimeLimit", AT(needs.time_limit_minutes) },
    { "time_minimum", MEMBER_WRAPPED, "TimeMin", AT(needs.time_min_minutes) },
    { "tres_per_job", MEMBER_TEXT, "TresPerJob", AT(needs.gres_per_job), parse_tres },
    { "tres_per_node", MEMBER_TEXT, "TresPerNode", AT(needs.gres_per_node), parse_tres },
    { "tres_per_socket", MEMBER_TEXT, "TresPerSocket", AT(needs.gres_per_socket), parse_tres },
    { "tres_per_task", MEMBER_TEXT, "TresPerTask", AT(needs.gres_per_task), parse_tres },
    { "user_id", MEMBER_TEXT },
    { "wait_all_nodes", MEMBER_TRUTH, NO_EFFECT },
    { "wait_for_switch", MEMBER_NUMBER, "Wait-for-switch", AT(needs.switches_wait_seconds) },
    { "wckey", MEMBER_TEXT, "WCKey", AT(details.wckey) },
};
/* clang-format on */
DEFINE_INPUTS(job, "job_desc_msg");

static const struct input submission_rows[] = {
    { "job", MEMBER_OBJECT, .nested = &job_inputs },
    { "jobs", MEMBER_OBJECTS, .nested = &job_inputs },
    { "script", MEMBER_TEXT },
};
DEFINE_INPUTS(submission, "job_submit_req");

static const struct input allocation_rows[] = {
    { "job", MEMBER_OBJECT, .nested = &job_inputs },
    { "hetjob", MEMBER_OBJECTS, .nested = &job_inputs },
};
DEFINE_INPUTS(allocation, "job_alloc_req");

static const struct input requeue_rows[] = {
    { "flags", MEMBER_WORDS, "flags" },
    { "jobs", MEMBER_WORDS, "jobs" },
};
DEFINE_INPUTS(requeue, "openapi_jobs_requeue_query");

static const struct input cancellation_rows[] = {
    { "account", MEMBER_TEXT, "account" },
    { "flags", MEMBER_WORDS, "flags" },
    { "job_name", MEMBER_TEXT, "name" },
    { "job_state", MEMBER_WORDS, "state" },
    { "jobs", MEMBER_WORDS, "jobs" },
    { "nodes", MEMBER_WORDS, "nodes" },
    { "partition", MEMBER_TEXT, "partition" },
    { "qos", MEMBER_TEXT, "qos" },
    { "reservation", MEMBER_TEXT, "reservation" },
    { "signal", MEMBER_TEXT, "signal" },
    { "user_id", MEMBER_TEXT, "user" },
    { "user_name", MEMBER_TEXT, "user" },
    { "wckey", MEMBER_TEXT, "wckey" },
};
DEFINE_INPUTS(cancellation, "kill_jobs_msg");
