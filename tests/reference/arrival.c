#include "arrival.h"

#include "scratch.h"

static const int64_t NO_WATERMARK = INT64_MIN;

static int64_t later_of(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static bool is_same_group(const Input *input, const Row *left, const Row *right)
{
    return !input->is_ordered_per_group || have_equal_prefix(left, right, 1);
}

/* With n rows held, the latest one released is the (n + 1)th from the end in time order. */
static int64_t group_watermark(const Input *input, const Arrivals *arrivals, const Row *member)
{
    size_t held = 0;
    for (size_t index = arrivals->count; index > 0; index--) {
        const Event *event = &arrivals->released[index - 1];
        if (!is_same_group(input, event->row, member)) {
            continue;
        }
        if (held == input->slack) {
            return event->time - input->lateness;
        }
        held++;
    }
    return NO_WATERMARK;
}

static int64_t lowest_group_watermark(const Input *input, const Arrivals *arrivals)
{
    if (input->disorder == DISORDER_UNBOUNDED) {
        return NO_WATERMARK;
    }
    int64_t lowest = INT64_MAX;
    for (size_t index = 0; index < arrivals->count; index++) {
        int64_t watermark = group_watermark(input, arrivals, arrivals->released[index].row);
        if (watermark < lowest) {
            lowest = watermark;
        }
    }
    return lowest;
}

static void note_time(Arrivals *arrivals, int64_t time)
{
    if (time < arrivals->first_time) {
        arrivals->first_time = time;
    }
    arrivals->last_time = later_of(arrivals->last_time, time);
}

static void release(Arrivals *arrivals, Event event, int64_t sequence)
{
    Row *row = copy_of_row(event.row);
    row->time = event.time;
    row->sequence = sequence;
    event.row = row;

    size_t position = arrivals->count++;
    while (position > 0 && arrivals->released[position - 1].time > event.time) {
        arrivals->released[position] = arrivals->released[position - 1];
        position--;
    }
    arrivals->released[position] = event;
    note_time(arrivals, event.time);
}

static int64_t time_of_row(Arrivals *arrivals, const Event *event, int64_t sequence)
{
    if (event->input->timing == TIMED_BY_SEQUENCE) {
        return sequence;
    }
    if (event->diff > 0 || event->input->timing == TIMED_BY_HIDDEN_COLUMN) {
        return event->time;
    }
    if (arrivals->count == 0) {
        arrivals->has_timeless_removal = true;
        return event->time;
    }
    return arrivals->last_time;
}

const Arrivals *arrivals_of(const Scenario *scenario, const Input *input)
{
    Arrivals *arrivals = allocate_scratch(sizeof(Arrivals));
    arrivals->first_time = INT64_MAX;
    arrivals->last_time = INT64_MIN;

    int64_t watermark = NO_WATERMARK;
    int64_t sequence = 0;
    for (size_t index = 0; index < scenario->event_count; index++) {
        Event event = scenario->events[index];
        if (event.input != input) {
            continue;
        }
        if (event.row == NULL) {
            watermark = later_of(watermark, event.time + 1);
            note_time(arrivals, event.time);
            continue;
        }

        sequence++;
        event.time = time_of_row(arrivals, &event, sequence);
        if (event.time < watermark) {
            arrivals->late_count++;
            continue;
        }
        release(arrivals, event, sequence);
        watermark = later_of(watermark, lowest_group_watermark(input, arrivals));
    }
    return arrivals;
}
