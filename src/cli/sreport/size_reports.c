/* The reports on the sizes of jobs. */
#include "cli/sreport/report.h"
#include "common/text/number.h"

#define SIZE_CLASSES_MAX 64

struct sizes {
    const char *cluster, *group;
    uint64_t amounts[SIZE_CLASSES_MAX + 1];
    uint64_t total;
    struct registry_key key;
};

/* The line that a row counts toward: root's or a named account's, or with AcctAsParent, that of the one just below. */
static const char *account_line(const struct report *report, const struct usage_row *row)
{
    if (report->is_flat)
        return report_wants(&report->accounts, row->account) ? string_or(row->account, "") : NULL;
    const char *below = NULL;
    const struct association *level = registry_association(&report->registry, row->cluster, row->account, NULL, NULL);
    for (; level; below = level->account, level = association_parent(&report->registry, level))
        if (report->accounts.count ? strings_contain(&report->accounts, level->account) : !level->parent)
            return report->accounts_as_parents && below ? below : level->account;
    return report->accounts.count ? NULL : ROOT_ACCOUNT;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct sizes *)left)->key.text, ((const struct sizes *)right)->key.text);
}

static struct vector sum_by_size(const struct report *report, const struct numbers *bounds, bool by_wckey)
{
    const char *tres = report->tres.items[0];
    struct vector lines = { 0 };
    AUTO(map) struct map by_key = { 0 };
    VECTOR_EACH (const struct usage_row, row, &report->usage.rows) {
        const char *group = by_wckey ? string_or(row->wckey, "") : account_line(report, row);
        if (!group || !report_wants(&report->clusters, row->cluster) || !report_wants(&report->users, row->user) ||
            !report_wants(&report->wckeys, row->wckey) || !tres_count(&row->size, tres))
            continue;
        struct registry_key key = association_key(row->cluster, group, NULL, NULL);
        struct sizes *line = map_get_text(&by_key, key.text);
        if (!line) {
            vector_add(&lines, line = memory_copy(&(struct sizes){ row->cluster, group, .key = key }, sizeof *line));
            map_put_text(&by_key, line->key.text, line);
        }
        uint32_t size_class = 0;
        while (size_class < bounds->count && tres_count(&row->size, tres) >= bounds->items[size_class])
            size_class++;
        uint64_t amount = report->counts_jobs ? row->job_count : tres_count(&row->seconds, tres);
        line->amounts[size_class] += amount;
        line->total += amount;
    }
    vector_sort(&lines, compare_keys);
    return lines;
}

static void print_line(struct report *report, const struct sizes *line, const struct vector *lines,
                       uint32_t class_count)
{
    uint64_t whole = 0;
    VECTOR_EACH (const struct sizes, other, lines)
        whole += string_equal(other->cluster, line->cluster) ? other->total : 0;
    table_put(&report->table, line->cluster);
    table_put(&report->table, line->group);
    for (uint32_t index = 0; index < class_count; index++) {
        if (report->counts_jobs)
            buffer_add_number(&report->table.cell, line->amounts[index]);
        else
            report_add_time(&report->table.cell, report, line->amounts[index], line->total);
        table_end_cell(&report->table);
    }
    buffer_format(&report->table.cell, "%.2f%%", whole ? 100.0 * (double)line->total / (double)whole : 100);
    table_end_cell(&report->table);
}

static int report_sizes(struct report *report, bool by_wckey, struct error *err)
{
    AUTO(strings) struct vector words = strings_split(string_or(report->grouping, "50,250,500,1000"), ",");
    AUTO(strings) struct vector headings = { 0 };
    AUTO(numbers) struct numbers bounds = { 0 };
    const char *unit = report->names_tres && !string_equal(report->tres.items[0], "cpu") ? "TRES" : "CPUs";
    uint32_t lower = 0, bound;
    if (report->format || report->tres.count > 1)
        return error_set(err, ERROR_INVALID, NULL, "A report on job sizes has fixed columns, and is about one TRES.");
    VECTOR_EACH (const char, word, &words) {
        if (number_parse_u32(word, &bound, NULL) < 0 || bound <= lower || bounds.count == SIZE_CLASSES_MAX)
            return error_set(err, ERROR_INVALID, NULL, "Grouping takes up to %d rising numbers.", SIZE_CLASSES_MAX);
        vector_add(&headings, string_format("%u-%u %s", lower, bound - 1, unit));
        numbers_add(&bounds, lower = bound);
    }
    vector_add(&headings, string_format(">= %u %s", lower, unit));
    table_add_column(&report->table, (struct table_column){ "Cluster", 9 });
    table_add_column(&report->table, (struct table_column){ by_wckey ? "Wckey" : "Account", 9 });
    VECTOR_EACH (const char, heading, &headings)
        table_add_column(&report->table, (struct table_column){ heading, report->with_percentage ? 20 : 13 });
    table_add_column(&report->table, (struct table_column){ "% of cluster", 12 });
    report_print_title(report, by_wckey ? "Job Sizes by Wckey" : "Job Sizes", true,
                       report->counts_jobs ? "Units are in number of jobs ran" : "Time reported in ");
    table_print_header(&report->table);

    AUTO(vector) struct vector lines = sum_by_size(report, &bounds, by_wckey);
    VECTOR_EACH (const struct sizes, line, &lines)
        print_line(report, line, &lines, headings.count);
    VECTOR_EACH (struct sizes, line, &lines)
        free(line);
    return 0;
}

int report_sizes_by_account(struct report *report, struct error *err)
{
    return report_sizes(report, false, err);
}

int report_sizes_by_wckey(struct report *report, struct error *err)
{
    return report_sizes(report, true, err);
}
