#include "cli/shared/clusters.h"

#include "common/base/base.h"
#include "common/net/client.h"
#include "common/net/database_client.h"

void clusters_load(const char *names, struct vector *clusters)
{
    AUTO(configuration) struct configuration *local = client_load_configuration();
    struct error err = { 0 };
    if (string_empty(names)) {
        vector_add(clusters, STEAL(local));
    } else if (clusters_resolve(local, names, clusters, &err) < 0) {
        log_failure(NULL, &err);
        exit(1);
    }
}

void clusters_cleanup(struct vector *clusters)
{
    configurations_cleanup(clusters);
}
