/* The inputs' clocks at each step, and the arrivals that a query created at some step sees. */
#include "scratch.h"
#include "sharing.h"

static int64_t later_of(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static size_t input_id(const Ensemble *ensemble, const Input *input)
{
    size_t id = 0;
    while (ensemble->inputs->inputs[id] != input) {
        id++;
    }
    return id;
}

bool is_member_step(const Step *step)
{
    return step->kind >= STEP_CREATE;
}

/* ---- Inputs ---- */

/* What the timeline's maker remembers about an input. */
typedef struct Feeder {
    Progress progress;
    Bag held;
    int64_t row_count;
} Feeder;

static void open_instant(Clock *clock, int64_t time)
{
    clock->released = later_of(clock->released, time);
    clock->closed = later_of(clock->closed, time - 1);
}

/* False if the statement would change nothing. */
static bool change_table(Feeder *feeder, Event *event, bool *finds_key)
{
    Bag old = rows_with_prefix(feeder->held, event->row, event->input->key_width);
    *finds_key = old.count > 0;
    if (event->diff < 0) {
        event->time = later_of(feeder->progress.latest, feeder->progress.clock.closed + 1);
    }
    bool is_same = *finds_key && have_equal_prefix(old.rows[0], event->row, event->row->width);
    if (event->diff < 0 ? !*finds_key : is_same) {
        return false;
    }
    apply_change(event, &feeder->held);
    feeder->progress.held_count = feeder->held.count;
    return true;
}

static void admit_event(Timeline *timeline, Feeder *feeder, size_t step)
{
    Event event = timeline->ensemble->steps[step].event;
    Clock *clock = &feeder->progress.clock;
    if (event.row == NULL) {
        *clock = (Clock){event.time, event.time};
        timeline->events[step] = event;
        return;
    }
    if (event.input->is_table && !change_table(feeder, &event, &timeline->finds_key[step])) {
        return;
    }
    if (timeline->ensemble->follows_wall_clock) {
        event.time = timeline->ticks[step];
    }
    Row *row = copy_of_row(event.row);
    row->time = event.time;
    row->sequence = ++feeder->row_count;
    event.row = row;
    timeline->events[step] = event;
    open_instant(clock, event.time - event.input->lateness);
}

static void release_events(Timeline *timeline, Progress *progress, const Input *input, size_t step)
{
    for (size_t index = 0; index <= step && index < timeline->ensemble->step_count; index++) {
        const Event *event = &timeline->events[index];
        bool is_due = progress->has_ended || event->time <= progress->clock.released;
        if (event->input == input && timeline->released_by[index] > step && is_due) {
            timeline->released_by[index] = step;
            progress->latest = later_of(progress->latest, event->time);
        }
    }
}

/* The wall clock stays at the end of a tick for the reads that follow it. */
static Clock wall_clock_at(const Timeline *timeline, size_t step)
{
    const Step *steps = timeline->ensemble->steps;
    int64_t tick = timeline->ticks[step];
    size_t earlier = step;
    while (earlier > 0 && earlier < timeline->ensemble->step_count &&
           steps[earlier].kind == STEP_READ) {
        earlier--;
    }
    bool is_between = earlier < step && steps[earlier].kind == STEP_TICK;
    return (Clock){is_between ? tick - 1 : tick, tick - 1};
}

static void take_step(Timeline *timeline, Feeder *feeder, const Input *input, size_t index)
{
    const Ensemble *ensemble = timeline->ensemble;
    bool is_last = index == ensemble->step_count;
    if (!is_last && ensemble->steps[index].event.input != input) {
        return;
    }
    if (is_last || ensemble->steps[index].kind == STEP_END) {
        feeder->progress.has_ended = true;
    } else {
        admit_event(timeline, feeder, index);
    }
    release_events(timeline, &feeder->progress, input, index);
}

const Timeline *timeline_of(const Ensemble *ensemble)
{
    Timeline *timeline = allocate_scratch(sizeof(Timeline));
    timeline->ensemble = ensemble;
    timeline->ticks[0] = 1;
    for (size_t step = 0; step <= ensemble->step_count; step++) {
        bool ticks = step < ensemble->step_count && ensemble->steps[step].kind == STEP_TICK;
        timeline->ticks[step + 1] = timeline->ticks[step] + ticks;
    }
    for (size_t step = 0; step < ensemble->step_count; step++) {
        timeline->released_by[step] = SIZE_MAX;
    }

    for (size_t id = 0; id < ensemble->inputs->input_count; id++) {
        Feeder feeder = {.progress = {{EARLIEST_TIME, EARLIEST_TIME}, .latest = EARLIEST_TIME}};
        for (size_t step = 0; step <= ensemble->step_count; step++) {
            if (ensemble->follows_wall_clock) {
                feeder.progress.clock = wall_clock_at(timeline, step);
            }
            timeline->progress[step][id] = feeder.progress;
            take_step(timeline, &feeder, ensemble->inputs->inputs[id], step);
        }
        timeline->progress[ensemble->step_count + 1][id] = feeder.progress;
    }
    return timeline;
}

static size_t count_released_after(const Timeline *timeline, size_t row_step, size_t step)
{
    const Event *row = &timeline->events[row_step];
    size_t count = 0;
    for (size_t index = 0; index < step; index++) {
        const Event *other = &timeline->events[index];
        count += other->input == row->input && other->row != NULL &&
                 timeline->released_by[index] < step &&
                 (other->time > row->time || (other->time == row->time && index > row_step));
    }
    return count;
}

bool is_retained(const Timeline *timeline, size_t row_step, size_t step)
{
    const Event *event = &timeline->events[row_step];
    size_t id = input_id(timeline->ensemble, event->input);
    Retention retention = timeline->ensemble->retentions[id];
    if (event->row == NULL) {
        return false;
    }
    if (retention.range > 0) {
        return event->time > timeline->progress[step][id].clock.released - retention.range;
    }
    return count_released_after(timeline, row_step, step) < retention.rows;
}

/* ---- Queries ---- */

bool is_behind(Clock left, Clock right)
{
    return left.released < right.released || left.closed < right.closed;
}

static bool keeps_time_for(const Scenario *query, size_t id)
{
    return query->query->reads[id] && has_event_time(query->inputs[id]);
}

Clock clock_of_inputs(const Timeline *timeline, const Scenario *query, size_t step)
{
    Clock lowest = {LATEST_TIME, LATEST_TIME};
    for (size_t id = 0; id < query->input_count; id++) {
        const Progress *progress = &timeline->progress[step][id];
        if (keeps_time_for(query, id) && !progress->has_ended &&
            is_behind(progress->clock, lowest)) {
            lowest = progress->clock;
        }
    }
    return lowest;
}

int64_t latest_of_inputs(const Timeline *timeline, const Scenario *query, size_t step)
{
    int64_t latest = EARLIEST_TIME;
    for (size_t id = 0; id < query->input_count; id++) {
        if (keeps_time_for(query, id)) {
            latest = later_of(latest, timeline->progress[step][id].latest);
        }
    }
    return latest;
}

Clock clock_of_stint(const Timeline *timeline, Stint stint)
{
    Clock clock = clock_of_inputs(timeline, stint.query, stint.end);
    for (size_t step = stint.birth; step < stint.end && step < timeline->ensemble->step_count;
         step++) {
        const Input *input = timeline->events[step].input;
        if (input != NULL && !has_event_time(input) && is_input_used(stint.query, input)) {
            open_instant(&clock, clock_of_inputs(timeline, stint.query, step).closed + 1);
        }
    }
    return clock;
}

static void note_first(Arrivals *arrivals, int64_t time)
{
    if (time < arrivals->first_time) {
        arrivals->first_time = time;
    }
}

static void see_event(const Timeline *timeline, Stint stint, size_t step, Arrivals *arrivals)
{
    Event event = timeline->events[step];
    bool is_past = timeline->released_by[step] < stint.birth;
    if (is_past && event.input->is_table) {
        event.time = EARLIEST_TIME;
    } else if (!has_event_time(event.input)) {
        event.time = clock_of_inputs(timeline, stint.query, step).closed + 1;
        arrivals->last_time = event.time;
    } else if (!is_past || is_retained(timeline, step, stint.birth)) {
        note_first(arrivals, event.time);
    } else {
        return;
    }
    if (event.row != NULL) {
        add_arrival(arrivals, event);
    }
}

/* A table's rows have always been there. If it has any, its latest instant counts as an arrival. */
const Arrivals *arrivals_in_stint(const Timeline *timeline, Stint stint, size_t id)
{
    const Ensemble *ensemble = timeline->ensemble;
    const Input *input = stint.query->inputs[id];
    const Progress *start = &timeline->progress[stint.birth][id];
    Arrivals *arrivals = start_arrivals(ensemble->step_count);
    if (ensemble->follows_wall_clock) {
        note_first(arrivals, timeline->ticks[stint.birth]);
    } else if (has_event_time(input) && start->held_count > 0) {
        note_first(arrivals, start->latest);
    }
    for (size_t step = 0; step < ensemble->step_count; step++) {
        if (timeline->events[step].input == input && timeline->released_by[step] < stint.end) {
            see_event(timeline, stint, step, arrivals);
        }
    }
    return arrivals;
}
