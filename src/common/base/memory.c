#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>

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
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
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
