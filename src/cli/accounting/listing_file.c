#include "cli/accounting/listing_file.h"

#include <ctype.h>
#include <math.h>

#include "common/base/base.h"
#include "common/text/date.h"
#include "common/text/duration.h"
#include "common/text/number.h"

#define ENERGY_JOULES_MAX (UINT64_C(1) << 56)

#define ROW_LINES_MAX 1000

/* Users write these, and sacct prints them as they are, with any delimiter or line break in them. */
static const char free_texts[] = "AdminComment,Comment,Constraints,Extra,JobName,SubmitLine,SystemComment,WorkDir";

static void split_line(const struct listing_file *file, const char *line, struct vector *cells)
{
    for (const char *end; (end = strstr(line, file->delimiter)); line = end + strlen(file->delimiter))
        vector_add(cells, string_copy_length(line, (size_t)(end - line)));
    strings_add(cells, line);
}

/* Adds the next line's cells. The first goes on with the last that is there. */
static bool read_cells(struct listing_file *file, struct vector *cells)
{
    AUTO(memory) char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, file->stream) < 0)
        return false;
    file->line_number++;
    line[strcspn(line, "\r\n")] = '\0';
    AUTO(memory) char *begun = cells->count ? vector_remove_at(cells, cells->count - 1) : NULL;
    AUTO(memory) char *joined = begun ? string_format("%s\n%s", begun, line) : NULL;
    split_line(file, joined ? joined : line, cells);
    return true;
}

static bool is_free_text(const struct listing_file *file, uint32_t column)
{
    return list_text_contains(free_texts, file->headings.items[column]);
}

static bool may_go_on(const struct listing_file *file)
{
    uint32_t last = file->cells.count - 1;
    for (uint32_t column = 0; column < last; column++)
        if (string_equal(file->headings.items[column], "SubmitLine"))
            return true;
    return is_free_text(file, last);
}

/* 1 if the cell has the shape of its column's values, -1 if it has not, and 0 if they have none. */
static int shape_fits(const char *heading, const char *cell)
{
    bool has_digit = isdigit((unsigned char)cell[0]);
    if (list_text_contains("AllocCPUS,CPUTimeRAW,JobID,JobIDRaw,NCPUS,NNodes", heading))
        return has_digit && !strchr(cell, ':') ? 1 : -1;
    if (list_text_contains("CPUTime,Elapsed,ExitCode,Suspended,SystemCPU,TotalCPU,UserCPU", heading))
        return has_digit && strchr(cell, ':') ? 1 : -1;
    if (string_equal(heading, "AllocTRES") || string_equal(heading, "GID"))
        return !*cell || (heading[0] == 'G' ? has_digit : strchr(cell, '=') != NULL) ? 1 : -1;
    if (list_text_contains("Eligible,End,Start,Submit", heading))
        return (has_digit && strchr(cell, 'T')) || list_text_contains("None,Unknown", cell) ? 1 : -1;
    return 0;
}

/* How many of the `surplus` cells belong to a free text: the one number with which the columns up to the next free
 * text have their shapes. If two numbers do, a user may have forged the rest of the row, and the result is -1. */
static int64_t surplus_of(const struct listing_file *file, uint32_t text, uint32_t surplus)
{
    uint32_t end = text + 1;
    bool has_shapes = false;
    for (; end < file->headings.count && !is_free_text(file, end); end++)
        has_shapes |= shape_fits(file->headings.items[end], "") != 0;
    if (!has_shapes)
        return end == file->headings.count ? surplus : 0;
    int64_t found = -1;
    for (uint32_t shift = 0; shift <= surplus; shift++) {
        uint32_t column = text + 1;
        while (column < end && shape_fits(file->headings.items[column], file->cells.items[column + shift]) >= 0)
            column++;
        if (column == end && found >= 0)
            return -1;
        found = column == end ? shift : found;
    }
    return found;
}

static void rejoin_free_texts(struct listing_file *file)
{
    struct vector *cells = &file->cells;
    for (uint32_t column = 0; column < file->headings.count && cells->count > file->headings.count; column++) {
        int64_t own = is_free_text(file, column) ? surplus_of(file, column, cells->count - file->headings.count) : 0;
        if (own < 0)
            return;
        for (; own > 0; own--) {
            AUTO(memory) char *first = cells->items[column];
            AUTO(memory) char *second = vector_remove_at(cells, column + 1);
            cells->items[column] = string_format("%s%s%s", first, file->delimiter, second);
        }
    }
}

int listing_file_open(struct listing_file *file, struct error *err)
{
    if (!(file->stream = fopen(file->path, "re")))
        return error_system(err, "cannot read %s", file->path);
    if (!read_cells(file, &file->headings) || file->headings.count < 2)
        return error_set(err, ERROR_INVALID, "Print it with -P, and without -n.",
                         "%s:1: this is not a line of headings", file->path);
    return 0;
}

