#include "cli/sluice/simulate/trace.h"

#include <math.h>
#include <zlib.h>

#include "common/base/base.h"
#include "common/base/map.h"
#include "common/model/tres.h"
#include "common/text/date.h"
#include "common/text/duration.h"
#include "common/text/number.h"

#define LINE_LENGTH_MAX 65536
#define JOBS_MAX 20000000
#define PROCESSORS_MAX 100000000
#define SECONDS_MAX 1e10
#define SWF_FIELD_COUNT 18

enum swf_field {
    SWF_SUBMIT = 1,
    SWF_RUN = 3,
    SWF_PROCESSORS = 4,
    SWF_ASKED_PROCESSORS = 7,
    SWF_ASKED_SECONDS = 8,
    SWF_USER = 11,
};

struct reader {
    struct trace *trace;
    uint32_t line;
    struct vector columns; /* sacct's header; empty for SWF */
    struct vector users;
    struct map user_numbers;
    bool seen_content;
};

static void reader_cleanup(struct reader *reader)
{
    strings_cleanup(&reader->columns);
    strings_cleanup(&reader->users);
    MAP_EACH (uint32_t, number, &reader->user_numbers)
        free(number);
    map_cleanup(&reader->user_numbers);
}

static int add_job(struct reader *reader, struct trace_job job, struct error *err)
{
    struct trace *trace = reader->trace;
    if (job.run_seconds <= 0 || !job.cpus) {
        trace->skipped_count++;
        return 0;
    }
    if (trace->count == JOBS_MAX)
        return error_set(err, ERROR_TOO_LARGE, NULL, "a trace may have at most %d jobs", JOBS_MAX);
    if (trace->count == trace->capacity) {
        trace->capacity = MAX(2 * trace->capacity, 1024);
        trace->jobs = memory_resize(trace->jobs, trace->capacity, sizeof job);
    }
    job.line = reader->line;
    if (!job.limit_minutes)
        job.limit_minutes = (uint32_t)DIVIDE_UP(job.run_seconds, 60);
    if (job.limit_minutes != UNLIMITED)
        job.run_seconds = MIN(job.run_seconds, job.limit_minutes * INT64_C(60));
    trace->jobs[trace->count++] = job;
    return 0;
}

/* The Standard Workload Format */

static void read_swf_comment(struct trace *trace, const char *text)
{
    text += strspn(text, "; \t");
    const char *processors = string_after(text, "MaxProcs:"), *nodes = string_after(text, "MaxNodes:");
    uint64_t size = processors || nodes ? strtoull(processors ? processors : nodes, NULL, 10) : 0;
    if (size && size <= PROCESSORS_MAX && (processors || !trace->machine_size))
        trace->machine_size = (uint32_t)size;
}

static int read_swf_job(struct reader *reader, char *text, struct error *err)
{
    double fields[SWF_FIELD_COUNT];
    uint32_t count = 0;
    for (char *rest = text, *word, *end; (word = strtok_r(rest, " \t", &rest)); count++) {
        double value = strtod(word, &end);
        if (*end || !(value >= -1 && value <= SECONDS_MAX))
            return error_set(
                err, ERROR_INVALID,
                "A trace is in the Standard Workload Format, or is the output of `sacct -P` with its header.",
                "field %u, \"%.40s\", is not a number from -1 to %.0f", count + 1, word, SECONDS_MAX);
        if (count < SWF_FIELD_COUNT)
            fields[count] = value;
    }
    if (count < SWF_FIELD_COUNT)
        return error_set(err, ERROR_INVALID, NULL, "the line has %u fields, and the Standard Workload Format has %d",
                         count, SWF_FIELD_COUNT);
    if (fields[SWF_SUBMIT] < 0)
        return error_set(err, ERROR_INVALID, NULL, "the job has no submit time");
    double processors = fields[SWF_PROCESSORS] > 0 ? fields[SWF_PROCESSORS] : fields[SWF_ASKED_PROCESSORS];
    if (processors > PROCESSORS_MAX)
        return error_set(err, ERROR_INVALID, NULL, "a job may have at most %d processors", PROCESSORS_MAX);
    return add_job(reader,
                   (struct trace_job){ .user = (uint32_t)MIN(MAX(fields[SWF_USER], 0), INT32_MAX / 2),
                                       .submit_time = (int64_t)fields[SWF_SUBMIT],
                                       .run_seconds = (int64_t)ceil(fields[SWF_RUN]),
                                       .limit_minutes = (uint32_t)ceil(MAX(fields[SWF_ASKED_SECONDS], 0) / 60),
                                       .cpus = (uint32_t)MAX(processors, 0) },
                   err);
}

