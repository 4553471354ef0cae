/* Decides when a controller that does not lead should. Safety does not rest on this, but on the store's fence, so it
 * can afford to be quick: two seconds of refused connections mean that a controller is dead. */
#pragma once

#include "slurmctld/server/server.h"

/* Watches the other controllers, and calls server_lead() when it is this one's turn. One that was `deposed` is patient
 * with those after it too, as one of them leads. */
void standby_begin(struct server *server, bool deposed);
/* Has the leader exit, and leads in its place. */
void standby_take_over(struct server *server);
void standby_end(struct server *server); /* harmless if it has not begun */