int listing_file_next(struct listing_file *file, struct error *err)
{
    strings_cleanup(&file->cells);
    if (!read_cells(file, &file->cells))
        return 0;
    for (uint32_t lines = 1; lines < ROW_LINES_MAX && file->cells.count < file->headings.count; lines++)
        if (!may_go_on(file) || !read_cells(file, &file->cells))
            break;
    uint32_t count = file->cells.count;
    rejoin_free_texts(file);
    if (file->cells.count == file->headings.count)
        return 1;
    return error_set(err, ERROR_INVALID,
                     "A value may contain the delimiter; choose another with --delimiter, in sacct and here.",
                     "it has %u fields, and the headings have %u", count, file->headings.count);
}

const char *listing_file_cell(const struct listing_file *file, const char *heading)
{
    for (uint32_t index = 0; index < file->headings.count; index++)
        if (string_equal_fold(file->headings.items[index], heading))
            return string_or(file->cells.items[index], NULL);
    return NULL;
}

void listing_file_cleanup(struct listing_file *file)
{
    if (file->stream)
        fclose(file->stream);
    strings_cleanup(&file->headings);
    strings_cleanup(&file->cells);
}

/* sacct's values */

static int get_time(const struct listing_file *file, const char *heading, int64_t *ret_time, struct error *err)
{
    const char *text = listing_file_cell(file, heading);
    if (!text || list_text_contains("Unknown,None", text) || date_parse(text, 0, DATE_BEHIND, ret_time, err) == 0)
        return 0;
    return error_prefix(err, "%s", heading);
}

/* What is not a number, such as the Timelimit "Partition_Limit", is left out. */
static uint32_t get_number(const struct listing_file *file, const char *heading)
{
    uint32_t number = 0;
    number_parse_u32(string_or(listing_file_cell(file, heading), "0"), &number, NULL);
    return number;
}

/* "1-02:03:04" or "03:04.567". */
static uint64_t get_microseconds(const struct listing_file *file, const char *heading)
{
    const char *text = string_or(listing_file_cell(file, heading), "0");
    AUTO(memory) char *whole = string_copy_length(text, strcspn(text, "."));
    uint32_t seconds = 0;
    duration_parse_seconds(whole, &seconds, NULL);
    return seconds * UINT64_C(1000000) + (uint64_t)lround(strtod(text + strlen(whole), NULL) * 1e3) % 1000 * 1000;
}

static uint32_t get_exit_status(const struct listing_file *file, const char *heading)
{
    char *signal;
    unsigned long code = strtoul(string_or(listing_file_cell(file, heading), "0"), &signal, 10);
    return exit_status_of_code((uint32_t)code) | (*signal ? (uint32_t)strtoul(signal + 1, NULL, 10) & 0x7f : 0);
}

/* "1.50G", as a number of the units that a bare number is in: K is 1024 of them if `bare_power` is 0. */
static uint64_t scaled(const char *text, int bare_power)
{
    static const char units[] = "KMGTP";
    char *suffix;
    double number = strtod(text, &suffix);
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
    number *= unit ? pow(1024, (double)(unit - units + 1 - bare_power)) : 1;
    return number > 0 && number < 1e18 ? (uint64_t)llround(number) : 0;
}

static void get_tres(const struct listing_file *file, const char *heading, struct vector *tres)
{
    AUTO(strings) struct vector items = strings_split(listing_file_cell(file, heading), ",");
    VECTOR_EACH (char, item, &items) {
        char *count = item;
        const char *name = strsep(&count, "=");
        if (count && *name && !string_equal(name, "energy"))
            tres_set(tres, name, scaled(count, string_equal(name, "mem") ? 2 : 0));
    }
    tres_sort(tres);
}

static int get_state(const struct listing_file *file, enum job_state *ret_state, struct error *err)
{
    const char *text = string_or(listing_file_cell(file, "State"), "");
    AUTO(memory) char *word = string_copy_length(text, strcspn(text, " "));
    return job_state_parse(word, ret_state, err);
}

static int get_ids(const struct listing_file *file, struct job_record *job, struct error *err)
{
    AUTO(job_selector_list) struct vector selectors = { 0 };
    const char *id = string_or(listing_file_cell(file, "JobID"), "");
    if (job_selectors_parse(id, &selectors, NULL) < 0 && strchr(id, '[')) /* sacct cuts long lists of tasks short */
        vector_add(&selectors, job_selector_copy(&(struct job_selector){ (uint32_t)strtoul(id, NULL, 10) }));
    job->job_id = get_number(file, "JobIDRaw");
    if (selectors.count != 1 || !job->job_id || job->job_id > JOB_ID_MAX)
        return error_set(err, ERROR_INVALID, NULL, "\"%s\" is not a job with a JobID and a JobIDRaw", id);
    struct job_selector *selector = selectors.items[0];
    job->het_id = selector->names_component ? selector->job_id : 0;
    job->het_offset = selector->het_offset;
    job->array_id = selector->tasks.count ? selector->job_id : 0;
    if (strchr(id, '['))
        job->array_tasks = STEAL(selector->tasks);
    else if (job->array_id)
        job->array_task_id = selector->tasks.items[0];
    return 0;
}

