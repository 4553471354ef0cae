/* The file that `sacctmgr dump` writes, ours or Slurm's: lines such as  User - 'ada':DefaultAccount='lab':MaxJobs=4 */
#pragma once

#include "common/wire/database_messages.h"

/* Appends a struct edit for each line. `cluster` takes the place of the file's, and may be NULL. */
int cluster_file_read(const char *path, const char *cluster, struct vector *edits, struct error *err);
int cluster_file_write(struct buffer *out, const struct registry *registry, const char *cluster, struct error *err);
/* For "clean": has each cluster of the file emptied before it is filled. */
void cluster_file_clear_first(struct vector *edits);
