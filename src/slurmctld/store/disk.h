/* The directory that a store lives in: a real one, or a simulation's. Operations return -1 with errno set, and may be
 * called from any thread. */
#pragma once

#include "common/base/error.h"
#include "common/base/vector.h"

enum disk_mode {
    DISK_READ,
    DISK_WRITE,          /* reads too, and makes the file if it is missing */
    DISK_WRITE_UNCACHED, /* likewise, and reads go to the storage itself, in whole aligned blocks */
};

#define DISK_BLOCK_SIZE 4096

struct disk {
    const char *path; /* for messages */
    int (*list)(struct disk *disk, struct vector *names);
    int (*open)(struct disk *disk, const char *name, enum disk_mode mode);
    void (*close)(struct disk *disk, int file);
    /* Reading past the end gives zeroes. */
    int (*read)(struct disk *disk, int file, uint64_t offset, void *bytes, size_t length);
    int (*write)(struct disk *disk, int file, uint64_t offset, const void *bytes, size_t length);
    int (*sync)(struct disk *disk, int file);
    int (*map)(struct disk *disk, int file, const uint8_t **ret_bytes, size_t *ret_length);
    void (*unmap)(struct disk *disk, const uint8_t *bytes, size_t length);
    /* Gives a file its lasting name and syncs the directory. Fails with EEXIST if the name is taken. */
    int (*publish)(struct disk *disk, const char *draft_name, const char *name);
    int (*remove)(struct disk *disk, const char *name);
    uint64_t (*free_bytes)(struct disk *disk);
    void (*destroy)(struct disk *disk);
};

/* The store's own directory within StateSaveLocation, which is made if `create`. */
struct disk *disk_open(const char *state_directory, bool create, struct error *err);

static inline void disk_free(struct disk *disk)
{
    if (disk)
        disk->destroy(disk);
}
DEFINE_CLEANUP(disk)
