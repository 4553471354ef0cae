/* The stretches of time that a job covers. */
#include "slurmdbd/store/store.h"

/* About an hour, nine hours, three days and 24 days. Stored, so never changed. */
static const int64_t reaches[] = { 1 << 12, 1 << 15, 1 << 18, 1 << 21, STILL_OPEN };

static int64_t bounded(int64_t time)
{
    return MIN(MAX(time, 0), STILL_OPEN);
}

int64_t reach_of(const struct job_record *record)
{
    if (!record->end_time)
        return STILL_OPEN;
    int64_t first = bounded(record->submit_time);
    if (record->eligible_time)
        first = MIN(first, bounded(record->eligible_time));
    if (record->start_time)
        first = MIN(first, bounded(record->start_time));
    const int64_t *reach = reaches;
    while (*reach < bounded(record->end_time) - first)
        reach++;
    return *reach;
}

int jobs_each_near(struct sql *sql, const char *select, struct sql_values values, int64_t since, int64_t until,
                   sql_row_handler *handler, void *context, struct error *err)
{
    AUTO(buffer) struct buffer text = { 0 };
    AUTO(buffer) struct buffer bound = { 0 };
    for (const int64_t *reach = reaches; reach < reaches + LENGTH_OF(reaches); reach++) {
        buffer_separate(&text, " UNION ALL ");
        buffer_format(&text, "%s reach = ? AND end_time >= ? AND end_time <= ?", select);
        const struct sql_value range[] = { sql_number(*reach), sql_number(since), sql_number(bounded(until) + *reach) };
        buffer_append(&bound, values.items, values.count * sizeof *values.items);
        buffer_append(&bound, range, sizeof range);
    }
    struct sql_values all = { (const void *)bound.data, bound.length / sizeof(struct sql_value) };
    return sql_each(sql, text.data, all, handler, context, err);
}

struct span charged_span_of(const struct job_record *record)
{
    if (!record->start_time)
        return (struct span){ STILL_OPEN, STILL_OPEN };
    int64_t until = bounded(record->end_time       ? record->end_time
                            : record->suspend_time ? record->suspend_time
                                                   : STILL_OPEN);
    return (struct span){ MIN(bounded(record->start_time) + record->suspended_seconds, until), until };
}

struct span waiting_span_of(const struct job_record *record)
{
    int64_t until = bounded(record->start_time ? record->start_time : record->end_time ? record->end_time : STILL_OPEN);
    return (struct span){ record->eligible_time ? MIN(bounded(record->eligible_time), until) : until, until };
}

static uint64_t share_until(uint64_t total, struct span whole, int64_t time)
{
    uint64_t length = (uint64_t)(whole.until - whole.from);
    uint64_t passed = (uint64_t)(MIN(MAX(time, whole.from), whole.until) - whole.from);
    return length ? total / length * passed + total % length * passed / length : 0;
}

uint64_t span_share(uint64_t total, struct span whole, struct span part)
{
    return share_until(total, whole, part.until) - share_until(total, whole, part.from);
}
