/* The machine's clocks. The controller's core never calls these: it is told the time. */
#pragma once

#include <time.h>

#include "common/base/macros.h"

static inline int64_t clock_read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_wall_ms(void)
{
    return clock_read_us(CLOCK_REALTIME) / 1000;
}

static inline int64_t clock_steady_ms(void)
{
    return clock_read_us(CLOCK_MONOTONIC) / 1000;
}

static inline void clock_sleep_ms(int64_t duration_ms)
{
    nanosleep(&(struct timespec){ duration_ms / 1000, duration_ms % 1000 * 1000000 }, NULL);
}
