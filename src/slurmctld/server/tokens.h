/* `scontrol token`, and the tokens that slurmrestd passes on. */
#pragma once

#include "slurmctld/server/server.h"

/* Takes the message if it is one of those, and says whether it was. */
bool tokens_take_request(struct peer *peer, const struct message *message);
