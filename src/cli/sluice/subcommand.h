/* The subcommands of `sluice`. Each file adds its own: SUBCOMMAND(why, "explain why a job waits", run_why); */
#pragma once

struct subcommand {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

void subcommand_register(const struct subcommand *subcommand);

#define SUBCOMMAND(name, summary, run)                                                                                 \
    static const struct subcommand subcommand_##name;                                                                  \
    __attribute__((constructor)) static void register_##name(void)                                                     \
    {                                                                                                                  \
        subcommand_register(&subcommand_##name);                                                                       \
    }                                                                                                                  \
    static const struct subcommand subcommand_##name = { #name, summary, run }
