#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>

#define SMALL_SIZE_MAX 1024

static void *checked(void *memory)
{
    if (!memory) {
        fputs("fatal: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    if (count != 1 || size > SMALL_SIZE_MAX)
        return checked(calloc(MAX(count, 1), MAX(size, 1)));
    /* glibc's calloc() passes by its fast cache of small blocks, and the compiler would turn memset() into calloc(). */
    void *memory = checked(malloc(MAX(size, 1)));
    explicit_bzero(memory, size);
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *memory_copy(const void *memory, size_t size)
{
    void *copy = checked(malloc(MAX(size, 1)));
    if (size)
        memcpy(copy, memory, size);
    return copy;
}
