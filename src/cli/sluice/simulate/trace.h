/* A record of jobs to replay: the Standard Workload Format, or the output of `sacct -P`. Either may be gzipped. */
#pragma once

#include "common/base/error.h"
#include "common/base/vector.h"

struct trace_job {
    uint32_t line;
    uint32_t user;
    int64_t submit_time;
    int64_t run_seconds;
    uint32_t limit_minutes; /* the run time, rounded up, if none was asked for */
    uint32_t cpus;
    /* Only sacct has these. */
    uint32_t nodes;
    uint32_t gpus;
    uint64_t memory_mib;
    const char *partition;
};

struct trace {
    struct trace_job *jobs; /* in order of submission */
    uint32_t count, capacity;
    uint32_t skipped_count; /* those that never ran, or had no processors */
    uint32_t machine_size;  /* in processors: as its header says, or else that of its widest job */
    struct vector partitions;
};

int trace_read(const char *path, struct trace *trace, struct error *err);
void trace_cleanup(struct trace *trace);
