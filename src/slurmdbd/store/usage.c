/* Usage over any period, without a roll-up. When a run ends, its TRES-seconds are added to sums for each hour and each
 * day, in the transaction that stores it. A report adds whole days, whole hours, and from the jobs themselves, the odd
 * minutes at each end and all that still runs. The sums outlive the jobs' records. */
#include "slurmdbd/store/store.h"

#define HOUR 3600
#define DAY 86400
#define BOOKED_SECONDS_MAX (INT64_C(5) * 365 * DAY) /* of one run, so that a damaged record cannot fill the table */

struct charged_span charged_span_of(const struct job_record *record)
{
    if (!record->start_time)
        return (struct charged_span){ STILL_OPEN, STILL_OPEN };
    int64_t until = record->end_time ? record->end_time : record->suspend_time ? record->suspend_time : STILL_OPEN;
    until = MIN(MAX(until, 0), STILL_OPEN);
    return (struct charged_span){ MIN(MIN(MAX(record->start_time, 0), STILL_OPEN) + record->suspended_seconds, until),
                                  until };
}

void usage_format_tres(struct buffer *out, const struct vector *list)
{
    VECTOR_EACH (const struct tres, tres, list) {
        buffer_separate(out, ",");
        buffer_format(out, "%s=%" PRIu64, string_or(tres->name, "?"), tres->count);
    }
}

/* A sum under a key of several names, each with its NUL. */
struct sum {
    int64_t span;
    int64_t end_time;
    uint64_t job_count;
    uint64_t seconds;
    char key[];
};

static struct sum *sum_for(struct map *sums, const struct buffer *key)
{
    struct sum *sum = map_get_bytes(sums, key->data, key->length);
    if (!sum) {
        sum = memory_zeroed(1, sizeof *sum + key->length);
        memcpy(sum->key, key->data, key->length);
        map_put_bytes(sums, sum->key, key->length, sum);
    }
    return sum;
}

static void add_to_key(struct buffer *key, struct sql_value name)
{
    buffer_append(key, name.bytes, name.length);
    buffer_append(key, "", 1);
}

static const char *next_name(const char **key)
{
    const char *name = *key;
    *key += strlen(name) + 1;
    return name;
}

static void sums_cleanup(struct map *sums)
{
    MAP_EACH (struct sum, sum, sums)
        free(sum);
    map_cleanup(sums);
}

/* Booking */

static void book_periods(struct usage_book *book, struct buffer *key, struct charged_span charged, int64_t span,
                         uint64_t count)
{
    size_t names_length = key->length;
    for (int64_t start = charged.from - charged.from % span; start < charged.until; start += span) {
        const int64_t period[] = { span, start + span };
        buffer_append(key, period, sizeof period);
        struct sum *sum = sum_for(&book->entries, key);
        buffer_truncate(key, names_length);
        sum->span = span;
        sum->end_time = start + span;
        sum->seconds += count * (uint64_t)(MIN(start + span, charged.until) - MAX(start, charged.from));
    }
}

void usage_book_add(struct usage_book *book, const struct job_record *record)
{
    struct charged_span charged = charged_span_of(record);
    charged.from = MAX(charged.from, charged.until - BOOKED_SECONDS_MAX);
    if (charged.from == charged.until)
        return;
    AUTO(buffer) struct buffer key = { 0 };
    add_to_key(&key, sql_name(record->account));
    add_to_key(&key, sql_name(record->user));
    add_to_key(&key, sql_name(record->wckey));
    size_t owner_length = key.length;
    VECTOR_EACH (const struct tres, tres, &record->allocated) {
        buffer_truncate(&key, owner_length);
        add_to_key(&key, sql_name(tres->name));
        book_periods(book, &key, charged, HOUR, tres->count);
        book_periods(book, &key, charged, DAY, tres->count);
    }
}

int usage_book_store(struct usage_book *book, struct sql *sql, const char *cluster, struct error *err)
{
    AUTO(sql_writer)
    struct sql_writer writer = {
        sql, "INSERT INTO usage_sums (span, end_time, cluster, account, user_name, wckey, tres, seconds)",
        "{or_add_seconds}", 8
    };
    MAP_EACH (const struct sum, sum, &book->entries) {
        const char *key = sum->key;
        struct sql_value row[8] = { sql_number(sum->span), sql_number(sum->end_time), sql_name(cluster) };
        for (size_t column = 3; column < 7; column++)
            row[column] = sql_name(next_name(&key));
        row[7] = sql_number((int64_t)sum->seconds);
        if (sql_writer_add(&writer, (struct sql_values){ row, LENGTH_OF(row) }, err) < 0)
            return -1;
    }
    return sql_writer_finish(&writer, err);
}

void usage_book_cleanup(struct usage_book *book)
{
    sums_cleanup(&book->entries);
}

/* Reading */

/* Rows of both tables have a cluster, an account, a user, a wckey and TRES: one name, or a job's list. */
#define KEY_COLUMNS 5

