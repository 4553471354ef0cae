/* Accounts, users, associations, QOS and shares. */
#include "common/base/base.h"
#include "common/base/map.h"
#include "common/view/accounting_schemas.h"
#include "common/wire/accounting_messages.h"

enum {
    PART_RECORD,
    PART_REGISTRY,
    PART_LIMITS,
    PART_ASSOCIATIONS, /* of an account or a user */
};

#define IF_SET .absent = ""
#define OF(owner, member) STORED(PART_RECORD, owner, member)

/* A row of tres_schema is a name such as "gres/gpu", with the count as its value. */
static void add_tres_type(struct buffer *out, const struct row *row)
{
    buffer_append(out, row->parts[0], strcspn(row->parts[0], "/"));
}

static void add_tres_name(struct buffer *out, const struct row *row)
{
    const char *slash = strchr(row->parts[0], '/');
    buffer_add(out, slash ? slash + 1 : "");
}

/* Only the TRES that every cluster has are numbered alike everywhere. */
static int64_t tres_id(const struct row *row)
{
    static const char *const fixed[] = { "cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages" };
    for (size_t index = 0; index < LENGTH_OF(fixed); index++)
        if (string_equal(fixed[index], row->parts[0]))
            return (int64_t)index + 1;
    const struct tracked_tres *tracked =
        row->parts[PART_REGISTRY] ? registry_get(row->parts[PART_REGISTRY], ENTITY_TRES, row->parts[0]) : NULL;
    return tracked ? tracked->id : 0;
}

static int64_t row_value(const struct row *row)
{
    return row->value;
}

static const struct member tres_members[] = {
    { "type", MEMBER_TEXT, { .text = add_tres_type } },
    { "name", MEMBER_TEXT, { .text = add_tres_name } },
    { "id", MEMBER_NUMBER, { .number = tres_id } },
    { "count", MEMBER_NUMBER, { .number = row_value } },
};
DEFINE_SCHEMA(tres, "tres");

static int64_t limit_value(const struct row *row)
{
    const struct limit *limit = limits_find(row->parts[PART_LIMITS], (enum limit_kind)(row->value - 1), NULL);
    return limit ? (int64_t)limit->value : row->value - 1 == LIMIT_PRIORITY ? 0 : UNLIMITED;
}

static void each_tres_limit(const struct row *row, struct item_sink *sink)
{
    VECTOR_EACH (const struct limit, limit, (const struct vector *)row->parts[PART_LIMITS])
        if (limit->kind == row->value - 1)
            item_add(sink, &(struct row){ { limit->tres, row->parts[PART_REGISTRY] }, .value = (int64_t)limit->value });
}

/* clang-format off */
#define LIMIT(path, kind) { path, MEMBER_WRAPPED, { .number = limit_value }, .argument = (kind) + 1 }
#define TRES_LIMIT(path, kind) \
    { path, MEMBER_OBJECTS, .schema = &tres_schema, .items = each_tres_limit, .argument = (kind) + 1 }
/* clang-format on */

static void add_association_qos(struct buffer *out, const struct row *row)
{
    AUTO(strings) struct vector names = association_qos(row->parts[PART_REGISTRY], row->parts[PART_RECORD]);
    VECTOR_EACH (const char, name, &names)
        buffer_format(out, "%s,", name);
}

static void add_default_qos(struct buffer *out, const struct row *row)
{
    buffer_add(out, string_or(association_default_qos(row->parts[PART_REGISTRY], row->parts[PART_RECORD]), ""));
}

static int64_t is_default(const struct row *row)
{
    const struct association *association = row->parts[PART_RECORD];
    const struct user *user = registry_get(row->parts[PART_REGISTRY], ENTITY_USER, association->user);
    return user && string_equal(user_default_account(user, association->cluster), association->account);
}

