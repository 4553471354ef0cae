/* sstat: asks the nodes what running steps have used so far. */
#include <stdio.h>

#include "cli/launch/visit.h"
#include "cli/sstat/columns.h"
#include "common/base/base.h"
#include "common/text/command_line.h"
#include "common/wire/stepd_messages.h"

enum {
    OPTION_NO_CONVERT = OPTION_LONG_ONLY,
};

static const struct command_option option_table[] = {
    { 'j', "jobs", "JOB[.STEP],...", "these steps; of a job, its first that runs" },
    { 'a', "allsteps", NULL, "all the running steps of each job" },
    { 'o', "format", "FIELDS", "these columns, each perhaps with %WIDTH" },
    { 'o', "fields", "FIELDS", NULL },
    { 'e', "helpformat", NULL, "list the columns" },
    { 'i', "pidformat", NULL, "list the processes on each node" },
    { 'n', "noheader", NULL, "print no heading" },
    { 'p', "parsable", NULL, "end each field with |" },
    { 'P', "parsable2", NULL, "put | between fields" },
    { OPTION_NO_CONVERT, "noconvert", NULL, "print sizes in bytes" },
    { 'v', "verbose", NULL, "say more" },
};

static const struct command command = {
    "sstat", "[JOB[.STEP]...]", "Show what running steps have used so far.", option_table, LENGTH_OF(option_table),
};

struct sstat {
    struct vector selectors; /* of struct job_selector */
    struct buffer format;
    struct vector columns;
    bool all_steps, by_node, no_header, raw_units;
    int parsable; /* the option's letter, or 0 */
    bool failed;
    struct step_status *statuses; /* of the step at hand, for each visit */
};

static void sstat_cleanup(struct sstat *sstat)
{
    job_selector_list_cleanup(&sstat->selectors);
    buffer_cleanup(&sstat->format);
    columns_cleanup(&sstat->columns);
}

static int take_option(void *context, int id, const char *value, struct error *err)
{
    struct sstat *sstat = context;
    sstat->all_steps |= id == 'a';
    sstat->by_node |= id == 'i';
    sstat->no_header |= id == 'n';
    sstat->raw_units |= id == OPTION_NO_CONVERT;
    if (id == 'p' || id == 'P')
        sstat->parsable = id;
    if (id == 'o' || id == 'i')
        buffer_format(&sstat->format, "%s,", id == 'o' ? value : "JobID,Nodelist,Pids");
    if (id == 'v')
        log_set_level(log_get_level() + 1);
    if (id == 'e') {
        columns_print_names();
        exit(0);
    }
    return id == 'j' ? job_selectors_parse(value, &sstat->selectors, err) : 0;
}

/* Printing */

static void print_cell(const struct sstat *sstat, uint32_t position, const char *text)
{
    int width = ((const struct column *)sstat->columns.items[position])->width;
    bool last = position + 1 == sstat->columns.count;
    if (sstat->parsable)
        printf("%s%s", text, last && sstat->parsable == 'P' ? "" : "|");
    else if (strlen(text) > (size_t)abs(width))
        printf("%.*s+ ", abs(width) - 1, text);
    else
        printf("%*s ", width, text);
    if (last)
        putchar('\n');
}

static void print_header(const struct sstat *sstat)
{
    for (uint32_t position = 0; position < sstat->columns.count; position++) {
        const struct column *column = sstat->columns.items[position];
        AUTO(memory)
        char *name = string_copy_length(
            column->name, MIN(strlen(column->name), sstat->parsable ? SIZE_MAX : (size_t)abs(column->width)));
        print_cell(sstat, position, name);
    }
    for (uint32_t position = 0; !sstat->parsable && position < sstat->columns.count; position++) {
        AUTO(buffer) struct buffer rule = { 0 };
        buffer_repeat(&rule, '-', (size_t)abs(((const struct column *)sstat->columns.items[position])->width));
        print_cell(sstat, position, rule.data);
    }
}

