#include "slurmctld/server/inbox.h"

#include "common/base/clock.h"
#include "slurmctld/server/server.h"

#define SHARE_OF_TURN_US 500
#define SPELL_MAX_US 100000
#define WAITING_MAX 16 /* a node is not read while it has so many messages here */

struct letter {
    struct list_link link;
    struct message message;
    char body[];
};

static void pass_on(struct peer *peer, const struct message *message)
{
    int64_t started_us = clock_read_us(CLOCK_MONOTONIC);
    peer_pass_to_core(peer, message);
    peer->server->inbox.spent_us += clock_read_us(CLOCK_MONOTONIC) - started_us;
}

void inbox_receive(struct peer *peer, const struct message *message)
{
    struct inbox *inbox = &peer->server->inbox;
    if (!inbox->senders.count && inbox->spent_us < SHARE_OF_TURN_US &&
        !controller_in_scheduling_pass(peer->server->core)) {
        pass_on(peer, message);
        return;
    }
    struct letter *letter = memory_zeroed(1, sizeof *letter + message->length);
    *letter = (struct letter){ .message = *message };
    letter->message.body = memcpy(letter->body, message->body, message->length);
    if (!peer->letters.count)
        list_append(&inbox->senders, &peer->sender);
    list_append(&peer->letters, &letter->link);
    if (peer->letters.count == WAITING_MAX)
        peer_pause(peer);
}

static void pass_on_oldest(struct peer *peer)
{
    struct inbox *inbox = &peer->server->inbox;
    AUTO(memory) struct letter *letter = LIST_FIRST_ITEM(&peer->letters, struct letter, link);
    if (peer->letters.count == WAITING_MAX)
        peer_resume(peer);
    list_remove(&peer->letters, &letter->link);
    list_remove(&inbox->senders, &peer->sender);
    if (peer->letters.count)
        list_append(&inbox->senders, &peer->sender);
    pass_on(peer, &letter->message);
}

static void choose_spell(struct inbox *inbox, const struct controller *core)
{
    int64_t now_us = clock_read_us(CLOCK_MONOTONIC);
    bool is_done = inbox->is_held ? !controller_in_scheduling_pass(core) : !inbox->senders.count;
    if (is_done || now_us - inbox->spell_began_us > SPELL_MAX_US) {
        inbox->is_held = !inbox->is_held || !inbox->senders.count;
        inbox->spell_began_us = now_us;
    }
}

bool inbox_work(struct inbox *inbox, struct controller *core)
{
    choose_spell(inbox, core);
    inbox->spent_us = 0;
    while (!inbox->is_held && inbox->senders.count && inbox->spent_us < SHARE_OF_TURN_US)
        pass_on_oldest(LIST_FIRST_ITEM(&inbox->senders, struct peer, sender));
    if (!inbox->is_held && !inbox->senders.count)
        choose_spell(inbox, core);
    controller_defer_scheduling(core, !inbox->is_held);
    return inbox->senders.count > 0;
}

void inbox_flush(struct peer *peer)
{
    while (peer->letters.count)
        pass_on_oldest(peer);
}
