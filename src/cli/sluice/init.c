/* sluice init: makes this machine the head of a cluster, and has other machines join it over ssh. */
#include <stdio.h>
#include <unistd.h>

#include "cli/sluice/processes.h"
#include "cli/sluice/site.h"
#include "cli/sluice/subcommand.h"
#include "cli/sluice/waiting.h"
#include "common/base/base.h"
#include "common/base/file.h"
#include "common/base/identity.h"
#include "common/conf/node_lines.h"
#include "common/text/command_line.h"
#include "common/text/hostlist.h"
#include "common/text/number.h"

#define DEFAULT_PORT 6817
#define NAMED_PORT_SLOTS 600 /* of three ports each, from 16000 up */
#define KEY_SIZE 128

enum {
    OPTION_NAME = OPTION_LONG_ONLY,
    OPTION_PORT,
    OPTION_COMPUTE,
    OPTION_LOGIN,
    OPTION_STANDBY,
    OPTION_STATE,
    OPTION_MARIADB,
    OPTION_NO_COMPUTE,
    OPTION_DRY_RUN,
    OPTION_END,
};

static const struct command_option option_table[] = {
    { OPTION_COMPUTE, "compute", "HOSTS", "have these machines join as compute nodes, over ssh" },
    { OPTION_LOGIN, "login", "HOSTS", "have these join as login nodes" },
    { OPTION_STANDBY, "standby", "HOST", "have this one run a second controller; needs --state-dir" },
    { OPTION_STATE, "state-dir", "DIR", "keep the controller's state here, on a file system that the standby shares" },
    { OPTION_NO_COMPUTE, "no-compute", NULL, "run no jobs on this machine" },
    { OPTION_NAME, "name", "NAME",
      "make a cluster apart from any other here, with its own key, ports, state and units" },
    { OPTION_PORT, "port", "PORT",
      "use this port and the next two; by default 6817, or for a named cluster one from its name" },
    { OPTION_MARIADB, "mariadb", "USER@HOST",
      "account on this MariaDB server instead of SQLite, with the password in MYSQL_PWD" },
    { OPTION_DRY_RUN, "dry-run", NULL, "show what would be done" },
};

static const struct command command = { "sluice init", NULL,
                                        "Make this machine the head of a cluster. It is harmless to run it again.",
                                        option_table, LENGTH_OF(option_table) };

struct plan {
    const char *values[OPTION_END - OPTION_LONG_ONLY]; /* of each option; "" for a flag */
    struct site site;
    char *hostname;
    char *controllers; /* as `sluice join` takes them */
    uint32_t port;
};

static const char *option(const struct plan *plan, int id)
{
    return plan->values[id - OPTION_LONG_ONLY];
}

static void plan_cleanup(struct plan *plan)
{
    site_cleanup(&plan->site);
    free(plan->hostname);
    free(plan->controllers);
}

static int take_option(void *context, int id, const char *value, struct error *err)
{
    ((struct plan *)context)->values[id - OPTION_LONG_ONLY] = value ? value : "";
    return value && strpbrk(value, "\"\n")
               ? error_set(err, ERROR_INVALID, NULL, "a value may not hold a quote or a line end")
               : 0;
}

static void describe_cluster(const struct plan *plan, struct buffer *text)
{
    const struct site *site = &plan->site;
    AUTO(memory) char *state = path_join(site->data_directory, "state");
    buffer_format(text,
                  "# Nodes fetch this file from the controller. After a change, run `scontrol reconfigure`.\n"
                  "ClusterName=%s\nSlurmctldHost=%s\n",
                  site->name, plan->hostname);
    if (option(plan, OPTION_STANDBY))
        buffer_format(text, "SlurmctldHost=%s\n", option(plan, OPTION_STANDBY));
    buffer_format(
        text,
        "SlurmctldPort=%u\nSlurmdPort=%u\nAuthInfo=socket=%s/munge.socket\n\n"
        "# Nodes describe themselves, and each lands in a partition named after its GPU, or else its CPU.\n"
        "# A PartitionName line of such a name, without Nodes, sets that partition's limits.\n"
        "SlurmctldParameters=enable_configless,automatic_partitions\nGresTypes=gpu\nReturnToService=2\n"
        "PartitionName=all Nodes=ALL Default=YES\n\n"
        "# What a job gets if it does not say. To hold jobs to what they were given, add\n"
        "# ProctrackType=proctrack/cgroup, TaskPlugin=task/cgroup,task/affinity and a cgroup.conf.\n"
        "DefMemPerCPU=512\nMaxArraySize=4000001\n\n"
        "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageHost=%s\nAccountingStoragePort=%u\n"
        "AccountingStorageTRES=gres/gpu\nJobAcctGatherType=jobacct_gather/linux\n\n"
        "StateSaveLocation=\"%s\"\nSlurmdSpoolDir=%s/spool\n",
        plan->port, plan->port + 1, site->run_directory, plan->hostname, plan->port + 2,
        string_or(option(plan, OPTION_STATE), state), site->data_directory);
    static const char *const daemons[][2] = { { "Slurmctld", "slurmctld" }, { "Slurmd", "slurmd" } };
    for (size_t index = 0; index < LENGTH_OF(daemons); index++)
        buffer_format(text, "%sPidFile=%s/%s.pid\n%sLogFile=%s/%s.log\n", daemons[index][0], site->run_directory,
                      daemons[index][1], daemons[index][0], site->log_directory, daemons[index][1]);
}

