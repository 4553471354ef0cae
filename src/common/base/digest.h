/* 32 bytes: a content hash or a secret key. All zeroes means none. */
#pragma once

#include "common/base/macros.h"

struct digest {
    uint8_t bytes[32];
};

struct digest digest_of(const void *bytes, size_t length); /* BLAKE2b */
bool digest_equal(const struct digest *left, const struct digest *right);
bool digest_empty(const struct digest *digest);

/* From the kernel's generator. */
struct digest digest_random(void);
uint64_t random_identifier(void); /* never 0 */
