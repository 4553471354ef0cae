#include "cli/launch/visit.h"

#include <sys/resource.h>

#include "common/base/base.h"
#include "common/base/map.h"
#include "common/net/job_client.h"
#include "common/wire/stepd_messages.h"

#define VISIT_CALL 1

int visit_find_steps(struct client *client, const struct job_selector *selector, bool brief, struct job_page *page,
                     struct error *err)
{
    struct job_query query = {
        .filter.selectors = { (void **)&selector, 1 }, .brief = brief, .hidden_partitions = true, .steps = true
    };
    if (client_query_jobs(client, &query, page, err) < 0)
        return -1;
    for (uint32_t index = page->steps.count; index-- > 0;)
        if (selector->names_step && ((const struct step *)page->steps.items[index])->key.step_id != selector->step_id)
            step_free(vector_remove_at(&page->steps, index));
    return 0;
}

void visit_end(struct visit *visit)
{
    visit->tour->open_count -= visit->link != NULL;
    link_close(STEAL(visit->link));
}

static void on_closed(void *context, struct link *link, const struct error *why)
{
    struct visit *visit = context;
    visit->tour->failed(visit, why);
    visit_end(visit);
}

static void on_message(void *context, struct link *link, const struct message *message)
{
    struct visit *visit = context;
    struct error err;
    if (message->number == MESSAGE_FAILURE && message->call == VISIT_CALL) {
        message_get_reply(message, &message_step_visit, NULL, &err);
        on_closed(visit, link, &err);
    } else if (visit->admitted) {
        visit->tour->message(visit, message);
        visit->answered = true;
    } else {
        visit->admitted = true;
        link_call(link, visit->tour->request, VISIT_CALL, NULL);
    }
}

int tour_start(struct tour *tour, uv_loop_t *loop, struct client *client, const struct step *step, struct error *err)
{
    static const struct link_callbacks callbacks = { .message = on_message, .closed = on_closed };
    const struct configuration *configuration = client->configuration;
    AUTO(cluster_query_value) struct cluster_query query = { .nodes = true, .hidden = true };
    AUTO(cluster_view_value) struct cluster_view view = { 0 };
    VECTOR_EACH (const struct grant, grant, &step->grants)
        strings_add(&query.node_names, grant->node);
    if (client_call(client, &message_cluster_query, &query, &view, err) < 0)
        return -1;
    AUTO(map) struct map nodes = { 0 };
    VECTOR_EACH (struct node, node, &view.nodes)
        map_put_text(&nodes, node->definition.name, &node->definition);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

    struct trust trust = trust_of_cluster(configuration, ROLE_USER, ROLE_NODE);
    tour->visits = NEW_ARRAY(struct visit, MAX(step->grants.count, 1));
    VECTOR_EACH (const struct grant, grant, &step->grants) {
        if (grant->released)
            continue;
        const struct node_definition *node = map_get_text(&nodes, grant->node); /* PrivateData may hide it */
        struct visit *visit = &tour->visits[tour->count++];
        struct link_options options = { loop,       &trust, NULL, (uint32_t)client_timeout_ms(configuration),
                                        &callbacks, visit };
        const char *host = node ? string_or(node->address, string_or(node->hostname, grant->node)) : grant->node;
        *visit =
            (struct visit){ tour, grant,
                            link_connect(&options, host, node && node->port ? node->port : configuration->node_port) };
        link_call(visit->link, &message_step_visit, VISIT_CALL, &step->key);
    }
    tour->open_count = tour->count;
    return 0;
}

void tour_cleanup(struct tour *tour)
{
    for (uint32_t index = 0; index < tour->count; index++)
        visit_end(&tour->visits[index]);
    free(tour->visits);
}
