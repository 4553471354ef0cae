/* A listening socket on an event loop. */
#pragma once

#include <uv.h>

struct listener;

/* Takes over the socket. `accepted` owns each new connection. When descriptors run out, it waits a moment instead of
 * spinning. */
struct listener *listener_new(uv_loop_t *loop, int socket, void (*accepted)(void *context, int connection),
                              void *context);
/* Leaves new connections in the kernel's queue for a while. */
void listener_pause(struct listener *listener, uint32_t duration_ms);
void listener_free(struct listener *listener); /* accepts NULL */
