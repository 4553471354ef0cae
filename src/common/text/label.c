#include "common/text/label.h"

#include <string.h>

uint32_t label_width(uint32_t task_count)
{
    uint32_t width = 1;
    for (uint32_t highest = MAX(task_count, 1) - 1; highest >= 10; highest /= 10)
        width++;
    return width;
}

void label_end_line(struct labeler *labeler, struct buffer *out)
{
    if (STEAL(labeler->in_line))
        buffer_add_char(out, '\n');
}

void label_lines(struct labeler *labeler, uint32_t rank, const char *data, size_t length, struct buffer *out)
{
    if (length && labeler->rank != rank)
        label_end_line(labeler, out);
    while (length) {
        const char *end = memchr(data, '\n', length);
        size_t line_length = end ? (size_t)(end - data) + 1 : length;
        if (!labeler->in_line)
            buffer_format(out, "%*u: ", (int)labeler->width, rank);
        buffer_append(out, data, line_length);
        labeler->in_line = !end;
        labeler->rank = rank;
        data += line_length;
        length -= line_length;
    }
}
