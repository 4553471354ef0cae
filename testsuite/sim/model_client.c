/* A user who submits and cancels jobs, one request at a time, and repeats each until it is answered. */
#include "world.h"

#define FIRST_UID 1000

struct model_client {
    struct endpoint endpoint;
    uint32_t call;  /* of the open request, or 0 */
    uint32_t calls; /* so far */
    uint32_t last_job_id;

    /* The open request. */
    bool cancels;
    uint32_t number; /* among all submissions; it is the job's name */
    uint32_t nodes, cpus;
    bool is_array, depends;
};

static struct model_client *client_at(struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint, struct model_client, endpoint);
}

static void send_request(struct endpoint *endpoint)
{
    const struct model_client *client = client_at(endpoint);
    uint64_t nonce = endpoint->world->bug == BUG_NO_NONCE ? 0 : client->call;
    if (!client->call)
        return;
    if (client->cancels) {
        struct job_action action = {
            ACTION_CANCEL, { .selectors = { (void *[]){ &(struct job_selector){ client->last_job_id } }, 1 } }
        };
        endpoint_send(endpoint, &message_job_action, client->call, nonce, &action);
        return;
    }
    AUTO(memory) char *name = string_format("%u", client->number);
    AUTO(memory) char *script = string_format("#!/bin/sh\necho %u\n", client->number / 2); /* some are shared */
    AUTO(memory) char *dependency = client->depends ? string_format("afterany:%u", client->last_job_id) : NULL;
    struct job_request request = { { .min_nodes = client->nodes, .cpus_per_task = client->cpus },
                                   { .name = name },
                                   client->is_array ? "1-3%2" : NULL,
                                   dependency };
    endpoint_send(endpoint, &message_job_submit, client->call, nonce,
                  &(struct submit_request){ { (void *[]){ &request }, 1 }, { script, strlen(script) } });
}

static void on_tick(struct endpoint *endpoint)
{
    struct model_client *client = client_at(endpoint);
    struct world *world = endpoint->world;
    if (client->call || !world_strikes(world, 8))
        return;
    client->call = ++client->calls;
    client->cancels = client->last_job_id && !world_draw(world, 6);
    client->number = world->acknowledged.count;
    client->nodes = 1 + !world_draw(world, 4);
    client->cpus = 1 + world_draw(world, CPUS_PER_NODE);
    client->is_array = !world_draw(world, 6);
    client->depends = client->last_job_id && !world_draw(world, 4);
    if (client->cancels)
        numbers_add(&world->cancelled, client->last_job_id);
    else
        numbers_add(&world->acknowledged, 0);
    send_request(endpoint);
}

static void on_message(struct endpoint *endpoint, const struct message *message)
{
    struct model_client *client = client_at(endpoint);
    AUTO(submit_reply_value) struct submit_reply submitted = { 0 };
    struct error err = { 0 };
    if (!client->call || message->call != client->call)
        return;
    client->call = 0;
    if (client->cancels)
        return;
    if (message_get_reply(message, &message_job_submit, &submitted, &err) < 0)
        world_violate(endpoint->world, "lost: a submission was refused: %s. %s", err.message, err.hint);
    else
        client->last_job_id = endpoint->world->acknowledged.items[client->number] = submitted.job_id;
}

struct endpoint *model_client_new(struct world *world, uint32_t number)
{
    struct model_client *client = NEW(struct model_client);
    client->endpoint = (struct endpoint){
        world, ROLE_USER, FIRST_UID + number, .connected = send_request, .receive = on_message, .tick = on_tick
    };
    return &client->endpoint;
}
