#include "cli/shared/clusters.h"

#include "common/base/base.h"
#include "common/net/client.h"

void clusters_load(const char *names, struct vector *clusters)
{
    struct configuration *local = client_load_configuration();
    vector_add(clusters, local);
    AUTO(strings) struct vector wanted = strings_split(names, ",");
    VECTOR_EACH (const char, name, &wanted) {
        if (string_equal_fold(name, "all") || string_equal_fold(name, local->cluster_name))
            continue;
        log_error("'%s' can't be reached now, or it is an invalid entry for --cluster.  Use 'sacctmgr list clusters' "
                  "to see available clusters.",
                  name);
        exit(1);
    }
}

void clusters_cleanup(struct vector *clusters)
{
    VECTOR_EACH (struct configuration, configuration, clusters)
        configuration_free(configuration);
    vector_cleanup(clusters);
}
