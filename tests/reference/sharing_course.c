/* What each member should do through its life: its queries' answers, spliced at replacements. */
#include <string.h>

#include "sharing.h"

/* ---- One query ---- */

/* Whether the node may hold its answer back until an instant closes. */
static bool waits_for_close(const Node *node)
{
    switch (node->kind) {
    case NODE_INPUT:
        return false;
    case NODE_WINDOW:
        return node->window.period > 0 ||
               (node->window.rows > 0 && node->operand->kind != NODE_INPUT);
    case NODE_SQL:
        return strstr(node->sqlite, "OVER") != NULL;
    default:
        return true;
    }
}

/* With `time` NULL, at any time. */
static bool may_wait(const Scenario *query, const int64_t *time)
{
    for (size_t id = 0; id <= query->query->id; id++) {
        const Node *node = query->nodes[id];
        int64_t period = node->kind == NODE_CLOSING ? 0 : node->window.period;
        bool is_off_boundary = time != NULL && period > 0 && *time % period != 0;
        if (query->query->reads[id] && waits_for_close(node) && !is_off_boundary) {
            return true;
        }
    }
    return false;
}

static Course start_course(const Scenario *query)
{
    return (Course){.query = query, .first = INT64_MAX, .swap = EARLIEST_TIME};
}

static void evaluate_course(Course *course, const Arrivals *const *arrivals, int64_t first)
{
    Answer answer = evaluate_span(course->query, arrivals, first, course->last);
    for (size_t index = 0; index < answer.instant_count; index++) {
        add_instant(course, &answer.instants[index]);
    }
    if (first <= course->last && first + (int64_t)answer.instant_count <= course->last) {
        mark_unsure(course, first + (int64_t)answer.instant_count, LATEST_TIME);
    }
    course->is_settled = !may_wait(course->query, &course->last);
}

Course course_of_stint(const Timeline *timeline, Stint stint, int64_t floor)
{
    const Scenario *query = stint.query;
    Course course = start_course(query);
    const Arrivals *arrivals[MAX_INPUTS] = {0};
    int64_t last_change = EARLIEST_TIME;
    for (size_t id = 0; id < query->input_count; id++) {
        if (query->query->reads[id]) {
            arrivals[id] = arrivals_in_stint(timeline, stint, id);
            int64_t first = arrivals[id]->first_time;
            course.first = first < course.first ? first : course.first;
            last_change =
                arrivals[id]->last_time > last_change ? arrivals[id]->last_time : last_change;
        }
    }

    Clock clock = clock_of_stint(timeline, stint);
    int64_t latest = latest_of_inputs(timeline, query, stint.end);
    bool has_ended = clock.closed >= LATEST_TIME;
    course.last = has_ended ? last_instant(query, latest) : clock.released;
    evaluate_course(&course, arrivals, floor < course.first ? floor : course.first);
    bool is_pushed = is_behind(clock_of_inputs(timeline, query, stint.end), clock);
    course.is_settled =
        !has_ended && !is_pushed && (course.is_settled || clock.closed == clock.released);

    /* The language does not say whether a change after the last heartbeat makes another instant. */
    bool ends_openly = last_change > latest || (needs_until(query) && !query->has_until) ||
                       course.first == INT64_MAX || stint.end <= timeline->ensemble->step_count;
    if (has_ended && ends_openly) {
        mark_unsure(&course, latest + 1, LATEST_TIME);
    }
    if (last_change >= LATEST_TIME) {
        mark_unsure(&course, latest, latest);
    }
    return course;
}

/* ---- Replacements ---- */

/* Whether the query could see retained rows that the view never did, or a table's lost past. */
static bool has_other_past(const Timeline *timeline, Stint stint, size_t swap)
{
    for (size_t step = 0; step < swap; step++) {
        const Event *event = &timeline->events[step];
        if (event->row == NULL || !is_input_used(stint.query, event->input)) {
            continue;
        }
        bool is_past = timeline->released_by[step] < stint.birth;
        if (event->input->is_table ? !is_past && may_wait(stint.query, NULL)
                                   : is_past && is_retained(timeline, step, swap) &&
                                         !is_retained(timeline, step, stint.birth)) {
            return true;
        }
    }
    return false;
}

static bool have_same_inputs(const Scenario *left, const Scenario *right)
{
    for (size_t id = 0; id < MAX_INPUTS; id++) {
        if ((id < left->input_count && left->query->reads[id]) !=
            (id < right->input_count && right->query->reads[id])) {
            return false;
        }
    }
    return true;
}