struct reading {
    struct sql *sql;
    struct map sums;
    struct buffer key;
    int64_t from;
    int64_t until;
};

static void reading_cleanup(struct reading *reading)
{
    sums_cleanup(&reading->sums);
    buffer_cleanup(&reading->key);
}

static struct sum *sum_of_row(struct reading *reading, const struct sql_value *row)
{
    buffer_truncate(&reading->key, 0);
    for (size_t column = 0; column < KEY_COLUMNS; column++)
        add_to_key(&reading->key, sql_text(row[column].bytes));
    return sum_for(&reading->sums, &reading->key);
}

static int add_sum_row(void *context, const struct sql_value *row, struct error *err)
{
    sum_of_row(context, row)->seconds += (uint64_t)row[KEY_COLUMNS].number;
    return 0;
}

static int add_job_row(void *context, const struct sql_value *row, struct error *err)
{
    struct reading *reading = context;
    int64_t seconds = MIN(row[KEY_COLUMNS + 1].number, reading->until) - MAX(row[KEY_COLUMNS].number, reading->from);
    struct sum *sum = sum_of_row(reading, row);
    sum->seconds += (uint64_t)MAX(seconds, 0);
    sum->job_count++;
    return 0;
}

/* Jobs that ran in the period, of those whose end times are in the range. The index has all these columns. */
static int read_jobs(struct reading *reading, int64_t from, int64_t until, int64_t first_end, int64_t last_end,
                     struct error *err)
{
    reading->from = from;
    reading->until = until;
    return sql_each(reading->sql,
                    "SELECT cluster, account, user_name, wckey, tres, charged_from, charged_until"
                    " FROM jobs {index}jobs_by_end{/index} WHERE end_time >= ? AND end_time <= ? AND charged_from <= ?",
                    SQL_VALUES(sql_number(first_end), sql_number(last_end), sql_number(until)), add_job_row, reading,
                    err);
}

/* Jobs that have ended, in periods of `span` as far as they fit, and in finer ones at both ends. */
static int read_ended(struct reading *reading, int64_t from, int64_t until, int64_t span, struct error *err)
{
    if (from >= until)
        return 0;
    if (!span)
        return read_jobs(reading, from, until, from, STILL_OPEN - 1, err);
    int64_t finer = span == DAY ? HOUR : 0;
    int64_t first = DIVIDE_UP(from, span) * span, last = until - until % span;
    if (first >= last)
        return read_ended(reading, from, until, finer, err);
    if (sql_each(reading->sql,
                 "SELECT cluster, account, user_name, wckey, tres, seconds FROM usage_sums"
                 " WHERE span = ? AND end_time > ? AND end_time <= ?",
                 SQL_VALUES(sql_number(span), sql_number(first), sql_number(last)), add_sum_row, reading, err) < 0)
        return -1;
    return read_ended(reading, from, first, finer, err) < 0 ? -1 : read_ended(reading, last, until, finer, err);
}

static void add_to_row(struct usage_row *row, const struct sum *sum, const char *tres, bool by_size)
{
    if (!sum->job_count) {
        tres_add(&row->seconds, tres, sum->seconds);
        return;
    }
    AUTO(tres_list) struct vector size = { 0 };
    tres_parse(tres, &size, NULL);
    VECTOR_EACH (const struct tres, amount, &size)
        tres_add(&row->seconds, amount->name, amount->count * sum->seconds);
    if (by_size) {
        row->size = STEAL(size);
        row->job_count = sum->job_count;
    }
}

static void make_rows(const struct map *sums, bool by_size, struct vector *rows)
{
    AUTO(map) struct map by_owner = { 0 };
    MAP_EACH (const struct sum, sum, sums) {
        const char *key = sum->key;
        struct usage_row owner = { 0 };
        char **names[] = { &owner.cluster, &owner.account, &owner.user, &owner.wckey };
        for (size_t index = 0; index < LENGTH_OF(names); index++)
            *names[index] = (char *)next_name(&key);
        size_t owner_length = (size_t)(key - sum->key);
        struct usage_row *row = by_size ? NULL : map_get_bytes(&by_owner, sum->key, owner_length);
        if (!row) {
            vector_add(rows, row = usage_row_copy(&owner));
            map_put_bytes(&by_owner, sum->key, owner_length, row);
        }
        add_to_row(row, sum, key, by_size);
    }
}

int store_read_usage(struct sql *sql, const struct period_query *period, int64_t now, struct vector *rows,
                     struct error *err)
{
    AUTO(reading) struct reading reading = { sql };
    int64_t until = period->until > 0 ? MIN(period->until, now) : now, from = MIN(MAX(period->since, 0), STILL_OPEN);
    if (from > until)
        return 0;
    if (read_jobs(&reading, from, until, period->by_size ? from : STILL_OPEN, STILL_OPEN, err) < 0 ||
        (!period->by_size && read_ended(&reading, from, until, DAY, err) < 0))
        return -1;
    make_rows(&reading.sums, period->by_size, rows);
    return 0;
}