static const struct member association_members[] = {
    { "id", MEMBER_NUMBER, { OF(association, id) } },
    { "account", MEMBER_TEXT, { OF(association, account) } },
    { "cluster", MEMBER_TEXT, { OF(association, cluster) } },
    { "partition", MEMBER_TEXT, { OF(association, partition) } },
    { "user", MEMBER_TEXT, { OF(association, user) } },
    { "parent_account", MEMBER_TEXT, { OF(association, parent) } },
    { "comment", MEMBER_TEXT, { OF(association, comment) } },
    { "default/qos", MEMBER_TEXT, { .text = add_default_qos } },
    { "flags", MEMBER_WORDS },
    { "is_default", MEMBER_TRUTH, { .number = is_default } },
    LIMIT("max/jobs/per/count", LIMIT_GROUP_JOBS),
    LIMIT("max/jobs/per/accruing", LIMIT_GROUP_ACCRUING),
    LIMIT("max/jobs/per/submitted", LIMIT_GROUP_SUBMITTED),
    LIMIT("max/jobs/per/wall_clock", LIMIT_JOB_WALL),
    LIMIT("max/jobs/active", LIMIT_USER_JOBS),
    LIMIT("max/jobs/accruing", LIMIT_USER_ACCRUING),
    LIMIT("max/jobs/total", LIMIT_USER_SUBMITTED),
    TRES_LIMIT("max/tres/total", LIMIT_GROUP_TRES),
    TRES_LIMIT("max/tres/group/minutes", LIMIT_GROUP_TRES_MINUTES),
    TRES_LIMIT("max/tres/group/active", LIMIT_GROUP_TRES_RUN_MINUTES),
    TRES_LIMIT("max/tres/minutes/total", LIMIT_USER_TRES_RUN_MINUTES),
    TRES_LIMIT("max/tres/minutes/per/job", LIMIT_JOB_TRES_MINUTES),
    TRES_LIMIT("max/tres/per/job", LIMIT_JOB_TRES),
    TRES_LIMIT("max/tres/per/node", LIMIT_JOB_TRES_PER_NODE),
    LIMIT("max/per/account/wall_clock", LIMIT_GROUP_WALL),
    LIMIT("min/priority_threshold", LIMIT_PRIORITY_THRESHOLD),
    LIMIT("priority", LIMIT_PRIORITY),
    { "qos", MEMBER_WORDS, { .text = add_association_qos } },
    { "shares_raw", MEMBER_NUMBER, { OF(association, shares) } },
};
DEFINE_SCHEMA(association, "assoc");

/* Its first five members. */
static const struct schema short_association_schema = { "assoc_short", association_members, 5 };

/* As sacctmgr has them, and as the API does. */
static const char *const qos_flags[][2] = {
    { "DenyOnLimit", "DENY_LIMIT" },
    { "EnforceUsageThreshold", "ENFORCE_USAGE_THRESHOLD" },
    { "NoDecay", "NO_DECAY" },
    { "NoReserve", "NO_RESERVE" },
    { "OverPartQOS", "OVERRIDE_PARTITION_QOS" },
    { "PartitionMaxNodes", "PARTITION_MAXIMUM_NODE" },
    { "PartitionMinNodes", "PARTITION_MINIMUM_NODE" },
    { "PartitionTimeLimit", "PARTITION_TIME_LIMIT" },
    { "RequiresReservation", "REQUIRED_RESERVATION" },
    { "UsageFactorSafe", "USAGE_FACTOR_SAFE" },
};

const char *qos_flag_from_api(const char *flag)
{
    for (size_t index = 0; index < LENGTH_OF(qos_flags); index++)
        if (string_equal(flag, qos_flags[index][1]))
            return qos_flags[index][0];
    return flag;
}

static void add_qos_flags(struct buffer *out, const struct row *row)
{
    for (size_t index = 0; index < LENGTH_OF(qos_flags); index++)
        if (qos_has_flag(row->parts[PART_RECORD], qos_flags[index][0]))
            buffer_format(out, "%s,", qos_flags[index][1]);
}

