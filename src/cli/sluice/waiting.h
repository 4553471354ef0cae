/* Waits for a cluster that is being started or stopped. */
#pragma once

#include "common/net/client.h"

/* Until each of the named nodes has registered. */
int wait_for_nodes(struct client *client, const struct vector *names, struct error *err);
/* Cancels every job, and waits until their nodes have let them go. */
int wait_for_no_jobs(struct client *client, struct error *err);
