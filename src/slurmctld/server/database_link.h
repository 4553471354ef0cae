/* Keeps a link to slurmdbd while this controller leads, and makes it a peer of the core like any other. */
#pragma once

#include "slurmctld/server/server.h"

struct database_link *database_link_new(struct server *server);
void database_link_free(struct database_link *database); /* accepts NULL */