/* sacct -P */

static struct vector split_columns(char *text)
{
    struct vector values = { 0 };
    for (char *value; (value = strsep(&text, "|"));)
        vector_add(&values, value);
    return values;
}

/* The value under the first of some headings, or NULL. */
static const char *column(const struct reader *reader, const struct vector *values, const char *headings)
{
    for (uint32_t index = 0; index < reader->columns.count; index++)
        if (list_text_contains_fold(headings, reader->columns.items[index]))
            return values->items[index];
    return NULL;
}

static int read_sacct_header(struct reader *reader, char *text, struct error *err)
{
    AUTO(vector) struct vector headings = split_columns(text);
    reader->columns = strings_copy(&headings);
    if (column(reader, &headings, "Submit") && column(reader, &headings, "NCPUS,AllocCPUS,ReqCPUS,AllocTRES,ReqTRES") &&
        (column(reader, &headings, "Elapsed,ElapsedRaw") ||
         (column(reader, &headings, "Start") && column(reader, &headings, "End"))))
        return 0;
    return error_set(err, ERROR_INVALID, "Try `sacct -aXP -o JobID,User,Partition,Submit,Elapsed,Timelimit,AllocTRES`.",
                     "the header must name Submit, Elapsed (or Start and End), and NCPUS (or AllocTRES)");
}

/* What sacct shows of a job that has not started or ended is read as 0. */
static int read_time(const char *text, int64_t *ret_time, struct error *err)
{
    *ret_time = 0;
    if (string_empty(text) || list_text_contains("Unknown,None", text))
        return 0;
    if (strlen(text) > 8 && number_parse_signed(text, 0, (int64_t)SECONDS_MAX, ret_time, NULL) == 0)
        return 0;
    return date_parse(text, 0, DATE_BEHIND, ret_time, err);
}

static int read_sacct_times(const struct reader *reader, const struct vector *values, struct trace_job *job,
                            struct error *err)
{
    const char *raw = column(reader, values, "ElapsedRaw"), *elapsed = column(reader, values, "Elapsed");
    const char *limit = column(reader, values, "Timelimit,TimelimitRaw");
    int64_t start, end;
    uint32_t seconds = 0;
    if (read_time(column(reader, values, "Submit"), &job->submit_time, err) < 0 ||
        read_time(column(reader, values, "Start"), &start, err) < 0 ||
        read_time(column(reader, values, "End"), &end, err) < 0 ||
        (raw       ? number_parse_u32(raw, &seconds, err)
         : elapsed ? duration_parse_seconds(elapsed, &seconds, err)
                   : 0) < 0)
        return -1;
    if (!job->submit_time)
        return error_set(err, ERROR_INVALID, NULL, "the job has no submit time");
    job->run_seconds = raw || elapsed ? seconds : start && end ? end - start : 0;
    if (string_empty(limit) || list_text_contains("Partition_Limit,INVALID", limit))
        return 0;
    return duration_parse_minutes(limit, &job->limit_minutes, err);
}

static int read_sacct_size(const struct reader *reader, const struct vector *values, struct trace_job *job,
                           struct error *err)
{
    AUTO(tres_list) struct vector tres = { 0 };
    const char *cpus = column(reader, values, "NCPUS,AllocCPUS,ReqCPUS"),
               *nodes = column(reader, values, "NNodes,AllocNodes");
    if (tres_parse(string_or(column(reader, values, "AllocTRES"), column(reader, values, "ReqTRES")), &tres, err) < 0)
        return -1;
    uint64_t cpu_count = tres_count(&tres, "cpu"), node_count = tres_count(&tres, "node");
    if ((!string_empty(cpus) && number_parse_scaled(cpus, &cpu_count, err) < 0) ||
        (!string_empty(nodes) && number_parse_scaled(nodes, &node_count, err) < 0))
        return -1;
    if (cpu_count > PROCESSORS_MAX)
        return error_set(err, ERROR_INVALID, NULL, "a job may have at most %d processors", PROCESSORS_MAX);
    job->cpus = (uint32_t)cpu_count;
    job->nodes = (uint32_t)MIN(node_count, cpu_count);
    job->gpus = (uint32_t)MIN(tres_count(&tres, "gres/gpu"), PROCESSORS_MAX);
    job->memory_mib = tres_count(&tres, "mem");
    return 0;
}

