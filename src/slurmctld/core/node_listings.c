#include "slurmctld/core/node_listings.h"

#include "common/wire/cluster_messages.h"

#define NODES_PER_SLICE 500
#define WAITING_MAX 256 /* more are answered at once, so that they hold no memory here */

struct node_listing {
    struct list_link link;
    struct reply_address address;
    struct vector nodes; /* of struct node_entry */
    uint32_t done_count;
    uint32_t omitted_traits;
    struct buffer encoded;
};

static void describe_nodes(struct controller *controller, struct node_listing *listing, uint32_t count)
{
    for (; count && listing->done_count < listing->nodes.count; count--) {
        AUTO(node_view) struct node node = node_view(controller, listing->nodes.items[listing->done_count++]);
        record_encode_nested(&listing->encoded, CLUSTER_VIEW_TAG_NODES, &node_type, &node, listing->omitted_traits);
    }
}

static void drop(struct controller *controller, struct node_listing *listing)
{
    list_remove(&controller->node_listings, &listing->link);
    vector_cleanup(&listing->nodes);
    buffer_cleanup(&listing->encoded);
    free(listing);
}

static void advance(struct controller *controller, struct node_listing *listing, uint32_t count)
{
    describe_nodes(controller, listing, count);
    if (listing->done_count == listing->nodes.count) {
        core_answer(controller, &listing->address, NULL, &listing->encoded);
        drop(controller, listing);
    }
}

void node_listing_answer(struct controller *controller, struct request *request, const struct bitset *positions,
                         uint32_t omitted_traits)
{
    struct node_listing *listing = NEW(struct node_listing);
    *listing = (struct node_listing){ .address = request->address,
                                      .omitted_traits = omitted_traits,
                                      .encoded = STEAL(request->encoded_reply) };
    record_encode(&listing->encoded, &cluster_view_type, request->reply, 0);
    BITSET_EACH (position, positions)
        vector_add(&listing->nodes, controller->nodes.items[position]);
    request->deferred = true;
    list_append(&controller->node_listings, &listing->link);
    advance(controller, listing, controller->node_listings.count > WAITING_MAX ? UINT32_MAX : NODES_PER_SLICE);
}

void node_listings_finish(struct controller *controller)
{
    LIST_EACH (struct node_listing, listing, &controller->node_listings, link)
        advance(controller, listing, UINT32_MAX);
}

static bool work(struct controller *controller)
{
    if (controller->node_listings.count)
        advance(controller, LIST_FIRST_ITEM(&controller->node_listings, struct node_listing, link), NODES_PER_SLICE);
    return controller->node_listings.count > 0;
}

static void destroy(struct controller *controller)
{
    LIST_EACH (struct node_listing, listing, &controller->node_listings, link)
        drop(controller, listing);
}

const struct module node_listings_module = { .destroy = destroy, .work = work };
