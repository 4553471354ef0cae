/* How many requests of each type and of each user there have been, and how long they took: sdiag's tables. */
#pragma once

#include "slurmctld/server/server.h"

struct traffic *traffic_new(void);
void traffic_count(struct traffic *traffic, uint32_t message_number, const struct identity *user, int64_t duration_us);
/* Adds copies of the tables, or with NULL, resets them. */
void traffic_statistics(struct traffic *traffic, struct statistics *statistics);
