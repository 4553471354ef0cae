/* The controller's state on disk: a journal of batches, and snapshots that bound its length. Whoever opens it last owns
 * it, and an earlier owner can acknowledge nothing from then on. doc/state.md gives the argument.
 *
 * One thread may append while a second compacts and a third reads blobs. */
#pragma once

#include "slurmctld/store/replay.h"

struct store;

struct store_options {
    struct disk *disk;               /* borrowed */
    bool shared;                     /* a standby may be on another machine, so the fence is read past the cache */
    uint64_t writer;                 /* random */
    uint64_t compaction_floor_bytes; /* a shorter journal is never compacted; 0 for the default */
    int (*restore)(void *context, const struct stored_change *record, struct error *err);
    void *context;
};

/* Fences the present owner, gives `restore` every live record but the blobs, and begins the next epoch. ERROR_STANDBY
 * means that another controller got there first. ERROR_NOT_FOUND comes before any record, and is worth another try. */
struct store *store_open(const struct store_options *options, struct error *err);
void store_free(struct store *store);
DEFINE_CLEANUP(store)

uint64_t store_epoch(const struct store *store);

/* Once this returns 0, the batch is on disk and will be part of any successor's state. ERROR_STANDBY means that there
 * is a successor. After any failure the store must not be used again: a sync that has failed cannot be retried. */
int store_append(struct store *store, const struct buffer *changes, struct error *err);
/* Whether there is a successor, for a controller that has nothing to append. */
int store_check_fence(struct store *store, struct error *err);

/* Appends the blob to `out`. */
int store_read_blob(struct store *store, const struct digest *digest, struct buffer *out, struct error *err);

bool store_wants_compaction(struct store *store);
/* Merges the last snapshot and the sealed segments into a new snapshot. A failure leaves the store as it was. */
int store_compact(struct store *store, struct error *err);

/* Whether new jobs should be refused, to leave room for those that there are to end and for a snapshot. */
bool store_low_on_space(struct store *store);
