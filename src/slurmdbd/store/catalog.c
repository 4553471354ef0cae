/* The registry, and the log of changes to it. */
#include "slurmdbd/store/store.h"

static int take_item(void *registry, const struct sql_value *row, struct error *err)
{
    struct registry_item item = { (enum entity)row[0].number,
                                  (char *)row[1].bytes,
                                  { (char *)row[2].bytes, row[2].length } };
    return registry_apply(registry, &item, err);
}

int store_load_registry(struct sql *sql, struct registry *registry, struct error *err)
{
    return sql_each(sql, "SELECT entity, name, record FROM registry", SQL_NO_VALUES, take_item, registry, err);
}

static int save_transactions(struct sql *sql, const struct vector *transactions, struct error *err)
{
    int64_t id;
    if (sql_get_number(sql, "SELECT MAX(id) FROM transactions", SQL_NO_VALUES, &id, err) < 0)
        return -1;
    AUTO(sql_writer) struct sql_writer writer = { sql, "INSERT INTO transactions (id, end_time, record)", NULL, 3 };
    VECTOR_EACH (struct transaction, transaction, transactions) {
        AUTO(buffer) struct buffer record = { 0 };
        transaction->id = (uint64_t)++id;
        record_encode(&record, &transaction_type, transaction, 0);
        if (sql_writer_add(&writer, SQL_VALUES(sql_number(id), sql_number(transaction->time), sql_bytes(&record)),
                           err) < 0)
            return -1;
    }
    return sql_writer_finish(&writer, err);
}

int store_save_registry(struct sql *sql, const struct vector *items, const struct vector *transactions,
                        struct error *err)
{
    AUTO(sql_writer) struct sql_writer writer = { sql, "REPLACE INTO registry (entity, name, record)", NULL, 3 };
    VECTOR_EACH (const struct registry_item, item, items) {
        struct sql_value entity = sql_number(item->entity), key = sql_text(item->key);
        if ((item->record.length ? sql_writer_add(&writer, SQL_VALUES(entity, key, sql_bytes(&item->record)), err)
                                 : sql_run(sql, "DELETE FROM registry WHERE entity = ? AND name = ?",
                                           SQL_VALUES(entity, key), err)) < 0)
            return -1;
    }
    return sql_writer_finish(&writer, err) < 0 ? -1 : save_transactions(sql, transactions, err);
}

int store_read_transactions(struct sql *sql, const struct period_query *period, struct vector *transactions,
                            struct error *err)
{
    return sql_each(sql, "SELECT record FROM transactions WHERE end_time >= ? AND end_time <= ? ORDER BY id",
                    SQL_VALUES(sql_number(period->since), sql_number(period->until ? period->until : STILL_OPEN)),
                    collect_record, &(struct record_collector){ &transaction_type, transactions }, err);
}
