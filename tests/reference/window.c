#include "window.h"

static bool is_in_range(const Window *window, int64_t time, int64_t now)
{
    int64_t end = window->period > 0 ? last_multiple(now, window->period) : now;
    if (window->is_inclusive || window->range == 0) {
        return end - window->range <= time && time <= end;
    }
    return end - window->range < time && time <= end;
}

static bool is_same_partition(const Window *window, const Row *left, const Row *right)
{
    for (size_t column = 0; column < left->width; column++) {
        if (window->partitions_by[column] &&
            compare_cells(&left->cells[column], &right->cells[column]) != 0) {
            return false;
        }
    }
    return true;
}

static bool is_among_last_rows(const Window *window, Bag stream, size_t candidate)
{
    size_t count = 0;
    size_t number = 0;
    for (size_t index = 0; index < stream.count; index++) {
        count += is_same_partition(window, stream.rows[index], stream.rows[candidate]);
        if (index == candidate) {
            number = count;
        }
    }
    size_t last = count - count % window->row_slide;
    return number <= last && last < number + window->rows;
}

Bag rows_in_window(const Window *window, Bag stream, int64_t now)
{
    Bag held = {0};
    for (size_t index = 0; index < stream.count; index++) {
        if (window->has_range && !is_in_range(window, stream.rows[index]->time, now)) {
            continue;
        }
        if (window->rows > 0 && !is_among_last_rows(window, stream, index)) {
            continue;
        }
        add_to_bag(&held, stream.rows[index]);
    }
    return held;
}
