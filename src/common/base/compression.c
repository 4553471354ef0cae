#include "common/base/compression.h"

#include <arpa/inet.h>
#include <dlfcn.h>

#include "common/base/base.h"

#define LIBRARY_NAME "liblz4.so.1"
#define PACKED_SIZE_MAX (COMPRESSION_BLOCK_MAX + COMPRESSION_BLOCK_MAX / 128)

/* Returns the length of the result, or on failure, 0 or less. */
typedef int lz4_function(const char *source, char *destination, int length, int capacity);

static lz4_function *compress_block, *decompress_block;

int compression_start(struct error *err)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    compress_block = library ? (lz4_function *)dlsym(library, "LZ4_compress_default") : NULL;
    decompress_block = library ? (lz4_function *)dlsym(library, "LZ4_decompress_safe") : NULL;
    if (!compress_block || !decompress_block)
        return error_set(err, ERROR_NOT_SUPPORTED, "Install it, or use --compress=none.", "cannot load " LIBRARY_NAME);
    return 0;
}

void compression_pack(struct buffer *bytes)
{
    AUTO(buffer) struct buffer plain = STEAL(*bytes);
    char *room = buffer_reserve(bytes, sizeof(uint32_t) + PACKED_SIZE_MAX);
    uint32_t length = (uint32_t)compress_block(plain.data, room + sizeof length, (int)plain.length, PACKED_SIZE_MAX);
    memcpy(room, &(uint32_t){ htonl(length) }, sizeof length);
    buffer_commit(bytes, sizeof length + length);
}

int compression_unpack(struct buffer *packed, struct buffer *out, struct error *err)
{
    for (uint32_t length; packed->length >= sizeof length; buffer_drop_front(packed, sizeof length + length)) {
        memcpy(&length, packed->data, sizeof length);
        length = ntohl(length);
        if (length <= PACKED_SIZE_MAX && packed->length - sizeof length < length)
            break;
        int size = length > PACKED_SIZE_MAX
                       ? -1
                       : decompress_block(packed->data + sizeof length, buffer_reserve(out, COMPRESSION_BLOCK_MAX),
                                          (int)length, COMPRESSION_BLOCK_MAX);
        if (size < 0)
            return error_set(err, ERROR_PROTOCOL, NULL, "a compressed block is damaged");
        buffer_commit(out, (size_t)size);
    }
    return 0;
}
