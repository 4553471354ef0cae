/* A daemon's port. It keeps each new connection until its handshake is over, and passes on only those that have proved
 * who they are. However many strangers connect, they hold a bounded number of descriptors: the oldest makes way. */
#pragma once

#include "common/net/link.h"

struct gate;

struct gate_options {
    uv_loop_t *loop;
    struct trust trust;
    uint32_t handshake_timeout_ms;
    /* The callee owns the link, and calls link_redirect() or link_close() at once. */
    void (*admitted)(void *context, struct link *link);
    /* The callee owns the socket, on which HTTP or TLS has arrived. */
    void (*foreign)(void *context, int socket);
    void *context;
};

/* Takes over the listening socket. */
struct gate *gate_new(const struct gate_options *options, int socket);
void gate_free(struct gate *gate); /* accepts NULL */