int listing_file_job(const struct listing_file *file, struct job_record *job, struct error *err)
{
    const struct {
        const char *heading;
        char **text;
    } texts[] = { { "JobName", &job->name },
                  { "User", &job->user },
                  { "Group", &job->group },
                  { "Account", &job->account },
                  { "Partition", &job->partition },
                  { "QOS", &job->qos },
                  { "WCKey", &job->wckey },
                  { "Reservation", &job->reservation },
                  { "NodeList", &job->node_list },
                  { "Constraints", &job->constraints },
                  { "Comment", &job->comment },
                  { "AdminComment", &job->admin_comment },
                  { "SubmitLine", &job->submit_line },
                  { "WorkDir", &job->work_directory } };
    for (size_t index = 0; index < LENGTH_OF(texts); index++)
        string_replace(texts[index].text, listing_file_cell(file, texts[index].heading));
    if (get_ids(file, job, err) < 0 || get_state(file, &job->state, err) < 0 ||
        get_time(file, "Submit", &job->submit_time, err) < 0 ||
        get_time(file, "Eligible", &job->eligible_time, err) < 0 ||
        get_time(file, "Start", &job->start_time, err) < 0 || get_time(file, "End", &job->end_time, err) < 0)
        return -1;
    if (string_equal(job->node_list, "None assigned")) {
        string_replace(&job->node_list, NULL);
        job->start_time = 0;
    }
    const char *canceller = string_after(listing_file_cell(file, "State"), "CANCELLED by ");
    job->cancelled_by_user = canceller && number_parse_u32(canceller, &job->cancelled_by_uid, NULL) == 0;
    job->eligible_time = job->eligible_time ? job->eligible_time : job->start_time;
    job->uid = get_number(file, "UID");
    job->gid = get_number(file, "GID");
    job->priority = get_number(file, "Priority");
    job->attempt = get_number(file, "Restarts");
    job->exit_status = get_exit_status(file, "ExitCode");
    job->worst_step_status = get_exit_status(file, "DerivedExitCode");
    job->suspended_seconds = (uint32_t)(get_microseconds(file, "Suspended") / 1000000);
    duration_parse_minutes(string_or(listing_file_cell(file, "Timelimit"), "0"), &job->time_limit_minutes, NULL);
    get_tres(file, "ReqTRES", &job->requested);
    get_tres(file, "AllocTRES", &job->allocated);
    job->energy_joules = strtoull(string_or(listing_file_cell(file, "ConsumedEnergyRaw"), "0"), NULL, 10);
    if (job->energy_joules > ENERGY_JOULES_MAX) /* Slurm prints its mark for "unknown" as a huge number */
        job->energy_joules = 0;
    job->imported = true;
    return 0;
}

static void get_measure(const struct listing_file *file, const char *name, enum measure_kind kind, struct usage *usage)
{
    AUTO(memory) char *peak_heading = string_format("Max%s", name);
    AUTO(memory) char *mean_heading = string_format("Ave%s", name);
    AUTO(memory) char *task_heading = string_format("Max%sTask", name);
    AUTO(memory) char *node_heading = string_format("Max%sNode", name);
    const char *peak = listing_file_cell(file, peak_heading);
    if (!peak)
        return;
    uint64_t mean = scaled(string_or(listing_file_cell(file, mean_heading), peak), 0);
    struct measure measure = { kind, mean * MAX(usage->task_count, 1), scaled(peak, 0), get_number(file, task_heading),
                               (char *)listing_file_cell(file, node_heading) };
    vector_add(&usage->measures, measure_copy(&measure));
}

int listing_file_step(const struct listing_file *file, struct step_record *step, struct error *err)
{
    const char *id = strchr(listing_file_cell(file, "JobID"), '.') + 1;
    AUTO(memory) char *step_id = string_copy_length(id, strcspn(id, "+"));
    if (step_id_parse(step_id, &step->step_id, err) < 0 || get_state(file, &step->state, err) < 0 ||
        get_time(file, "Start", &step->start_time, err) < 0 || get_time(file, "End", &step->end_time, err) < 0)
        return -1;
    string_replace(&step->name, listing_file_cell(file, "JobName"));
    string_replace(&step->node_list, listing_file_cell(file, "NodeList"));
    step->exit_status = get_exit_status(file, "ExitCode");
    step->usage.task_count = step->task_count = get_number(file, "NTasks");
    step->usage.system_cpu_us = get_microseconds(file, "SystemCPU");
    step->usage.user_cpu_us =
        MAX(get_microseconds(file, "TotalCPU"), step->usage.system_cpu_us) - step->usage.system_cpu_us;
    get_tres(file, "AllocTRES", &step->tres);
    get_measure(file, "RSS", MEASURE_RSS_BYTES, &step->usage);
    get_measure(file, "VMSize", MEASURE_VIRTUAL_BYTES, &step->usage);
    get_measure(file, "DiskRead", MEASURE_READ_BYTES, &step->usage);
    get_measure(file, "DiskWrite", MEASURE_WRITTEN_BYTES, &step->usage);
    string_replace(&step->submit_line, listing_file_cell(file, "SubmitLine"));
    string_replace(&step->distribution, listing_file_cell(file, "Layout"));
    return 0;
}
