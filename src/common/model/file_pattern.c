#include "common/model/file_pattern.h"

#include "common/base/base.h"
#include "common/base/file.h"
#include "common/model/step.h"

#define WIDTH_MAX 10
#define NO_ARRAY_TASK 4294967294U /* what %a has always given outside an array */

static void add_step(struct buffer *out, uint32_t step_id, int width)
{
    if (step_id >= STEP_INTERACTIVE)
        step_id_format(out, step_id);
    else
        buffer_format(out, "%0*u", width, step_id);
}

static bool convert(struct buffer *out, char letter, int width, const struct file_pattern_values *values)
{
    const struct job *job = values->job;
    uint32_t task = job->array_id && !job->array_tasks.count ? job->array_task_id : NO_ARRAY_TASK;
    switch (letter) {
    case '%':
        buffer_add_char(out, '%');
        return true;
    case 'A':
        buffer_format(out, "%0*u", width, job->array_id ? job->array_id : job->id);
        return true;
    case 'a':
        buffer_format(out, "%0*u", width, task);
        return true;
    case 'b':
        buffer_format(out, "%0*u", width, task % 10);
        return true;
    case 'J':
    case 'j':
        buffer_format(out, "%0*u", width, job->id);
        if (letter == 'J' && values->step_id != STEP_BATCH) {
            buffer_add_char(out, '.');
            add_step(out, values->step_id, 0);
        }
        return true;
    case 'N':
        buffer_add(out, values->node);
        return values->node != NULL;
    case 'n':
        buffer_format(out, "%0*u", width, values->node_index);
        return true;
    case 'r':
        buffer_format(out, "%0*u", width, job->attempt);
        return true;
    case 's':
        add_step(out, values->step_id, width);
        return true;
    case 't':
        buffer_format(out, "%0*u", width, values->task_id);
        return true;
    case 'u':
        buffer_add(out, job->needs->user_name);
        return true;
    case 'x':
        buffer_add(out, job->details->name);
        return true;
    default:
        return false;
    }
}

char *file_pattern_expand(const char *pattern, const char *directory, const struct file_pattern_values *values)
{
    AUTO(buffer) struct buffer path = { 0 };
    bool literal = strchr(pattern, '\\') != NULL;
    for (const char *cursor = pattern; *cursor; cursor++) {
        if (*cursor == '%' && !literal) {
            const char *letter = cursor + 1 + strspn(cursor + 1, "0123456789");
            unsigned long width = letter > cursor + 1 ? strtoul(cursor + 1, NULL, 10) : 0;
            if (convert(&path, *letter, (int)MIN(width, WIDTH_MAX), values)) {
                cursor = letter;
                continue;
            }
        }
        if (*cursor != '\\')
            buffer_add_char(&path, *cursor);
    }
    return path_join(directory, buffer_text(&path));
}

bool file_pattern_uses(const char *pattern, const char *letters)
{
    if (!pattern || strchr(pattern, '\\'))
        return false;
    for (const char *cursor = pattern; (cursor = strchr(cursor, '%')); cursor++) {
        cursor += 1 + strspn(cursor + 1, "0123456789");
        if (!*cursor)
            break;
        if (strchr(letters, *cursor))
            return true;
    }
    return false;
}

static const char *or_nothing(const char *pattern)
{
    return string_equal_fold(pattern, "none") ? "/dev/null" : pattern;
}

const char *job_input_pattern(const struct job *job)
{
    return or_nothing(string_or(job->details->input, "/dev/null"));
}

const char *job_output_pattern(const struct job *job)
{
    return or_nothing(string_or(job->details->output, job->array_id ? "slurm-%A_%a.out" : "slurm-%j.out"));
}

const char *job_error_pattern(const struct job *job)
{
    return or_nothing(string_or(job->details->error, job_output_pattern(job)));
}
