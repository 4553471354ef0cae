#include "slurmctld/server/traffic.h"

struct traffic {
    struct map by_message, by_user; /* of struct call_statistics */
};

static struct call_statistics *add_row(struct map *rows, uint32_t id, const char *name)
{
    struct call_statistics *row = call_statistics_copy(&(struct call_statistics){ (char *)name, id });
    map_put(rows, id, row);
    return row;
}

struct traffic *traffic_new(void)
{
    struct traffic *traffic = NEW(struct traffic);
    AUTO(vector) struct vector types = controller_message_types();
    VECTOR_EACH (const struct message_type, type, &types)
        add_row(&traffic->by_message, type->number, type->name);
    return traffic;
}

void traffic_count(struct traffic *traffic, uint32_t message_number, const struct identity *user, int64_t duration_us)
{
    struct call_statistics *rows[] = { map_get(&traffic->by_message, message_number),
                                       map_get(&traffic->by_user, user->uid) };
    if (!rows[1])
        rows[1] = add_row(&traffic->by_user, user->uid, user->name);
    for (size_t index = 0; index < LENGTH_OF(rows) && rows[0]; index++) {
        rows[index]->count++;
        rows[index]->total_us += (uint64_t)duration_us;
    }
}

static int compare_counts(const void *left, const void *right)
{
    return COMPARE(((const struct call_statistics *)right)->count, ((const struct call_statistics *)left)->count);
}

static void collect(const struct map *rows, struct vector *list)
{
    MAP_EACH (struct call_statistics, row, rows) {
        if (!list)
            row->count = row->total_us = 0;
        else if (row->count)
            vector_add(list, call_statistics_copy(row));
    }
    if (list)
        vector_sort(list, compare_counts);
}

void traffic_statistics(struct traffic *traffic, struct statistics *statistics)
{
    collect(&traffic->by_message, statistics ? &statistics->by_message : NULL);
    collect(&traffic->by_user, statistics ? &statistics->by_user : NULL);
}
