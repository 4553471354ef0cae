/* Messages through the controller's real core, and a journal through the real replay. */
#include "common/model/job.h"
#include "core/test_site.h"
#include "fuzz.h"
#include "slurmctld/store/replay.h"

/* An input is a run of an actor, a message type, seconds to let pass, and a sized body. */
static void run_messages(const char *data, size_t length)
{
    AUTO(test_site) struct test_site site = test_site_start();
    AUTO(vector) struct vector types = controller_message_types();
    struct wire_reader in = wire_reader_of(data, length), body;
    for (uint64_t actor, type, seconds; wire_get_varint(&in, &actor) && wire_get_varint(&in, &type) &&
                                        wire_get_varint(&in, &seconds) && wire_get_sized(&in, &body);) {
        test_site_send(&site, (enum actor)(actor % ACTOR_COUNT), types.items[type % types.count],
                       &(struct buffer){ (char *)body.cursor, wire_left(&body) });
        test_site_pass_time(&site, (int64_t)(seconds % 1000));
    }
}

static void make_message_seeds(void)
{
    AUTO(vector) struct vector types = controller_message_types();
    for (uint32_t index = 0; index < types.count; index++) {
        const struct message_type *type = types.items[index];
        AUTO(buffer) struct buffer body = { 0 };
        AUTO(buffer) struct buffer seed = { 0 };
        test_site_sample(type, &body);
        wire_put_varint(&seed, type->access == ACCESS_NODE       ? NODE
                               : type->access == ACCESS_DATABASE ? DATABASE
                               : type->access < ACCESS_OWNER     ? ADMINISTRATOR
                                                                 : OWNER);
        wire_put_varint(&seed, index);
        wire_put_varint(&seed, 1);
        wire_put_sized(&seed, body.data, body.length);
        fuzz_add_seed(seed.data, seed.length);
    }
}

const struct fuzz_target messages_target = { "messages", run_messages, .make_seeds = make_message_seeds };

/* A disk with one file, of which replay needs only to map it. */
struct one_file {
    struct disk disk;
    struct buffer contents;
};

static int map_file(struct disk *disk, int file, const uint8_t **ret_bytes, size_t *ret_length)
{
    const struct buffer *contents = &CONTAINER_OF(disk, struct one_file, disk)->contents;
    *ret_bytes = memory_copy(contents->data, contents->length);
    *ret_length = contents->length;
    return 0;
}

static void unmap_file(struct disk *disk, const uint8_t *bytes, size_t length)
{
    free((void *)bytes);
}

/* Reads all of the record. What it means is not tried: the core believes what has a good checksum. */
static int restore(void *context, const struct stored_change *record, struct state_file *file, uint64_t offset,
                   struct error *err)
{
    AUTO(job_value) struct job job = { 0 };
    AUTO(buffer) struct buffer key = { 0 };
    buffer_append(&key, record->key.cursor, wire_left(&record->key));
    record_decode(&job_type, &job, record->value.cursor, wire_left(&record->value), err);
    return 0;
}

enum {
    AS_SNAPSHOT = 1 << 0,
    FRAMED = 1 << 1, /* the rest is a batch and gets a good checksum, which no mutation would find */
    SALVAGING = 1 << 2,
};

static void run_journal(const char *data, size_t length)
{
    if (!length)
        return;
    bool snapshot = data[0] & AS_SNAPSHOT;
    struct one_file disk = { .disk = { "state", .map = map_file, .unmap = unmap_file } };
    state_frame_put_header(&disk.contents, 1, 1);
    if (data[0] & FRAMED)
        state_frame_put(&disk.contents, 1, data + 1, length - 1);
    else
        buffer_append(&disk.contents, data + 1, length - 1);
    AUTO(memory) struct state_file *file = snapshot ? state_file_new_snapshot(1, 1) : state_file_new_segment(1, 0, 1);
    AUTO(strings) struct vector losses = { 0 };
    struct vector files = { (void **)&file, 1 };
    struct error err;
    replay_run(&(struct replay){ &disk.disk, &files, 0, restore, NULL, data[0] & SALVAGING ? &losses : NULL }, &err);
    buffer_cleanup(&disk.contents);
}

static void make_journal_seeds(void)
{
    AUTO(test_site) struct test_site site = test_site_start();
    for (int mode = 0; mode <= (AS_SNAPSHOT | FRAMED | SALVAGING); mode++) {
        AUTO(buffer) struct buffer seed = { 0 };
        buffer_add_char(&seed, (char)mode);
        if (mode & FRAMED)
            buffer_append(&seed, site.journal.data, site.journal.length);
        else
            state_frame_put(&seed, 1, site.journal.data, site.journal.length);
        fuzz_add_seed(seed.data, seed.length);
    }
}

const struct fuzz_target journal_target = { "journal", run_journal, .make_seeds = make_journal_seeds };
