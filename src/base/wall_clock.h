/* The replaceable wall clock. Only the sequencer takes instants from it. */
#ifndef WEIR_BASE_WALL_CLOCK_H
#define WEIR_BASE_WALL_CLOCK_H

#include <stdint.h>

typedef struct WallClock {
    int64_t (*now_ns)(void *context); /* since the Unix epoch */
    void *context;
} WallClock;

WallClock wall_clock_of_system(void);

#endif
