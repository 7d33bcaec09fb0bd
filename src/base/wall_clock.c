#include "base/wall_clock.h"

#include <time.h>

static int64_t system_now_ns(void *context)
{
    (void)context;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

WallClock wall_clock_of_system(void)
{
    return (WallClock){.now_ns = system_now_ns};
}
