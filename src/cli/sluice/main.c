/* sluice: the commands that Slurm has no name for. */
#include <stdio.h>

#include "cli/sluice/subcommand.h"
#include "common/base/base.h"
#include "common/text/command_line.h"
#include "common/text/spelling.h"

static struct vector subcommands;

void subcommand_register(const struct subcommand *subcommand)
{
    vector_add(&subcommands, (void *)subcommand);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct subcommand *)left)->name, ((const struct subcommand *)right)->name);
}

static void print_help(FILE *out)
{
    fputs("Usage: sluice COMMAND [OPTIONS]\nSet up, check and question a Sluice cluster.\n\nCommands:\n", out);
    vector_sort(&subcommands, compare_names);
    VECTOR_EACH (const struct subcommand, subcommand, &subcommands)
        fprintf(out, "  %-10s %s\n", subcommand->name, subcommand->summary);
    fputs("\n`sluice COMMAND --help` lists a command's options.\n", out);
}

int main(int argc, char **argv)
{
    if (argc < 2 || list_text_contains("--help,-h,help,--usage", argv[1])) {
        print_help(argc < 2 ? stderr : stdout);
        return argc < 2;
    }
    if (list_text_contains("--version,-V,version", argv[1])) {
        puts("sluice " PACKAGE_VERSION " (as Slurm " SLURM_VERSION ")");
        return 0;
    }
    struct spelling spelling = { .word = argv[1] };
    VECTOR_EACH (const struct subcommand, subcommand, &subcommands) {
        if (string_equal(subcommand->name, argv[1]))
            return subcommand->run(argc - 1, argv + 1);
        spelling_offer(&spelling, subcommand->name);
    }
    if (spelling.nearest)
        log_error("there is no command \"%s\"; did you mean %s?", argv[1], spelling.nearest);
    else
        log_error("there is no command \"%s\"; `sluice --help` lists them", argv[1]);
    return 1;
}