static uint32_t user_number(struct reader *reader, const char *name)
{
    if (!map_get_text(&reader->user_numbers, name)) {
        strings_add(&reader->users, name);
        map_put_text(&reader->user_numbers, reader->users.items[reader->users.count - 1],
                     memory_copy(&reader->users.count, sizeof(uint32_t)));
    }
    return *(const uint32_t *)map_get_text(&reader->user_numbers, name);
}

static const char *keep_partition(struct trace *trace, const char *name)
{
    VECTOR_EACH (const char, known, &trace->partitions)
        if (string_equal(known, name))
            return known;
    strings_add(&trace->partitions, name);
    return trace->partitions.items[trace->partitions.count - 1];
}

static int read_sacct_job(struct reader *reader, char *text, struct error *err)
{
    AUTO(vector) struct vector values = split_columns(text);
    struct trace_job job = { 0 };
    if (values.count != reader->columns.count)
        return error_set(err, ERROR_INVALID, NULL, "the line has %u fields, and the header has %u", values.count,
                         reader->columns.count);
    if (strchr(string_or(column(reader, &values, "JobID,JobIDRaw"), ""), '.'))
        return 0; /* a step */
    if (read_sacct_times(reader, &values, &job, err) < 0 || read_sacct_size(reader, &values, &job, err) < 0)
        return -1;
    job.user = user_number(reader, string_or(column(reader, &values, "User,UID"), ""));
    job.partition = keep_partition(reader->trace, string_or(column(reader, &values, "Partition"), ""));
    return add_job(reader, job, err);
}

/* The file */

static int read_line(struct reader *reader, char *line, struct error *err)
{
    if (strlen(line) == LINE_LENGTH_MAX - 1)
        return error_set(err, ERROR_TOO_LARGE, NULL, "the line is longer than %d bytes", LINE_LENGTH_MAX);
    char *text = string_trim(line);
    if (*text == ';')
        read_swf_comment(reader->trace, text);
    if (!*text || *text == ';' || *text == '#')
        return 0;
    bool first = !reader->seen_content;
    reader->seen_content = true;
    if (first && strchr(text, '|'))
        return read_sacct_header(reader, text, err);
    return (reader->columns.count ? read_sacct_job : read_swf_job)(reader, text, err);
}

static int read_lines(const char *path, gzFile file, struct trace *trace, struct error *err)
{
    AUTO(reader) struct reader reader = { trace };
    AUTO(memory) char *line = NEW_ARRAY(char, LINE_LENGTH_MAX);
    int status = Z_OK;
    while (gzgets(file, line, LINE_LENGTH_MAX)) {
        reader.line++;
        if (gzeof(file) && (gzerror(file, &status), status != Z_OK))
            break; /* the line is cut short by the damage, which is the thing to report */
        if (read_line(&reader, line, err) < 0)
            return error_prefix(err, "%s:%u", path, reader.line);
    }
    const char *failure = gzerror(file, &status);
    return status == Z_OK ? 0 : error_set(err, ERROR_INVALID, NULL, "cannot read %s", failure);
}

static int compare_arrivals(const void *left_item, const void *right_item)
{
    const struct trace_job *left = left_item, *right = right_item;
    return left->submit_time != right->submit_time ? COMPARE(left->submit_time, right->submit_time)
                                                   : COMPARE(left->line, right->line);
}

int trace_read(const char *path, struct trace *trace, struct error *err)
{
    gzFile file = string_equal(path, "-") ? gzdopen(0, "r") : gzopen(path, "re");
    if (!file)
        return error_system(err, "cannot open %s", path);
    int status = read_lines(path, file, trace, err);
    gzclose(file);
    if (status < 0)
        return -1;
    if (!trace->count)
        return error_set(err, ERROR_INVALID, NULL, "%s has no job that ran", path);
    qsort(trace->jobs, trace->count, sizeof *trace->jobs, compare_arrivals);
    bool size_known = trace->machine_size;
    for (uint32_t index = 0; index < trace->count && !size_known; index++)
        trace->machine_size = MAX(trace->machine_size, trace->jobs[index].cpus);
    return 0;
}

void trace_cleanup(struct trace *trace)
{
    free(trace->jobs);
    strings_cleanup(&trace->partitions);
}
