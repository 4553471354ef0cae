/* What happens when a slurmd introduces itself: which node it is, whether it is fit for service, and what it has
 * missed. */
#pragma once

#include "slurmctld/core/nodes.h"

int node_handle_registration(struct controller *controller, struct request *request, struct error *err);
/* Compares what the node last reported with its definition, and drains it or clears that fault. */
void node_check_hardware(struct controller *controller, struct node_entry *node);
