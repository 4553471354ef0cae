#include <ftw.h>
#include <stdio.h>

#include "common/base/file.h"
#include "slurmctld/store/store.h"
#include "test.h"

struct fixture {
    char directory[32];
    struct disk *disk;
    struct buffer restored; /* "key=value " for each record */
    struct error err;
};

static struct fixture fixture_new(void)
{
    struct fixture fixture = { "/tmp/sluice-store-XXXXXX" };
    ck_assert_ptr_nonnull(mkdtemp(fixture.directory));
    fixture.disk = disk_open(fixture.directory, true, NULL);
    return fixture;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static void fixture_cleanup(struct fixture *fixture)
{
    disk_free(fixture->disk);
    buffer_cleanup(&fixture->restored);
    nftw(fixture->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static int note_record(void *context, const struct stored_change *record, struct error *err)
{
    buffer_format(context, "%.*s=%.*s ", (int)wire_left(&record->key), record->key.cursor,
                  (int)wire_left(&record->value), record->value.cursor);
    return 0;
}

static struct store *open_store(struct fixture *fixture, uint64_t compaction_floor_bytes)
{
    buffer_truncate(&fixture->restored, 0);
    return store_open(&(struct store_options){ fixture->disk, true, random_identifier(), compaction_floor_bytes,
                                               note_record, &fixture->restored },
                      &fixture->err);
}

static const char *reopen(struct fixture *fixture)
{
    AUTO(store) struct store *store = open_store(fixture, 0);
    return store ? buffer_text(&fixture->restored) : fixture->err.message;
}

/* A NULL value erases. */
static int put(struct store *store, uint32_t kind, const char *key, const char *value)
{
    AUTO(buffer) struct buffer changes = { 0 };
    if (value)
        change_put(&changes, kind, key, value, strlen(value));
    else
        change_put_erasure(&changes, kind, key);
    return store_append(store, &changes, NULL);
}

/* Flips a bit of the first place where the text is, and returns the file's path. */
static char *damage(const struct fixture *fixture, const char *name, const char *text)
{
    char *path = path_join(fixture->disk->path, name);
    AUTO(buffer) struct buffer bytes = { 0 };
    ck_assert_int_eq(file_read(path, 1 << 24, &bytes, NULL), 0);
    *(char *)memmem(bytes.data, bytes.length, text, strlen(text)) ^= 1;
    ck_assert_int_eq(file_replace(path, bytes.data, bytes.length, 0600, NULL), 0);
    return path;
}

static void write_three(struct fixture *fixture)
{
    AUTO(store) struct store *store = open_store(fixture, 0);
    put(store, RECORD_JOB, "10", "first");
    put(store, RECORD_JOB, "9", "second");
    put(store, RECORD_JOB, "10", "third");
}

TEST(store, gives_the_last_value_of_each_key_in_natural_order)
{
    AUTO(fixture) struct fixture fixture = fixture_new();
    write_three(&fixture);
    ck_assert_str_eq(reopen(&fixture), "9=second 10=third ");
    ck_assert_str_eq(reopen(&fixture), "9=second 10=third ");
}

TEST(store, drops_a_torn_last_batch)
{
    AUTO(fixture) struct fixture fixture = fixture_new();
    write_three(&fixture);
    free(damage(&fixture, "journal.1.0", "third"));
    ck_assert_str_eq(reopen(&fixture), "9=second 10=first ");
    ck_assert_str_eq(reopen(&fixture), "9=second 10=first ");
}

TEST(store, refuses_damage_before_the_end_and_says_where)
{
    AUTO(fixture) struct fixture fixture = fixture_new();
    write_three(&fixture);
    AUTO(memory) char *path = damage(&fixture, "journal.1.0", "second");
    ASSERT_CONTAINS(reopen(&fixture), path);
    ASSERT_CONTAINS(fixture.err.message, "offset 64");
}

TEST(store, refuses_a_journal_with_a_segment_missing)
{
    AUTO(fixture) struct fixture fixture = fixture_new();
    write_three(&fixture);
    reopen(&fixture);
    ck_assert_int_eq(fixture.disk->remove(fixture.disk, "journal.1.0"), 0);
    ASSERT_CONTAINS(reopen(&fixture), "batches 1 to 2");
}

TEST(store, a_fenced_owner_acknowledges_nothing_and_what_it_wrote_is_not_history)
{
    AUTO(fixture) struct fixture fixture = fixture_new();
    AUTO(store) struct store *old = open_store(&fixture, 0);
    ck_assert_int_eq(put(old, RECORD_JOB, "1", "acknowledged"), 0);
    AUTO(store) struct store *new = open_store(&fixture, 0);
    ck_assert_str_eq(fixture.restored.data, "1=acknowledged ");
    ck_assert_uint_eq(store_epoch(new), store_epoch(old) + 1);
    ck_assert_int_lt(put(old, RECORD_JOB, "2", "late"), 0);
    ck_assert_int_eq(put(new, RECORD_JOB, "3", "next"), 0);
    ck_assert_str_eq(reopen(&fixture), "1=acknowledged 3=next ");
}

TEST(store, compaction_keeps_records_and_blobs_and_bounds_the_files)
{
    AUTO(fixture) struct fixture fixture = fixture_new();
    AUTO(store) struct store *store = open_store(&fixture, 512);
    struct digest kept = digest_of("kept", 4), dropped = digest_of("dropped", 7);
    put(store, RECORD_BLOB, blob_key_of(&kept).text, "kept");
    put(store, RECORD_BLOB, blob_key_of(&dropped).text, "dropped");
    put(store, RECORD_JOB, "1", "gone");
    int compactions = 0;
    for (int round = 0; round < 100; round++) {
        AUTO(memory) char *value = string_format("%d", round);
        put(store, RECORD_JOB, "2", value);
        if (round == 50) {
            put(store, RECORD_JOB, "1", NULL);
            put(store, RECORD_BLOB, blob_key_of(&dropped).text, NULL);
        }
        if (store_wants_compaction(store) && round % 3 == 0) /* with batches in between, as on another thread */
            compactions += store_compact(store, NULL) == 0;
    }
    AUTO(buffer) struct buffer blob = { 0 };
    AUTO(strings) struct vector names = { 0 };
    fixture.disk->list(fixture.disk, &names);
    ck_assert_int_gt(compactions, 3);
    ck_assert_uint_le(names.count, 6);
    ck_assert_int_eq(store_read_blob(store, &kept, &blob, NULL), 0);
    ck_assert_int_lt(store_read_blob(store, &dropped, &blob, NULL), 0);
    ck_assert_str_eq(blob.data, "kept");
    ck_assert_str_eq(reopen(&fixture), "2=99 ");
}