static void describe_database(const struct plan *plan, struct buffer *text)
{
    const struct site *site = &plan->site;
    const char *server = option(plan, OPTION_MARIADB);
    buffer_format(
        text,
        "DbdHost=%s\nDbdPort=%u\nAuthInfo=socket=%s/munge.socket\nPidFile=%s/slurmdbd.pid\nLogFile=%s/slurmdbd.log\n",
        plan->hostname, plan->port + 2, site->run_directory, site->run_directory, site->log_directory);
    if (!server) {
        buffer_format(text, "StorageType=accounting_storage/sqlite\nStorageLoc=%s/accounting.db\n",
                      site->data_directory);
        return;
    }
    buffer_format(
        text, "StorageType=accounting_storage/mysql\nStorageUser=\"%.*s\"\nStorageHost=\"%s\"\nStoragePass=\"%s\"\n",
        (int)strcspn(server, "@"), server, strchr(server, '@') + 1, string_or(getenv("MYSQL_PWD"), ""));
}

static int make_plan(struct plan *plan, struct error *err)
{
    const char *standby = option(plan, OPTION_STANDBY), *database = option(plan, OPTION_MARIADB);
    if (site_open(&plan->site, option(plan, OPTION_NAME), option(plan, OPTION_DRY_RUN), err) < 0)
        return -1;
    if (standby && (!node_name_valid(standby) || !string_after(option(plan, OPTION_STATE), "/")))
        return error_set(err, ERROR_INVALID, "Both controllers need that directory, as on NFS.",
                         "--standby takes one host, and needs an absolute --state-dir");
    if (database && (!strchr(database, '@') || strpbrk(string_or(getenv("MYSQL_PWD"), ""), "\"\n")))
        return error_set(err, ERROR_INVALID, NULL,
                         "--mariadb takes USER@HOST, and MYSQL_PWD may not hold a double quote");

    struct digest hash = digest_of(plan->site.name, strlen(plan->site.name));
    uint64_t port = string_equal(plan->site.name, SITE_DEFAULT_NAME)
                        ? DEFAULT_PORT
                        : 16000 + 3 * ((hash.bytes[0] << 8 | hash.bytes[1]) % NAMED_PORT_SLOTS);
    if (option(plan, OPTION_PORT) && number_parse(option(plan, OPTION_PORT), UINT16_MAX - 2, &port, err) < 0)
        return error_prefix(err, "--port");
    plan->port = (uint32_t)port;
    plan->hostname = identity_short_hostname();
    return 0;
}

static int write_files(const struct plan *plan, const char *path, struct buffer *cluster, struct error *err)
{
    const struct site *site = &plan->site;
    AUTO(buffer) struct buffer key = { 0 };
    AUTO(buffer) struct buffer database = { 0 };
    AUTO(memory) char *database_path = path_join(site->configuration_directory, "slurmdbd.conf");
    if (access(path, F_OK) == 0 && access(site->key_path, F_OK) < 0)
        return error_set(err, ERROR_EXISTS, "Start the daemons on it as it is, or make a second cluster with --name.",
                         "%s was not written by `sluice init`, and is left alone", path);
    randombytes_buf(buffer_reserve(&key, KEY_SIZE), KEY_SIZE);
    buffer_commit(&key, KEY_SIZE);
    describe_cluster(plan, cluster);
    describe_database(plan, &database);
    return site_make_directories(site, err) < 0 || site_write(site, site->key_path, &key, 0600, err) < 0 ||
                   site_write(site, database_path, &database, 0600, err) < 0
               ? -1
               : site_write(site, path, cluster, 0644, err);
}

