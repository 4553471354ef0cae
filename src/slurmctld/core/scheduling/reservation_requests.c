#include "slurmctld/core/scheduling/reservation_requests.h"

#include "common/text/date.h"
#include "common/text/duration.h"
#include "common/text/number.h"
#include "common/text/spelling.h"
#include "common/wire/policy_messages.h"
#include "slurmctld/core/partitions.h"
#include "slurmctld/core/scheduling/inventory.h"
#include "slurmctld/core/scheduling/licenses.h"

#define RESERVATIONS_MAX 4096
#define NAME_LENGTH_MAX 255
#define SECONDS_MAX (100 * YEAR_SECONDS)
#define OCCURRENCES_COMPARED 400 /* over two weeks of hourly ones */
#define CLOCK_TOLERANCE_SECONDS 600

/* A reservation as it would be, while settings are read and checked. */
struct draft {
    struct controller *controller;
    const struct booking *original; /* NULL for a new one */
    struct reservation record;
    struct bitset nodes;
    int64_t seconds; /* its length, unless an end is given */
    uint32_t wanted_count;
    bool names_nodes;
    bool moved; /* in time or to other nodes, so it has to be checked against jobs again */
};

static void draft_cleanup(struct draft *draft)
{
    reservation_clear(&draft->record);
    bitset_cleanup(&draft->nodes);
}

/* Settings. `edit` is '+' or '-' for Key+= and Key-=, and otherwise 0. */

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

static int set_flags(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                     struct error *err)
{
    return reservation_apply_flags(&draft->record, value, edit == '-', err);
}

