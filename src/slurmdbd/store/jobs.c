/* Writing jobs and steps. */
#include "slurmdbd/store/sums.h"

#define LOOKUP_RUNS 64
#define TRES_TEXT_LENGTH_MAX 1024

struct run_key {
    int64_t run;
    int64_t attempt;
    int64_t step_id;
};

/* The last word on a run or a step. */
struct latest {
    struct run_key key;
    const void *record;
    bool had_ended;
    uint64_t booked_joules;
};

struct latest_set {
    struct latest *items;
    uint32_t count;
    struct map by_key;
};

static struct latest_set latest_set_of(uint32_t capacity)
{
    return (struct latest_set){ NEW_ARRAY(struct latest, capacity + 1) };
}

static void latest_set_cleanup(struct latest_set *set)
{
    free(set->items);
    map_cleanup(&set->by_key);
}

static void latest_set_put(struct latest_set *set, struct run_key key, const void *record)
{
    struct latest *latest = map_get_bytes(&set->by_key, &key, sizeof key);
    if (!latest) {
        latest = &set->items[set->count++];
        latest->key = key;
        map_put_bytes(&set->by_key, &latest->key, sizeof key, latest);
    }
    latest->record = record;
}

/* Steps */

static struct sql_writer step_writer(struct sql *sql)
{
    return (struct sql_writer){ sql, "REPLACE INTO steps (run, cluster, attempt, step_id, end_time, record)", NULL, 6 };
}

static int write_step(struct sql_writer *writer, const char *cluster, struct run_key key,
                      const struct step_record *step, struct error *err)
{
    AUTO(buffer) struct buffer record = { 0 };
    record_encode(&record, &step_record_type, step, 0);
    return sql_writer_add(writer,
                          SQL_VALUES(sql_number(key.run), sql_name(cluster), sql_number(key.attempt),
                                     sql_number(step->step_id),
                                     sql_number(step->end_time ? step->end_time : STILL_OPEN), sql_bytes(&record)),
                          err);
}

int store_write_steps(struct sql *sql, const char *cluster, const struct vector *reports, struct error *err)
{
    AUTO(latest_set) struct latest_set steps = latest_set_of(reports->count);
    VECTOR_EACH (const struct step_report, report, reports)
        latest_set_put(
            &steps,
            (struct run_key){ run_number(report->submit_time, report->job_id), report->attempt, report->step.step_id },
            &report->step);
    AUTO(sql_writer) struct sql_writer writer = step_writer(sql);
    for (uint32_t index = 0; index < steps.count; index++)
        if (write_step(&writer, cluster, steps.items[index].key, steps.items[index].record, err) < 0)
            return -1;
    return sql_writer_finish(&writer, err);
}

/* Jobs */

static int mark_ended(void *context, const struct sql_value *row, struct error *err)
{
    struct run_key key = { row[0].number, row[1].number };
    struct latest *latest = map_get_bytes(&((struct latest_set *)context)->by_key, &key, sizeof key);
    if (latest) {
        latest->had_ended = row[2].number != STILL_OPEN;
        latest->booked_joules = (uint64_t)row[3].number;
    }
    return 0;
}

static int find_ended(struct sql *sql, const char *cluster, struct latest_set *runs, struct error *err)
{
    AUTO(buffer) struct buffer text = { 0 };
    buffer_add(&text, "SELECT run, attempt, end_time, joules FROM jobs WHERE cluster = ? AND run IN ");
    sql_add_placeholders(&text, LOOKUP_RUNS);
    for (uint32_t first = 0; first < runs->count; first += LOOKUP_RUNS) {
        struct sql_value values[1 + LOOKUP_RUNS] = { sql_name(cluster) };
        for (uint32_t index = 0; index < LOOKUP_RUNS; index++)
            values[1 + index] = sql_number(runs->items[MIN(first + index, runs->count - 1)].key.run);
        if (sql_each(sql, text.data, (struct sql_values){ values, LENGTH_OF(values) }, mark_ended, runs, err) < 0)
            return -1;
    }
    return 0;
}

/* "cpu=8,mem=4096" */
static void format_tres_column(struct buffer *out, const struct vector *list)
{
    VECTOR_EACH (const struct tres, tres, list) {
        size_t length = out->length;
        buffer_format(out, "%s%s=%" PRIu64, length ? "," : "", string_or(tres->name, "?"), tres->count);
        if (out->length > TRES_TEXT_LENGTH_MAX)
            buffer_truncate(out, length);
    }
}

