#include "versions.h"

Bag versions_after(Bag versions, Bag relation, int64_t now)
{
    Bag new_rows = sorted_bag(relation);
    Bag after = {0};
    for (size_t index = 0; index < versions.count; index++) {
        Row *version = copy_of_row(versions.rows[index]);
        if (version->until == INT64_MAX && !remove_from_bag(&new_rows, version, version->width)) {
            version->until = now;
        }
        add_to_bag(&after, version);
    }
    for (size_t index = 0; index < new_rows.count; index++) {
        Row *version = copy_of_row(new_rows.rows[index]);
        version->time = now;
        version->until = INT64_MAX;
        add_to_bag(&after, version);
    }
    return after;
}

Bag live_versions(const Arrivals *changes)
{
    Bag versions = {0};
    Bag table = {0};
    for (size_t index = 0; index < changes->count; index++) {
        const Event *change = &changes->released[index];
        int64_t place = change->time == INT64_MIN
                            ? INT64_MIN
                            : change->time * PLACES_PER_TICK + change->row->sequence;
        apply_change(change, &table);
        versions = versions_after(versions, table, place);
    }
    return versions;
}

static bool has_successor(const Input *input, Bag events, size_t position)
{
    for (size_t later = position + 1; later < events.count; later++) {
        if (have_equal_prefix(events.rows[position], events.rows[later],
                              input->interval_key_width)) {
            return true;
        }
    }
    return false;
}

static bool has_stopped(const Input *input, const Row *event, int64_t now)
{
    Cell stop = event->cells[input->stop_column];
    return input->stop_column > 0 && !stop.is_null && (int64_t)stop.number <= now;
}

Bag valid_events(const Input *input, Bag events, int64_t now)
{
    Bag valid = {0};
    for (size_t index = 0; index < events.count; index++) {
        if (!has_successor(input, events, index) && !has_stopped(input, events.rows[index], now)) {
            add_to_bag(&valid, events.rows[index]);
        }
    }
    return valid;
}
