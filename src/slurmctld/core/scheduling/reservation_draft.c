#include "slurmctld/core/scheduling/reservation_draft.h"

#include "common/text/date.h"
#include "common/text/duration.h"
#include "common/text/number.h"
#include "common/text/spelling.h"

#define SECONDS_MAX (100 * YEAR_SECONDS)
#define CLOCK_TOLERANCE_SECONDS 600

void draft_cleanup(struct draft *draft)
{
    reservation_clear(&draft->record);
    bitset_cleanup(&draft->nodes);
    numbers_cleanup(&draft->wanted_cores);
}

/* `edit` is '+' or '-' for Key+= and Key-=, and otherwise 0. */
struct reservation_key {
    const char *name;
    size_t shortest;
    int (*apply)(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                 struct error *err);
    size_t offset;
};

static int set_time(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                    struct error *err)
{
    int64_t *time = (int64_t *)(void *)((char *)&draft->record + key->offset), now = draft->controller->now;
    if (date_parse(value, now, DATE_AHEAD, time, NULL) < 0 || *time > now + SECONDS_MAX)
        return error_refuse(err, ERROR_INVALID_TIME, "%s=%s is not a time, such as now+2hours or 2030-01-31T18:00.",
                            key->name, value);
    if (*time < now - CLOCK_TOLERANCE_SECONDS)
        return error_refuse(err, ERROR_INVALID_TIME, "%s is in the past.", key->name);
    if (time == &draft->record.start_time && draft->original && *time > now &&
        reservation_active(&draft->original->record, now) &&
        reservation_first_job(draft->controller, draft->record.name))
        return error_set(err, ERROR_RESERVATION_BUSY, "Jobs are in it.", "Reservation already started");
    if (time == &draft->record.end_time)
        draft->seconds = 0;
    else
        draft->record.float_seconds = (uint32_t)MAX(*time - now, 0);
    draft->moved = true;
    return 0;
}

static int set_duration(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                        struct error *err)
{
    uint32_t minutes;
    if (*value == '+' || (*value == '-' && !number_is_unlimited(value)))
        edit = *value++;
    if (duration_parse_minutes(value, &minutes, NULL) < 0 || !minutes || minutes_to_seconds(minutes) > SECONDS_MAX)
        return error_refuse(err, ERROR_INVALID_TIME, "Duration=%s is not a length of time, such as 120 or 2-12:00:00.",
                            value);
    draft->seconds = (edit ? draft->seconds : 0) + (edit == '-' ? -1 : 1) * minutes_to_seconds(minutes);
    draft->moved = true;
    return draft->seconds > 0 ? 0
                              : error_refuse(err, ERROR_INVALID_TIME, "The reservation would end before it starts.");
}

static int set_text(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                    struct error *err)
{
    if (edit)
        return error_set(err, ERROR_INVALID, NULL, "%s can be set, but not added to or taken from", key->name);
    string_replace((char **)(void *)((char *)&draft->record + key->offset), value);
    return 0;
}

static int set_names(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                     struct error *err)
{
    char **list = (char **)(void *)((char *)&draft->record + key->offset);
    AUTO(strings) struct vector given = strings_split(value, ",");
    AUTO(strings) struct vector names = strings_split(edit ? *list : NULL, ",");
    VECTOR_EACH (const char, name, &given) {
        for (uint32_t index = names.count; index-- > 0;)
            if (string_equal(names.items[index], name))
                free(vector_remove_at(&names, index));
        if (edit != '-')
            strings_add(&names, name);
    }
    VECTOR_EACH (const char, name, &names)
        if ((*name == '-') != (*(const char *)names.items[0] == '-'))
            return error_set(err, ERROR_INVALID, NULL, "%s must list either who is allowed or who is denied",
                             key->name);
    AUTO(memory) char *joined = strings_join(&names, ",");
    string_replace(list, joined);
    return 0;
}

static int set_nodes(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                     struct error *err)
{
    AUTO(bitset) struct bitset nodes = { 0 };
    bool all = string_equal_fold(value, "ALL") && edit != '-';
    if (nodes_resolve(draft->controller, value, &nodes, err) < 0)
        return -1;
    (edit == '+' ? bitset_unite : edit == '-' ? bitset_subtract : bitset_assign)(&draft->nodes, &nodes);
    draft->record.flags &= ~(uint32_t)RESERVATION_ALL_NODES;
    draft->record.flags |= RESERVATION_NAMED_NODES | (all ? RESERVATION_ALL_NODES : 0);
    draft->names_nodes = draft->moved = true;
    return 0;
}

