/* What slurmd does around its core, without its threads and sockets, and what befalls its machine. */
#include "node.h"

#include <stdio.h>

#define CALL_REGISTER 1
#define HEARTBEAT_MS 8000

static struct node_host *node_at(struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint, struct node_host, endpoint);
}

static void stop_slurmd(struct node_host *node)
{
    struct world *world = node->endpoint.world;
    endpoint_hang_up(&node->endpoint);
    machine_forget_slurmd(node);
    node_core_cleanup(&node->core);
    node->running = node->doomed = false;
    node->endpoint.cut_off_until_ms =
        world->now_ms + world_draw(world, world_strikes(world, 4) ? ABSENCE_MS_MAX : 2000);
    if (world->bug == BUG_NO_CLAIMS)
        machine_halt(node, false);
}

static void end_turn(struct node_host *node)
{
    if (node->doomed)
        stop_slurmd(node);
}

static void start_slurmd(struct node_host *node)
{
    node->running = true;
    node->run++;
    node->start_time = node->endpoint.world->now_ms / 1000;
    node->incarnation += node->starts_clean;
    node->core.incarnation = node->incarnation;
    attempts_recover(&node->core, STEAL(node->starts_clean));
}

static void on_connected(struct endpoint *endpoint)
{
    struct node_host *node = node_at(endpoint);
    if (!node->running)
        start_slurmd(node);
    struct node_registration registration = {
        node->name,
        node->name,
        { CPUS_PER_NODE, 1, CPUS_PER_NODE, 1, 1, 1000, .boot_time = node->boot_time, .start_time = node->start_time,
          .run = node->run },
    };
    machine_forget_calls(node);
    node_core_register(&node->core, &registration);
    node->last_call = CALL_REGISTER;
    if (!node->doomed)
        endpoint_send(endpoint, &message_node_register, CALL_REGISTER, 0, &registration);
    step_presence_list_cleanup(&registration.steps);
    end_turn(node);
}

static void take_answer(struct node_host *node, const struct message *message)
{
    AUTO(node_welcome_value) struct node_welcome welcome = { 0 };
    AUTO(memory) struct open_call *call = map_remove(&node->calls, message->call);
    struct error err = { 0 };
    if (call && call->answered)
        call->answered(call->context, NULL,
                       message_get_reply(message, &message_step_ended, NULL, &err) < 0 ? &err : NULL);
    else if (message->call == CALL_REGISTER && message_get_reply(message, &message_node_register, &welcome, NULL) == 0)
        node_core_take_welcome(&node->core, &welcome);
    else if (message->call == CALL_REGISTER)
        endpoint_hang_up(&node->endpoint);
}

static void on_message(struct endpoint *endpoint, const struct message *message)
{
    struct node_host *node = node_at(endpoint);
    if (message_is_answer(message))
        take_answer(node, message);
    else if (!node_core_receive(&node->core, message) && message->number == message_node_order.number)
        endpoint_hang_up(endpoint); /* the only order that these runs give is to register */
    end_turn(node);
}

/* The controller has taken a late registration, from an earlier link, for the last word. */
static void on_heartbeat_answered(void *context, void *reply, const struct error *failure)
{
    if (failure)
        endpoint_hang_up(context);
}

static void on_tick(struct endpoint *endpoint)
{
    struct node_host *node = node_at(endpoint);
    machine_pass_time(node);
    if (endpoint->world->now_ms >= node->next_heartbeat_ms) {
        node->next_heartbeat_ms = endpoint->world->now_ms + HEARTBEAT_MS;
        node_core_report(&node->core, &message_node_heartbeat, NULL, on_heartbeat_answered, endpoint);
    }
    end_turn(node);
}

static void reboot(struct node_host *node, bool keep_spool)
{
    stop_slurmd(node);
    machine_halt(node, keep_spool);
    node->incarnation++;
    node->boot_time = node->endpoint.world->now_ms / 1000;
}

static void on_trouble(struct endpoint *endpoint)
{
    struct node_host *node = node_at(endpoint);
    struct world *world = endpoint->world;
    if (world_strikes(world, 200))
        reboot(node, world_draw(world, 2));
    if (world_strikes(world, 150))
        machine_kill_a_stepd(node);
    if (world_strikes(world, 100)) {
        stop_slurmd(node);
        node->starts_clean |= world_strikes(world, 4);
    }
}

static void check(struct endpoint *endpoint)
{
    const struct node_host *node = node_at(endpoint);
    if (node->spool.count || node->core.attempts.count)
        world_violate(endpoint->world, "left behind: %s has %u claims and %u attempts after all jobs have ended",
                      node->name, node->spool.count, node->core.attempts.count);
}

static void cleanup(struct endpoint *endpoint)
{
    struct node_host *node = node_at(endpoint);
    machine_forget_slurmd(node);
    node_core_cleanup(&node->core);
    machine_halt(node, false);
}

struct endpoint *node_host_new(struct world *world, uint32_t number)
{
    struct node_host *node = NEW(struct node_host);
    node->endpoint = (struct endpoint){ world,
                                        ROLE_NODE,
                                        .connected = on_connected,
                                        .receive = on_message,
                                        .tick = on_tick,
                                        .trouble = on_trouble,
                                        .check = check,
                                        .cleanup = cleanup };
    snprintf(node->name, sizeof node->name, "n%u", number);
    node->has_programs = number % 2;
    reboot(node, false);
    return &node->endpoint;
}
