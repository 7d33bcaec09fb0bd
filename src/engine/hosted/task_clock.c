/* The steps of a stage that receives: each ends on a closed instant. */
#include "engine/hosted/task.h"

#include "engine/queries/query.h"

static Graph *graph_of(const HostedTask *task)
{
    return &task->runners[0].graph;
}

static bool end_step(HostedTask *task, const Batch *feeds, Time closed)
{
    task->closed = closed;
    return graph_step(graph_of(task), feeds, (Step){.frontier = frontier_closed_at(closed)});
}

/* For an instant with more rows than one batch from each queue. */
static bool take_instant(HostedTask *task, Time instant)
{
    return mailboxes_feed_instant(task, instant) && end_step(task, NULL, instant);
}

static bool step_toward(HostedTask *task, Time target)
{
    Time first_row = mailboxes_first_time(task);
    Time reach = target;
    if (task->longest_step != TIME_NEVER) {
        Time next = time_min(first_row, graph_next_wake(graph_of(task)));
        reach = time_min(target, time_add(time_max(next, task->closed), task->longest_step));
    }
    Batch *feeds = arena_allocate(&task->engine->scratch, task->stage->port_count * sizeof *feeds);
    Time wanted = reach;
    if (feeds == NULL || !mailboxes_peek(task, &reach, feeds)) {
        return false;
    }
    if (reach < wanted && reach < first_row) {
        return take_instant(task, first_row);
    }
    bool is_done = end_step(task, feeds, reach);
    mailboxes_drop(task, reach);
    return is_done;
}

static bool run_to(HostedTask *task, Time target)
{
    ArenaMark mark = arena_mark(&task->engine->scratch);
    while (task->closed < target) {
        if (!step_toward(task, target)) {
            return false;
        }
        arena_rewind(&task->engine->scratch, mark);
    }
    return true;
}

static Time first_instant(const HostedTask *task)
{
    Time first = TIME_NEVER;
    for (size_t i = 0; i < task->query->plan->planner.input_count; i++) {
        first = time_min(first, task->input_starts[i]);
    }
    return first;
}

/* The tables that were loaded first enter now. */
static bool start(HostedTask *task, Time first)
{
    first = time_min(first, task->query->plan->planner.first_stamp);
    task->has_started = true;
    return graph_start(graph_of(task), first) && take_instant(task, first);
}

/* With no time on any input, changes have no instant to be shown at. Contents need none. */
static bool start_without_input(HostedTask *task, Time last_of_input)
{
    const JobQuery *query = task->query;
    Time first = query->until;
    if (query->shape.clock == TIME_SYSTEM) {
        first = task->engine->sequencer.now_ns;
    } else if (first == TIME_BEFORE_ALL && query->result->prefix_count == 0 &&
               query->shape.kind != WEIR_RESULT_COUNT) {
        first = last_of_input == TIME_BEFORE_ALL ? 0 : last_of_input;
    }
    if (first == TIME_BEFORE_ALL) {
        return true;
    }
    series_copy(task->input_starts, (Series){.all = first}, query->plan->planner.input_count);
    return start(task, first);
}

/*
 * A window that closes moves the whole query's clock on, but no task knows the windows of the
 * others. So one that has nothing which would go on for ever gives all that it holds.
 */
static Time next_closing(const HostedTask *task)
{
    if (task->query->until != TIME_BEFORE_ALL || !task->query->staging.closes_windows) {
        return TIME_BEFORE_ALL;
    }
    Time last = graph_last_instant(graph_of(task), task->closed);
    Time wake = graph_next_wake(graph_of(task));
    if (task->stage->follows_clock) {
        return last;
    }
    last = time_max(last, mailboxes_last_time(task));
    return wake == TIME_NEVER ? last : time_max(last, wake);
}

static bool run_to_end(HostedTask *task, Time last)
{
    const JobQuery *query = task->query;
    const Lineage *lineage = &query->plan->bound.lineage;
    do {
        if (!run_to(task, last_instant_after(last, query->until, lineage->periods,
                                             lineage->period_count))) {
            return false;
        }
        last = next_closing(task);
    } while (last > task->closed);
    return true;
}

static bool finish(HostedTask *task, Time last_of_input)
{
    if ((!task->has_started && !start_without_input(task, last_of_input)) ||
        (task->has_started && !run_to_end(task, time_max(last_of_input, task->closed)))) {
        return false;
    }
    if (task_gives_result(task)) {
        if (!result_deliver_contents(task->query->result)) {
            return false;
        }
        result_close(task->query->result);
    }
    task->standing.has_ended = true;
    task->has_news = true;
    return posts_flush(task);
}

bool task_follow_clock(HostedTask *task)
{
    Standing clock = standing_of_senders(task);
    Time first = first_instant(task);
    if (task->standing.has_ended) {
        return true;
    }
    task->standing.reached = clock.reached;
    bool can_start = first != TIME_NEVER && (clock.has_ended || first <= clock.closed);
    if (!task->has_started && can_start && !start(task, first)) {
        return false;
    }
    if (clock.has_ended) {
        return finish(task, clock.reached);
    }
    if (task->has_started && !run_to(task, clock.closed)) {
        return false;
    }
    task->has_news |= task->standing.closed != task->closed;
    task->standing.closed = task->closed;
    return true;
}
