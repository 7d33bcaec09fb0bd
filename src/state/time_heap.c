#include "state/time_heap.h"

void time_heap_release(TimeHeap *heap)
{
    memory_free(heap->items);
    *heap = (TimeHeap){0};
}

static bool is_earlier(const TimedItem *left, const TimedItem *right)
{
    return left->time < right->time ||
           (left->time == right->time && left->arrival < right->arrival);
}

bool time_heap_push(TimeHeap *heap, Time time, void *item, Memory *memory)
{
    if (!memory_reserve(memory, &heap->items, &heap->capacity, heap->count + 1,
                        sizeof *heap->items)) {
        return false;
    }
    TimedItem rising = {time, heap->arrivals++, item};
    size_t at = heap->count++;
    while (at > 0 && is_earlier(&rising, &heap->items[(at - 1) / 2])) {
        heap->items[at] = heap->items[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    heap->items[at] = rising;
    return true;
}

static void replace_first(TimeHeap *heap, TimedItem sinking)
{
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && is_earlier(&heap->items[child + 1], &heap->items[child])) {
            child++;
        }
        if (!is_earlier(&heap->items[child], &sinking)) {
            break;
        }
        heap->items[at] = heap->items[child];
        at = child;
    }
    heap->items[at] = sinking;
}

TimedItem time_heap_pop(TimeHeap *heap)
{
    TimedItem first = heap->items[0];
    heap->count--;
    replace_first(heap, heap->items[heap->count]);
    return first;
}

void time_heap_delay_first(TimeHeap *heap, Time time)
{
    TimedItem first = heap->items[0];
    first.time = time;
    replace_first(heap, first);
}
