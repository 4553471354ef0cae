#include "cli/sbatch/foreign.h"

#include "common/base/base.h"

struct translation {
    const char *foreign;
    const char *ours; /* NULL if sbatch does so anyway */
};

static const struct translation flags[] = {
    { "-A", "account" },   { "-d", "chdir" },    { "-e", "error" },  { "-J", "array" },
    { "-M", "mail-user" }, { "-N", "job-name" }, { "-o", "output" }, { "-q", "partition" },
    { "-t", "array" },     { "-j", NULL },       { "-S", NULL },
};

static const struct translation resources[] = {
    { "walltime", "time" },
    { "nodes", "nodes" },
    { "select", "nodes" },
    { "ppn", "ntasks-per-node" },
    { "mpiprocs", "ntasks-per-node" },
    { "ncpus", "mincpus" },
    { "procs", "ntasks" },
    { "mem", "mem" },
    { "pmem", "mem-per-cpu" },
    { "gpus", "gpus-per-node" },
    { "ngpus", "gpus-per-node" },
    { "file", "tmp" },
};

static const struct translation lsf_flags[] = {
    { "-cwd", "chdir" },     { "-e", "error" },     { "-eo", "error" }, { "-J", "job-name" }, { "-m", "nodelist" },
    { "-M", "mem-per-cpu" }, { "-n", "ntasks" },    { "-o", "output" }, { "-oo", "output" },  { "-P", "account" },
    { "-q", "partition" },   { "-u", "mail-user" }, { "-W", "time" },
};

static const struct translation *find(const struct translation *table, size_t count, const char *foreign)
{
    for (size_t index = 0; index < count; index++)
        if (string_equal(table[index].foreign, foreign))
            return &table[index];
    return NULL;
}

/* "nodes=2:ppn=8,walltime=1:00:00" */
static int apply_resources(const char *list, struct job_options *options, struct error *err)
{
    AUTO(strings) struct vector groups = strings_split(list, ",");
    VECTOR_EACH (const char, group, &groups) {
        AUTO(strings) struct vector items = strings_split(group, string_after(group, "walltime=") ? "," : ":");
        VECTOR_EACH (char, item, &items) {
            char *value = item;
            const struct translation *known = find(resources, LENGTH_OF(resources), strsep(&value, "="));
            if (!known || !value)
                log_warning("#PBS -l %s is not supported", item);
            else if (job_options_set(options, known->ours, value, SOURCE_DIRECTIVE, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int apply_mail(const char *letters, struct job_options *options, struct error *err)
{
    AUTO(memory)
    char *events = string_format("NONE%s%s%s", strchr(letters, 'a') ? ",FAIL" : "",
                                 strchr(letters, 'b') ? ",BEGIN" : "", strchr(letters, 'e') ? ",END" : "");
    return job_options_set(options, "mail-type", events, SOURCE_DIRECTIVE, err);
}

static int apply_flag(const char *flag, const char *value, struct job_options *options, struct error *err)
{
    const struct translation *known = find(flags, LENGTH_OF(flags), flag);
    if (string_equal(flag, "-l"))
        return apply_resources(value, options, err);
    if (string_equal(flag, "-m"))
        return apply_mail(value, options, err);
    if (string_equal(flag, "-W") && string_after(value, "depend="))
        return job_options_set(options, "dependency", string_after(value, "depend="), SOURCE_DIRECTIVE, err);
    if (string_equal(flag, "-v")) {
        AUTO(memory) char *exports = string_format("%s,%s", string_or(options->export, "ALL"), value);
        return job_options_set(options, "export", exports, SOURCE_DIRECTIVE, err);
    }
    if (!known)
        log_warning("#PBS %s is not supported", flag);
    return known && known->ours ? job_options_set(options, known->ours, value, SOURCE_DIRECTIVE, err) : 0;
}

static char *translate_lsf_value(const char *option, const char *value)
{
    if (string_equal(option, "time") && strchr(value, ':')) /* hours and minutes */
        return string_format("%s:00", value);
    if (string_equal(option, "ntasks") && strchr(value, ',')) /* the least and the most */
        return string_copy(strchr(value, ',') + 1);
    AUTO(strings) struct vector hosts = strings_split(value, " ");
    return string_equal(option, "nodelist") ? strings_join(&hosts, ",") : string_copy(value);
}

int bsub_apply(const struct vector *words, struct job_options *options, struct error *err)
{
    for (uint32_t index = 1; index < words->count; index++) {
        const char *flag = words->items[index];
        const char *value =
            index + 1 < words->count && *(char *)words->items[index + 1] != '-' ? words->items[++index] : NULL;
        const struct translation *known = value ? find(lsf_flags, LENGTH_OF(lsf_flags), flag) : NULL;
        AUTO(memory) char *translated = known ? translate_lsf_value(known->ours, value) : NULL;
        const char *option = known ? known->ours : string_equal(flag, "-x") ? "exclusive" : NULL;
        if (!option)
            log_warning("#BSUB %s is not supported", flag);
        else if (job_options_set(options, option, translated, SOURCE_DIRECTIVE, err) < 0)
            return -1;
    }
    return 0;
}

int pbs_apply(const struct vector *words, struct job_options *options, struct error *err)
{
    for (uint32_t index = 1; index < words->count; index++) {
        const char *word = words->items[index];
        if (string_equal(word, "-V")) /* sbatch exports everything unless told otherwise */
            continue;
        if (string_equal(word, "-h")) {
            options->request.hold = true;
            continue;
        }
        AUTO(memory) char *flag = string_copy_length(word, strnlen(word, 2));
        const char *value = word + strlen(flag);
        if (!*value && index + 1 < words->count)
            value = words->items[++index];
        if (apply_flag(flag, value, options, err) < 0)
            return -1;
    }
    return 0;
}
