/* Users and groups, from the system's name service. A lookup can block for as long as a directory server likes, so
 * daemons make them on a worker. */
#pragma once

#include "common/base/error.h"
#include "common/base/vector.h"

struct identity {
    uint32_t uid;
    uint32_t gid;
    char *name;
    char *group_name; /* of `gid` */
    char *home;
    char *shell;
    struct numbers groups;     /* all that the user belongs to */
    struct vector group_names; /* likewise */
};

/* Takes `gid` as the primary group. An unknown uid gives its number as the name, and no home. Safe from any thread. */
struct identity *identity_lookup(uint32_t uid, uint32_t gid);
void identity_free(struct identity *identity);
DEFINE_CLEANUP(identity)

/* Each takes a name or a number. `ret_gid` may be NULL. Safe from any thread. */
int identity_parse_user(const char *text, uint32_t *ret_uid, uint32_t *ret_gid, struct error *err);
int identity_parse_group(const char *text, uint32_t *ret_gid, struct error *err);

/* A copy of the name, or of the number if it has none. Safe from any thread. */
char *identity_user_name(uint32_t uid);
char *identity_group_name(uint32_t gid);

/* Becomes the user for good. Only makes system calls, so it is safe between fork and exec. Returns -1 with errno set.
 */
int identity_become(const struct identity *identity);

/* This machine's name, up to the first dot. */
char *identity_short_hostname(void);
