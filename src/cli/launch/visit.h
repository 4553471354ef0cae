/* Looking in on a running step: a connection to its slurmstepd on each node, which that node's slurmd relays. */
#pragma once

#include "common/net/client.h"
#include "common/net/link.h"
#include "common/wire/job_messages.h"

/* The running steps of the job that a selector names; only the one step, if it names one. */
int visit_find_steps(struct client *client, const struct job_selector *selector, bool brief, struct job_page *page,
                     struct error *err);

struct visit {
    struct tour *tour;
    const struct grant *grant;
    struct link *link; /* NULL once it is over, but not yet during `failed` */
    bool admitted;
    bool answered; /* the answer to the tour's request has been through `message` */
};

struct tour {
    /* Sent on each connection once it reaches slurmstepd. Its answer comes to `message`, as does all that follows. */
    const struct message_type *request;
    void (*message)(struct visit *visit, const struct message *message);
    void (*failed)(struct visit *visit, const struct error *why);
    void *context;

    struct visit *visits; /* one for each node where the step still runs */
    uint32_t count, open_count;
};

int tour_start(struct tour *tour, uv_loop_t *loop, struct client *client, const struct step *step, struct error *err);
void visit_end(struct visit *visit); /* harmless if it is over */
void tour_cleanup(struct tour *tour);
