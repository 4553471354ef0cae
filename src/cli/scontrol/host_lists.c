/* scontrol show hostnames, hostlist and hostlistsorted. */
#include "cli/scontrol/scontrol.h"
#include "cli/shared/output.h"
#include "common/base/file.h"
#include "common/text/hostlist.h"

#define HOST_FILE_SIZE_MAX (64 << 20)

int show_host_names(struct console *console, struct words words)
{
    const char *list = string_or(words_first(words), string_or(getenv("SLURM_JOB_NODELIST"), getenv("SLURM_NODELIST")));
    if (string_empty(list)) {
        log_error("host list is empty");
        return 0; /* as Slurm does */
    }
    struct error err = { 0 };
    AUTO(strings) struct vector names = { 0 };
    if (hostlist_expand(list, &names, &err) < 0)
        return output_failure("Invalid hostlist", &err);
    AUTO(buffer) struct buffer out = { 0 };
    VECTOR_EACH (const char, name, &names) {
        buffer_add(&out, name);
        buffer_add_char(&out, '\n');
    }
    output_flush(&out);
    return 0;
}

static int fold(const char *source, bool sorted)
{
    struct error err = { 0 };
    AUTO(buffer) struct buffer text = { 0 };
    if (!source)
        return complain("invalid encode argument");
    if (string_equal(source, "-"))
        source = "/dev/stdin";
    if (source[0] != '/')
        buffer_add(&text, source);
    else if (file_read(source, HOST_FILE_SIZE_MAX, &text, &err) < 0)
        return output_failure(NULL, &err);
    for (char *line_end = text.data; line_end && (line_end = strpbrk(line_end, "\r\n"));)
        *line_end = ',';

    AUTO(strings) struct vector names = { 0 };
    if (hostlist_expand(text.data, &names, &err) < 0)
        return output_failure("Invalid hostlist", &err);
    if (sorted)
        hostlist_sort(&names);
    buffer_truncate(&text, 0);
    hostlist_format(&text, &names);
    buffer_add_char(&text, '\n');
    output_flush(&text);
    return 0;
}

int show_host_list(struct console *console, struct words words)
{
    return fold(words_first(words), false);
}

int show_sorted_host_list(struct console *console, struct words words)
{
    return fold(words_first(words), true);
}
