/* The few macros that every file uses. */
#pragma once

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* AUTO(x) calls x_cleanup(&variable) when the variable leaves its scope. Initialize it where it is declared. */
#define AUTO(name) __attribute__((cleanup(name##_cleanup)))

/* Defines name_cleanup() for a `struct name *` that name_free() releases. */
#define DEFINE_CLEANUP(name)                                                                                           \
    static inline void name##_cleanup(struct name **pointer)                                                           \
    {                                                                                                                  \
        name##_free(*pointer);                                                                                         \
    }

/* Yields the variable's value and zeroes the variable, to move ownership out of an AUTO scope. */
#define STEAL(variable)                                                                                                \
    ({                                                                                                                 \
        __typeof__(variable) stolen_ = (variable);                                                                     \
        (variable) = (__typeof__(variable)){ 0 };                                                                      \
        stolen_;                                                                                                       \
    })

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#undef MIN
#undef MAX
#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
#define DIVIDE_UP(dividend, divisor) ((dividend) / (divisor) + ((dividend) % (divisor) != 0))

/* No limit: a time limit, a node count or a size that was given as UNLIMITED or INFINITE. */
#define UNLIMITED UINT32_MAX
#define UNLIMITED64 UINT64_MAX
