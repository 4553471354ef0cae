#include "cli/sluice/waiting.h"

#include "common/base/base.h"
#include "common/base/clock.h"
#include "common/net/job_client.h"
#include "common/wire/cluster_messages.h"

#define PATIENCE_MS 60000
#define PAUSE_MS 10

int wait_for_nodes(struct client *client, const struct vector *names, struct error *err)
{
    for (int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS; clock_steady_ms() < deadline_ms;
         clock_sleep_ms(PAUSE_MS)) {
        AUTO(cluster_view_value) struct cluster_view view = { 0 };
        if (client_call(client, &message_cluster_query,
                        &(struct cluster_query){ true, *names, .hidden = true, .brief = true }, &view, err) < 0)
            return -1;
        uint32_t heard = 0;
        VECTOR_EACH (const struct node, node, &view.nodes)
            heard += node->free_memory_mib > 0; /* only a heartbeat to this controller tells of it */
        if (heard >= names->count)
            return 0;
    }
    return error_set(err, ERROR_TIMEOUT, "slurmd's log says why.", "a node has not registered with the controller");
}

int wait_for_no_jobs(struct client *client, struct error *err)
{
    for (int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS; clock_steady_ms() < deadline_ms;
         clock_sleep_ms(PAUSE_MS)) {
        AUTO(job_action_reply_value) struct job_action_reply cancelled = { 0 };
        AUTO(job_page_value) struct job_page left = { 0 };
        if (client_act_on_jobs(client, &(struct job_action){ ACTION_CANCEL }, &cancelled, err) < 0 ||
            client_query_jobs(client, &(struct job_query){ .brief = true, .hidden_partitions = true }, &left, err) < 0)
            return -1;
        if (!left.jobs.count)
            return 0;
    }
    return error_set(err, ERROR_TIMEOUT, NULL, "some jobs have not ended");
}
