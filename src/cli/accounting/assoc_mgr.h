/* `scontrol show assoc_mgr`: the controller's copy of users, associations and QOS, each limit with its usage. */
#pragma once

#include "common/net/client.h"

/* `words` are users=, accounts=, qos= and flags=, each with a list. */
int assoc_mgr_show(struct client *client, const struct vector *words, bool one_line, struct error *err);
