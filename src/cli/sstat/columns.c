#include "cli/sstat/columns.h"

#include <stdio.h>

#include "common/base/base.h"
#include "common/text/duration.h"
#include "common/text/number.h"
#include "common/text/spelling.h"

#define WIDTH_MAX 4096
#define NAMES_PER_LINE 4

#define FORMATTER(name) static void name(struct buffer *out, const struct column *column, const struct row *row)

/* In the largest unit of which it is a whole or half number. */
static void add_amount(struct buffer *out, uint64_t amount, bool raw)
{
    const char *unit = " KMGTP";
    for (; !raw && amount >= 1024 && amount % 1024 == 0 && unit[1]; unit++)
        amount /= 1024;
    if (!raw && amount >= 1024 && amount % 512 == 0 && unit[1])
        buffer_format(out, "%" PRIu64 ".50%c", amount / 1024, unit[1]);
    else
        buffer_format(out, "%" PRIu64 "%.*s", amount, *unit != ' ', unit);
}

static void add_statistic(struct buffer *out, const struct measure *measure, enum statistic statistic,
                          const struct row *row)
{
    bool of_maximum = statistic < STATISTIC_MINIMUM;
    uint64_t value = statistic == STATISTIC_TOTAL     ? measure->total
                     : statistic == STATISTIC_AVERAGE ? measure->total / MAX(row->usage->task_count, 1)
                     : of_maximum                     ? measure->maximum
                                                      : measure->minimum;
    if (statistic == STATISTIC_MAXIMUM_NODE || statistic == STATISTIC_MINIMUM_NODE)
        buffer_add(out, of_maximum ? measure->maximum_node : measure->minimum_node);
    else if (statistic == STATISTIC_MAXIMUM_TASK || statistic == STATISTIC_MINIMUM_TASK)
        buffer_add_number(out, of_maximum ? measure->maximum_task : measure->minimum_task);
    else if (measure->kind == MEASURE_CPU_MS)
        duration_format_seconds(out, (int64_t)(value / 1000), DURATION_FULL);
    else
        add_amount(out, value, row->raw_units || measure->kind == MEASURE_GPU_PERCENT);
}

FORMATTER(format_measure)
{
    const struct measure *measure = usage_find(row->usage, column->kind);
    if (measure)
        add_statistic(out, measure, column->statistic, row);
}

FORMATTER(format_energy)
{
    const struct measure *measure = usage_find(row->usage, MEASURE_ENERGY_JOULES);
    buffer_add_number(out, measure ? measure->total : 0);
}

/* The column's kind says whether it is of what is written, or of all the rest. */
FORMATTER(format_resources)
{
    static const struct {
        const char *name;
        enum measure_kind kind;
    } resources[] = {
        { "cpu", MEASURE_CPU_MS },
        { "energy", MEASURE_ENERGY_JOULES },
        { "fs/disk", MEASURE_READ_BYTES },
        { "fs/disk", MEASURE_WRITTEN_BYTES },
        { "gres/gpumem", MEASURE_GPU_MEMORY_BYTES },
        { "gres/gpuutil", MEASURE_GPU_PERCENT },
        { "mem", MEASURE_RSS_BYTES },
        { "pages", MEASURE_PAGE_FAULTS },
        { "vmem", MEASURE_VIRTUAL_BYTES },
    };
    for (size_t index = 0; index < LENGTH_OF(resources); index++) {
        const struct measure *measure = usage_find(row->usage, resources[index].kind);
        if (!measure || (measure->kind == MEASURE_WRITTEN_BYTES) != (column->kind == MEASURE_WRITTEN_BYTES))
            continue;
        buffer_separate(out, ",");
        buffer_format(out, "%s=", resources[index].name);
        add_statistic(out, measure, column->statistic, row);
    }
}

FORMATTER(format_step)
{
    const struct step *step = row->step;
    if (step->het_id)
        buffer_format(out, "%u+%u.", step->het_id, step->het_offset);
    else
        buffer_format(out, "%u.", step->key.job_id);
    step_id_format(out, step->key.step_id);
}