static int start_head(struct plan *plan, const struct configuration *configuration, struct error *err)
{
    const struct site *site = &plan->site;
    struct buffer controllers = { 0 };
    bool names_standby = !option(plan, OPTION_STANDBY);
    VECTOR_EACH (const struct controller_host, host, &configuration->controllers) {
        buffer_format(&controllers, "%s%s:%u", controllers.length ? "," : "", host->address, host->port);
        names_standby |= string_equal(host->name, option(plan, OPTION_STANDBY));
    }
    plan->controllers = buffer_take(&controllers);
    if (!names_standby)
        return error_set(
            err, ERROR_CONFIG,
            "Add a SlurmctldHost line for it, move StateSaveLocation to shared storage, and restart slurmctld.",
            "%s exists, and does not name the standby", configuration->path);
    if (site_start_munged(site, err) < 0 ||
        (configuration_has_accounting(configuration) && site_start(site, "slurmdbd", "", false, err) < 0) ||
        site_start(site, "slurmctld", "", false, err) < 0)
        return -1;
    if (option(plan, OPTION_NO_COMPUTE))
        return 0;
    AUTO(client) struct client client = client_of(configuration);
    if (site_start(site, "slurmd", "-Z", false, err) < 0)
        return -1;
    return site->dry_run ? 0 : wait_for_nodes(&client, &(struct vector){ (void **)&plan->hostname, 1, 1 }, err);
}

static int join_host(const struct plan *plan, const char *host, const char *role, struct error *err)
{
    AUTO(memory) char *program = path_of_sibling("bin/sluice");
    AUTO(buffer) struct buffer remote = { 0 };
    AUTO(buffer) struct buffer key = { 0 };
    shell_quote(&remote, program);
    buffer_format(&remote, " join --key=- --name=%s %s", plan->site.name, role);
    shell_quote(&remote, plan->controllers);
    if (plan->site.dry_run) {
        printf("would run %s\n", remote.data);
        return 0;
    }
    /* The key goes through ssh's standard input: a command line is there for all to see. */
    const char *arguments[] = {
        "ssh", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "--", host, remote.data, NULL
    };
    if (file_read(plan->site.key_path, 4096, &key, err) < 0)
        return -1;
    if (process_run(arguments, &key, NULL, err) < 0)
        return err->hint[0]
                   ? -1
                   : error_hint(err, "`ssh %s %s --version` has to work for root without a password.", host, program);
    puts("joined");
    return 0;
}

/* Returns how many hosts failed. */
static int join_all(const struct plan *plan, struct error *err)
{
    static const struct {
        int option;
        const char *role;
    } roles[] = { { OPTION_STANDBY, "--standby " }, { OPTION_COMPUTE, "" }, { OPTION_LOGIN, "--login " } };
    int failures = 0;
    for (size_t index = 0; index < LENGTH_OF(roles); index++) {
        AUTO(strings) struct vector hosts = { 0 };
        if (hostlist_expand(option(plan, roles[index].option), &hosts, err) < 0)
            return -1;
        for (uint32_t position = 0; position < hosts.count; position++) {
            struct error failure = { 0 };
            printf("[%u/%u] %s: ", position + 1, hosts.count, (const char *)hosts.items[position]);
            fflush(stdout);
            if (join_host(plan, hosts.items[position], roles[index].role, &failure) == 0)
                continue;
            AUTO(buffer) struct buffer text = { 0 };
            buffer_add_printable(
                &text, string_or(string_after(strstr(failure.message, "error: "), "error: "), failure.message));
            buffer_add(&text, "\n      ");
            buffer_add_printable(&text, failure.hint);
            printf("FAILED: %s\n", text.data);
            failures++;
        }
    }
    return failures;
}

static int initialize(struct plan *plan, struct error *err)
{
    if (make_plan(plan, err) < 0)
        return -1;
    AUTO(memory) char *path = path_join(plan->site.configuration_directory, "slurm.conf");
    AUTO(buffer) struct buffer fresh = { 0 };
    if (write_files(plan, path, &fresh, err) < 0)
        return -1;
    AUTO(configuration)
    struct configuration *configuration =
        access(path, F_OK) == 0 ? configuration_load(path, CONFIGURATION_WHOLE, err)
                                : configuration_parse(path, fresh.data, fresh.length, CONFIGURATION_WHOLE, err);
    int failures = !configuration || start_head(plan, configuration, err) < 0 ? -1 : join_all(plan, err);
    if (failures > 0)
        error_set(err, ERROR_CONNECTION, NULL,
                  "%d host%s did not join; the rest did, and running this again tries once more", failures,
                  failures == 1 ? "" : "s");
    if (failures)
        return -1;
    if (!plan->site.dry_run && option(plan, OPTION_NAME))
        printf("The cluster is up. Try: SLURM_CONF=%s sinfo\n", path);
    else if (!plan->site.dry_run)
        puts("The cluster is up. Try: sinfo");
    return 0;
}

static int run_init(int argc, char **argv)
{
    AUTO(plan) struct plan plan = { 0 };
    struct error err = { 0 };
    command_line_parse_or_exit(&command, argc, argv, take_option, &plan, NULL);
    if (initialize(&plan, &err) == 0)
        return 0;
    fflush(stdout);
    log_failure(NULL, &err);
    return 1;
}

SUBCOMMAND(init, "make this machine the head of a cluster", run_init);
