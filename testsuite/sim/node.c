/* A node that keeps slurmd's side of the protocol, as wire/node_messages.h states it, and only pretends to run jobs. */
#include <stdio.h>

#include "world.h"

#define SPOOL_SIZE 64
#define CALL_REGISTER 1
#define CALL_RELEASE 2
#define FIRST_RESULT_CALL 3
#define HEARTBEAT_MS 8000

struct spooled {
    struct step_presence presence; /* a job id of 0 for a free place */
    uint64_t cores;                /* as bits; none once it has ended */
    int64_t end_ms;
    uint32_t call; /* that reports its result on the present link, or 0 */
};

struct model_node {
    struct endpoint endpoint;
    char name[16];
    uint64_t incarnation;
    int64_t boot_time;
    uint64_t state_id, epoch;
    bool welcomed;
    uint32_t call_count;
    int64_t next_heartbeat_ms;
    struct spooled spool[SPOOL_SIZE];
};

#define SPOOL_EACH(name, node) for (struct spooled *name = (node)->spool; (name) < (node)->spool + SPOOL_SIZE; (name)++)

static struct model_node *node_of(struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint, struct model_node, endpoint);
}

static void on_connected(struct endpoint *endpoint)
{
    struct model_node *node = node_of(endpoint);
    struct node_registration registration = {
        node->name,
        node->name,
        { CPUS_PER_NODE, 1, CPUS_PER_NODE, 1, 1, 1000, .boot_time = node->boot_time, .start_time = node->boot_time,
          .incarnation = node->incarnation },
        .state_id = node->state_id,
        .epoch = node->epoch,
    };
    SPOOL_EACH (step, node) {
        step->call = 0;
        if (step->presence.key.job_id)
            vector_add(&registration.steps, &step->presence);
    }
    node->welcomed = false;
    endpoint_send(endpoint, &message_node_register, CALL_REGISTER, 0, &registration);
    vector_cleanup(&registration.steps);
}

static void report_ends(struct model_node *node)
{
    int64_t now_ms = node->endpoint.world->now_ms;
    SPOOL_EACH (step, node) {
        if (!step->presence.key.job_id || step->end_ms > now_ms)
            continue;
        step->cores = 0;
        if (step->call || !node->welcomed)
            continue;
        step->call = FIRST_RESULT_CALL + node->call_count++;
        endpoint_send(
            &node->endpoint, &message_step_ended, step->call, 0,
            &(struct step_result){ step->presence.key, step->presence.state_id, .end_time = step->end_ms / 1000 });
    }
}

static void take_launch(struct model_node *node, const struct message *message)
{
    struct world *world = node->endpoint.world;
    AUTO(step_launch_value) struct step_launch launch = { 0 };
    message_get(message, &message_step_launch, &launch, NULL);
    struct step_key key = launch.step->key;
    uint64_t cores = ((const struct grant *)launch.share.job->grants.items[0])->cores.words[0];
    struct spooled *place = NULL;
    SPOOL_EACH (step, node) {
        if (step_key_equal(step->presence.key, key))
            return;
        if (step->cores & cores && step->end_ms > world->now_ms)
            world_violate(world, "allocated twice: jobs %u and %u share a core of %s", key.job_id,
                          step->presence.key.job_id, node->name);
        place = step->presence.key.job_id ? place : step;
    }
    if (launch.incarnation != node->incarnation)
        return;
    uint64_t attempt = (uint64_t)key.job_id << 32 | key.attempt;
    if (map_get(&world->started_attempts, attempt))
        world_violate(world, "started twice: attempt %u of job %u", key.attempt, key.job_id);
    map_put(&world->started_attempts, attempt, node);
    if (place)
        *place = (struct spooled){ { key, launch.state_id }, cores, world->now_ms + world_draw(world, 20000) };
    else
        world_violate(world, "the spool of %s is never emptied", node->name);
}

static void take_termination(struct model_node *node, const struct message *message)
{
    AUTO(job_termination_value) struct job_termination order = { 0 };
    message_get(message, &message_job_terminate, &order, NULL);
    SPOOL_EACH (step, node)
        if (step->presence.key.job_id == order.key.job_id && step->presence.key.attempt == order.key.attempt)
            step->end_ms = MIN(step->end_ms, node->endpoint.world->now_ms);
    report_ends(node);
    endpoint_send(&node->endpoint, &message_job_released, CALL_RELEASE, 0,
                  &(struct job_released){ order.key, order.state_id });
}

static void take_answer(struct model_node *node, const struct message *message)
{
    AUTO(node_welcome_value) struct node_welcome welcome = { 0 };
    if (message->number == MESSAGE_FAILURE) {
        endpoint_hang_up(&node->endpoint);
    } else if (message->call == CALL_REGISTER) {
        message_get_reply(message, &message_node_register, &welcome, NULL);
        node->state_id = welcome.state_id;
        node->epoch = welcome.epoch;
        node->welcomed = true;
    }
    SPOOL_EACH (step, node)
        if (message->number == MESSAGE_REPLY && step->call == message->call)
            *step = (struct spooled){ 0 };
}

static void on_message(struct endpoint *endpoint, const struct message *message)
{
    if (message_is_answer(message))
        take_answer(node_of(endpoint), message);
    else if (message->number == message_step_launch.number)
        take_launch(node_of(endpoint), message);
    else if (message->number == message_job_terminate.number)
        take_termination(node_of(endpoint), message);
    else if (message->number == message_node_order.number)
        on_connected(endpoint); /* the only order that these runs give is to register */
}

static void on_tick(struct endpoint *endpoint)
{
    struct model_node *node = node_of(endpoint);
    report_ends(node);
    if (node->welcomed && endpoint->world->now_ms >= node->next_heartbeat_ms) {
        node->next_heartbeat_ms = endpoint->world->now_ms + HEARTBEAT_MS;
        endpoint_send(endpoint, &message_node_heartbeat, 0, 0, NULL);
    }
}

void model_node_reboot(struct endpoint *endpoint)
{
    struct model_node *node = node_of(endpoint);
    endpoint_hang_up(endpoint);
    memset(node->spool, 0, sizeof node->spool);
    node->welcomed = false;
    node->incarnation++;
    node->boot_time = endpoint->world->now_ms / 1000;
    node->state_id = node->epoch = 0;
}

struct endpoint *model_node_new(struct world *world, uint32_t number)
{
    struct model_node *node = NEW(struct model_node);
    node->endpoint =
        (struct endpoint){ world, ROLE_NODE, .connected = on_connected, .receive = on_message, .tick = on_tick };
    snprintf(node->name, sizeof node->name, "n%u", number);
    model_node_reboot(&node->endpoint);
    return &node->endpoint;
}
