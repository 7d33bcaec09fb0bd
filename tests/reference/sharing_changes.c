/* The changes of a course, and the instants that it leaves open. */
#include <stdlib.h>

#include "scratch.h"
#include "sharing.h"

static void add_change(Course *course, const Row *row, int64_t time, int64_t diff)
{
    Change *change = allocate_scratch(sizeof(Change));
    *change = (Change){diff, *row, (Change *)course->changes};
    change->row.time = time;
    course->changes = change;
}

void add_instant(Course *course, const Instant *instant)
{
    for (size_t index = 0; index < instant->added.count; index++) {
        add_change(course, instant->added.rows[index], instant->time, 1);
    }
    for (size_t index = 0; index < instant->removed.count; index++) {
        add_change(course, instant->removed.rows[index], instant->time, -1);
    }
}

void add_changes(Course *course, const Change *change, int64_t first, int64_t last, int64_t floor)
{
    for (; change != NULL; change = change->next) {
        int64_t time = change->row.time;
        if (first <= time && time <= last) {
            add_change(course, &change->row, time < floor ? floor : time, change->diff);
        }
    }
}

void take_back(Course *course, const Change *change, int64_t first, int64_t time)
{
    for (; change != NULL; change = change->next) {
        if (change->row.time >= first) {
            add_change(course, &change->row, time, -change->diff);
        }
    }
}

Instant net_change(const Change *changes, int64_t first, int64_t last)
{
    Bag added = {0};
    Bag removed = {0};
    for (const Change *change = changes; change != NULL; change = change->next) {
        bool is_within = first <= change->row.time && change->row.time <= last;
        for (int64_t copy = 0; is_within && copy < llabs(change->diff); copy++) {
            add_to_bag(change->diff > 0 ? &added : &removed, &change->row);
        }
    }
    return (Instant){last, bag_minus(added, removed), .removed = bag_minus(removed, added)};
}

void mark_unsure(Course *course, int64_t first, int64_t last)
{
    for (int64_t time = first; time <= last && time < LATEST_TIME; time++) {
        course->is_unsure[time - EARLIEST_TIME] = true;
    }
}

bool is_unsure_at(const Course *course, int64_t time)
{
    return time >= LATEST_TIME || course->is_unsure[time - EARLIEST_TIME];
}
