/* Titles, columns and amounts of time. */
#include "cli/sreport/report.h"

#include <pwd.h>

#include "common/text/date.h"

#define RULE_WIDTH 80
#define AMOUNT_WIDTH_MIN 8

bool report_wants(const struct vector *wanted, const char *name)
{
    return !wanted->count || strings_contain(wanted, name);
}

uint64_t period_overlap(const struct period_query *period, int64_t start, int64_t end)
{
    return (uint64_t)MAX((end ? MIN(end, period->until) : period->until) - MAX(start, period->since), 0);
}

uint64_t report_capacity(const struct report *report, const struct period_query *period, const char *cluster,
                         const char *tres)
{
    uint64_t seconds = 0;
    VECTOR_EACH (const struct node_event, event, &report->events.events)
        if (!event->node && string_equal(event->cluster, cluster))
            seconds += tres_count(&event->tres, tres) * period_overlap(period, event->start_time, event->end_time);
    return seconds;
}

void report_add_time(struct buffer *out, const struct report *report, uint64_t seconds, uint64_t whole)
{
    if (report->unit_seconds)
        buffer_add_number(out, (seconds + report->unit_seconds / 2) / report->unit_seconds);
    if (report->with_percentage)
        buffer_format(out, report->unit_seconds ? "(%.2f%%)" : "%.2f%%",
                      whole ? 100.0 * (double)seconds / (double)whole : 0);
}

void report_print_title(struct report *report, const char *title, bool with_seconds, const char *units)
{
    struct buffer *out = &report->table.text;
    if (report->table.no_header)
        return;
    buffer_repeat(out, '-', RULE_WIDTH);
    buffer_format(out, "\n%s ", title);
    date_display(out, report->period.since, "Unknown");
    buffer_add(out, " - ");
    date_display(out, report->period.until - 1, "Unknown");
    if (with_seconds)
        buffer_format(out, " (%" PRId64 " secs)", report->period.until - report->period.since);
    buffer_format(out, "\n%s", units);
    if (!report->counts_jobs)
        buffer_format(out, "%s%s%s",
                      !report->unit_seconds        ? ""
                      : report->unit_seconds == 1  ? "Seconds"
                      : report->unit_seconds == 60 ? "Minutes"
                                                   : "Hours",
                      report->unit_seconds && report->with_percentage ? "/" : "",
                      report->with_percentage ? "Percentage of Total" : "");
    buffer_add_char(out, '\n');
    buffer_repeat(out, '-', RULE_WIDTH);
    buffer_add_char(out, '\n');
}

static bool find_column(const void *context, const char *name, struct table_column *ret_column)
{
    /* `data` is the name in a format, where that differs from the heading. */
    static const struct table_column columns[COLUMN_COUNT] = {
        { "Cluster", 9, "Clusters" },
        { "Account", 15, "Accounts" },
        { "Login", 9 },
        { "Proper Name", 15, "ProperName" },
        { "WCKey", 15, "WCKeys" },
        { "TRES Name", 14, "TRESName" },
        { "Name", 9 },
        { "Start", 19 },
        { "End", 19 },
        { "Nodes", 15 },
        { "Flags", 20 },
        { "TRES count", 10, "TRESCount" },
        { "Used" },
        { "Allocated" },
        { "Down" },
        { "PLND Down", 0, "PlannedDown" },
        { "Idle" },
        { "Planned", 0, "Reserved" },
        { "Over Comm", 0, "OverCommitted" },
        { "Reported" },
        { "Energy" },
        { "TRES Time", 0, "TRESTime" },
    };
    const struct report *report = context;
    for (int index = 0; index < COLUMN_COUNT; index++) {
        if (string_equal_fold(name, "Planned")
                ? index != COLUMN_PLANNED
                : !string_abbreviates(name, string_or(columns[index].data, columns[index].heading), 1))
            continue;
        *ret_column = (struct table_column){ columns[index].heading, columns[index].width, NULL, index };
        if (index >= COLUMN_USED)
            ret_column->width = report->amount_width + (report->with_percentage && report->unit_seconds ? 9 : 0);
        if (index == COLUMN_ACCOUNT && report->as_tree)
            ret_column->width = -20;
        return true;
    }
    return false;
}

/* Columns of amounts grow with the figures, so that none is cut. */
static int width_of_amounts(const struct report *report)
{
    AUTO(tres_list) struct vector totals = { 0 };
    VECTOR_EACH (const struct usage_row, row, &report->usage.rows)
        VECTOR_EACH (const struct tres, used, &row->seconds)
            tres_add(&totals, used->name, used->count);
    uint64_t largest = tres_count(&totals, "energy");
    VECTOR_EACH (const char, tres, &report->tres) {
        largest = MAX(largest, tres_count(&totals, tres));
        MAP_EACH (const struct registry_entry, cluster, &report->registry.entries[ENTITY_CLUSTER])
            largest = MAX(largest, report_capacity(report, &report->period, cluster->key, tres));
    }
    int width = 1;
    for (largest = largest / MAX(report->unit_seconds, 1) + 1; largest >= 10; largest /= 10)
        width++;
    return report->unit_seconds ? MAX(width, AMOUNT_WIDTH_MIN) : AMOUNT_WIDTH_MIN;
}

int report_begin(struct report *report, const char *title, const char *format, const char *rest, struct error *err)
{
    bool has_energy = !report->names_tres && string_equal(rest, "Used") && !strstr(format, "WCKey");
    AUTO(memory)
    char *usual =
        string_format("%s,%s%s%s", format, report->names_tres ? "TRESName," : "", rest, has_energy ? ",Energy" : "");
    report->amount_width = MAX(report->amount_width, width_of_amounts(report));
    struct error unknown = { 0 };
    if (table_add_columns(&report->table, string_or(report->format, usual), find_column, report, &unknown) < 0)
        return error_set(err, ERROR_INVALID, NULL, "Unknown field '%s'", unknown.message);
    report_print_title(report, title, string_equal(rest, "Used"),
                       report->names_tres ? "Usage reported in TRES " : "Usage reported in CPU ");
    table_print_header(&report->table);
    return 0;
}

void report_print_row(struct report *report, const struct report_row *row)
{
    struct buffer *cell = &report->table.cell;
    uint64_t whole = row->seconds[COLUMN_TRES_TIME];
    if (report->with_percentage && !whole)
        whole = report_capacity(report, &report->period, row->texts[COLUMN_CLUSTER], row->texts[COLUMN_TRES]);
    VECTOR_EACH (const struct table_column, column, &report->table.columns) {
        const struct passwd *user = column->variant == COLUMN_PROPER_NAME && row->texts[COLUMN_LOGIN]
                                        ? getpwnam(row->texts[COLUMN_LOGIN])
                                        : NULL;
        if (user)
            buffer_append(cell, user->pw_gecos, strcspn(user->pw_gecos, ","));
        else if (column->variant < COLUMN_USED)
            buffer_add(cell, string_or(row->texts[column->variant], ""));
        else
            report_add_time(cell, report, row->seconds[column->variant], whole);
        table_end_cell(&report->table);
    }
}
