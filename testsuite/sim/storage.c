/* Storage that all hosts share. At each operation a host may be paused, killed, or refused. */
#include "world.h"

#define SECTOR_SIZE 512
#define PAUSE_MS_MAX 30000

/* It outlives its name, as a host may have it open. */
struct file {
    char *name;
    struct buffer cached;
    struct buffer durable;
    bool is_fence;
};

static struct host *host_of(struct disk *disk)
{
    return CONTAINER_OF(disk, struct host, disk);
}

static struct file *file_at(struct disk *disk, int file)
{
    return host_of(disk)->world->files.items[file];
}

static int find_file(const struct world *world, const char *name)
{
    for (uint32_t index = 0; index < world->files.count; index++)
        if (string_equal(((const struct file *)world->files.items[index])->name, name))
            return (int)index;
    errno = ENOENT;
    return -1;
}

/* Says whether the host lives to make the operation. */
static bool survives(struct disk *disk)
{
    struct host *host = host_of(disk);
    struct world *world = host->world;
    if (!host->doomed && world_strikes(world, 400))
        world_run_until(world, world->now_ms + world_draw(world, PAUSE_MS_MAX));
    if (world_strikes(world, 1000))
        host_kill(host);
    if (world_strikes(world, 1000))
        storage_cut_power(world);
    errno = EIO;
    return !host->doomed;
}

static void put_bytes(struct buffer *buffer, uint64_t offset, const void *bytes, size_t length)
{
    if (buffer->length < offset + length)
        buffer_repeat(buffer, 0, offset + length - buffer->length);
    if (length)
        memcpy(buffer->data + offset, bytes, length);
}

static int list_files(struct disk *disk, struct vector *names)
{
    if (!survives(disk))
        return -1;
    VECTOR_EACH (const struct file, file, &host_of(disk)->world->files)
        if (file->name)
            strings_add(names, file->name);
    return 0;
}

static int open_file(struct disk *disk, const char *name, enum disk_mode mode)
{
    struct world *world = host_of(disk)->world;
    if (!survives(disk))
        return -1;
    if (mode != DISK_READ && find_file(world, name) < 0)
        vector_add(&world->files,
                   memory_copy(&(struct file){ string_copy(name), .is_fence = string_after(name, "fence") },
                               sizeof(struct file)));
    return find_file(world, name);
}

static void close_file(struct disk *disk, int file)
{
}

static int read_file(struct disk *disk, int number, uint64_t offset, void *bytes, size_t length)
{
    if (!survives(disk))
        return -1;
    const struct file *file = file_at(disk, number);
    memset(bytes, 0, length);
    if (offset < file->cached.length && !(file->is_fence && host_of(disk)->world->bug == BUG_NO_FENCE))
        memcpy(bytes, file->cached.data + offset, MIN(length, file->cached.length - offset));
    return 0;
}

static int write_file(struct disk *disk, int file, uint64_t offset, const void *bytes, size_t length)
{
    struct world *world = host_of(disk)->world;
    if (!survives(disk))
        return -1;
    bool full = world_strikes(world, 300);
    put_bytes(&file_at(disk, file)->cached, offset, bytes, full ? world_draw(world, (uint32_t)length + 1) : length);
    errno = ENOSPC;
    return full ? -1 : 0;
}

static int sync_file(struct disk *disk, int number)
{
    struct world *world = host_of(disk)->world;
    if (!survives(disk) || world_strikes(world, 300))
        return -1;
    struct file *file = file_at(disk, number);
    /* Files that are not yet published stay sound under the bug, so that it shows as loss and not as damage. */
    if (world->bug != BUG_NO_SYNC || !file->durable.length)
        put_bytes(&file->durable, 0, file->cached.data, file->cached.length);
    return 0;
}

static int map_file(struct disk *disk, int number, const uint8_t **ret_bytes, size_t *ret_length)
{
    if (!survives(disk))
        return -1;
    const struct buffer *cached = &file_at(disk, number)->cached;
    *ret_bytes = memory_copy(buffer_text(cached), cached->length + 1);
    *ret_length = cached->length;
    return 0;
}

static void unmap_file(struct disk *disk, const uint8_t *bytes, size_t length)
{
    free((void *)bytes);
}

static int publish_file(struct disk *disk, const char *draft_name, const char *name)
{
    const struct world *world = host_of(disk)->world;
    if (!survives(disk) || find_file(world, draft_name) < 0)
        return -1;
    if (find_file(world, name) >= 0) {
        errno = EEXIST;
        return -1;
    }
    string_replace(&file_at(disk, find_file(world, draft_name))->name, name);
    return 0;
}

static int remove_file(struct disk *disk, const char *name)
{
    int number = survives(disk) ? find_file(host_of(disk)->world, name) : -1;
    if (number >= 0)
        string_replace(&file_at(disk, number)->name, NULL);
    return MIN(number, 0);
}

static uint64_t free_bytes(struct disk *disk)
{
    return UINT64_C(1) << 40;
}

void storage_attach(struct host *host)
{
    host->disk = (struct disk){ "storage", list_files, open_file,  close_file,   read_file,   write_file,
                                sync_file, map_file,   unmap_file, publish_file, remove_file, free_bytes };
}

/* Any of the sectors that were written may have reached the platter. */
void storage_cut_power(struct world *world)
{
    for (struct host *host = world->hosts; host < world->hosts + HOST_COUNT; host++)
        host_kill(host);
    VECTOR_EACH (struct file, file, &world->files) {
        uint32_t kept_quarters = file->name ? world_draw(world, 5) : 0;
        for (size_t offset = 0; kept_quarters && offset < file->cached.length; offset += SECTOR_SIZE)
            if (world_draw(world, 4) < kept_quarters)
                put_bytes(&file->durable, offset, file->cached.data + offset,
                          MIN(SECTOR_SIZE, file->cached.length - offset));
        buffer_truncate(&file->cached, 0);
        put_bytes(&file->cached, 0, file->durable.data, file->durable.length);
    }
}

void storage_free(struct world *world)
{
    VECTOR_EACH (struct file, file, &world->files) {
        free(file->name);
        buffer_cleanup(&file->cached);
        buffer_cleanup(&file->durable);
        free(file);
    }
    vector_cleanup(&world->files);
}
