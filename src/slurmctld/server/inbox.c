#include "slurmctld/server/inbox.h"

#include "common/base/clock.h"
#include "slurmctld/server/server.h"

#define SHARE_OF_TURN_US 1000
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
    if (!inbox->senders.count && inbox->spent_us < SHARE_OF_TURN_US) {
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

bool inbox_work(struct inbox *inbox)
{
    inbox->spent_us = 0;
    while (inbox->senders.count && inbox->spent_us < SHARE_OF_TURN_US)
        pass_on_oldest(LIST_FIRST_ITEM(&inbox->senders, struct peer, sender));
    return inbox->senders.count > 0;
}

void inbox_flush(struct peer *peer)
{
    while (peer->letters.count)
        pass_on_oldest(peer);
}
