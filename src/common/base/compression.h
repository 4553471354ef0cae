/* LZ4, in blocks that each begin with their length. liblz4 is loaded on demand, so only those who compress pay for it.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define COMPRESSION_BLOCK_MAX (1 << 20)

/* Call it before the others. */
int compression_start(struct error *err);
/* Replaces up to COMPRESSION_BLOCK_MAX bytes with their block. */
void compression_pack(struct buffer *bytes);
/* Takes all whole blocks off the front of `packed`, and appends what they hold to `out`. */
int compression_unpack(struct buffer *packed, struct buffer *out, struct error *err);