/* Until the clocks have met, the language does not say what the new query sees of its inputs. */
static void mark_unsure_start(const Timeline *timeline, Course *course, const Scenario *old,
                              Stint stint, size_t swap)
{
    const Step *step = &timeline->ensemble->steps[swap];
    Clock view = clock_of_member(timeline, step->member, swap);
    Clock own = clock_of_inputs(timeline, stint.query, swap);
    int64_t latest = latest_of_inputs(timeline, stint.query, swap);
    bool starts_elsewhere = step->resets || !have_same_inputs(old, stint.query);
    bool is_apart = own.released != view.released || own.closed != view.closed ||
                    (starts_elsewhere && latest > view.released);
    if (is_apart) {
        int64_t met = (latest > view.released ? latest : view.released) + 1;

        /* Even after a reset, it has the rows that were waiting for the old query's clock. */
        bool has_more = step->resets && latest > view.released;
        mark_unsure(course, course->swap,
                    has_more || may_wait(stint.query, NULL) ? LATEST_TIME : met);
    }
    if (has_other_past(timeline, stint, swap)) {
        mark_unsure(course, course->swap, LATEST_TIME);
    }
}

/* Each row of an open instant meets the old query or the new one. */
static void splice_streams(const Timeline *timeline, Course *course, const Course *old, Stint stint,
                           Clock clock)
{
    add_changes(course, old->changes, EARLIEST_TIME, LATEST_TIME, EARLIEST_TIME);
    if (clock.closed == clock.released) {
        return;
    }
    Course before = course_of_stint(timeline, stint, INT64_MAX);
    take_back(course, before.changes, clock.released, clock.released);
    if (!old->is_settled || !before.is_settled) {
        mark_unsure(course, clock.released, clock.released);
    }
}

static Course replace_query(const Timeline *timeline, const Course *old, Stint stint, size_t swap)
{
    Clock clock = clock_of_member(timeline, timeline->ensemble->steps[swap].member, swap);
    bool is_stream = stint.query->query->is_stream;
    bool has_started = old->first <= clock.released;
    Course new = course_of_stint(timeline, stint, has_started ? clock.released : INT64_MAX);

    Course course = new;
    course.changes = NULL;
    course.swap = clock.closed + 1;
    course.first = has_started ? old->first : new.first;
    memcpy(course.is_unsure, old->is_unsure, (size_t)(course.swap - EARLIEST_TIME));
    add_changes(&course, new.changes, is_stream ? course.swap : EARLIEST_TIME, LATEST_TIME,
                course.swap);
    if (is_stream) {
        splice_streams(timeline, &course, old, (Stint){stint.query, stint.birth, swap}, clock);
    } else {
        Course kept = {0};
        add_changes(&kept, old->changes, EARLIEST_TIME, clock.closed, EARLIEST_TIME);
        add_changes(&course, kept.changes, EARLIEST_TIME, LATEST_TIME, EARLIEST_TIME);
        take_back(&course, kept.changes, EARLIEST_TIME, course.swap);
    }
    mark_unsure_start(timeline, &course, old->query, stint, swap);
    if (course.swap > course.last && stint.end > timeline->ensemble->step_count) {
        mark_unsure(&course, course.swap, LATEST_TIME);
    }
    return course;
}

/* The member's next creation or accepted replacement from that step on, or else `end`. */
static size_t next_definition(const Ensemble *ensemble, size_t member, size_t step, size_t end)
{
    for (; step < end && step < ensemble->step_count; step++) {
        const Step *found = &ensemble->steps[step];
        bool defines = found->kind == STEP_CREATE ||
                       (found->kind == STEP_REPLACE && !ensemble->is_refused[step]);
        if (defines && found->member == member) {
            return step;
        }
    }
    return end;
}

size_t end_of_member(const Ensemble *ensemble, size_t member)
{
    const Member *own = &ensemble->members[member];
    for (size_t index = 0; index < ensemble->step_count; index++) {
        const Step *step = &ensemble->steps[index];
        if (step->kind == STEP_DROP &&
            (step->member == member || (own->is_reader && step->member == own->base))) {
            return index;
        }
    }
    return ensemble->step_count + 1;
}

/* A view's clock does not go back when its query is replaced. */
Clock clock_of_member(const Timeline *timeline, size_t member, size_t step)
{
    const Ensemble *ensemble = timeline->ensemble;
    if (ensemble->members[member].is_reader) {
        return clock_of_member(timeline, ensemble->members[member].base, step);
    }
    if (ensemble->follows_wall_clock) {
        return timeline->progress[step][0].clock;
    }
    Clock highest = {EARLIEST_TIME, EARLIEST_TIME};
    for (size_t start = next_definition(ensemble, member, 0, step); start < step;) {
        size_t end = next_definition(ensemble, member, start + 1, step);
        Clock clock = clock_of_stint(timeline, (Stint){ensemble->steps[start].query, start, end});
        if (is_behind(highest, clock)) {
            highest = clock;
        }
        start = end;
    }
    return highest;
}

/* ---- Readers ---- */

static bool is_swap_pending(const Timeline *timeline, size_t member, size_t step, Clock clock)
{
    const Ensemble *ensemble = timeline->ensemble;
    for (size_t swap = 0; swap < step; swap++) {
        if (ensemble->steps[swap].kind == STEP_REPLACE && ensemble->steps[swap].member == member &&
            clock_of_member(timeline, member, swap).closed >= clock.released) {
            return true;
        }
    }
    return false;
}