static void add_preempt_mode(struct buffer *out, const struct row *row)
{
    static const char *const modes[] = { "SUSPEND", "REQUEUE", "CANCEL", "GANG" };
    for (size_t index = 0; index < LENGTH_OF(modes); index++)
        if (list_text_contains_fold(((const struct qos *)row->parts[PART_RECORD])->preempt_mode, modes[index]))
            buffer_format(out, "%s,", modes[index]);
}

static const struct member qos_members[] = {
    { "id", MEMBER_NUMBER, { OF(qos, id) } },
    { "name", MEMBER_TEXT, { OF(qos, name) } },
    { "description", MEMBER_TEXT, { OF(qos, description) } },
    { "flags", MEMBER_WORDS, { .text = add_qos_flags } },
    { "limits/grace_time", MEMBER_NUMBER, { OF(qos, grace_seconds) } },
    { "limits/factor", MEMBER_WRAPPED_REAL, { OF(qos, limit_factor), IF_SET } },
    LIMIT("limits/max/active_jobs/accruing", LIMIT_GROUP_ACCRUING),
    LIMIT("limits/max/active_jobs/count", LIMIT_GROUP_JOBS),
    LIMIT("limits/max/jobs/count", LIMIT_GROUP_SUBMITTED),
    LIMIT("limits/max/jobs/active_jobs/per/account", LIMIT_ACCOUNT_JOBS),
    LIMIT("limits/max/jobs/active_jobs/per/user", LIMIT_USER_JOBS),
    LIMIT("limits/max/jobs/per/account", LIMIT_ACCOUNT_SUBMITTED),
    LIMIT("limits/max/jobs/per/user", LIMIT_USER_SUBMITTED),
    TRES_LIMIT("limits/max/tres/total", LIMIT_GROUP_TRES),
    TRES_LIMIT("limits/max/tres/minutes/total", LIMIT_GROUP_TRES_MINUTES),
    TRES_LIMIT("limits/max/tres/minutes/per/qos", LIMIT_GROUP_TRES_RUN_MINUTES),
    TRES_LIMIT("limits/max/tres/minutes/per/job", LIMIT_JOB_TRES_MINUTES),
    TRES_LIMIT("limits/max/tres/minutes/per/account", LIMIT_ACCOUNT_TRES_RUN_MINUTES),
    TRES_LIMIT("limits/max/tres/minutes/per/user", LIMIT_USER_TRES_RUN_MINUTES),
    TRES_LIMIT("limits/max/tres/per/account", LIMIT_ACCOUNT_TRES),
    TRES_LIMIT("limits/max/tres/per/job", LIMIT_JOB_TRES),
    TRES_LIMIT("limits/max/tres/per/node", LIMIT_JOB_TRES_PER_NODE),
    TRES_LIMIT("limits/max/tres/per/user", LIMIT_USER_TRES),
    LIMIT("limits/max/wall_clock/per/qos", LIMIT_GROUP_WALL),
    LIMIT("limits/max/wall_clock/per/job", LIMIT_JOB_WALL),
    LIMIT("limits/max/accruing/per/account", LIMIT_ACCOUNT_ACCRUING),
    LIMIT("limits/max/accruing/per/user", LIMIT_USER_ACCRUING),
    LIMIT("limits/min/priority_threshold", LIMIT_PRIORITY_THRESHOLD),
    TRES_LIMIT("limits/min/tres/per/job", LIMIT_JOB_MIN_TRES),
    { "preempt/list", MEMBER_WORDS, { OF(qos, preempts) } },
    { "preempt/mode", MEMBER_WORDS, { .text = add_preempt_mode, .absent = "DISABLED" } },
    { "preempt/exempt_time", MEMBER_WRAPPED, { OF(qos, exempt_seconds), IF_SET } },
    LIMIT("priority", LIMIT_PRIORITY),
    { "usage_factor", MEMBER_WRAPPED_REAL, { OF(qos, usage_factor) } },
    { "usage_threshold", MEMBER_WRAPPED_REAL, { OF(qos, usage_threshold), IF_SET } },
};
DEFINE_SCHEMA(qos, "qos");

