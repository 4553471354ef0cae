/* Licenses: counted for the whole cluster, each in a ledger of one amount. */
#pragma once

#include "slurmctld/core/scheduling/state.h"

struct license {
    char *name;
    struct ledger ledger;
};

/* "matlab:2,scratch", as in Licenses= and --licenses. Adds to a list of struct tres, by plain name. */
int licenses_parse(const char *text, struct vector *counts, struct error *err);

void licenses_build(struct controller *controller);
void licenses_discard(struct scheduler *scheduler);

/* Fills in the line's licenses. Fails if the cluster does not have that many. */
int licenses_resolve(const struct scheduler *scheduler, struct line *line, struct error *err);
/* Holding a second time only moves the end. */
void licenses_hold(struct scheduler *scheduler, struct job *job, int64_t end);
void licenses_release(struct scheduler *scheduler, const struct job *job);

/* The first of the line's licenses of which too few are free throughout the outlook, or NULL. */
const struct license_use *licenses_lacking(const struct line *line, const struct outlook *outlook);
/* Moves the outlook ahead to when none is lacking. False if that is never. */
bool licenses_wait(const struct line *line, struct outlook *outlook);
