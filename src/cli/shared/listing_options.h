/* The options with which squeue and sinfo lay out and repeat their listings. */
#pragma once

#include "common/base/error.h"

struct listing_options {
    const char *clusters;
    const char *format;
    bool named_fields; /* the format came with -O */
    const char *sort;
    uint32_t interval_seconds;
};

/* For -M, -o, -O, -S and -i. */
int listing_options_handle(struct listing_options *options, int id, const char *value, struct error *err);
/* With --iterate, ends one listing and waits until the next is due. Without, it returns false. */
bool listing_options_await_next(const struct listing_options *options);
