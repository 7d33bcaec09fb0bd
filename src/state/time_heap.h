/* A binary heap that gives the earliest of its items; of equal times, the one pushed first. */
#ifndef WEIR_STATE_TIME_HEAP_H
#define WEIR_STATE_TIME_HEAP_H

#include "base/memory.h"
#include "data/time.h"

typedef struct TimedItem {
    Time time;
    uint64_t arrival;
    void *item;
} TimedItem;

/* Starts zeroed. */
typedef struct TimeHeap {
    TimedItem *items;
    size_t count;
    size_t capacity;
    uint64_t arrivals;
} TimeHeap;

void time_heap_release(TimeHeap *heap);
bool time_heap_push(TimeHeap *heap, Time time, void *item, Memory *memory);

static inline Time time_heap_first_time(const TimeHeap *heap)
{
    return heap->count == 0 ? TIME_NEVER : heap->items[0].time;
}

/* For these two the heap is not empty. */
TimedItem time_heap_pop(TimeHeap *heap);
void time_heap_delay_first(TimeHeap *heap, Time time);

#endif
