/* A batch script, and the directives at its head. */
#pragma once

#include "cli/sbatch/foreign.h"

struct directive {
    uint32_t line;
    uint32_t component;        /* of a heterogeneous job */
    directive_reader *foreign; /* NULL for #SBATCH */
    struct vector words;       /* as an argv: the first is the marker */
};

struct script {
    const char *name; /* for messages */
    struct buffer text;
    struct vector directives; /* of struct directive */
    uint32_t component_count;
};

/* Reads standard input if `path` is NULL, and refuses what could not run as a script. */
int script_read(struct script *script, const char *path, struct error *err);
void script_wrap(struct script *script, const char *command);
/* Collects the directives, which end at the first line that is neither blank nor a comment. */
int script_find_directives(struct script *script, bool with_foreign, struct error *err);
int script_apply_directives(const struct script *script, uint32_t component, struct job_options *options,
                            struct error *err);
void script_cleanup(struct script *script);