/* One row for `count` nodes together. */
static void print_row(const struct sstat *sstat, const struct step *step, const char *nodes,
                      const struct step_status *statuses, uint32_t count)
{
    AUTO(usage_value) struct usage usage = { 0 };
    AUTO(numbers) struct numbers pids = { 0 };
    for (const struct step_status *status = statuses; status < statuses + count; status++) {
        usage_merge(&usage, &status->usage);
        VECTOR_EACH (const struct step_process, process, &status->processes)
            numbers_add(&pids, process->pid);
    }
    for (uint32_t position = 0; position < sstat->columns.count; position++) {
        const struct column *column = sstat->columns.items[position];
        AUTO(buffer) struct buffer text = { 0 };
        column->format(&text, column, &(struct row){ step, &usage, nodes, &pids, sstat->raw_units });
        print_cell(sstat, position, buffer_text(&text));
    }
}

/* Asking */

static void on_failure(struct visit *visit, const struct error *why)
{
    log_failure(visit->grant->node, why);
    ((struct sstat *)visit->tour->context)->failed = true;
}

static void on_status(struct visit *visit, const struct message *message)
{
    const struct sstat *sstat = visit->tour->context;
    struct error err;
    if (message_get_reply(message, &message_step_status, &sstat->statuses[visit - visit->tour->visits], &err) < 0)
        on_failure(visit, &err);
    visit_end(visit);
}

static int show_step(struct sstat *sstat, struct client *client, const struct step *step, struct error *err)
{
    AUTO(tour) struct tour tour = { &message_step_status, on_status, on_failure, sstat };
    if (tour_start(&tour, uv_default_loop(), client, step, err) < 0)
        return -1;
    AUTO(memory) struct step_status *statuses = sstat->statuses = NEW_ARRAY(struct step_status, MAX(tour.count, 1));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    bool any_answered = false;
    for (uint32_t index = 0; index < tour.count; index++) {
        any_answered |= tour.visits[index].answered;
        if (sstat->by_node && tour.visits[index].answered)
            print_row(sstat, step, tour.visits[index].grant->node, &statuses[index], 1);
    }
    if (!sstat->by_node && any_answered)
        print_row(sstat, step, step->node_list, statuses, tour.count);
    for (uint32_t index = 0; index < tour.count; index++)
        step_status_clear(&statuses[index]);
    return 0;
}

/* Within a job, numbered steps come before the named ones. */
static int compare_steps(const void *left_item, const void *right_item)
{
    const struct step_key *left = &((const struct step *)left_item)->key,
                          *right = &((const struct step *)right_item)->key;
    return left->job_id != right->job_id ? COMPARE(left->job_id, right->job_id)
                                         : COMPARE(left->step_id, right->step_id);
}

static int show_selection(struct sstat *sstat, struct client *client, const struct job_selector *selector,
                          struct error *err)
{
    AUTO(job_page_value) struct job_page page = { 0 };
    if (visit_find_steps(client, selector, false, &page, err) < 0)
        return error_prefix(err, "couldn't get steps for job %u", selector->job_id);
    if (!page.steps.count)
        log_error("no steps running for job %u", selector->job_id);
    vector_sort(&page.steps, compare_steps);
    uint32_t shown_job_id = 0;
    VECTOR_EACH (const struct step, step, &page.steps) {
        if ((sstat->all_steps || step->key.job_id != shown_job_id) && show_step(sstat, client, step, err) < 0)
            return -1;
        shown_job_id = step->key.job_id;
    }
    return 0;
}

static int read_arguments(struct sstat *sstat, int argc, char **argv, struct error *err)
{
    AUTO(vector) struct vector operands = { 0 };
    command_line_parse_or_exit(&command, argc, argv, take_option, sstat, &operands);
    VECTOR_EACH (const char, operand, &operands)
        if (job_selectors_parse(operand, &sstat->selectors, err) < 0)
            return -1;
    if (!sstat->selectors.count)
        return error_set(err, ERROR_INVALID, "Name one with -j.", "No Jobs given to stat.");
    return columns_parse(sstat->format.data, &sstat->columns, err);
}

int main(int argc, char **argv)
{
    AUTO(sstat) struct sstat sstat = { 0 };
    struct error err;
    if (read_arguments(&sstat, argc, argv, &err) < 0) {
        log_failure(NULL, &err);
        return 1;
    }
    AUTO(configuration) struct configuration *configuration = client_load_configuration();
    AUTO(client) struct client client = client_of(configuration);
    if (!sstat.no_header)
        print_header(&sstat);
    VECTOR_EACH (const struct job_selector, selector, &sstat.selectors) {
        if (show_selection(&sstat, &client, selector, &err) < 0) {
            log_failure(NULL, &err);
            sstat.failed = true;
        }
    }
    return sstat.failed;
}