static int write_job(struct sql_writer *writer, const char *cluster, const struct latest *run, struct error *err)
{
    const struct job_record *job = run->record;
    struct job_record stored = *job;
    stored.cluster = (char *)cluster;
    stored.steps = (struct vector){ 0 };
    stored.energy_joules = job->end_time ? MAX(job->energy_joules, run->booked_joules) : 0;
    AUTO(buffer) struct buffer record = { 0 };
    AUTO(buffer) struct buffer tres = { 0 };
    record_encode(&record, &job_record_type, &stored, 0);
    format_tres_column(&tres, &job->allocated);
    struct span ran = charged_span_of(job);
    return sql_writer_add(
        writer,
        SQL_VALUES(sql_number(run->key.run), sql_name(cluster), sql_number(run->key.attempt), sql_number(job->job_id),
                   sql_number(job_record_family(job)), sql_name(job->user), sql_name(job->account),
                   sql_name(job->wckey), sql_name(job_state_name(job->state)), sql_number(reach_of(job)),
                   sql_number(job->end_time ? job->end_time : STILL_OPEN), sql_number(ran.from), sql_number(ran.until),
                   sql_number((int64_t)stored.energy_joules), sql_text(tres.data), sql_bytes(&record)),
        err);
}

int store_write_jobs(struct sql *sql, const char *cluster, const struct vector *jobs, uint64_t *ret_added,
                     struct error *err)
{
    AUTO(latest_set) struct latest_set runs = latest_set_of(jobs->count);
    VECTOR_EACH (const struct job_record, job, jobs)
        latest_set_put(&runs, (struct run_key){ run_number(job->submit_time, job->job_id), job->attempt }, job);
    if (find_ended(sql, cluster, &runs, err) < 0)
        return -1;

    AUTO(sums) struct map sums = { 0 };
    AUTO(sql_writer) struct sql_writer steps = step_writer(sql);
    AUTO(sql_writer)
    struct sql_writer writer = {
        sql,
        "REPLACE INTO jobs (run, cluster, attempt, job_id, family_id, user_name, account, wckey, state, reach,"
        " end_time, charged_from, charged_until, joules, tres, record)",
        NULL, 16
    };
    for (const struct latest *run = runs.items; run < runs.items + runs.count; run++) {
        const struct job_record *job = run->record;
        if (run->had_ended && (ret_added || !job->end_time))
            continue;
        if (ret_added)
            ++*ret_added;
        if (job->end_time && !run->had_ended)
            sums_add_run(&sums, cluster, job);
        if (job->end_time && job->energy_joules > run->booked_joules)
            sums_add_energy(&sums, cluster, job, job->energy_joules - run->booked_joules);
        if (write_job(&writer, cluster, run, err) < 0)
            return -1;
        VECTOR_EACH (const struct step_record, step, &job->steps)
            if (write_step(&steps, cluster, run->key, step, err) < 0)
                return -1;
    }
    if (sql_writer_finish(&writer, err) < 0 || sql_writer_finish(&steps, err) < 0)
        return -1;
    return sums_store(&sums, sql, err);
}

struct job_record *store_read_run(struct sql *sql, const struct run_request *run, struct error *err)
{
    AUTO(job_record_list) struct vector jobs = { 0 };
    if (sql_each(sql, "SELECT record FROM jobs WHERE run = ? AND cluster = ? AND attempt = ?",
                 SQL_VALUES(sql_number(run_number(run->submit_time, run->job_id)), sql_name(run->cluster),
                            sql_number(run->attempt)),
                 collect_record, &(struct record_collector){ &job_record_type, &jobs }, err) < 0)
        return NULL;
    if (!jobs.count)
        error_refuse(err, ERROR_INVALID_JOB, "There is no record of job %u.", run->job_id);
    return jobs.count ? vector_remove_at(&jobs, 0) : NULL;
}

int store_count_open_jobs(struct sql *sql, const struct association *association, int64_t *ret_count, struct error *err)
{
    return sql_get_number(sql,
                          "SELECT COUNT(*) FROM jobs {index}jobs_by_user{/index}"
                          " WHERE user_name = ? AND reach = ? AND end_time = ? AND account = ? AND cluster = ?",
                          SQL_VALUES(sql_name(association->user), sql_number(STILL_OPEN), sql_number(STILL_OPEN),
                                     sql_name(association->account), sql_name(association->cluster)),
                          ret_count, err);
}

/* Scripts and environments, each kept once. Its `end_time` is the submit time of the last job that had it. */

static struct sql_value digest_value(const struct digest *digest)
{
    return (struct sql_value){ SQL_BYTES, 0, (const char *)digest->bytes, sizeof digest->bytes };
}

