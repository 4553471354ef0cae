/* Environment variables that stand for options, such as SQUEUE_FORMAT. */
#pragma once

#include "common/text/command_line.h"

struct option_variable {
    const char *name; /* NULL ends a table */
    int id;
};

/* Parses the command line, and then gives the handler each variable that is set and whose option was not given. Reports
 * any error and exits. */
void parse_options_and_variables(const struct command *command, const struct option_variable *variables, int argc,
                                 char **argv, command_option_handler *handler, void *context, struct vector *operands);