static void each_association(const struct row *row, struct item_sink *sink)
{
    if (row->parts[PART_ASSOCIATIONS])
        VECTOR_EACH (const struct association, association, (const struct vector *)row->parts[PART_ASSOCIATIONS])
            item_add(sink, &(struct row){ { association } });
}

static void add_name(struct buffer *out, const struct row *row)
{
    buffer_add(out, row->parts[0]);
}

static const struct member coordinator_members[] = {
    { "name", MEMBER_TEXT, { .text = add_name } },
    { "direct", MEMBER_TRUTH, { .number = row_value } },
};
static DEFINE_SCHEMA(coordinator, "coord");

static void each_coordinator(const struct row *row, struct item_sink *sink)
{
    const struct account *account = row->parts[PART_RECORD];
    MAP_EACH (const struct registry_entry, entry,
              &((const struct registry *)row->parts[PART_REGISTRY])->entries[ENTITY_USER]) {
        const struct user *user = entry->record;
        if (strings_contain(&user->coordinated, account->name))
            item_add(sink, &(struct row){ { user->name }, .value = true });
    }
}

static void each_coordinated(const struct row *row, struct item_sink *sink)
{
    VECTOR_EACH (const char, name, &((const struct user *)row->parts[PART_RECORD])->coordinated)
        item_add(sink, &(struct row){ { name }, .value = true });
}

static const struct member account_members[] = {
    { "name", MEMBER_TEXT, { OF(account, name) } },
    { "description", MEMBER_TEXT, { OF(account, description) } },
    { "organization", MEMBER_TEXT, { OF(account, organization) } },
    { "associations", MEMBER_OBJECTS, .schema = &short_association_schema, .items = each_association },
    { "coordinators", MEMBER_OBJECTS, .schema = &coordinator_schema, .items = each_coordinator },
    { "flags", MEMBER_WORDS },
};
DEFINE_SCHEMA(account, "account");

static void add_admin_level(struct buffer *out, const struct row *row)
{
    buffer_add(out, admin_level_name(((const struct user *)row->parts[PART_RECORD])->admin_level));
}

static void add_default_account(struct buffer *out, const struct row *row)
{
    buffer_add(out, string_or(user_default_account(row->parts[PART_RECORD], row->cluster), ""));
}

static const struct member user_members[] = {
    { "name", MEMBER_TEXT, { OF(user, name) } },
    { "administrator_level", MEMBER_WORDS, { .text = add_admin_level } },
    { "associations", MEMBER_OBJECTS, .schema = &short_association_schema, .items = each_association },
    { "coordinators", MEMBER_OBJECTS, .schema = &coordinator_schema, .items = each_coordinated },
    { "default/account", MEMBER_TEXT, { .text = add_default_account } },
    { "default/wckey", MEMBER_TEXT, { OF(user, default_wckey) } },
    { "flags", MEMBER_WORDS },
};
DEFINE_SCHEMA(user, "user");

static const struct member cluster_members[] = {
    { "name", MEMBER_TEXT, { OF(cluster, name) } },
    { "controller/host", MEMBER_TEXT, { OF(cluster, control_address) } },
    { "flags", MEMBER_WORDS },
};
DEFINE_SCHEMA(cluster, "cluster_rec");

/* A vector of associations for each account or user, by name. */
static void index_cleanup(struct map *index)
{
    MAP_EACH (struct vector, list, index) {
        vector_cleanup(list);
        free(list);
    }
    map_cleanup(index);
}

static struct map index_associations(const struct registry *registry, enum entity entity)
{
    struct map index = { 0 };
    AUTO(vector) struct vector all = registry_list(registry, ENTITY_ASSOCIATION);
    VECTOR_EACH (struct association, association, &all) {
        const char *name = entity == ENTITY_USER      ? association->user
                           : entity == ENTITY_ACCOUNT ? association->account
                                                      : NULL;
        if (name && !map_get_text(&index, name))
            map_put_text(&index, name, NEW(struct vector));
        if (name)
            vector_add(map_get_text(&index, name), association);
    }
    return index;
}

