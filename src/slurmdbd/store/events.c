/* The history of nodes' outages, of clusters' sizes and of reservations. */
#include "slurmdbd/store/store.h"

int store_read_events(struct sql *sql, const struct period_query *period, struct event_log *log, struct error *err)
{
    struct sql_values bounds =
        SQL_VALUES(sql_number(period->since), sql_number(period->until ? period->until : STILL_OPEN));
    if (sql_each(sql,
                 "SELECT record FROM events WHERE end_time >= ? AND start_time <= ? ORDER BY start_time, cluster, node",
                 bounds, collect_record, &(struct record_collector){ &node_event_type, &log->events }, err) < 0)
        return -1;
    return sql_each(
        sql,
        "SELECT record FROM reservations WHERE end_time >= ? AND start_time <= ? ORDER BY cluster, name, start_time",
        bounds, collect_record, &(struct record_collector){ &reservation_record_type, &log->reservations }, err);
}

/* Nodes */

static int write_event(struct sql_writer *writer, const struct node_event *event, struct error *err)
{
    AUTO(buffer) struct buffer record = { 0 };
    record_encode(&record, &node_event_type, event, 0);
    return sql_writer_add(writer,
                          SQL_VALUES(sql_number(event->start_time), sql_name(event->cluster), sql_name(event->node),
                                     sql_number(event->end_time ? event->end_time : STILL_OPEN), sql_bytes(&record)),
                          err);
}

static bool says_the_same(const struct node_event *open, const struct node_event *news)
{
    struct node_event restated = *news;
    restated.start_time = open->start_time;
    return record_equal(&node_event_type, open, &restated);
}

/* The controller says how each node stands from now on. That ends the event that is open for it, if it differs. */
int store_write_events(struct sql *sql, const char *cluster, const struct vector *events, struct error *err)
{
    AUTO(node_event_list) struct vector stored = { 0 };
    if (sql_each(sql, "SELECT record FROM events WHERE end_time = ? AND cluster = ?",
                 SQL_VALUES(sql_number(STILL_OPEN), sql_name(cluster)), collect_record,
                 &(struct record_collector){ &node_event_type, &stored }, err) < 0)
        return -1;
    AUTO(map) struct map open_events = { 0 };
    VECTOR_EACH (struct node_event, event, &stored)
        map_put_text(&open_events, string_or(event->node, ""), event);

    AUTO(sql_writer)
    struct sql_writer writer = { sql, "REPLACE INTO events (start_time, cluster, node, end_time, record)", NULL, 5 };
    VECTOR_EACH (struct node_event, event, events) {
        string_replace(&event->cluster, cluster);
        const char *node = string_or(event->node, "");
        struct node_event *open = map_get_text(&open_events, node);
        if (open && says_the_same(open, event))
            continue;
        if (open) {
            open->end_time = event->start_time = MAX(event->start_time, open->start_time);
            map_remove_text(&open_events, node);
        }
        bool begins = event->state || !event->node;
        if (begins)
            map_put_text(&open_events, node, event);
        if ((open && write_event(&writer, open, err) < 0) || (begins && write_event(&writer, event, err) < 0))
            return -1;
    }
    return sql_writer_finish(&writer, err);
}

/* Reservations */

static int put_reservation(struct sql *sql, const struct reservation_record *record, struct error *err)
{
    AUTO(buffer) struct buffer encoded = { 0 };
    if (record->end_time <= record->start_time)
        return 0;
    record_encode(&encoded, &reservation_record_type, record, 0);
    return sql_run(sql,
                   "REPLACE INTO reservations (end_time, cluster, name, start_time, record) VALUES (?, ?, ?, ?, ?)",
                   SQL_VALUES(sql_number(record->end_time), sql_name(record->cluster), sql_name(record->name),
                              sql_number(record->start_time), sql_bytes(&encoded)),
                   err);
}

static bool differs_only_in_time(const struct reservation_record *stored, const struct reservation_record *news)
{
    struct reservation_record restated = *news;
    restated.start_time = stored->start_time;
    restated.end_time = stored->end_time;
    return record_equal(&reservation_record_type, stored, &restated);
}

/* What lies before the change stays as it was, and the news holds from then on. */
static int write_reservation(struct sql *sql, struct reservation_record *news, struct error *err)
{
    int64_t now = STEAL(news->changed_time);
    AUTO(reservation_record_list) struct vector stored = { 0 };
    struct sql_values values = SQL_VALUES(sql_number(now), sql_name(news->cluster), sql_name(news->name));
    if (sql_each(sql, "SELECT record FROM reservations WHERE end_time > ? AND cluster = ? AND name = ?", values,
                 collect_record, &(struct record_collector){ &reservation_record_type, &stored }, err) < 0 ||
        sql_run(sql, "DELETE FROM reservations WHERE end_time > ? AND cluster = ? AND name = ?", values, err) < 0)
        return -1;
    VECTOR_EACH (struct reservation_record, earlier, &stored) {
        if (news->start_time <= now && earlier->start_time <= now && differs_only_in_time(earlier, news)) {
            news->start_time = earlier->start_time;
            continue;
        }
        earlier->end_time = now;
        news->start_time = MAX(news->start_time, now);
        if (put_reservation(sql, earlier, err) < 0)
            return -1;
    }
    return put_reservation(sql, news, err);
}

int store_write_reservations(struct sql *sql, const char *cluster, const struct vector *records, struct error *err)
{
    VECTOR_EACH (struct reservation_record, record, records) {
        string_replace(&record->cluster, cluster);
        if (write_reservation(sql, record, err) < 0)
            return -1;
    }
    return 0;
}
