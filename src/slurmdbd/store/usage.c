/* Usage over any period. A report adds whole days and whole hours from the sums, and from the jobs themselves, what is
 * left at each end and all that still runs. */
#include "slurmdbd/store/sums.h"

/* The index jobs_by_end has all of these. */
#define SELECT_JOBS                                                                                                    \
    "SELECT tres, cluster, account, user_name, wckey, charged_from, charged_until, joules, end_time"                   \
    " FROM jobs {index}jobs_by_end{/index} WHERE charged_from < ? AND"

struct reading {
    struct sql *sql;
    const char *sized_tres; /* NULL unless by size */
    int64_t now;
    struct map sums;
    struct buffer key;

    /* Of the jobs being read. */
    struct span part;
    bool wants_open;
    bool is_last_part; /* each job is counted in the part in which it ends, or else in the last */
};

static void reading_cleanup(struct reading *reading)
{
    sums_cleanup(&reading->sums);
    buffer_cleanup(&reading->key);
}

static void add(struct reading *reading, const struct sql_value *row, const char *tres, struct sum addition)
{
    if (reading->sized_tres && !string_equal(tres, reading->sized_tres))
        return;
    sum_key_set(&reading->key, (const char *[]){ tres, row[1].bytes, row[2].bytes, row[3].bytes, row[4].bytes });
    struct sum *sum = sum_for(&reading->sums, &reading->key, addition.place);
    sum->seconds += addition.seconds;
    sum->job_count += addition.job_count;
}

static int add_sum_row(void *context, const struct sql_value *row, struct error *err)
{
    add(context, row, row[0].bytes,
        (struct sum){ (uint64_t)row[6].number, (uint64_t)row[7].number, { .size = (uint64_t)row[5].number } });
    return 0;
}

static int add_job_row(void *context, const struct sql_value *row, struct error *err)
{
    struct reading *reading = context;
    struct span ran = { row[5].number, row[6].number }, part = reading->part;
    if ((row[8].number == STILL_OPEN) != reading->wants_open)
        return 0;
    uint64_t seconds = (uint64_t)MAX(MIN(ran.until, part.until) - MAX(ran.from, part.from), 0);
    bool counts = reading->sized_tres && (reading->is_last_part || ran.until < part.until);
    AUTO(memory) char *list = string_copy(row[0].bytes);
    for (char *rest = list, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        uint64_t amount = strtoull(string_or(value, "0"), NULL, 10);
        if (amount)
            add(reading, row, name,
                (struct sum){ amount * seconds, counts, { .size = reading->sized_tres ? amount : 0 } });
    }
    if (row[7].number)
        add(reading, row, "energy", (struct sum){ span_share((uint64_t)row[7].number, ran, part) });
    return 0;
}

static int read_jobs(struct reading *reading, struct span part, bool open, bool is_last, struct error *err)
{
    reading->part = part;
    reading->wants_open = open;
    reading->is_last_part = is_last;
    /* A job that has only just started has used nothing, but is one of those that ran. The asker's "now" may be the
     * second before ours. */
    struct sql_values begun = SQL_VALUES(sql_number(part.until + (is_last && part.until + 1 >= reading->now)));
    return jobs_each_near(reading->sql, SELECT_JOBS, begun, open ? STILL_OPEN : part.from, part.until, add_job_row,
                          reading, err);
}

static int read_sums(struct reading *reading, enum series series, struct span part, struct error *err)
{
    const struct sql_value values[] = { sql_number(series), sql_number(part.from), sql_number(part.until),
                                        sql_name(reading->sized_tres) };
    AUTO(memory)
    char *select = string_format("SELECT tres, cluster, account, user_name, wckey, size, seconds, job_count"
                                 " FROM usage_sums WHERE series = ? AND end_time > ? AND end_time <= ?%s",
                                 reading->sized_tres ? " AND tres = ?" : "");
    return sql_each(reading->sql, select, (struct sql_values){ values, reading->sized_tres ? 4 : 3 }, add_sum_row,
                    reading, err);
}

/* Jobs that have ended, in periods of that length as far as they fit, and in finer ones at both ends. */
static int read_ended(struct reading *reading, struct span part, int64_t length, bool is_last, struct error *err)
{
    if (part.from == part.until && !(is_last && reading->sized_tres))
        return 0;
    if (!length)
        return read_jobs(reading, part, false, is_last, err);
    int64_t finer = length == DAY && !reading->sized_tres ? HOUR : 0;
    struct span whole = { DIVIDE_UP(part.from, length) * length, part.until - part.until % length };
    if (whole.from >= whole.until)
        return read_ended(reading, part, finer, is_last, err);
    enum series series = reading->sized_tres ? SERIES_SIZES : length == DAY ? SERIES_DAYS : SERIES_HOURS;
    if (read_sums(reading, series, whole, err) < 0 ||
        read_ended(reading, (struct span){ part.from, whole.from }, finer, false, err) < 0)
        return -1;
    return read_ended(reading, (struct span){ whole.until, part.until }, finer, is_last, err);
}

static void make_rows(const struct reading *reading, struct vector *rows)
{
    AUTO(map) struct map by_owner = { 0 };
    MAP_EACH (const struct sum, sum, &reading->sums) {
        const char *names[SUM_NAMES];
        sum_get_names(sum, names);
        size_t owner_length = (size_t)(names[4] - names[1]) + strlen(names[4]);
        struct usage_row *row = reading->sized_tres ? NULL : map_get_bytes(&by_owner, names[1], owner_length);
        if (!row) {
            row = usage_row_copy(&(struct usage_row){ (char *)names[1], (char *)names[2], (char *)names[3],
                                                      (char *)names[4], .size = sum->place.size,
                                                      .job_count = sum->job_count });
            vector_add(rows, row);
            map_put_bytes(&by_owner, names[1], owner_length, row);
        }
        tres_add(&row->seconds, names[0], sum->seconds);
    }
}

int store_read_usage(struct sql *sql, const struct period_query *period, int64_t now, struct vector *rows,
                     struct error *err)
{
    AUTO(reading) struct reading reading = { sql, period->by_size ? string_or(period->tres, "cpu") : NULL, now };
    struct span all = { MAX(period->since, 0), period->until > 0 ? MIN(period->until, now) : now };
    if (all.from > all.until)
        return 0;
    if (read_jobs(&reading, all, true, true, err) < 0 || read_ended(&reading, all, DAY, true, err) < 0)
        return -1;
    make_rows(&reading, rows);
    return 0;
}
