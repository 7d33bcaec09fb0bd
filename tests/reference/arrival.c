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

void add_arrival(Arrivals *arrivals, Event event)
{
    size_t position = arrivals->count++;
    while (position > 0 && arrivals->released[position - 1].time > event.time) {
        arrivals->released[position] = arrivals->released[position - 1];
        position--;
    }
    arrivals->released[position] = event;
}

static void release(Arrivals *arrivals, Event event, int64_t sequence)
{
    Row *row = copy_of_row(event.row);
    row->time = event.time;
    row->sequence = sequence;
    event.row = row;
    add_arrival(arrivals, event);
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

static void admit(Arrivals *arrivals, Event event)
{
    if (event.row == NULL) {
        arrivals->watermark = later_of(arrivals->watermark, event.time + 1);
        note_time(arrivals, event.time);
        return;
    }
    arrivals->row_count++;
    event.time = time_of_row(arrivals, &event, arrivals->row_count);
    if (event.time < arrivals->watermark) {
        arrivals->late_count++;
        return;
    }
    release(arrivals, event, arrivals->row_count);
    arrivals->watermark =
        later_of(arrivals->watermark, lowest_group_watermark(event.input, arrivals));
}

/*
 * It enters at the stream's watermark. Its row has the lowest `_seq` that comes after it there: a
 * heartbeat releases no row of the tick that follows it.
 */
static void admit_on_system_time(Arrivals *arrivals, Event event, const Arrivals *stream)
{
    Row *row = copy_of_row(event.row);
    bool has_released = stream->count > 0 && lowest_group_watermark(stream->released[0].input,
                                                                    stream) == stream->watermark;
    row->sequence = has_released ? stream->row_count + 1 : 0;
    event.row = row;
    event.time = stream->watermark;
    arrivals->released[arrivals->count++] = event;
    arrivals->last_time = event.time;
}

Arrivals *start_arrivals(size_t capacity)
{
    Arrivals *arrivals = allocate_scratch(sizeof(Arrivals));
    arrivals->released = allocate_scratch(capacity * sizeof(Event));
    arrivals->first_time = INT64_MAX;
    arrivals->last_time = INT64_MIN;
    arrivals->watermark = NO_WATERMARK;
    return arrivals;
}

const Arrivals *arrivals_of(const Scenario *scenario, const Input *input)
{
    Arrivals *arrivals = start_arrivals(scenario->event_count);
    Arrivals *stream = start_arrivals(scenario->event_count);
    for (size_t index = 0; index < scenario->event_count; index++) {
        Event event = scenario->events[index];
        if (event.input == input && has_event_time(input)) {
            admit(arrivals, event);
        } else if (event.input == input) {
            admit_on_system_time(arrivals, event, stream);
        } else if (input->timing == TIMED_BY_STATEMENT && has_event_time(event.input)) {
            admit(stream, event);
        }
    }
    return arrivals;
}

bool apply_change(const Event *event, Bag *held)
{
    const Input *input = event->input;
    if (event->diff > 0 && input->key_width > 0) {
        remove_from_bag(held, event->row, input->key_width);
    }
    for (int copy = 0; copy < event->diff; copy++) {
        add_to_bag(held, event->row);
    }

    bool goes_by_key = input->key_width > 0 && input->changelog != CHANGELOG_DIFF;
    size_t width = goes_by_key ? input->key_width : event->row->width;
    bool finds_all = true;
    for (int copy = 0; copy < -event->diff; copy++) {
        finds_all = remove_from_bag(held, event->row, width) && finds_all;
    }
    return finds_all;
}
