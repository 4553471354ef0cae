/* Keeps the fleet in step with the controller's nodes and partitions. Changes are noted as they happen, and worked in
 * when the fleet is next needed, so a burst of them costs one update. */
#pragma once

#include "slurmctld/core/scheduling/state.h"

/* Every entry to the scheduler that looks at machines, lanes or lines calls this first. */
void inventory_sync(struct controller *controller);
void inventory_note_node(struct scheduler *scheduler, uint32_t position);
/* Drops all that depends on the layout, to be made again at the next sync. */
void inventory_discard(struct controller *controller);

struct lane *inventory_lane(const struct scheduler *scheduler, const char *partition);
/* When a job that has nodes is expected to be off them. */
int64_t job_expected_end(const struct controller *controller, const struct job *job);