int store_write_texts(struct sql *sql, const struct vector *texts, struct error *err)
{
    AUTO(sql_writer) struct sql_writer writer = { sql, "REPLACE INTO texts (digest, end_time, record)", NULL, 3 };
    VECTOR_EACH (const struct job_text, text, texts) {
        struct digest digest = digest_of(buffer_text(&text->contents), text->contents.length);
        if (sql_writer_add(&writer,
                           SQL_VALUES(digest_value(&digest), sql_number(text->submit_time), sql_bytes(&text->contents)),
                           err) < 0)
            return -1;
    }
    return sql_writer_finish(&writer, err);
}

static int take_bytes(void *out, const struct sql_value *row, struct error *err)
{
    buffer_append(out, row[0].bytes, row[0].length);
    return 0;
}

int store_read_text(struct sql *sql, const struct digest *digest, struct buffer *out, struct error *err)
{
    return sql_each(sql, "SELECT record FROM texts WHERE digest = ?", SQL_VALUES(digest_value(digest)), take_bytes, out,
                    err);
}

/* Jobs that the controller no longer knows */

struct census {
    const struct numbers *live_ids;
    uint32_t last_id;
    struct buffer lost; /* of struct run_key */
};

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static int note_if_lost(void *context, const struct sql_value *row, struct error *err)
{
    struct census *census = context;
    uint32_t id = (uint32_t)(row[0].number & JOB_ID_MAX);
    const struct numbers *live = census->live_ids;
    if (id == census->last_id || !live->count || !bsearch(&id, live->items, live->count, sizeof id, compare_ids))
        buffer_append(&census->lost, &(struct run_key){ row[0].number, row[1].number }, sizeof(struct run_key));
    census->last_id = id;
    return 0;
}

static void give_up(struct job_record *job, int64_t time)
{
    int64_t limit_reached = job->start_time + job->suspended_seconds + job->time_limit_minutes * INT64_C(60);
    job->end_time = MAX(job->start_time ? MIN(time, limit_reached) : time, MAX(job->start_time, 1));
    job->suspended_seconds = (uint32_t)job_record_suspended_seconds(job, job->end_time);
    job->suspend_time = 0;
    job->state = job->start_time ? JOB_NODE_FAIL : JOB_CANCELLED;
    string_replace(&job->system_comment, "The controller no longer knew this job, so its end is an estimate.");
    VECTOR_EACH (struct step_record, step, &job->steps) {
        step->end_time = MAX(job->end_time, step->start_time);
        step->state = JOB_CANCELLED;
    }
}

static int close_run(struct sql *sql, const char *cluster, struct run_key key, int64_t time, struct error *err)
{
    AUTO(job_record_list) struct vector jobs = { 0 };
    struct sql_values values =
        SQL_VALUES(sql_number(key.run), sql_name(cluster), sql_number(key.attempt), sql_number(STILL_OPEN));
    if (sql_each(sql, "SELECT record FROM jobs WHERE run = ? AND cluster = ? AND attempt = ? AND end_time = ?", values,
                 collect_record, &(struct record_collector){ &job_record_type, &jobs }, err) < 0)
        return -1;
    VECTOR_EACH (struct job_record, job, &jobs) {
        if (sql_each(sql, "SELECT record FROM steps WHERE run = ? AND cluster = ? AND attempt = ? AND end_time = ?",
                     values, collect_record, &(struct record_collector){ &step_record_type, &job->steps }, err) < 0)
            return -1;
        give_up(job, time);
    }
    return store_write_jobs(sql, cluster, &jobs, NULL, err);
}

int store_close_lost_jobs(struct sql *sql, const char *cluster, const struct numbers *live_ids, int64_t time,
                          struct error *err)
{
    struct census census = { live_ids };
    int result = sql_each(sql,
                          "SELECT run, attempt FROM jobs {index}jobs_by_end{/index}"
                          " WHERE reach = ? AND end_time = ? AND cluster = ? ORDER BY job_id, run DESC, attempt DESC",
                          SQL_VALUES(sql_number(STILL_OPEN), sql_number(STILL_OPEN), sql_name(cluster)), note_if_lost,
                          &census, err);
    AUTO(buffer) struct buffer lost = census.lost;
    size_t count = lost.length / sizeof(struct run_key);
    for (size_t index = 0; result == 0 && index < count; index++)
        result = close_run(sql, cluster, ((const struct run_key *)(const void *)lost.data)[index], time, err);
    if (result == 0 && count)
        log_warning("cluster %s no longer knows %zu jobs that had not ended; their records are closed", cluster, count);
    return result;
}
