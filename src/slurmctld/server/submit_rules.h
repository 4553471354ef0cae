/* JobSubmitPlugins: a site's rules for new and changed jobs. They run on a worker, before the core sees the request, so
 * a slow or stuck script holds up only the submissions behind it. */
#pragma once

#include "slurmctld/server/server.h"

/* *ret_rules is NULL if none are configured. A script that does not load is an error. */
int submit_rules_load(struct server *server, const struct configuration *configuration, struct submit_rules **ret_rules,
                      struct error *err);
/* Requests that are under way are finished first. Accepts NULL. */
void submit_rules_free(struct submit_rules *rules);
DEFINE_CLEANUP(submit_rules)

/* Says whether it has taken the message, to pass it on or refuse it later. Accepts NULL. */
bool submit_rules_take(struct submit_rules *rules, struct peer *peer, const struct message *message);