FORMATTER(format_task_count)
{
    buffer_add_number(out, row->usage->task_count);
}

FORMATTER(format_nodes)
{
    buffer_add(out, row->nodes);
}

FORMATTER(format_pids)
{
    for (uint32_t index = 0; index < row->pids->count; index++) {
        buffer_separate(out, ",");
        buffer_add_number(out, row->pids->items[index]);
    }
}

FORMATTER(format_unknown)
{
    buffer_add(out, "Unknown");
}

#define MEASURE(name, width, kind, statistic)                                                                          \
    {                                                                                                                  \
        name, width, format_measure, MEASURE_##kind, STATISTIC_##statistic                                             \
    }
#define RESOURCES(name, width, kind, statistic)                                                                        \
    {                                                                                                                  \
        name, width, format_resources, MEASURE_##kind, STATISTIC_##statistic                                           \
    }

static const struct column all_columns[] = {
    { "JobID", -12, format_step },
    MEASURE("MaxVMSize", 10, VIRTUAL_BYTES, MAXIMUM),
    MEASURE("MaxVMSizeNode", 14, VIRTUAL_BYTES, MAXIMUM_NODE),
    MEASURE("MaxVMSizeTask", 14, VIRTUAL_BYTES, MAXIMUM_TASK),
    MEASURE("AveVMSize", 10, VIRTUAL_BYTES, AVERAGE),
    MEASURE("MaxRSS", 10, RSS_BYTES, MAXIMUM),
    MEASURE("MaxRSSNode", 10, RSS_BYTES, MAXIMUM_NODE),
    MEASURE("MaxRSSTask", 10, RSS_BYTES, MAXIMUM_TASK),
    MEASURE("AveRSS", 10, RSS_BYTES, AVERAGE),
    MEASURE("MaxPages", 8, PAGE_FAULTS, MAXIMUM),
    MEASURE("MaxPagesNode", 12, PAGE_FAULTS, MAXIMUM_NODE),
    MEASURE("MaxPagesTask", 14, PAGE_FAULTS, MAXIMUM_TASK),
    MEASURE("AvePages", 10, PAGE_FAULTS, AVERAGE),
    MEASURE("MinCPU", 10, CPU_MS, MINIMUM),
    MEASURE("MinCPUNode", 10, CPU_MS, MINIMUM_NODE),
    MEASURE("MinCPUTask", 10, CPU_MS, MINIMUM_TASK),
    MEASURE("AveCPU", 10, CPU_MS, AVERAGE),
    { "NTasks", 8, format_task_count },
    { "AveCPUFreq", 10, format_unknown },
    { "ReqCPUFreqMin", 13, format_unknown },
    { "ReqCPUFreqMax", 13, format_unknown },
    { "ReqCPUFreqGov", 13, format_unknown },
    { "ConsumedEnergy", 14, format_energy },
    MEASURE("MaxDiskRead", 12, READ_BYTES, MAXIMUM),
    MEASURE("MaxDiskReadNode", 15, READ_BYTES, MAXIMUM_NODE),
    MEASURE("MaxDiskReadTask", 15, READ_BYTES, MAXIMUM_TASK),
    MEASURE("AveDiskRead", 12, READ_BYTES, AVERAGE),
    MEASURE("MaxDiskWrite", 12, WRITTEN_BYTES, MAXIMUM),
    MEASURE("MaxDiskWriteNode", 16, WRITTEN_BYTES, MAXIMUM_NODE),
    MEASURE("MaxDiskWriteTask", 16, WRITTEN_BYTES, MAXIMUM_TASK),
    MEASURE("AveDiskWrite", 12, WRITTEN_BYTES, AVERAGE),
    RESOURCES("TRESUsageInAve", 14, READ_BYTES, AVERAGE),
    RESOURCES("TRESUsageInMax", 14, READ_BYTES, MAXIMUM),
    RESOURCES("TRESUsageInMaxNode", 18, READ_BYTES, MAXIMUM_NODE),
    RESOURCES("TRESUsageInMaxTask", 18, READ_BYTES, MAXIMUM_TASK),
    RESOURCES("TRESUsageInMin", 14, READ_BYTES, MINIMUM),
    RESOURCES("TRESUsageInMinNode", 18, READ_BYTES, MINIMUM_NODE),
    RESOURCES("TRESUsageInMinTask", 18, READ_BYTES, MINIMUM_TASK),
    RESOURCES("TRESUsageInTot", 14, READ_BYTES, TOTAL),
    RESOURCES("TRESUsageOutAve", 15, WRITTEN_BYTES, AVERAGE),
    RESOURCES("TRESUsageOutMax", 15, WRITTEN_BYTES, MAXIMUM),
    RESOURCES("TRESUsageOutMaxNode", 19, WRITTEN_BYTES, MAXIMUM_NODE),
    RESOURCES("TRESUsageOutMaxTask", 19, WRITTEN_BYTES, MAXIMUM_TASK),
    RESOURCES("TRESUsageOutMin", 15, WRITTEN_BYTES, MINIMUM),
    RESOURCES("TRESUsageOutMinNode", 19, WRITTEN_BYTES, MINIMUM_NODE),
    RESOURCES("TRESUsageOutMinTask", 19, WRITTEN_BYTES, MINIMUM_TASK),
    RESOURCES("TRESUsageOutTot", 15, WRITTEN_BYTES, TOTAL),
    { "ConsumedEnergyRaw", 17, format_energy, .on_request = true },
    { "Nodelist", 20, format_nodes, .on_request = true },
    { "Pids", 20, format_pids, .on_request = true },
    { "ReqCPUFreq", 10, format_unknown, .on_request = true },
};

