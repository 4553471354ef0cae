/* Reads a store's files as one state: the last snapshot, merged with the journal after it. Starting the controller,
 * making a snapshot and `sluice state` all read this way. */
#pragma once

#include "slurmctld/store/state_file.h"

/* Opens the newest snapshot, if any, and then all segments in order, as a vector of struct state_file. Fails with
 * ERROR_NOT_FOUND if one vanishes meanwhile, as when another controller has just made a snapshot. */
int replay_open_files(struct disk *disk, struct vector *files, struct error *err);

/* Gets each live record, in the order of change_compare(). Its value lies at `offset` in `file`. */
typedef int replay_handler(void *context, const struct stored_change *record, struct state_file *file, uint64_t offset,
                           struct error *err);

struct replay {
    struct disk *disk;
    const struct vector *files;
    uint64_t sequence_limit; /* batches from this one on are left out; 0 for none */
    replay_handler *handler;
    void *context;
    struct vector *losses; /* if not NULL, damage is passed over, and described here in strings */

    /* Results. */
    uint64_t last_sequence;
    struct buffer *last_batch; /* if not NULL, gets that batch, unless it is in the snapshot */
    bool has_last_batch;
    bool torn; /* the last batch was incomplete, and so had not been acknowledged */
};

int replay_run(struct replay *replay, struct error *err);
