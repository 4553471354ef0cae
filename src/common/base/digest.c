#include "common/base/digest.h"

#include <sodium.h>
#include <stdlib.h>

__attribute__((constructor)) static void start_sodium(void)
{
    if (sodium_init() < 0)
        abort();
}

struct digest digest_of(const void *bytes, size_t length)
{
    struct digest digest;
    crypto_generichash(digest.bytes, sizeof digest.bytes, bytes, length, NULL, 0);
    return digest;
}

bool digest_equal(const struct digest *left, const struct digest *right)
{
    return crypto_verify_32(left->bytes, right->bytes) == 0;
}

bool digest_empty(const struct digest *digest)
{
    return digest_equal(digest, &(struct digest){ 0 });
}

struct digest digest_random(void)
{
    struct digest digest;
    randombytes_buf(digest.bytes, sizeof digest.bytes);
    return digest;
}

uint64_t random_identifier(void)
{
    uint64_t identifier = 0;
    while (!identifier)
        randombytes_buf(&identifier, sizeof identifier);
    return identifier;
}
