/* slurmdbd: keeps accounts, limits and the record of every job, for one cluster or several. */
#include "common/daemon/daemon.h"
#include "common/text/command_line.h"
#include "slurmdbd/server.h"

struct arguments {
    struct daemon_options daemon;
    const char *path;
    bool only_migrate;
};

enum {
    OPTION_SYSTEMD = OPTION_LONG_ONLY
};

static const struct command_option options[] = {
    { 'D', NULL, NULL, "stay in the foreground, and log to stderr too" },
    { 'f', NULL, "FILE", "read this file instead of the slurmdbd.conf beside slurm.conf" },
    { 's', NULL, NULL, "change to the log's directory, also in the foreground" },
    { OPTION_SYSTEMD, "systemd", NULL, "run as a systemd service of Type=notify" },
    { 'u', NULL, NULL, "only bring the database's schema up to date, and exit" },
    { 'v', NULL, NULL, "log more; may be repeated" },
};

static const struct command command = {
    .name = "slurmdbd",
    .summary = "Keep accounts, limits and the record of every job in MariaDB, MySQL or SQLite.",
    .options = options,
    .option_count = LENGTH_OF(options),
};

static int take_option(void *context, int id, const char *value, struct error *err)
{
    struct arguments *arguments = context;
    arguments->daemon.foreground |= id == 'D' || id == 'u';
    arguments->daemon.change_directory |= id == 's';
    arguments->daemon.systemd |= id == OPTION_SYSTEMD;
    arguments->daemon.verbosity += id == 'v';
    arguments->only_migrate |= id == 'u';
    if (id == 'f')
        arguments->path = value;
    return 0;
}

static void on_stop(void *context)
{
    uv_stop(((struct server *)context)->loop);
}

static void on_reconfigure(void *context)
{
    struct error err = { 0 };
    if (server_reconfigure(context, &err) < 0)
        log_failure("the configuration stays as it was", &err);
}

static void on_reopen_log(void *context)
{
    const struct dbd_settings *settings = ((struct server *)context)->settings;
    daemon_reopen_log(settings->log_file, settings->log_level);
}

static int migrate(const struct dbd_settings *settings, struct error *err)
{
    AUTO(sql) struct sql *sql = sql_open(settings, err);
    return sql ? schema_migrate(sql, err) : -1;
}

static int serve(struct dbd_settings *settings, struct error *err)
{
    struct server *server = server_new(uv_default_loop(), settings, err);
    if (!server)
        return -1;
    struct daemon_signal_handlers handlers = { on_stop, on_reconfigure, on_reopen_log, server };
    daemon_watch_signals(server->loop, &handlers);
    log_info("slurmdbd " PACKAGE_VERSION " serves port %u from %s", settings->port, settings->storage_type);
    daemon_ready();
    uv_run(server->loop, UV_RUN_DEFAULT);
    log_info("slurmdbd is stopping");
    server_free(server);
    return 0;
}

int main(int argc, char **argv)
{
    struct arguments arguments = { 0 };
    struct error err = { 0 };
    command_line_parse_or_exit(&command, argc, argv, take_option, &arguments, NULL);
    AUTO(dbd_settings) struct dbd_settings *settings = dbd_settings_load(arguments.path, &err);
    if (!settings)
        log_fatal_failure(&err);
    daemon_start(&arguments.daemon, &(struct daemon_places){ settings->log_file, settings->log_level,
                                                             settings->pid_file, "/var/tmp", settings->slurm_user });
    int result = arguments.only_migrate ? migrate(settings, &err) : serve(STEAL(settings), &err);
    if (result < 0)
        log_failure(NULL, &err);
    daemon_finish();
    return result < 0;
}
