/* The users behind connections: who they are, looked up on a worker and kept for a minute, and how much they ask. */
#pragma once

#include "slurmctld/server/server.h"

struct users *users_new(struct server *server);

/* Sets the peer's `user` and `caller.user`, pausing it for as long as that takes. Fails past the limit on one user's
 * connections. */
int users_attach(struct peer *peer, uint32_t uid, uint32_t gid, struct error *err);
void users_detach(struct peer *peer);

/* Counts a request against the user's rate, and pauses the peer for a while if it is over. */
void users_charge(struct peer *peer);