static int refuse_key(struct draft *draft, const struct reservation_key *key, const char *value, char edit,
                      struct error *err)
{
    return error_set(err, ERROR_NOT_SUPPORTED,
                     "A reservation holds whole nodes and licenses, from its start to its end.",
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
    { "CoreCnt", 3, refuse_key },
    { "CoreCount", 3, refuse_key },
    { "TRESPerNode", 5, refuse_key },
    { "MaxStartDelay", 1, refuse_key },
    { "BurstBuffer", 1, refuse_key },
    { "Watts", 1, refuse_key },
};

static int apply_setting(struct draft *draft, const struct setting *setting, struct error *err)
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

/* Conflicts */

static bool times_overlap(const struct reservation *one, const struct reservation *other)
{
    int64_t starts[] = { one->start_time, other->start_time }, ends[] = { one->end_time, other->end_time };
    for (int count = 0; count < OCCURRENCES_COMPARED; count++) {
        int earlier = ends[1] < ends[0];
        if (starts[!earlier] < ends[earlier])
            return true;
        if (!reservation_advance((earlier ? other : one)->flags, &starts[earlier], &ends[earlier]))
            break;
    }
    return false;
}

static bool competes_for_nodes(const struct draft *draft, const struct booking *other)
{
    return other != draft->original && times_overlap(&draft->record, &other->record) &&
           !((draft->record.flags | other->record.flags) & (RESERVATION_MAINTENANCE | RESERVATION_OVERLAP));
}

static const struct job *job_in_the_way(const struct draft *draft, uint32_t position)
{
    const struct node_entry *node = draft->controller->nodes.items[position];
    VECTOR_EACH (const struct holding, holding, &node->holdings)
        if (!(draft->record.flags & RESERVATION_IGNORE_JOBS) &&
            job_expected_end(draft->controller, holding->job) > draft->record.start_time &&
            !(draft->original && string_equal(holding->job->needs->reservation, draft->record.name)))
            return holding->job;
    return NULL;
}

static int check_conflicts(const struct draft *draft, struct error *err)
{
    const struct controller *controller = draft->controller;
    VECTOR_EACH (const struct booking, other, &controller->scheduler->reservations)
        if (bitset_overlaps(&draft->nodes, &other->nodes) && competes_for_nodes(draft, other))
            return error_refuse(err, ERROR_RESERVATION_OVERLAP,
                                "Reservation %s has some of these nodes at that time; Flags=OVERLAP allows it.",
                                other->record.name);
    BITSET_EACH (position, &draft->nodes) {
        const struct job *job = draft->moved ? job_in_the_way(draft, position) : NULL;
        if (job)
            return error_refuse(err, ERROR_NODES_BUSY, "Job %u may still run on %s then; Flags=IGNORE_JOBS allows it.",
                                job->id, controller->scheduler->fleet.machines[position].node->definition.name);
    }
    return 0;
}

static int check_licenses(const struct draft *draft, struct error *err)
{
    const struct scheduler *scheduler = draft->controller->scheduler;
    AUTO(tres_list) struct vector wanted = { 0 };
    AUTO(tres_list) struct vector taken = { 0 };
    if (licenses_parse(draft->record.licenses, &wanted, err) < 0)
        return -1;
    VECTOR_EACH (const struct booking, other, &scheduler->reservations)
        if (other != draft->original && times_overlap(&draft->record, &other->record))
            licenses_parse(other->record.licenses, &taken, NULL);
    VECTOR_EACH (const struct tres, count, &wanted) {
        const struct license *license = map_get_text(&scheduler->licenses, count->name);
        uint64_t left = license ? less_or_zero(license->ledger.capacity.of[0], tres_count(&taken, count->name)) : 0;
        if (count->count > left)
            return error_refuse(err, ERROR_INVALID_LICENSES,
                                "%" PRIu64 " %s licenses asked for; %" PRIu64 " can be reserved then.", count->count,
                                count->name, left);
    }
    return 0;
}

/* Nodes */

static bool has_failed(const struct node *node)
{
    return node->state == NODE_DOWN || node->state == NODE_FUTURE || node->flags & (NODE_DRAIN | NODE_FAIL);
}

/* Keeps as many of its nodes as it can, and adds others from `pool` that are free for its time. */
static int choose_nodes(struct draft *draft, struct bitset *pool, struct error *err)
{
    const struct scheduler *scheduler = draft->controller->scheduler;
    AUTO(feature_match) struct feature_match match = { 0 };
    if (features_match(&scheduler->fleet, draft->record.features, &match, err) < 0)
        return -1;
    bitset_intersect(pool, &match.nodes);
    VECTOR_EACH (const struct booking, other, &scheduler->reservations)
        if (competes_for_nodes(draft, other))
            bitset_subtract(pool, &other->nodes);
    uint32_t count = 0;
    BITSET_EACH (position, &draft->nodes)
        if (has_failed(scheduler->fleet.machines[position].node) || ++count > draft->wanted_count)
            bitset_remove(&draft->nodes, position);
    for (int busy_too = 0; busy_too < 2; busy_too++) {
        BITSET_EACH (position, pool) {
            const struct machine *machine = &scheduler->fleet.machines[position];
            if (count < draft->wanted_count && !bitset_has(&draft->nodes, position) && !has_failed(machine->node) &&
                (busy_too || !machine->has_tenants) && !job_in_the_way(draft, position)) {
                bitset_add(&draft->nodes, position);
                count++;
            }
        }
    }
    if (count < draft->wanted_count)
        return error_refuse(err, ERROR_NODES_BUSY, "%u nodes asked for; %u of partition %s are free for that time.",
                            draft->wanted_count, count, string_or(draft->record.partition, "(any)"));
    return 0;
}

static int settle_nodes(struct draft *draft, struct error *err)
{
    struct reservation *record = &draft->record;
    const struct partition *partition = partition_find(draft->controller, record->partition);
    if (record->partition && !partition)
        return error_refuse(err, ERROR_INVALID_PARTITION, "There is no partition %s.", record->partition);
    if (partition && record->flags & RESERVATION_ALL_NODES) {
        bitset_assign(&draft->nodes, &partition->members);
        record->flags = (record->flags & ~(uint32_t)RESERVATION_ALL_NODES) | RESERVATION_PARTITION_NODES;
    }
    if (!draft->wanted_count && draft->names_nodes && record->features) {
        AUTO(feature_match) struct feature_match match = { 0 };
        if (features_match(&draft->controller->scheduler->fleet, record->features, &match, err) < 0)
            return -1;
        bitset_intersect(&draft->nodes, &match.nodes);
    }
    if (!draft->wanted_count)
        return 0;
    AUTO(bitset) struct bitset pool = { 0 };
    if (draft->names_nodes && bitset_count(&draft->nodes) >= draft->wanted_count) {
        pool = STEAL(draft->nodes);
    } else {
        if (!partition && !(partition = partition_default(draft->controller)))
            return error_refuse(err, ERROR_NO_DEFAULT_PARTITION, "Give a PartitionName to take the nodes from.");
        string_replace(&record->partition, partition->name);
        bitset_assign(&pool, &partition->members);
    }
    return choose_nodes(draft, &pool, err);
}

/* The whole */

static int refuse_incomplete(const struct draft *draft, const char *message, struct error *err)
{
    return error_set(err, ERROR_INVALID, NULL, "%s  No reservation %s.", message,
                     draft->original ? "update" : "created");
}

static int settle(struct draft *draft, struct error *err)
{
    struct reservation *record = &draft->record;
    if (!record->start_time)
        return refuse_incomplete(draft, "A start time must be given.", err);
    if (draft->seconds)
        record->end_time = record->start_time + draft->seconds;
    if (!record->end_time)
        return refuse_incomplete(draft, "An end time or duration must be given.", err);
    if (record->end_time <= record->start_time)
        return error_refuse(err, ERROR_INVALID_TIME, "The reservation would end before it starts.");
    if (__builtin_popcount(record->flags & (RESERVATION_RECURRING | RESERVATION_TIME_FLOAT)) > 1)
        return error_set(err, ERROR_INVALID, NULL, "a reservation can repeat, or float, in only one way");
    if (settle_nodes(draft, err) < 0)
        return -1;
    if (bitset_empty(&draft->nodes) && !record->licenses)
        return refuse_incomplete(draft, "Nodes, NodeCnt or Licenses must be specified.", err);
    if (!record->users && !record->groups && !record->accounts && !record->qos)
        return refuse_incomplete(draft, "Either Users/Groups and/or Accounts must be specified.", err);
    AUTO(memory) char *names = nodes_fold(draft->controller, &draft->nodes);
    string_replace(&record->node_list, names);
    record->node_count = bitset_count(&draft->nodes);
    return check_conflicts(draft, err) < 0 ? -1 : check_licenses(draft, err);
}

static int read_change(struct draft *draft, const struct change *change, struct error *err)
{
    VECTOR_EACH (const struct setting, setting, &change->settings)
        if (apply_setting(draft, setting, err) < 0)
            return -1;
    return settle(draft, err);
}

static struct draft draft_of(struct controller *controller, const struct booking *booking)
{
    struct draft draft = { controller, booking, .seconds = booking->record.end_time - booking->record.start_time };
    record_assign(&reservation_type, &draft.record, &booking->record);
    bitset_assign(&draft.nodes, &booking->nodes);
    return draft;
}

void reservation_replace_failed_nodes(struct controller *controller, const struct booking *booking)
{
    bool failed = false;
    if (booking->record.flags & (RESERVATION_NAMED_NODES | RESERVATION_STATIC | RESERVATION_MAINTENANCE))
        return;
    BITSET_EACH (position, &booking->nodes)
        failed |= has_failed(controller->scheduler->fleet.machines[position].node);
    if (!failed)
        return;
    AUTO(draft) struct draft draft = draft_of(controller, booking);
    draft.wanted_count = booking->record.node_count;
    if (settle(&draft, NULL) == 0) {
        log_info("reservation %s has lost a node, and now has %s", draft.record.name, draft.record.node_list);
        reservations_put(controller, &draft.record);
    }
}

/* After the first that it is for, with a number: "alice_3". */
static char *invent_name(const struct scheduler *scheduler, const struct reservation *record)
{
    const char *first = string_or(record->accounts, string_or(record->users, string_or(record->groups, record->qos)));
    first += *first == '-';
    for (uint32_t number = scheduler->reservations.count + 1;; number++) {
        AUTO(memory) char *name = string_format("%.*s_%u", (int)MIN(strcspn(first, ","), 64), first, number);
        if (!reservations_find(scheduler, name))
            return STEAL(name);
    }
}

static bool is_plain_name(const char *name)
{
    for (const char *character = name; *character; character++)
        if ((unsigned char)*character <= ' ' || *character == ',' || *character == '\x7f')
            return false;
    return strlen(name) <= NAME_LENGTH_MAX;
}

int handle_reservation_create(struct controller *controller, struct request *request, struct error *err)
{
    const struct change *change = request->body;
    const struct scheduler *scheduler = controller->scheduler;
    AUTO(draft) struct draft draft = { controller };
    inventory_sync(controller);
    if (scheduler->reservations.count >= RESERVATIONS_MAX)
        return error_set(err, ERROR_TOO_LARGE, NULL, "there may be at most %d reservations", RESERVATIONS_MAX);
    if (change->name && !is_plain_name(change->name))
        return error_refuse(err, ERROR_RESERVATION_INVALID, "A name has at most %d bytes, and no blank or comma.",
                            NAME_LENGTH_MAX);
    if (read_change(&draft, change, err) < 0)
        return -1;
    if (reservations_find(scheduler, change->name))
        return error_refuse(err, ERROR_RESERVATION_NAME_TAKEN,
                            "Change it with `scontrol update`, or choose another name.");
    draft.record.name = string_empty(change->name) ? invent_name(scheduler, &draft.record) : string_copy(change->name);
    log_info("%s has created reservation %s", request->caller->user->name, draft.record.name);
    record_assign(&reservation_type, request->reply, &reservations_put(controller, &draft.record)->record);
    return 0;
}

static struct booking *find_for_change(struct controller *controller, const struct change *change, struct error *err)
{
    struct booking *booking = reservations_find(controller->scheduler, change->name);
    inventory_sync(controller);
    if (!booking)
        error_refuse(err, ERROR_RESERVATION_INVALID, "There is no reservation %s.",
                     string_or(change->name, "of that name"));
    return booking;
}

int handle_reservation_update(struct controller *controller, struct request *request, struct error *err)
{
    const struct booking *booking = find_for_change(controller, request->body, err);
    if (!booking)
        return -1;
    AUTO(draft) struct draft draft = draft_of(controller, booking);
    if (read_change(&draft, request->body, err) < 0)
        return -1;
    log_info("%s has changed reservation %s", request->caller->user->name, draft.record.name);
    reservations_put(controller, &draft.record);
    return 0;
}

static bool is_for_user(const struct reservation *record, const struct identity *user)
{
    struct reservation rules = { .users = record->users, .groups = record->groups };
    struct job_needs needs = { .uid = user->uid, .user_name = user->name, .group_name = user->group_name };
    return (rules.users || rules.groups) && reservation_admits(&rules, &needs, user);
}

int handle_reservation_delete(struct controller *controller, struct request *request, struct error *err)
{
    struct booking *booking = find_for_change(controller, request->body, err);
    if (!booking)
        return -1;
    if (!caller_is_operator(controller, request->caller) &&
        !(booking->record.flags & RESERVATION_USER_DELETE && is_for_user(&booking->record, request->caller->user)))
        return error_refuse(err, ERROR_ACCESS_DENIED, "Only an operator may do that.");
    const struct job *job = reservation_first_job(controller, booking->record.name);
    if (job)
        return error_refuse(err, ERROR_RESERVATION_BUSY, "Job %u is in it.", job->id);
    log_info("%s has deleted reservation %s", request->caller->user->name, booking->record.name);
    reservations_remove(controller, booking);
    return 0;
}

int handle_reservation_query(struct controller *controller, struct request *request, struct error *err)
{
    struct reservation_view *view = request->reply;
    bool only_own = caller_is_excluded(controller, request->caller, "reservations");
    inventory_sync(controller);
    view->now = controller->now;
    VECTOR_EACH (const struct booking, booking, &controller->scheduler->reservations) {
        if (only_own && !is_for_user(&booking->record, request->caller->user))
            continue;
        struct reservation *record = reservation_copy(&booking->record);
        record->active = reservation_active(record, controller->now);
        BITSET_EACH (position, &booking->nodes) {
            const struct node_definition *definition =
                &controller->scheduler->fleet.machines[position].node->definition;
            record->core_count += node_core_count(definition);
            record->cpu_count += definition->cpus;
        }
        vector_add(&view->reservations, record);
    }
    return 0;
}