#define COLUMN_EACH(name)                                                                                              \
    for (const struct column *name = all_columns; (name) < all_columns + LENGTH_OF(all_columns); (name)++)

/* By its whole name, or else by the beginning of one. */
static const struct column *find(const char *name, struct error *err)
{
    const struct column *found = NULL;
    struct spelling spelling = { .word = name };
    COLUMN_EACH(column)
    {
        if (string_equal_fold(name, column->name) || (!found && string_abbreviates(name, column->name, 1)))
            found = column;
        spelling_offer(&spelling, column->name);
    }
    if (!found) {
        error_set(err, ERROR_INVALID, "--helpformat lists them.", "Invalid field requested: \"%s\"", name);
        if (spelling.nearest)
            error_hint(err, "Did you mean %s?", spelling.nearest);
    }
    return found;
}

int columns_parse(const char *list, struct vector *columns, struct error *err)
{
    COLUMN_EACH(column)
    if (!list && !column->on_request)
        vector_add(columns, memory_copy(column, sizeof *column));
    AUTO(strings) struct vector items = strings_split(list, ", ");
    VECTOR_EACH (char, item, &items) {
        const struct column *column = find(strsep(&item, "%"), err);
        int64_t width = 0;
        if (!column || (item && number_parse_signed(item, -WIDTH_MAX, WIDTH_MAX, &width, err) < 0))
            return -1;
        struct column *copy = memory_copy(column, sizeof *column);
        copy->width = width ? (int)width : column->width;
        vector_add(columns, copy);
    }
    return 0;
}

void columns_cleanup(struct vector *columns)
{
    VECTOR_EACH (struct column, column, columns)
        free(column);
    vector_cleanup(columns);
}

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(left, right);
}

void columns_print_names(void)
{
    AUTO(vector) struct vector names = { 0 };
    COLUMN_EACH(column)
    vector_add(&names, (void *)column->name);
    vector_sort(&names, compare_names);
    for (uint32_t index = 0; index < names.count; index++)
        printf("%-20s%s", (const char *)names.items[index],
               (index + 1) % NAMES_PER_LINE && index + 1 < names.count ? "" : "\n");
}