static int set_count(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                     struct error *err)
{
    uint64_t count;
    if (edit || number_parse_scaled(value, &count, NULL) < 0 || !count || count >= UNLIMITED)
        return error_refuse(err, ERROR_INVALID_NODE_COUNT, "NodeCnt takes one number above 0.");
    draft->wanted_count = (uint32_t)count;
    return 0;
}

static int set_cores(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                     struct error *err)
{
    AUTO(strings) struct vector items = strings_split(value, ",");
    numbers_cleanup(&draft->wanted_cores);
    VECTOR_EACH (const char, item, &items) {
        uint64_t count = 0;
        if (number_parse(item, INT32_MAX, &count, NULL) == 0 && count)
            numbers_add(&draft->wanted_cores, (uint32_t)count);
    }
    if (edit || !items.count || draft->wanted_cores.count < items.count)
        return error_refuse(err, ERROR_INVALID_CPU_COUNT, "CoreCnt takes a number above 0, or one for each node.");
    draft->moved = true;
    return 0;
}

static int set_start_delay(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                           struct error *err)
{
    if (edit || duration_parse_seconds(value, &draft->record.max_start_delay_seconds, NULL) < 0)
        return error_refuse(err, ERROR_INVALID_TIME, "MaxStartDelay=%s is not a length of time.", value);
    return 0;
}

static int set_flags(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                     struct error *err)
{
    return reservation_apply_flags(&draft->record, value, edit == '-', err);
}

static int refuse_key(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                      struct error *err)
{
    return error_set(err, ERROR_NOT_SUPPORTED, "A reservation holds nodes, cores and licenses.",
                     "%s is not supported in a reservation", key->name);
}

static int set_tres(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                    struct error *err)
{
    AUTO(tres_list) struct vector list = { 0 };
    AUTO(buffer) struct buffer licenses = { 0 };
    if (tres_parse(value, &list, err) < 0)
        return -1;
    VECTOR_EACH (const struct tres, tres, &list) {
        const char *license = string_after(tres->name, "license/");
        if (license)
            buffer_format(&licenses, "%s%s:%" PRIu64, licenses.length ? "," : "", license, tres->count);
        else if (string_equal(tres->name, "node"))
            draft->wanted_count = (uint32_t)MIN(tres->count, INT32_MAX);
        else if (string_equal(tres->name, "cpu") && tres->count)
            numbers_add(&draft->wanted_cores, (uint32_t)MIN(tres->count, INT32_MAX));
        else
            return refuse_key(draft, &(struct reservation_key){ tres->name }, value, edit, err);
    }
    if (licenses.length)
        string_replace(&draft->record.licenses, licenses.data);
    return 0;
}

#define AT(member) offsetof(struct reservation, member)
static const struct reservation_key keys[] = {
    { "StartTime", 2, set_time, AT(start_time) },
    { "EndTime", 1, set_time, AT(end_time) },
    { "Duration", 1, set_duration },
    { "Nodes", 5, set_nodes },
    { "NodeCnt", 5, set_count },
    { "NodeCount", 5, set_count },
    { "Users", 1, set_names, AT(users) },
    { "Groups", 1, set_names, AT(groups) },
    { "Accounts", 1, set_names, AT(accounts) },
    { "QOS", 1, set_names, AT(qos) },
    { "Flags", 2, set_flags },
    { "Features", 2, set_text, AT(features) },
    { "PartitionName", 1, set_text, AT(partition) },
    { "Licenses", 1, set_text, AT(licenses) },
    { "Comment", 3, set_text, AT(comment) },
    { "TRES", 4, set_tres },
    { "CoreCnt", 3, set_cores },
    { "CoreCount", 3, set_cores },
    { "MaxStartDelay", 1, set_start_delay },
    { "TRESPerNode", 5, refuse_key },
    { "BurstBuffer", 1, refuse_key },
    { "Watts", 1, refuse_key },
};

int draft_apply_setting(struct draft *draft, const struct setting *setting, struct error *err)
{
    const char *written = string_or(setting->key, "");
    AUTO(memory) char *name = string_copy_length(written, strcspn(written, "+-"));
    struct spelling spelling = { .word = name };
    for (const struct reservation_key *key = keys; key < keys + LENGTH_OF(keys); key++) {
        if (string_abbreviates(name, key->name, key->shortest))
            return key->apply(draft, key, string_or(setting->value, ""), written[strlen(name)], err);
        spelling_offer(&spelling, key->name);
    }
    error_set(err, ERROR_INVALID, NULL, "a reservation has no setting named \"%s\"", name);
    return spelling.nearest ? error_hint(err, "Did you mean %s?", spelling.nearest) : -1;
}
