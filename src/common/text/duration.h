/* Lengths of time, as --time takes them. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* M, M:S, H:M:S, D-, D-H, D-H:M or D-H:M:S; or UNLIMITED, INFINITE or -1, which give UNLIMITED. */
int duration_parse_seconds(const char *text, uint32_t *ret_seconds, struct error *err);
int duration_parse_minutes(const char *text, uint32_t *ret_minutes, struct error *err); /* seconds round up */

enum duration_style {
    DURATION_SHORT, /* 0:05, 1:30:00, 2-00:00:00: squeue and sinfo */
    DURATION_FULL,  /* 00:00:05, 01:30:00, 2-00:00:00: scontrol and sacct */
};

void duration_format_seconds(struct buffer *out, int64_t seconds, enum duration_style style);
void duration_format_minutes(struct buffer *out, uint32_t minutes, enum duration_style style); /* or "UNLIMITED" */
