#include "common/base/identity.h"

#include <ctype.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "common/base/base.h"

#define ENTRY_SIZE_MAX ((size_t)64 << 20)

/* By name, or by id if `name` is NULL. The entry's strings live in `room`. */
static bool find_user(const char *name, uint32_t uid, struct passwd *ret_entry, struct buffer *room)
{
    struct passwd *found = NULL;
    for (size_t size = 2048; size <= ENTRY_SIZE_MAX; size *= 4) {
        char *space = buffer_reserve(room, size);
        if ((name ? getpwnam_r(name, ret_entry, space, size, &found)
                  : getpwuid_r(uid, ret_entry, space, size, &found)) != ERANGE)
            break;
    }
    return found != NULL;
}

static bool find_group(const char *name, uint32_t gid, struct group *ret_entry, struct buffer *room)
{
    struct group *found = NULL;
    for (size_t size = 2048; size <= ENTRY_SIZE_MAX; size *= 4) {
        char *space = buffer_reserve(room, size);
        if ((name ? getgrnam_r(name, ret_entry, space, size, &found)
                  : getgrgid_r(gid, ret_entry, space, size, &found)) != ERANGE)
            break;
    }
    return found != NULL;
}

char *identity_user_name(uint32_t uid)
{
    AUTO(buffer) struct buffer room = { 0 };
    struct passwd entry;
    return find_user(NULL, uid, &entry, &room) ? string_copy(entry.pw_name) : string_format("%u", uid);
}

char *identity_group_name(uint32_t gid)
{
    AUTO(buffer) struct buffer room = { 0 };
    struct group entry;
    return find_group(NULL, gid, &entry, &room) ? string_copy(entry.gr_name) : string_format("%u", gid);
}

static void add_groups(struct identity *identity, const struct passwd *user)
{
    int count = 64;
    AUTO(memory) gid_t *groups = NULL;
    for (int room = 0; room < count;) {
        room = count;
        groups = memory_resize(groups, (size_t)room, sizeof *groups);
        getgrouplist(user->pw_name, user->pw_gid, groups, &count);
    }
    for (int index = 0; index < count; index++)
        if (groups[index] != identity->gid)
            numbers_add(&identity->groups, groups[index]);
}

struct identity *identity_lookup(uint32_t uid, uint32_t gid)
{
    struct identity *identity = NEW(struct identity);
    identity->uid = uid;
    identity->gid = gid;
    numbers_add(&identity->groups, gid);

    AUTO(buffer) struct buffer room = { 0 };
    struct passwd user;
    if (find_user(NULL, uid, &user, &room)) {
        identity->name = string_copy(user.pw_name);
        identity->home = string_copy(user.pw_dir);
        identity->shell = string_copy(user.pw_shell);
        add_groups(identity, &user);
    } else {
        identity->name = string_format("%u", uid);
    }
    for (uint32_t index = 0; index < identity->groups.count; index++)
        vector_add(&identity->group_names, identity_group_name(identity->groups.items[index]));
    identity->group_name = string_copy(identity->group_names.items[0]);
    return identity;
}

void identity_free(struct identity *identity)
{
    if (!identity)
        return;
    free(identity->name);
    free(identity->group_name);
    free(identity->home);
    free(identity->shell);
    numbers_cleanup(&identity->groups);
    strings_cleanup(&identity->group_names);
    free(identity);
}

static bool parse_id(const char *text, uint32_t *ret_id)
{
    char *end;
    uint64_t id = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || id >= UINT32_MAX)
        return false;
    *ret_id = (uint32_t)id;
    return true;
}

int identity_parse_user(const char *text, uint32_t *ret_uid, uint32_t *ret_gid, struct error *err)
{
    AUTO(buffer) struct buffer room = { 0 };
    struct passwd user;
    uint32_t uid;
    if (!find_user(text, 0, &user, &room)) {
        if (!parse_id(text, &uid))
            return error_set(err, ERROR_INVALID_USER, NULL, "there is no user \"%s\"", text);
        if (!find_user(NULL, uid, &user, &room))
            user = (struct passwd){ .pw_uid = uid, .pw_gid = uid };
    }
    *ret_uid = user.pw_uid;
    if (ret_gid)
        *ret_gid = user.pw_gid;
    return 0;
}

int identity_parse_group(const char *text, uint32_t *ret_gid, struct error *err)
{
    AUTO(buffer) struct buffer room = { 0 };
    struct group group;
    if (find_group(text, 0, &group, &room))
        *ret_gid = group.gr_gid;
    else if (!parse_id(text, ret_gid))
        return error_set(err, ERROR_INVALID, NULL, "there is no group \"%s\"", text);
    return 0;
}

int identity_become(const struct identity *identity)
{
    if (geteuid() != 0) {
        errno = EPERM;
        return identity->uid == geteuid() ? 0 : -1;
    }
    /* Groups first: after the uid changes we no longer have the right to set them. */
    if (setgroups(identity->groups.count, identity->groups.items) < 0 ||
        setresgid(identity->gid, identity->gid, identity->gid) < 0 ||
        setresuid(identity->uid, identity->uid, identity->uid) < 0)
        return -1;
    if (identity->uid != 0 && setuid(0) == 0) {
        errno = EPERM;
        return -1;
    }
    return 0;
}

char *identity_short_hostname(void)
{
    char name[HOST_NAME_MAX + 1] = "localhost";
    gethostname(name, sizeof name - 1);
    return string_copy_length(name, strcspn(name, "."));
}
