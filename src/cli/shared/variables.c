#include "cli/shared/variables.h"

#include "common/base/base.h"
#include "common/text/number.h"

struct recorder {
    command_option_handler *handler;
    void *context;
    struct numbers given;
};

static int record_option(void *context, int id, const char *value, struct error *err)
{
    struct recorder *recorder = context;
    numbers_add(&recorder->given, (uint32_t)id);
    return recorder->handler(recorder->context, id, value, err);
}

static bool takes_value(const struct command *command, int id)
{
    for (size_t index = 0; index < command->option_count; index++)
        if (command->options[index].id == id)
            return command->options[index].argument != NULL;
    return false;
}

void parse_options_and_variables(const struct command *command, const struct option_variable *variables, int argc,
                                 char **argv, command_option_handler *handler, void *context, struct vector *operands)
{
    struct recorder recorder = { handler, context };
    command_line_parse_or_exit(command, argc, argv, record_option, &recorder, operands);
    for (const struct option_variable *variable = variables; variable->name; variable++) {
        const char *value = getenv(variable->name);
        if (!value || numbers_contain(&recorder.given, (uint32_t)variable->id))
            continue;
        bool valued = takes_value(command, variable->id), wanted = !valued || *value;
        if (!valued)
            truth_parse(value, &wanted, NULL);
        struct error err = { 0 };
        if (wanted && handler(context, variable->id, valued ? value : NULL, &err) < 0) {
            log_failure(variable->name, &err);
            exit(1);
        }
    }
    numbers_cleanup(&recorder.given);
}
