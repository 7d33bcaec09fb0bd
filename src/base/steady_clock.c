#include "base/steady_clock.h"

#include <time.h>

int64_t steady_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t steady_clock_ms(void)
{
    return steady_clock_ns() / 1000000;
}
