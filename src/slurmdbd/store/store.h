/* What slurmdbd keeps, in terms of its records. schema.c has the tables. A row has the columns that queries narrow by,
 * and the whole record encoded, so a new field needs no migration. Callers supply the transaction. */
#pragma once

#include "common/base/map.h"
#include "common/wire/database_messages.h"
#include "slurmdbd/sql/sql.h"

/* The end time, in a column, of what has not ended. */
#define STILL_OPEN (INT64_C(1) << 36)

/* A job's submit time and id in one number, so that rows lie in order of submission. */
static inline int64_t run_number(int64_t submit_time, uint32_t job_id)
{
    return MIN(MAX(submit_time, 0), STILL_OPEN) * (JOB_ID_MAX + 1) + (job_id & JOB_ID_MAX);
}

/* spans.c */

/* The `reach` column: the least of a few lengths of time that is not shorter than the job's life. A job that overlaps
 * a period ends no later than its reach after it, so an index on (reach, end_time) finds it by a few short ranges,
 * however many jobs came later. What has not ended has the reach STILL_OPEN. */
int64_t reach_of(const struct job_record *record);
/* Runs `select`, which ends in "WHERE" or "AND" and takes `values`, over the jobs that may overlap the period. */
int jobs_each_near(struct sql *sql, const char *select, struct sql_values values, int64_t since, int64_t until,
                   sql_row_handler *handler, void *context, struct error *err);

/* The time for which a run counts. Time spent suspended is taken off its beginning. */
struct span {
    int64_t from;
    int64_t until;
};

struct span charged_span_of(const struct job_record *record);
/* The time for which it was eligible and had not started. */
struct span waiting_span_of(const struct job_record *record);
/* The part of `total`, spread evenly over `whole`, that falls into `part`. Adjacent parts add up exactly. */
uint64_t span_share(uint64_t total, struct span whole, struct span part);

/* schema.c */

/* Brings an empty or older database to this release's version, and refuses a newer one. Needs no transaction. */
int schema_migrate(struct sql *sql, struct error *err);
/* Stores each encoded record of the first column in a vector. */
struct record_collector {
    const struct record_type *type;
    struct vector *records;
};
int collect_record(void *collector, const struct sql_value *row, struct error *err);

/* catalog.c */

int store_load_registry(struct sql *sql, struct registry *registry, struct error *err);
int store_save_registry(struct sql *sql, const struct vector *items, const struct vector *transactions,
                        struct error *err);
int store_read_transactions(struct sql *sql, const struct period_query *period, struct vector *transactions,
                            struct error *err);

/* stream.c */

int store_read_position(struct sql *sql, const char *cluster, struct stream_position *ret_position, struct error *err);
/* Stores a run of struct stream_batch with the position after them, in transactions of its own. A batch that can never
 * be stored is set aside in a table, so that those after it are not held up. */
int store_take_batches(struct sql *sql, const char *cluster, struct stream_position position,
                       const struct vector *batches, struct error *err);

/* events.c */

int store_write_events(struct sql *sql, const char *cluster, const struct vector *events, struct error *err);
int store_write_reservations(struct sql *sql, const char *cluster, const struct vector *records, struct error *err);
int store_read_events(struct sql *sql, const struct period_query *period, struct event_log *log, struct error *err);

/* jobs.c */

/* Stores struct job_record of one cluster with their steps. Of the same run, the last
 * counts. A run's usage is booked when it is first seen to have ended. With `ret_added`, runs that had ended are left
 * as they are, and the others are counted. */
int store_write_jobs(struct sql *sql, const char *cluster, const struct vector *jobs, uint64_t *ret_added,
                     struct error *err);
int store_write_steps(struct sql *sql, const char *cluster, const struct vector *reports, struct error *err);
int store_write_texts(struct sql *sql, const struct vector *texts, struct error *err);
/* Without its steps. ERROR_INVALID_JOB if there is none. */
struct job_record *store_read_run(struct sql *sql, const struct run_request *run, struct error *err);
/* Adds nothing if there is none. */
int store_read_text(struct sql *sql, const struct digest *digest, struct buffer *out, struct error *err);
/* Ends each run that is open, unless it is the newest with one of these job ids, which are in rising order. */
int store_close_lost_jobs(struct sql *sql, const char *cluster, const struct numbers *live_ids, int64_t time,
                          struct error *err);
int store_count_open_jobs(struct sql *sql, const struct association *association, int64_t *ret_count,
                          struct error *err);

/* history.c */

/* The runs that have passed a filter, in the order of the answer. It holds nothing of the database, so a reader may
 * take as long as it likes. */
struct cursor;

/* PrivateData: only this user's jobs, and those of these accounts. */
struct privacy {
    char *user; /* NULL for no restriction */
    struct vector accounts;
};

bool privacy_allows(const struct privacy *privacy, const char *user, const char *account);
struct cursor *cursor_open(struct sql *sql, const struct history_filter *filter, const struct privacy *privacy,
                           struct error *err);
/* Appends the next jobs, as those of an encoded history_page. */
int cursor_read(struct cursor *cursor, struct sql *sql, struct buffer *page, struct error *err);
bool cursor_has_more(const struct cursor *cursor);
void cursor_free(struct cursor *cursor);
DEFINE_CLEANUP(cursor)

/* usage.c */

/* Appends a struct usage_row for each cluster, account, user and wckey, exact to the second. */
int store_read_usage(struct sql *sql, const struct period_query *period, int64_t now, struct vector *rows,
                     struct error *err);

/* load.c */

/* Appends struct load_hour. */
int store_read_load(struct sql *sql, const struct period_query *period, int64_t now, struct vector *hours,
                    struct error *err);

/* archive.c */

/* Purges some of what is due, after writing it to a file if it is to be archived. Call it until it purges nothing. */
int archive_purge_some(struct sql *sql, const struct dbd_settings *settings, int64_t now, uint64_t *ret_count,
                       struct error *err);
int archive_load(struct sql *sql, const char *path, uint64_t *ret_count, struct error *err);