/* Whether the clock's instant was opened by a change on system time, which a plan may not need. */
static bool is_opened_by_change(const Timeline *timeline, size_t member, size_t end, Clock clock)
{
    for (size_t step = 0; clock.closed < clock.released && step < end; step++) {
        const Input *input = timeline->events[step].input;
        if (input != NULL && !has_event_time(input) &&
            clock_of_member(timeline, member, step).released == clock.closed &&
            clock_of_member(timeline, member, step + 1).released == clock.released) {
            return true;
        }
    }
    return false;
}

/* A reader with a period that the view's query lacks moves the view's clock on after its end. */
static bool may_coast(const Ensemble *ensemble, size_t view)
{
    int64_t shared = -1;
    for (size_t index = 0; index < ensemble->step_count; index++) {
        const Step *step = &ensemble->steps[index];
        const Member *member = &ensemble->members[step->member];
        bool is_reader = member->is_reader && member->base == view;
        if (!is_member_step(step) || (step->member != view && !is_reader)) {
            continue;
        }
        int64_t own = 0;
        for (size_t id = 0; id < step->query->node_count; id++) {
            int64_t period = period_under(step->query, step->query->query, id);
            if (period > 0 && (is_reader || (own > 0 && own != period))) {
                return true;
            }
            own = period > 0 ? period : own;
        }
        if (!is_reader && shared >= 0 && shared != own) {
            return true;
        }
        shared = is_reader ? shared : own;
    }
    return false;
}

Course course_from(const Timeline *timeline, size_t member, Course view, size_t step)
{
    const Ensemble *ensemble = timeline->ensemble;
    const Member *own = &ensemble->members[member];
    size_t base = own->is_reader ? own->base : member;
    Clock clock = clock_of_member(timeline, member, step);
    Course course = view;
    if (!ensemble->inputs->has_until && may_coast(ensemble, base) && view.last < LATEST_TIME) {
        mark_unsure(&course, view.last + 1, LATEST_TIME);
    }
    if (view.first > clock.released) {
        return course;
    }
    course.first = clock.released;
    if (view.query->query->is_stream) {
        for (const Change *change = view.changes; change != NULL; change = change->next) {
            course.first = change->row.time < course.first ? change->row.time : course.first;
        }
        return course;
    }
    course.changes = NULL;
    add_changes(&course, view.changes, EARLIEST_TIME, LATEST_TIME, course.first);
    memset(course.is_unsure, 0, (size_t)(course.first - EARLIEST_TIME));
    if (is_opened_by_change(timeline, base, step, clock)) {
        mark_unsure(&course, clock.closed, clock.closed);
    }
    if (is_swap_pending(timeline, base, step, clock)) {
        mark_unsure(&course, course.first, course.first);
    }
    return course;
}

static const Arrivals *arrivals_from_view(const Course *view, const Input *input)
{
    size_t count = 0;
    for (const Change *change = view->changes; change != NULL; change = change->next) {
        count++;
    }
    Arrivals *arrivals = start_arrivals(count);
    arrivals->first_time = view->first;
    for (int64_t time = view->first; time <= view->last; time++) {
        Instant net = net_change(view->changes, time, time);
        for (size_t index = 0; index < net.removed.count; index++) {
            add_arrival(arrivals, (Event){input, time, net.removed.rows[index], .diff = -1});
        }
        for (size_t index = 0; index < net.added.count; index++) {
            add_arrival(arrivals, (Event){input, time, net.added.rows[index], .diff = 1});
        }
    }
    return arrivals;
}

static Course course_of_reader(const Timeline *timeline, size_t member, Stint stint)
{
    size_t base = timeline->ensemble->members[member].base;
    Course view = course_from(timeline, base, course_of(timeline, base, stint.end), stint.birth);
    Clock clock = clock_of_member(timeline, base, stint.end);
    Course course = start_course(stint.query);
    course.first = view.first;
    course.last = view.last;
    const Arrivals *arrivals = arrivals_from_view(&view, stint.query->inputs[0]);
    evaluate_course(&course, &arrivals, course.first);
    course.is_settled = view.is_settled && view.swap <= view.last &&
                        (course.is_settled || clock.closed == clock.released);

    int64_t sure = EARLIEST_TIME;
    while (!is_unsure_at(&view, sure)) {
        sure++;
    }
    mark_unsure(&course, sure, LATEST_TIME);
    return course;
}

Course course_of(const Timeline *timeline, size_t member, size_t end)
{
    const Ensemble *ensemble = timeline->ensemble;
    size_t birth = next_definition(ensemble, member, 0, end);
    Stint stint = {ensemble->steps[birth].query, birth,
                   next_definition(ensemble, member, birth + 1, end)};
    if (ensemble->members[member].is_reader) {
        return course_of_reader(timeline, member, stint);
    }
    Course course = course_of_stint(timeline, stint, INT64_MAX);
    while (stint.end < end) {
        size_t swap = stint.end;
        const Step *step = &ensemble->steps[swap];
        stint = (Stint){step->query, step->resets ? swap : stint.birth,
                        next_definition(ensemble, member, swap + 1, end)};
        course = replace_query(timeline, &course, stint, swap);
    }
    return course;
}
