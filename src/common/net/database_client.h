/* How a program talks to slurmdbd. The requests are in wire/database_messages.h. */
#pragma once

#include "common/net/connection.h"
#include "common/wire/database_messages.h"

struct database_client {
    const struct configuration *configuration;
    struct connection *connection; /* NULL until the first call */
};

/* AUTO(database_client) struct database_client database = { configuration }; */
void database_client_cleanup(struct database_client *database);

/* Decodes the answer into a zeroed record. `request` and `reply` may be NULL. The error is ERROR_DISABLED on a cluster
 * without accounting storage, and ERROR_DATABASE if slurmdbd or its database is away. */
int database_call(struct database_client *database, const struct message_type *type, const void *request, void *reply,
                  struct error *err);

/* Adds the records of these ENTITY_BITs, as far as the caller may see them. */
int database_load_registry(struct database_client *database, uint32_t entities, struct registry *registry,
                           struct error *err);

/* Gets each job in turn, with the steps that the filter wants. Returning -1 ends the query with `err`. It must not
 * use that client, on which the next page is on its way. */
typedef int job_record_handler(void *context, struct job_record *record, int64_t now, struct error *err);

int database_each_job(struct database_client *database, const struct history_filter *filter,
                      job_record_handler *handler, void *context, struct error *err);

/* For -M: appends a struct configuration for each cluster of a comma-separated list, or of "all". Each is a copy of
 * `local` that names that cluster and its controllers. slurmdbd is not asked about the local cluster alone. */
int clusters_resolve(const struct configuration *local, const char *names, struct vector *configurations,
                     struct error *err);
void configurations_cleanup(struct vector *configurations);
