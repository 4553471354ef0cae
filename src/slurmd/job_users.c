/* The groups and home of each job's user, kept for a short while so that a flood of jobs is not one of lookups. */
#include "slurmd/slurmd.h"

#define FRESH_MS 30000

struct job_user {
    struct slurmd *slurmd;
    uint32_t uid, gid;
    struct identity *identity;
    uint64_t looked_up_ms;
    bool looking; /* the worker owns `identity` */
};

static void look_up(void *context)
{
    struct job_user *user = context;
    identity_free(user->identity);
    user->identity = identity_lookup(user->uid, user->gid);
}

static void on_looked_up(void *context)
{
    struct job_user *user = context;
    user->looking = false;
    user->looked_up_ms = uv_now(user->slurmd->loop);
    attempts_advance_all(&user->slurmd->core);
}

const struct identity *machine_find_user(struct node_core *core, uint32_t uid, uint32_t gid)
{
    struct slurmd *slurmd = slurmd_of(core);
    uint64_t key = (uint64_t)uid << 32 | gid;
    struct job_user *user = map_get(&slurmd->users, key);
    if (!user)
        map_put(&slurmd->users, key, user = memory_copy(&(struct job_user){ slurmd, uid, gid }, sizeof *user));
    if (!user->looking && (!user->identity || uv_now(slurmd->loop) - user->looked_up_ms > FRESH_MS)) {
        user->looking = true;
        worker_submit(slurmd->names, look_up, on_looked_up, user);
    }
    return user->looking ? NULL : user->identity;
}