void answer_put_entities(struct answer *answer, const struct registry *registry, enum entity entity,
                         const struct vector *records)
{
    static const struct {
        const char *key;
        const struct schema *schema;
    } kinds[] = {
        [ENTITY_CLUSTER] = { "clusters", &cluster_schema },
        [ENTITY_ACCOUNT] = { "accounts", &account_schema },
        [ENTITY_USER] = { "users", &user_schema },
        [ENTITY_ASSOCIATION] = { "associations", &association_schema },
        [ENTITY_QOS] = { "qos", &qos_schema },
        [ENTITY_TRES] = { "TRES", &tres_schema },
    };
    AUTO(index) struct map associations = index_associations(registry, entity);
    document_put_array(&answer->document, kinds[entity].key);
    VECTOR_EACH (const void, record, records) {
        AUTO(limit_list)
        struct vector inherited =
            entity == ENTITY_ASSOCIATION ? association_limits(registry, record) : (struct vector){ 0 };
        struct row row = { { entity == ENTITY_TRES ? ((const struct tracked_tres *)record)->name : record, registry,
                             entity == ENTITY_QOS ? &((const struct qos *)record)->limits : &inherited,
                             map_get_text(&associations, registry_key_of(entity, record).text) },
                           .cluster = answer->cluster };
        answer_add_record(answer, kinds[entity].schema, &row);
    }
    document_end(&answer->document);
}

static const struct association *association_of_share(const struct row *row)
{
    return &((const struct association_share *)row->parts[0])->association;
}

static void add_share_name(struct buffer *out, const struct row *row)
{
    buffer_add(out, string_or(association_of_share(row)->user, association_of_share(row)->account));
}

static void add_share_parent(struct buffer *out, const struct row *row)
{
    const struct association *association = association_of_share(row);
    buffer_add(out, association->user ? association->account : string_or(association->parent, ""));
}

static void add_share_type(struct buffer *out, const struct row *row)
{
    buffer_add(out, association_of_share(row)->user ? "USER" : "ASSOCIATION");
}

static const struct member share_members[] = {
    { "id", MEMBER_NUMBER, { OF(association_share, association.id) } },
    { "cluster", MEMBER_TEXT, { OF(association_share, association.cluster) } },
    { "name", MEMBER_TEXT, { .text = add_share_name } },
    { "parent", MEMBER_TEXT, { .text = add_share_parent } },
    { "partition", MEMBER_TEXT, { OF(association_share, association.partition) } },
    { "shares_normalized", MEMBER_WRAPPED_REAL, { OF(association_share, normal_shares) } },
    { "shares", MEMBER_WRAPPED, { OF(association_share, association.shares) } },
    { "effective_usage", MEMBER_WRAPPED_REAL, { OF(association_share, effective_usage) } },
    { "usage_normalized", MEMBER_WRAPPED_REAL, { OF(association_share, normal_usage) } },
    { "usage", MEMBER_NUMBER, { OF(association_share, consumption.raw_usage) } },
    { "fairshare/factor", MEMBER_WRAPPED_REAL, { OF(association_share, fair_share) } },
    { "fairshare/level", MEMBER_WRAPPED_REAL, { OF(association_share, level_fair_share) } },
    { "type", MEMBER_WORDS, { .text = add_share_type } },
};
DEFINE_SCHEMA(share, "assoc_shares_obj_wrap");

void answer_put_shares(struct answer *answer, const struct vector *shares)
{
    int64_t total = 0;
    document_put_object(&answer->document, "shares");
    document_put_array(&answer->document, "shares");
    VECTOR_EACH (const struct association_share, share, shares) {
        answer_add_record(answer, &share_schema, &(struct row){ { share } });
        total += share->depth == 1 && share->association.shares != SHARES_OF_PARENT ? share->association.shares : 0;
    }
    document_end(&answer->document);
    document_put_number(&answer->document, "total_shares", total);
    document_end(&answer->document);
}
