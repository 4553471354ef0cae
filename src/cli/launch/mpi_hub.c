#include "cli/launch/mpi_hub.h"

#include "common/base/base.h"
#include "common/base/map.h"

/* What is gathered goes back in one message. */
#define GATHERED_SIZE_MAX (MESSAGE_SIZE_MAX - 64)

struct member {
    struct mpi_hub *hub;
    struct link *link;
    bool gone;
};

struct caller {
    struct member *member;
    uint32_t call;
};

struct gathering {
    char *signature;
    uint32_t node_count;
    struct vector callers;
    struct mpi_data result;
};

struct fetch {
    struct caller caller;
    struct mpi_fetch request;
    struct member *owner;
    uint32_t number;
};

struct mpi_hub {
    const struct mpi_world *world;
    struct member *members;
    struct map gatherings; /* by signature */
    struct map fetches;    /* by the number of our call to the owner */
    uint32_t last_fetch;
    bool someone_left;
    void (*aborted)(void *context, const struct mpi_abort *abort);
    void *context;
};

static void refuse(const struct caller *caller, const char *reason)
{
    struct error err;
    error_set(&err, ERROR_CONNECTION, NULL, "%s", reason);
    if (caller->member->link)
        link_fail(caller->member->link, caller->call, &err);
}

/* `failure` is NULL if it is complete. */
static void conclude(struct gathering *gathering, const char *failure)
{
    VECTOR_EACH (struct caller, caller, &gathering->callers) {
        if (failure)
            refuse(caller, failure);
        else if (caller->member->link)
            link_reply(caller->member->link, &message_mpi_gather, caller->call, &gathering->result);
        free(caller);
    }
    vector_cleanup(&gathering->callers);
    mpi_data_clear(&gathering->result);
    free(gathering->signature);
    free(gathering);
}

/* One that needs every node cannot complete once a node has left, and its callers would wait for ever. */
static bool is_hopeless(const struct mpi_hub *hub, const struct gathering *gathering)
{
    return hub->someone_left && gathering->node_count == hub->world->nodes.count;
}

static void gather(struct caller caller, const struct mpi_gather *request)
{
    struct mpi_hub *hub = caller.member->hub;
    struct gathering *gathering = map_get_text(&hub->gatherings, buffer_text(&request->signature));
    if (!gathering) {
        gathering = NEW(struct gathering);
        *gathering = (struct gathering){ string_copy(buffer_text(&request->signature)), request->node_count };
        map_put_text(&hub->gatherings, gathering->signature, gathering);
    }
    vector_add(&gathering->callers, memory_copy(&caller, sizeof caller));
    buffer_append(&gathering->result.data, request->data.data, request->data.length);
    if (gathering->callers.count < gathering->node_count && !is_hopeless(hub, gathering))
        return;
    map_remove_text(&hub->gatherings, gathering->signature);
    if (gathering->result.data.length <= GATHERED_SIZE_MAX) {
        conclude(gathering, gathering->callers.count < gathering->node_count ? "a node's ranks have exited" : NULL);
        return;
    }
    log_error("the ranks publish more than the %d MiB that one exchange can carry", MESSAGE_SIZE_MAX >> 20);
    conclude(gathering, "too much data");
}

static void fetch(struct caller caller, const struct mpi_fetch *request)
{
    struct mpi_hub *hub = caller.member->hub;
    const struct numbers *rank_nodes = &hub->world->rank_nodes;
    struct member *owner = request->rank < rank_nodes->count ? &hub->members[rank_nodes->items[request->rank]] : NULL;
    if (!owner || owner->gone) {
        refuse(&caller, "there is no such rank");
        return;
    }
    struct fetch open = { caller, *request, owner, ++hub->last_fetch };
    map_put(&hub->fetches, open.number, memory_copy(&open, sizeof open));
    if (owner->link)
        link_call(owner->link, &message_mpi_fetch, open.number, request);
}

static void on_message(void *context, struct link *link, const struct message *message)
{
    struct caller caller = { context, message->call };
    struct mpi_hub *hub = caller.member->hub;
    AUTO(mpi_gather_value) struct mpi_gather gather_request = { 0 };
    AUTO(mpi_abort_value) struct mpi_abort abort_request = { 0 };
    struct mpi_fetch fetch_request = { 0 };
    if (message_is_answer(message)) {
        AUTO(memory) struct fetch *open = map_remove(&hub->fetches, message->call);
        if (open && open->caller.member->link)
            link_forward(open->caller.member->link,
                         &(struct message){ message->number, open->caller.call, 0, message->body, message->length });
    } else if (message_get(message, &message_mpi_gather, &gather_request, NULL) == 0) {
        gather(caller, &gather_request);
    } else if (message_get(message, &message_mpi_fetch, &fetch_request, NULL) == 0) {
        fetch(caller, &fetch_request);
    } else if (message_get(message, &message_mpi_abort, &abort_request, NULL) == 0) {
        hub->aborted(hub->context, &abort_request);
    }
}

static void on_closed(void *context, struct link *link, const struct error *why)
{
    struct member *member = context;
    struct mpi_hub *hub = member->hub;
    *member = (struct member){ hub, NULL, true };
    hub->someone_left = true;
    AUTO(map) struct map gatherings = STEAL(hub->gatherings);
    MAP_EACH (struct gathering, gathering, &gatherings) {
        if (is_hopeless(hub, gathering))
            conclude(gathering, "a node's ranks have exited");
        else
            map_put_text(&hub->gatherings, gathering->signature, gathering);
    }
    MAP_EACH (const struct fetch, open, &hub->fetches)
        if (open->owner == member)
            refuse(&open->caller, "the rank has exited");
}

void mpi_hub_adopt(struct mpi_hub *hub, uint32_t node, struct link *link)
{
    static const struct link_callbacks callbacks = { .message = on_message, .closed = on_closed };
    struct member *member = &hub->members[node];
    link_close(member->link);
    *member = (struct member){ hub, link };
    link_redirect(link, &callbacks, member);
    MAP_EACH (const struct fetch, open, &hub->fetches)
        if (open->owner == member)
            link_call(link, &message_mpi_fetch, open->number, &open->request);
}

struct mpi_hub *mpi_hub_new(const struct mpi_world *world,
                            void (*aborted)(void *context, const struct mpi_abort *abort), void *context)
{
    struct mpi_hub *hub = NEW(struct mpi_hub);
    *hub =
        (struct mpi_hub){ world, NEW_ARRAY(struct member, world->nodes.count), .aborted = aborted, .context = context };
    return hub;
}

void mpi_hub_free(struct mpi_hub *hub)
{
    if (!hub)
        return;
    for (uint32_t node = 0; node < hub->world->nodes.count; node++)
        link_close(STEAL(hub->members[node].link));
    MAP_EACH (struct gathering, gathering, &hub->gatherings)
        conclude(gathering, "the step has ended");
    MAP_EACH (struct fetch, open, &hub->fetches)
        free(open);
    map_cleanup(&hub->gatherings);
    map_cleanup(&hub->fetches);
    free(hub->members);
    free(hub);
}
