#include "dataflow/watermark.h"

bool watermark_init(Watermark *watermark, WatermarkRules rules, Memory *memory)
{
    *watermark = (Watermark){
        .rules = rules,
        .memory = memory,
        .frontier = frontier_closed_at(TIME_BEFORE_ALL),
        .highest = TIME_BEFORE_ALL,
        .whole.time = TIME_BEFORE_ALL,
    };
    return row_table_init(&watermark->groups, rules.group_type, rules.group_type.count,
                          sizeof(WatermarkGroup), memory);
}

void watermark_release(Watermark *watermark)
{
    for (size_t i = 0; i < watermark->groups.count; i++) {
        WatermarkGroup *group = watermark->groups.rows[i];
        time_heap_release(&group->held);
    }
    time_heap_release(&watermark->whole.held);
    time_heap_release(&watermark->lowest);
    row_table_release(&watermark->groups);
}

static void raise_to(Watermark *watermark, Time time)
{
    if (!watermark->is_held) {
        watermark->frontier = frontier_max(watermark->frontier, frontier_open_at(time));
    }
}

static Time minus_lateness(const Watermark *watermark, Time time)
{
    int64_t lateness = watermark->rules.lateness;
    return lateness == LATENESS_UNBOUNDED ? TIME_BEFORE_ALL : time_add(time, -lateness);
}

static bool move_group(Watermark *watermark, WatermarkGroup *group, Time time)
{
    if (watermark->rules.slack == 0) {
        group->time = time_max(group->time, minus_lateness(watermark, time));
        return true;
    }
    if (!time_heap_push(&group->held, time, NULL, watermark->memory)) {
        return false;
    }
    if (group->held.count > (size_t)watermark->rules.slack) {
        group->time = time_max(group->time, time_heap_pop(&group->held).time);
    }
    return true;
}

/* A group's time only rises, so its place in the heap need not be mended until it is on top. */
static void raise_to_lowest_group(Watermark *watermark)
{
    while (watermark->lowest.count > 0) {
        const TimedItem *first = &watermark->lowest.items[0];
        const WatermarkGroup *group = first->item;
        if (first->time == group->time) {
            raise_to(watermark, group->time);
            return;
        }
        time_heap_delay_first(&watermark->lowest, group->time);
    }
}

static bool observe_row(Watermark *watermark, WatermarkGroup *group, Time time, int64_t now_ns)
{
    watermark->highest = time_max(watermark->highest, time);
    if (!group->is_counted) {
        group->is_counted = true;
        group->time = TIME_BEFORE_ALL;
        if (!time_heap_push(&watermark->lowest, group->time, group, watermark->memory)) {
            return false;
        }
    }
    group->heard_ns = now_ns;
    if (!move_group(watermark, group, time)) {
        return false;
    }
    raise_to_lowest_group(watermark);
    return true;
}

/* The usual input has one group and no slack. This takes a cycle or two a row, not twenty. */
static size_t observe_plainly(Watermark *watermark, const Time *times, size_t row, size_t count)
{
    Time highest = watermark->highest;
    Time closed = watermark->frontier.closed;
    int64_t lateness = watermark->rules.lateness;
    if (row < count && times[row] > closed &&
        series_never_falls((Series){.each = times + row}, count - row)) {
        highest = time_max(highest, times[count - 1]);
        row = count;
    }
    for (; row < count && times[row] > closed; row++) {
        highest = time_max(highest, times[row]);
        if (lateness != LATENESS_UNBOUNDED) {
            closed = time_max(closed, time_add(times[row] - 1, -lateness));
        }
    }
    watermark->highest = highest;
    raise_to(watermark, minus_lateness(watermark, highest));
    return row;
}

bool watermark_observe(Watermark *watermark, const Time *times, void *const *groups, size_t *row,
                       size_t count, int64_t now_ns)
{
    if (groups == NULL && watermark->rules.slack == 0) {
        *row = observe_plainly(watermark, times, *row, count);
        return true;
    }
    for (; *row < count && !watermark_is_late(watermark, times[*row]); *row += 1) {
        WatermarkGroup *group = groups == NULL ? &watermark->whole : groups[*row];
        if (!observe_row(watermark, group, times[*row], now_ns)) {
            return false;
        }
    }
    return true;
}

void watermark_hold(Watermark *watermark, bool is_held)
{
    watermark->is_held = is_held && watermark->rules.group_type.count > 0;
    raise_to_lowest_group(watermark);
}

void watermark_advance(Watermark *watermark, Frontier frontier)
{
    watermark->frontier = frontier_max(watermark->frontier, frontier);
}

void watermark_run_on(Watermark *watermark, Time time)
{
    raise_to(watermark, minus_lateness(watermark, time));
}

bool watermark_drop_idle_groups(Watermark *watermark, int64_t heard_ns, int64_t *oldest_ns)
{
    *oldest_ns = TIME_NEVER;
    if (watermark->rules.group_type.count == 0) {
        return true;
    }
    Time furthest = TIME_BEFORE_ALL;
    watermark->lowest.count = 0;
    for (size_t i = watermark->groups.count; i-- > 0;) {
        WatermarkGroup *group = watermark->groups.rows[i];
        if (!group->is_counted || group->heard_ns <= heard_ns) {
            furthest = group->is_counted ? time_max(furthest, group->time) : furthest;
            time_heap_release(&group->held);
            row_table_remove(&watermark->groups, group);
            continue;
        }
        *oldest_ns = time_min(*oldest_ns, group->heard_ns);
        if (!time_heap_push(&watermark->lowest, group->time, group, watermark->memory)) {
            return false;
        }
    }
    raise_to_lowest_group(watermark);

    /* Silent groups must not hold each other back. Any that is awaited has been as silent. */
    if (watermark->lowest.count == 0 && furthest != TIME_BEFORE_ALL) {
        watermark_advance(watermark, frontier_open_at(furthest));
    }
    return true;
}

void watermark_hear_all(Watermark *watermark, int64_t heard_ns)
{
    for (size_t i = 0; i < watermark->groups.count; i++) {
        WatermarkGroup *group = watermark->groups.rows[i];
        group->heard_ns = heard_ns;
    }
}
